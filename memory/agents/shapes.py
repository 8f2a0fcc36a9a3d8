"""What agents send and get back. The OpenAPI document is generated from these."""

import math
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Protocol, Self, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from memory.errors import InputError
from memory.settings import DEFAULT_BOOT_TOKENS
from memory.text import deadlines, periods
from memory.text.masking import mask
from memory.text.strings import fingerprint, storable
from memory.values import kinds
from memory.values.details import PROGRESS_KEY
from memory.values.entries import as_data, deadline_in
from memory.values.records import DEFAULT_TOPIC, LONGEST_NAME

DEEPEST = 64
LONGEST_SNIPPET = 180
SMALLEST_BUDGET, LARGEST_BUDGET = 100, 200_000
_CAVEATS = "What to know before relying on it, such as that it may be outdated."
Shape = TypeVar("Shape", bound=BaseModel)


def _storable(text: str) -> str:
    if storable(text) != text.replace("\r\n", "\n"):
        raise ValueError("holds a NUL character or half of a surrogate pair, which can't be stored")
    return text


def _named(text: str) -> str:
    if not text.strip():
        raise ValueError("is blank")
    return mask(text)


def _sound(data: dict[str, Any]) -> dict[str, Any]:
    level: list[Any] = [data]
    for _ in range(DEEPEST + 1):
        for value in level:
            if isinstance(value, str):
                _storable(value)
            elif isinstance(value, float) and not math.isfinite(value):
                raise ValueError("holds NaN or a number too large for JSON")
        level = [
            inner
            for value in level
            for inner in (
                [*value, *value.values()] if isinstance(value, dict) else value if isinstance(value, list) else ()
            )
        ]
        if not level:
            return data
    raise ValueError(f"is nested more than {DEEPEST} levels deep")


def _a_time(text: str) -> str:
    try:
        periods.parse(text, datetime.now(UTC))
    except InputError as error:
        raise ValueError(str(error).rstrip(".")) from None
    return text


def _a_deadline(text: str) -> str:
    try:
        deadlines.parse(text, None)
    except (ValueError, OverflowError):
        raise ValueError("is not a date such as 2026-03-01, or a time such as 2026-03-01T17:00:00Z") from None
    return text


Text = Annotated[str, AfterValidator(_storable)]
Name = Annotated[str, Field(min_length=1, max_length=LONGEST_NAME), AfterValidator(_storable), AfterValidator(_named)]
When = Annotated[str, Field(max_length=60), AfterValidator(_storable), AfterValidator(_a_time)]
Moment = Annotated[str, Field(max_length=60), AfterValidator(_a_deadline)]
Importance = Annotated[int, Field(ge=1, le=5)]


def parse(shape: type[Shape], value: Any) -> Shape:
    """Validates, with an error that names each field at fault and quotes none of them."""
    if not isinstance(value, dict):
        raise InputError("Expected a JSON object, with names and values between { and }.")
    try:
        return shape.model_validate(value)
    except ValidationError as error:
        faults = [
            f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}".removeprefix(": ") for fault in error.errors()[:5]
        ]
        raise InputError(storable("; ".join(faults)).replace("Value error, ", "") + ".") from None


class _Shape(BaseModel):
    # A command uses a few of these, and building them all would slow its start.
    model_config = ConfigDict(defer_build=True)


class Pointer(_Shape):
    feature_name: Name = Field(description="The topic.")
    context_type: Name = Field(description="`reference`, `rule`, `technical_decision`, `failure`, `task`, or your own.")
    context_key: Name = Field(description="Writing to the same three names makes a new version.")


class Context(Pointer):
    context_data: Annotated[dict[str, Any], AfterValidator(_sound)] = Field(
        description="`title`, `content` and anything else. It comes back as it was sent, with any secret masked."
    )
    importance: Importance | None = Field(
        default=None, description="Default: 5 for a failure, 4 for a rule or decision, else 3."
    )

    due_at: Moment | None = Field(default=None, description="For a task: an ISO time, or a date, which counts whole.")
    expires_at: Moment | None = Field(default=None, description="For anything else: when it stops being true.")

    @model_validator(mode="after")
    def _dated_as_its_type(self) -> Self:
        if self.expires_at if self.context_type in kinds.TO_DO else self.due_at:
            raise ValueError("a task or a question takes due_at, and any other item takes expires_at")
        return self

    @field_validator("context_type")
    @classmethod
    def _not_reserved(cls, context_type: str) -> str:
        if context_type == kinds.MESSAGE:
            raise ValueError("`message` is reserved for the archive; use `reference` for a fact")
        return context_type

    @classmethod
    def of_text(
        cls,
        text: str,
        context_type: str = kinds.FACT,
        topic: str | None = None,
        key: str | None = None,
        importance: Any = None,
    ) -> "Context":
        """Without a key, the same text is the same item."""
        if not text.strip():
            raise InputError("There is no text to remember.")
        text = mask(text)
        names = {"feature_name": topic or DEFAULT_TOPIC, "context_type": context_type}
        data = {"context_key": key or fingerprint(text), "context_data": as_data(text), "importance": importance}
        if deadline := deadline_in(text, context_type, datetime.now(UTC)):
            data["due_at" if context_type in kinds.TO_DO else "expires_at"] = (
                f"{deadline.at:%Y-%m-%d}" if deadline.is_a_day else deadline.at.isoformat()
            )
        return parse(cls, names | data)


