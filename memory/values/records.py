"""Places, people and addresses."""

from dataclasses import dataclass, field
from typing import Any, Literal

from memory.values.audience import Audience

ORGANISATION_ID = 1
DEFAULT_TOPIC = "general"
LONGEST_NAME = 200
PlaceKind = Literal["organisation", "channel", "group", "direct"]
# A guest is anyone who is not known to be a full member. `gone` is a deactivated account.
MembershipStatus = Literal["member", "guest", "gone"]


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
    # The bot is known to have been a member.
    joined: bool = False
    # With another organisation. None if the platform hasn't said.
    shared: bool | None = None


@dataclass(frozen=True)
class Person:
    id: int
    ref: Ref
    name: str
    status: MembershipStatus
    admin: bool
    timezone: str | None

    @property
    def is_member(self) -> bool:
        return self.status == "member"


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
class Origin:
    """Something a reply or an item was made from: an item, a message, or just a place that it names."""

    place_id: int
    item_id: int | None = None
    message_id: str | None = None
    # The message's.
    author_id: int | None = field(default=None, compare=False)
