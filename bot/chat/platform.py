"""All that the bot needs from a chat platform."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, Protocol

from bot.chat.events import CatchUp, Deleted, File, Message, ReadBack
from bot.chat.replies import Envelope
from memory.errors import TeamloreError, UnavailableError
from memory.values.records import MembershipStatus, Person, Place, Ref

# The most messages of a thread or a period that are read at once.
LONGEST_THREAD = 2000


class RateLimitedError(UnavailableError):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"The platform asked for a pause of {seconds:g} seconds.")
        self.seconds = seconds


class RefusedError(TeamloreError):
    """The platform said no, and would again."""

    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code


class CredentialsError(UnavailableError):
    """The platform no longer takes the bot's token or secret. That says nothing of any person, place or message."""


class UnclearError(UnavailableError):
    """The request may or may not have taken effect."""


@dataclass(frozen=True)
class Roster:
    # Of each of its members. Empty if they can't be read.
    statuses: Sequence[MembershipStatus] = ()
    # It is shared with another organisation, workspace or team.
    shared: bool = False


@dataclass(frozen=True)
class Memberships:
    places: frozenset[int] = frozenset()
    # Those that they are in by name, as in a team in Teams, whether or not they are a full member.
    circles: frozenset[str] = frozenset()
    # Why there may be more.
    failure: UnavailableError | None = None


@dataclass(frozen=True)
class Page:
    """Messages as read back from a platform, without Teamlore's own."""

    messages: Sequence[Message] = ()
    # Those of them that have replies.
    threads: Sequence[str] = ()
    cursor: str | None = None


@dataclass(frozen=True)
class Changes:
    """One page of what a place or a thread holds now."""

    # As an event would bring them: not yet resolved, and without Teamlore's own.
    messages: Sequence[Message] = ()
    # The ids of all that is there, whether or not it could be read.
    listed: Sequence[str] = ()
    # What the platform itself marks as deleted.
    deleted: Sequence[Deleted] = ()
    # Threads that may have changed, and those among them that may have a reply that was missed.
    threads: Sequence[str] = ()
    lively: Sequence[str] = ()
    cursor: str | None = None
    # Nothing was said there, however long ago.
    is_silent: bool = False


@dataclass(frozen=True)
class Download:
    name: str
    content: bytes
    media_type: str | None = None
    # Where a person opens it, if that was not known before.
    url: str | None = None


Presence = Literal["present", "left", "deleted"]


@dataclass(frozen=True)
class Part:
    """One message of a reply, in the platform's own form."""

    body: dict[str, Any]
    # Unique to this part of this reply.
    tag: str
    thread_id: str | None


class Platform(Protocol):
    name: str
    # The inbox queue that its events wait in. Processes that serve the same queue share its work.
    queue: str

    async def resolve(self, message: Message) -> Message:
        """The message as plain text. An event is committed before there is time to look names up."""

    async def place(self, place: Place) -> Place:
        """The place with its name and privacy filled in, as far as they can be."""

    async def person(self, ref: Ref, place: Place) -> Person:
        """Their present membership status. Raises UnavailableError if the platform can't be asked."""

    async def roster(self, place: Place) -> Roster:
        """Who can see a place now. This and the next two report facts: `bot.turn.audiences` decides from them."""

    async def circles(self, place: Place | None) -> frozenset[str]:
        """The circles that every full member is in. With a place, every full member who is in that place.

        Raises UnavailableError while it isn't known which places are open to them.
        """

    async def memberships(self, person: Person, place: Place, *, afresh: bool) -> Memberships:
        """What someone has joined. `place` is where they were last known, and `afresh` rules out a kept answer."""

    async def thread(self, place: Place, thread_id: str) -> Sequence[Message] | None:
        """A whole thread without Teamlore's own messages, or None if it can't be read."""

    async def message(self, place: Place, message_id: str, thread_id: str | None) -> Message | None:
        """One message, resolved. None if it can't be read, or is one of Teamlore's own."""

    async def download(self, place: Place, file: File) -> Download:
        """From the platform's own addresses only.

        Raises UnreadableError if the file is not to be had, and RefusedError if the app may not have it yet.
        """

    def hears_all(self, place: Place) -> bool:
        """Whether every message there is delivered, and not only those that mention the bot."""

    async def has_history(self, place: Place) -> bool:
        """Whether `history` can read what was said before the bot came."""

    async def alongside(self, place: Place) -> list[Place]:
        """The other places that the bot joins when it is added to this one."""

    def why_closed(self, place: Place) -> str | None:
        """What to tell people, if a place counts as private only because the platform hasn't said."""

    async def history(self, place: Place, request: ReadBack) -> Page: ...

    async def presence(self, place: Place) -> Presence | None:
        """Whether the bot is still in the place. None if the platform doesn't say for certain."""

    async def changes(self, place: Place, request: CatchUp) -> Changes:
        """Within the platform's rate limits. Raises RefusedError if the place can't be read."""

    async def is_deleted(self, place: Place, message_id: str, thread_id: str | None) -> bool:
        """For a message that `changes` did not list. False unless it is certain."""

    def working(self, message: Message) -> AbstractAsyncContextManager[None]:
        """Shows that an answer is on its way, for as long as it is entered."""

    async def progress(self, message: Message, step: str) -> None:
        """Within `working`: what it is doing now, to complete "Teamlore is …". An empty step ends that."""

    def reaches(self, who: Ref) -> bool:
        """Whether this process can post to that place or person unasked."""

    async def has_joined(self, place: Place) -> bool:
        """A slash command can come from a place where the bot can't post."""

    async def direct(self, person: Person, place: Place) -> tuple[Place, dict[str, str]]:
        """Their own chat with the bot, and the route to it. `place` is where they are known."""

    def render(self, envelope: Envelope) -> list[dict[str, Any]]:
        """The reply as messages within the platform's limits. The same every time."""

    async def post(self, place: Place, envelope: Envelope, part: Part) -> str | None:
        """Sends once, and returns the post's id if it has one."""

    async def find_post(self, place: Place, envelope: Envelope, part: Part, since: datetime) -> str | None:
        """After an unclear send: the post's id, or None if it never arrived. Raises RefusedError if it can't tell."""
