"""What platforms that live in this process have in common: plain text, full members, and nothing to read back."""

import re
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from datetime import datetime
from typing import Any

from bot.chat.events import CatchUp, File, Mention, Message, ReadBack
from bot.chat.platform import Changes, Download, Memberships, Page, Part, Presence, Roster
from bot.chat.replies import Envelope
from memory.access import people, places
from memory.formats.parts import UnreadableError
from memory.store import Store
from memory.text.masking import mask
from memory.values.records import Person, Place, Ref

_MENTION = re.compile(r"(?<![\w@])@(?!teamlore\b)([\w-]+(?:\.[\w-]+)*)", re.IGNORECASE)


def mentions(text: str) -> tuple[Mention, ...]:
    return tuple(Mention(kind="person", id=name, label=f"@{name}") for name in _MENTION.findall(mask(text)))


class PlainPlatform:
    name: str

    def __init__(self, store: Store, timezone: str | None = None) -> None:
        self.store = store
        self._timezone = timezone

    async def resolve(self, message: Message) -> Message:
        return message

    async def place(self, place: Place) -> Place:
        """Every channel is open to the platform's one circle, which has the platform's name."""
        if place.name is not None:
            return place
        async with self.store.transaction() as session:
            await places.set_privacy(session, place.id, self.name, await places.now(session))
            return await places.describe(session, place.id, name=place.ref.id)

    async def person(self, ref: Ref, place: Place) -> Person:
        async with self.store.writing() as session:
            return (await people.record(session, [people.Profile(ref, ref.id, "member", timezone=self._timezone)]))[0]

    async def roster(self, place: Place) -> Roster:
        return Roster(["member"])

    async def circles(self, place: Place | None) -> frozenset[str]:
        return frozenset()

    async def memberships(self, person: Person, place: Place, *, afresh: bool) -> Memberships:
        return Memberships()

    async def thread(self, place: Place, thread_id: str) -> Sequence[Message] | None:
        return None

    async def message(self, place: Place, message_id: str, thread_id: str | None) -> Message | None:
        return None

    async def download(self, place: Place, file: File) -> Download:
        raise UnreadableError("Files can't be shared here. Read it in with `teamlore import`.")

    def hears_all(self, place: Place) -> bool:
        return True

    async def has_history(self, place: Place) -> bool:
        return False

    async def alongside(self, place: Place) -> list[Place]:
        return []

    def why_closed(self, place: Place) -> str | None:
        return None

    async def history(self, place: Place, request: ReadBack) -> Page:
        return Page()

    async def presence(self, place: Place) -> Presence | None:
        return None

    async def changes(self, place: Place, request: CatchUp) -> Changes:
        return Changes()

    async def is_deleted(self, place: Place, message_id: str, thread_id: str | None) -> bool:
        return False

    def working(self, message: Message) -> AbstractAsyncContextManager[None]:
        return nullcontext()

    async def progress(self, message: Message, step: str) -> None:
        """There is nowhere to show it."""

    def reaches(self, who: Ref) -> bool:
        return True

    async def has_joined(self, place: Place) -> bool:
        return True

    async def direct(self, person: Person, place: Place) -> tuple[Place, dict[str, str]]:
        return place, {}

    def render(self, envelope: Envelope) -> list[dict[str, Any]]:
        return [{}]

    async def find_post(self, place: Place, envelope: Envelope, part: Part, since: datetime) -> str | None:
        return None
