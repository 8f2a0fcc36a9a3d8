"""A handoff as it is written, before it is stored and posted. It holds all that posting needs, so it can be a draft."""

from datetime import datetime

from pydantic import BaseModel

from bot.chat.events import Mention
from bot.chat.replies import Line, Section
from bot.turn.evidence import Evidence
from memory.content.write import SaidIn
from memory.database.session import Reader
from memory.text.strings import one_line
from memory.values import caveats, kinds
from memory.values.details import Owner
from memory.values.entries import ArchivedMessage, Entry, Item
from memory.values.records import Address, Origin

# By their names in the item's data.
TITLES = {
    "goal": "Goal",
    "stage": "Where things stand",
    "changed": "Since the last handoff",
    "next_steps": "Next steps",
    "to_undo": "Temporary changes to undo",
    "open_questions": "Open questions",
    "failures": "What failed",
    "last_success": "Last thing that worked",
    "decisions": "Decisions",
    "facts": "Worth knowing",
    "timeline": "Timeline",
    "opening": "How it began",
    "latest": "Latest messages",
    "finished": "Closed by this handoff",
    "said_done": "Said to be done, but not closed",
}
SINGLE = ("goal", "stage", "last_success")
# These become items, and roll forward until they are closed.
OPEN = {"next_steps": kinds.TASK, "to_undo": kinds.TASK, "open_questions": kinds.QUESTION}
_BY_KIND = {
    kinds.DECISION: "decisions",
    kinds.FAILURE: "failures",
    kinds.QUESTION: "open_questions",
    kinds.TASK: "next_steps",
}
LONGEST_POINT = 400


class Said(BaseModel, frozen=True):
    author_id: int
    at: datetime
    source: SaidIn

    @classmethod
    def of(cls, line: ArchivedMessage) -> "Said":
        source = SaidIn(line.place_id, line.message_id, line.thread_id, line.url)
        return cls(author_id=line.author_id, at=line.said_at, source=source)


class Point(BaseModel, frozen=True):
    """With neither an item nor a message, it is from the last handoff, or was typed into the draft."""

    text: str
    owner: Owner = Owner()
    made_from: frozenset[Origin] = frozenset()
    # The message that says it, or that says its item is finished or has another owner.
    said: Said | None = None
    item_id: int | None = None
    version_id: int | None = None
    address: Address | None = None
    url: str | None = None
    inferred: bool = False
    # Someone typed these words into the draft.
    is_typed: bool = False

    @property
    def written(self) -> str:
        name = self.owner.name
        return f"{name}: {self.text}" if name and not self.text.lstrip("@").startswith(f"{name} ") else self.text

    @property
    def line(self) -> Line:
        about = [f"#{self.item_id}", *["inferred"] * self.inferred] if self.item_id else []
        return Line(text=f"{self.written} ({', '.join(about)})" if about else self.written, url=self.url)


class Sheet(BaseModel):
    # What it covers, as in "this thread".
    name: str
    address: Address
    read_at: datetime
    thread_id: str | None
    url: str | None
    recipient: Mention | None
    points: dict[str, list[Point]]
    # What it left out, and why.
    notes: list[str] = []

    @property
    def made_from(self) -> set[Origin]:
        return {origin for points in self.points.values() for point in points for origin in point.made_from}

    def sections(self) -> tuple[Section, ...]:
        return tuple(
            Section(title=TITLES[name], lines=tuple(point.line for point in self.points[name]))
            for name in TITLES
            if self.points.get(name)
        )


def section_of(item: Item, previous: Item | None) -> str:
    """A temporary change is a task like any other, so only the last handoff tells it apart."""
    to_undo = previous.data.get("to_undo") if previous else None
    if (
        item.context_type == kinds.TASK
        and isinstance(to_undo, list)
        and any(item.content in str(one) for one in to_undo)
    ):
        return "to_undo"
    return _BY_KIND.get(item.context_type, "facts")


async def point_of(session: Reader, evidence: Evidence, text: str, sources: list[Entry]) -> Point:
    """It links to the first of its sources."""
    first, made_from = sources[0], frozenset(await evidence.origins_of(session, sources))
    said = Said.of(first) if isinstance(first, ArchivedMessage) else None
    return Point(text=one_line(text, LONGEST_POINT), made_from=made_from, said=said, url=first.url)


async def point_of_item(session: Reader, evidence: Evidence, item: Item) -> Point:
    doubt = " (possibly outdated)" if item.doubted_by is not None else ""
    doubt += f" {dated}" if (dated := caveats.of_deadline(item)) else ""
    text = item.text if item.context_type == kinds.FAILURE else item.content
    point = await point_of(session, evidence, one_line(text, LONGEST_POINT - len(doubt)) + doubt, [item])
    which = {"item_id": item.id, "version_id": item.version_id, "address": item.address, "inferred": item.inferred}
    return point.model_copy(update=which | {"owner": Owner.of(item)})
