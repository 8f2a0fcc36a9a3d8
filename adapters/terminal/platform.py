"""The terminal, as the bot sees a platform. A channel is one conversation, with no threads."""

import os
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from rich.console import Console

from adapters.plain import PlainPlatform, mentions
from adapters.terminal import display
from bot.chat import events
from bot.chat.events import Message
from bot.chat.platform import Part
from bot.chat.replies import Button, Envelope
from memory.access import places, web_tokens
from memory.database.session import Reader
from memory.errors import InputError
from memory.settings import login_name
from memory.store import Store
from memory.text.strings import storable
from memory.values.audience import SHARED_CIRCLES, TERMINAL, Audience
from memory.values.records import ORGANISATION_ID, Actor, Person, Place, Ref


def local_zone() -> str | None:
    return os.environ.get("TZ") or str(Path("/etc/localtime").resolve()).partition("zoneinfo/")[2] or None


def ref(name: str, what: str = "name") -> Ref:
    name = name.strip().lstrip("#@")
    if not name.isprintable() or not 0 < len(name) <= 80:
        raise InputError(f"A {what} needs 1 to 80 printable characters.")
    return Ref(TERMINAL, "", name)


async def terminal_actor(session: Reader, person: Person) -> Actor:
    """Whoever can open the store from a terminal is a full member, and is in each of the terminal's channels."""
    return Actor(person, Audience.shared(*(place.id for place in await places.having(session, TERMINAL, "", {}))))


async def sign_in_link(store: Store, url: str) -> str:
    """To the web page, with the terminal's audience."""
    async with store.reading() as session:
        place = await places.get(session, ORGANISATION_ID)
    person = await PlainPlatform(store, local_zone()).person(ref(login_name()), place)
    async with store.writing() as session:
        return await web_tokens.link(session, url, person, place)


class Terminal(PlainPlatform):
    name = TERMINAL

    def __init__(self, store: Store, output: Console, user: str, channel: str) -> None:
        super().__init__(store, local_zone())
        # A queue of its own, so that two terminals never get each other's replies.
        self.queue = f"{TERMINAL}/{uuid4()}"
        self.user = ref(user, "user's name")
        self.channel = ref(channel.lower(), "channel's name")
        self._output = output
        self._status = output.status("")
        self._buttons: list[Button] = []

    def event(self, line: str) -> events.Event:
        """`/3` presses the third button that was offered. Anything else is said to the bot."""
        message = Message(
            place=self.channel,
            place_kind="group",
            id=uuid4().hex,
            author=self.user,
            text=line,
            mentions=mentions(line),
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

    async def circles(self, place: Place | None) -> frozenset[str]:
        return SHARED_CIRCLES

    @asynccontextmanager
    async def working(self, message: Message) -> AsyncIterator[None]:
        self._status.update("Thinking…")
        with self._status if self._output.is_terminal else nullcontext():
            yield

    async def progress(self, message: Message, step: str) -> None:
        self._status.update(f"{step.capitalize() or 'Thinking'}…")

    def reaches(self, who: Ref) -> bool:
        return who in (self.user, self.channel)

    async def direct(self, person: Person, place: Place) -> tuple[Place, dict[str, str]]:
        async with self.store.writing() as session:
            return await places.ensure(session, self.channel, "group"), {}

    async def post(self, place: Place, envelope: Envelope, part: Part) -> str | None:
        display.show(self._output, envelope.reply, self._number)
        self._output.print()
        return None