class Progress(_Shape):
    """A progress file."""

    feature: Name
    stage: Text = ""
    last_success: Text = ""
    open_questions: list[Text] = []
    context_pointers: list[Pointer] = []

    @field_validator("stage", "last_success", "open_questions", "context_pointers", mode="before")
    @classmethod
    def _loosely(cls, value: Any, info: Any) -> Any:
        """People and agents write null for nothing, and one question without its list."""
        if info.field_name in ("stage", "last_success"):
            return "" if value is None else str(value) if isinstance(value, int | float) else value
        return [] if value in (None, "") else [value] if isinstance(value, str) else value

    def as_context(self) -> Context:
        data = {"title": f"Handoff: {self.feature}", **self.model_dump(exclude={"feature"})}
        return Context(
            feature_name=self.feature, context_type=kinds.HANDOFF, context_key=PROGRESS_KEY, context_data=data
        )


class Search(_Shape):
    query: Text = Field(max_length=10_000, description="Empty: the latest items.")
    feature_name: Name | None = None
    context_type: Name | None = None
    channel: Name | None = Field(None, description="A channel's id, or its name if only one has it.")
    author: Name | None = Field(None, description="A person's id, name or handle.")
    importance: Importance | None = Field(None, description="At least this.")
    since: When | None = Field(None, description="Such as `2026-03-01`, `7d` or `last week`.")
    until: When | None = Field(None, description="Likewise. A day is included whole.")
    limit: int = Field(10, ge=1, le=100)
    include: Literal["messages", "documents", "messages,documents", "documents,messages"] | None = Field(
        None, description="Search the archive too, or documents, or both."
    )


class Whereabouts(_Shape):
    id: int = Field(ge=0, lt=2**63, description="Of a message, an item or a part of a document.")
    skip: int | None = Field(None, ge=0, le=10**6, description="Default: from a little before it.")


class Topic(_Shape):
    feature_name: Name = Field(description="A channel's name, or a subject in a few words.")


class BootRequest(_Shape):
    feature_name: Name | None = Field(None, description="Default: every topic.")
    budget: int = Field(DEFAULT_BOOT_TOKENS, ge=SMALLEST_BUDGET, le=LARGEST_BUDGET, description="In tokens.")


class Done(_Shape):
    ok: bool = True
    id: int
    warning: str | None = Field(
        default=None, exclude_if=lambda warning: warning is None, description="Given if a secret was masked."
    )


class Failure(_Shape):
    detail: str


class Source(_Shape):
    platform: str
    channel: str
    message_id: str | None
    author: str
    url: str | None


class Document(_Shape):
    name: str
    heading: str | None
    page: str | None


class Described(_Shape):
    id: int
    feature_name: str
    context_type: str
    context_key: str
    author: str
    said_at: datetime
    updated_at: datetime
    source: Source | None
    inferred: bool = Field(description="The bot read this from a thread, and nobody has confirmed it.")
    corrected_by: str | None = Field(default=None, description="Who gave it these words, if they are a correction.")
    caveats: list[str] = Field(default=[], description=_CAVEATS)
    document: Document | None = Field(
        default=None, exclude_if=lambda document: document is None, description="Given for a part of a file."
    )
    done: bool = Field(description="A task or question that is closed, or a handoff that is accepted.")
    due_at: datetime | None = Field(default=None, description="When a task is due.")
    expires_at: datetime | None = Field(default=None, description="When anything else stops being true.")
    expired: bool = False


class Result(Described):
    score: float = Field(ge=0, le=1)
    possibly_outdated_by: int | None = Field(description="A newer item that seems to contradict this one.")
    title: str
    snippet: str = Field(max_length=LONGEST_SNIPPET)


class Results(_Shape):
    query: str
    count: int
    results: list[Result]


class Item(Described):
    context_data: dict[str, Any]
    importance: int


class Passage(_Shape):
    total: int = Field(description="How many messages the conversation has, or how many parts the document.")
    skipped: int
    entries: list[Item]


class History(_Shape):
    id: int
    forgotten: bool
    count: int
    versions: list[Item] = Field(description="Newest first.")


class Brief(_Shape):
    id: int
    feature_name: str
    context_type: str
    context_key: str
    text: str = Field(description="Ends in … if it was cut to fit. `GET /context/{id}` has it all.")
    author: str
    date: str
    url: str | None
    inferred: bool
    caveats: list[str] = Field(default=[], exclude_if=lambda caveats: not caveats, description=_CAVEATS)


class Boot(_Shape):
    feature_name: str | None
    budget: int
    tokens: int = Field(description="An estimate of this whole response, on the high side.")
    items: list[Brief] = Field(description="Rules, tasks, handoff, plan, decisions, failures, patterns, feedback.")
    left_out: dict[str, int] = Field(description="How many of each section did not fit.")


class Knowledge(Protocol):
    """What the local store and a server both offer."""

    async def put(self, context: Context) -> Done: ...

    async def search(self, search: Search) -> Results: ...

    async def at(self, pointer: Pointer) -> Item: ...

    async def get(self, item_id: int) -> Item: ...

    async def boot(self, request: BootRequest) -> Boot: ...
