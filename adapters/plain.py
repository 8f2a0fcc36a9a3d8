"""What platforms that live in this process have in common: plain text, full members, and nothing to read back."""

import re
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from datetime import datetime
from typing import Any

from bot.chat.events import Mention, Message, ReadBack
from bot.chat.platform import Page, Part
from bot.chat.replies import Envelope
from memory.access import people
from memory.store import Store
from memory.text.masking import mask
from memory.values.records import Person, Place, Ref

_MENTION = re.compile(r"(?<![\w@])@(?!teamlore\b)([\w-]+(?:\.[\w-]+)*)", re.IGNORECASE)


def mentions(text: str) -> tuple[Mention, ...]:
    return tuple(Mention(kind="person", id=name, label=f"@{name}") for name in _MENTION.findall(mask(text)))


class PlainPlatform:
    def __init__(self, store: Store, timezone: str | None = None) -> None:
        self.store = store
        self._timezone = timezone

    async def resolve(self, message: Message) -> Message:
        return message

    async def person(self, ref: Ref, place: Place) -> Person:
        async with self.store.reading() as session:
            return (await people.record(session, [people.Profile(ref, ref.id, "member", timezone=self._timezone)]))[0]

    async def thread(self, place: Place, thread_id: str) -> Sequence[Message] | None:
        return None

    def hears_all(self, place: Place) -> bool:
        return True

    async def has_history(self, place: Place) -> bool:
        return False

    async def history(self, place: Place, request: ReadBack) -> Page:
        return Page()

    def working(self, message: Message) -> AbstractAsyncContextManager[None]:
        return nullcontext()

    def render(self, envelope: Envelope) -> list[dict[str, Any]]:
        return [{}]

    async def find_post(self, place: Place, envelope: Envelope, part: Part, since: datetime) -> str | None:
        return None
