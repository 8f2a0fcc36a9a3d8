"""What can be recalled: items, parts of documents, and archived messages."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from memory.text import deadlines
from memory.text.deadlines import Deadline
from memory.text.masking import mask
from memory.text.strings import one_line
from memory.values import kinds
from memory.values.records import ORGANISATION_ID, Address

# In order of authority.
Tier = Literal["item", "document", "message"]
# Only `chat` and `bot` (another bot's) are searched. Questions to Teamlore and its answers serve their thread alone.
Role = Literal["chat", "bot", "question", "answer"]
SEARCHED_ROLES = ("chat", "bot")
# How a version was made: by a tag, by keeping a whole message, by a command or the API, or by the bot's reading.
Method = Literal["tag", "message", "direct", "inferred"]


def as_data(text: str, **more: Any) -> dict[str, Any]:
    """An item's data for a plain text. The title is cut from masked text, as half a secret is not recognised."""
    return {"title": one_line(mask(text[:1000]), 80), "content": text, **more}


def deadline_in(text: str, context_type: str, said_at: datetime) -> Deadline | None:
    """`said_at` is in its author's time zone."""
    if context_type in kinds.TIMELESS:
        return None
    return deadlines.find(text, said_at, of_task=context_type in kinds.TO_DO)


@dataclass(frozen=True)
class Source:
    """Where an entry was said. A slash command has a place but no message."""

    place_id: int
    platform: str
    channel: str
    channel_name: str | None
    message_id: str | None
    thread_id: str | None
    url: str | None


@dataclass(frozen=True, kw_only=True)
class _Authored:
    id: int
    text: str
    author_id: int
    author: str
    said_at: datetime
    stored_at: datetime
    # None when there is none, and also when the audience may not see it.
    source: Source | None

    @property
    def url(self) -> str | None:
        return self.source.url if self.source else None


@dataclass(frozen=True, kw_only=True)
class Item(_Authored):
    """Something saved at an address, as of one version."""

    address: Address
    version_id: int
    data: dict[str, Any]
    importance: int
    inferred: bool = False
    forgotten: bool = False
    # A task or question that is done, or a handoff that is accepted.
    closed: bool = False
    # Newer items that the audience can see: one that seems to contradict it, and one that someone said replaces it.
    doubted_by: int | None = None
    replaced_by: int | None = None
    # The name of whoever gave it these words, if that was a correction.
    corrected_by: str | None = None
    # When a task is due or anything else runs out, and whether that has passed.
    deadline: Deadline | None = None
    is_past: bool = False

    @property
    def expired(self) -> bool:
        return self.is_past and self.context_type not in kinds.TO_DO

    @property
    def place_id(self) -> int:
        return self.address.place_id

    @property
    def topic(self) -> str:
        return self.address.feature_name

    @property
    def key(self) -> str:
        return self.address.context_key

    @property
    def context_type(self) -> str:
        return self.address.context_type

    @property
    def kind(self) -> str:
        return kinds.name(self.context_type)

    @property
    def organisation_wide(self) -> bool:
        return self.place_id == ORGANISATION_ID

    @property
    def content(self) -> str:
        """Its main text, without `why` and the like."""
        return content if isinstance(content := self.data.get("content"), str) and content else self.text


@dataclass(frozen=True, kw_only=True)
class ArchivedMessage(_Authored):
    """A chat message, without its tags. One that was read from its platform and is not in the archive has the id 0."""

    place_id: int
    topic: str
    message_id: str
    # The thread's first message. None for that message itself.
    thread_id: str | None
    role: Role
    # An item that was made of it has been forgotten, corrected or replaced.
    superseded: bool = False
    # Each emoji, with the name of someone who gave it.
    reactions: tuple[tuple[str, str], ...] = ()

    @property
    def kind(self) -> str:
        return kinds.MESSAGE

    @property
    def key(self) -> str:
        return self.message_id

    @property
    def thread(self) -> str:
        """The thread that it is in, or would start."""
        return self.thread_id or self.message_id

    @property
    def from_bot(self) -> bool:
        return self.role in ("bot", "answer")

    @property
    def is_answer(self) -> bool:
        return self.role == "answer"

    @property
    def is_citable(self) -> bool:
        """Questions to the bot, its answers, and messages that are not in the archive have no id to cite."""
        return self.id != 0 and self.role in SEARCHED_ROLES


@dataclass(frozen=True, kw_only=True)
class DocumentPart(_Authored):
    """A section or page of a file. Its author is whoever shared it. A file that was not read has one: its name."""

    place_id: int
    topic: str
    # The same for all of the file's parts.
    key: str
    # Of the message that it was shared in. None if it was imported.
    message_id: str | None
    name: str
    heading: str = ""
    page: str = ""
    is_read: bool = True
    # Why it was not read, or not all of it.
    remark: str = ""

    @property
    def kind(self) -> str:
        return kinds.DOCUMENT

    @property
    def citation(self) -> list[str]:
        return [part for part in (self.name, self.heading, self.page) if part]


Entry = Item | DocumentPart | ArchivedMessage


@dataclass(frozen=True)
class Hit:
    entry: Entry
    # From 0 to 1, comparable between queries.
    score: float
    # The part of the text that matched best.
    passage: str
    # Whether it is among the best matches, as against the long tail.
    close: bool = True

    @property
    def is_a_leading_item(self) -> bool:
        return isinstance(self.entry, Item) and self.score >= 0.5

    @property
    def doubted_by(self) -> int | None:
        return self.entry.doubted_by if isinstance(self.entry, Item) else None
