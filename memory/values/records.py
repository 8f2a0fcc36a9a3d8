"""The values that reads return."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from memory.values import kinds
from memory.values.audience import Audience

PlaceKind = Literal["organisation", "channel", "group", "direct"]
# A guest is anyone who is not known to be a full member. `gone` is a deactivated account.
MembershipStatus = Literal["member", "guest", "gone"]
# Only `chat` and `bot` (another bot's) are searched. Questions to Teamlore and its answers serve their thread alone.
Role = Literal["chat", "bot", "question", "answer"]


@dataclass(frozen=True)
class Ref:
    """A place or a person, as its platform knows it."""

    platform: str
    tenant: str
    id: str

    def __str__(self) -> str:
        return f"{self.platform}:{self.tenant}:{self.id}"


@dataclass(frozen=True)
class Place:
    id: int
    ref: Ref
    kind: PlaceKind
    name: str | None
    topic: str
    open_to: str | None
    # The bot was removed, so the place is used nowhere else.
    removed: bool
    # It keeps nothing new for now.
    paused: bool
    # Whether it is warned of known failures.
    warnings: bool
    # What the adapter needs to reach the place again. It holds no one's words.
    details: dict[str, Any] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class Person:
    id: int
    ref: Ref
    name: str
    status: MembershipStatus
    admin: bool
    timezone: str | None


@dataclass(frozen=True)
class Actor:
    """Someone making a change, and what they can see while they make it."""

    person: Person
    audience: Audience
    # `key` is a personal key. `local` is the shared key, the command line or Python.
    via: Literal["chat", "key", "local"] = "chat"
    # Places that they are in, beyond those that the audience names.
    joined: frozenset[int] = frozenset()


@dataclass(frozen=True)
class Address:
    place_id: int
    feature_name: str
    context_type: str
    context_key: str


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


@dataclass(frozen=True)
class Entry:
    """An item as of one version, or a message in the archive."""

    id: int
    address: Address
    text: str
    author_id: int
    author: str
    said_at: datetime
    stored_at: datetime
    # None when there is none, and also when the audience may not see it.
    source: Source | None
    # A message has a role. An item has the rest.
    role: Role | None = None
    version_id: int | None = None
    data: dict[str, Any] = field(default_factory=dict)
    importance: int = 1
    organisation_wide: bool = False
    inferred: bool = False
    forgotten: bool = False
    closed_at: datetime | None = None
    # A newer item that seems to contradict it. Only search fills this in.
    doubted_by: int | None = None

    @property
    def url(self) -> str | None:
        return self.source.url if self.source else None

    @property
    def thread(self) -> str | None:
        """The thread that it was said in, or that its message would start."""
        return (self.source.thread_id or self.source.message_id) if self.source else None

    @property
    def content(self) -> str:
        """Its main text, without `why` and the like."""
        return content if isinstance(content := self.data.get("content"), str) and content else self.text

    @property
    def from_bot(self) -> bool:
        return self.role in ("bot", "answer")

    @property
    def is_item(self) -> bool:
        return self.address.context_type != kinds.MESSAGE

    @property
    def kind(self) -> str:
        return kinds.name(self.address.context_type)


@dataclass(frozen=True)
class Hit:
    entry: Entry
    # From 0 to 1, comparable between queries.
    score: float
    # The part of the text that matched best.
    passage: str
    # Whether it is among the best matches, as against the long tail.
    close: bool = True
    # The id of the earlier hit that it was put ahead of, as a later word on the same matter.
    updates: int | None = None
    # The id of the message before it, if search came across that.
    follows: int | None = None


@dataclass(frozen=True)
class Origin:
    """Something a reply or an item was made from: an item, a message, or just a place that it names."""

    place_id: int
    item_id: int | None = None
    message_id: str | None = None
    # The message's.
    author_id: int | None = field(default=None, compare=False)
