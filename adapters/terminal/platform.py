"""The terminal, as the bot sees a platform. A channel is one conversation, with no threads."""

import os
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, nullcontext
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from uuid import uuid4

from rich.console import Console

from adapters.terminal import display
from bot import events
from bot.events import Message
from bot.platform import Page, Part
from bot.replies import Button, Envelope, Reply
from memory import people, places
from memory.audience import TERMINAL, Audience
from memory.errors import InputError
from memory.records import Person, Place, Ref
from memory.store import Store
from memory.text import storable

_MENTION = re.compile(r"(?<![\w@])@(?!teamlore\b)([\w-]+(?:\.[\w-]+)*)", re.IGNORECASE)


def _local_zone() -> str | None:
    return os.environ.get("TZ") or str(Path("/etc/localtime").resolve()).partition("zoneinfo/")[2] or None


def ref(name: str, what: str = "name") -> Ref:
    name = name.strip().lstrip("#@")
    if not name.isprintable() or not 0 < len(name) <= 80:
        raise InputError(f"A {what} needs 1 to 80 printable characters.")
    return Ref(TERMINAL, "", name)


async def local_person(store: Store, person: Ref) -> Person:
    """Whoever can open the store from a terminal is a full member."""
    async with store.reading() as session:
        return (await people.record(session, [people.Profile(person, person.id, "member", timezone=_local_zone())]))[0]


class Terminal:
    name = TERMINAL

    def __init__(self, store: Store, output: Console, user: str, channel: str) -> None:
        # A queue of its own, so that two terminals never get each other's replies.
        self.queue = f"{TERMINAL}/{uuid4()}"
        self.user = ref(user, "user's name")
        self.channel = ref(channel.lower(), "channel's name")
        self._store = store
        self._output = output
        self._buttons: list[Button] = []

    def event(self, line: str) -> events.Event:
        """`/3` presses the third button that was offered. Anything else is said to the bot."""
        message = Message(
            place=self.channel,
            place_kind="group",
            id=uuid4().hex,
            author=self.user,
            text=line,
            mentions=tuple(events.Mention(kind="person", id=name, label=f"@{name}") for name in _MENTION.findall(line)),
            said_at=datetime.now(UTC),
            to_bot=True,
        )
        if (pressed := re.fullmatch(r"/([0-9]{1,6})(?:\s+(.*))?", line)) and 0 < int(pressed[1]) <= len(self._buttons):
            button, typed = self._buttons[int(pressed[1]) - 1], storable(pressed[2] or "")
            click = message.model_copy(update={"text": typed, "unseen": True})
            return events.Clicked(message=click, action=button.action, arguments=button.arguments)
        return events.Said(message=message)

    def _number(self, button: Button) -> int:
        self._buttons.append(button)
        return len(self._buttons)

    async def resolve(self, message: Message) -> Message:
        return message

    async def place(self, place: Place) -> Place:
        if place.name is not None:
            return place
        async with self._store.transaction() as session:
            await places.set_privacy(session, place.id, TERMINAL, await places.now(session))
            return await places.describe(session, place.id, name=place.ref.id)

    async def person(self, ref: Ref, place: Place) -> Person:
        return await local_person(self._store, ref)

    async def audience(self, place: Place, asker: Ref | None, *, private: bool) -> Audience:
        return Audience.shared(place.id)

    async def reach(self, ref: Ref, place: Place) -> Audience:
        return Audience.shared()

    async def thread(self, place: Place, thread_id: str) -> Sequence[Message] | None:
        return None

    def hears_all(self, place: Place) -> bool:
        return True

    async def has_history(self, place: Place) -> bool:
        return False

    async def history(self, place: Place, request: events.ReadBack) -> Page:
        return Page()

    @asynccontextmanager
    async def working(self, message: Message) -> AsyncIterator[None]:
        with self._output.status("Thinking…") if self._output.is_terminal else nullcontext():
            yield

    def render(self, envelope: Envelope) -> list[dict[str, Any]]:
        return [envelope.reply.model_dump()]

    async def post(self, place: Place, envelope: Envelope, part: Part) -> str | None:
        display.show(self._output, Reply.model_validate(part.body), self._number)
        self._output.print()
        return None

    async def find_post(self, place: Place, envelope: Envelope, part: Part, since: datetime) -> str | None:
        return None
