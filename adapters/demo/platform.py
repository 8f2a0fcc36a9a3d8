"""The demo's chat, as the bot sees a platform. Every channel is open to everyone."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from adapters.plain import PlainPlatform, mentions
from adapters.terminal.platform import local_zone
from bot.chat import events
from bot.chat.platform import Download, Memberships, Part
from bot.chat.replies import Envelope, Reply
from bot.turn import actors
from bot.turn.bot import Bot
from memory.access import places, web_tokens
from memory.values.records import Person, Place, Ref

VISITOR = "Visitor"
CHANNEL = "tracking"


@dataclass(frozen=True)
class Bubble:
    author: str
    reply: Reply


class Demo(PlainPlatform):
    name = queue = "demo"

    def __init__(self, bot: Bot, files: Mapping[str, str]) -> None:
        super().__init__(bot.store, local_zone())
        self.bot = bot
        self._files = files
        # The thread that the pane begins with, once the story has begun it.
        self.thread_id: str | None = None
        self.bubbles: list[Bubble] = []
        self._ids = itertools.count(1)

    def written(self, channel: str, author: str, text: str, thread: str | None, at: datetime | None) -> events.Message:
        return events.Message(
            place=Ref(self.name, "", channel),
            id=str(next(self._ids)),
            thread_id=thread,
            author=Ref(self.name, "", author),
            text=text,
            mentions=mentions(text),
            files=tuple(events.File(id=name, name=name) for name in self._files if f"Attached: {name}" in text),
            said_at=at or datetime.now(UTC),
            to_bot=events.BOT_MENTION.lower() in text.lower() or text.startswith("/"),
        )

    async def say_in_pane(self, author: str, text: str, at: datetime | None = None, *, in_thread: bool = True) -> None:
        message = self.written(CHANNEL, author, text, self.thread_id if in_thread else None, at)
        self.thread_id = self.thread_id or message.thread
        self.bubbles.append(Bubble(author, Reply(text=message.text)))
        await self.bot.receive(events.Said(message=message))

    async def click(self, action: str, arguments: tuple[int, ...], typed: str) -> None:
        click = self.written(CHANNEL, VISITOR, typed, self.thread_id, None).model_copy(update={"unseen": True})
        await self.bot.receive(events.Clicked(message=click, action=action, arguments=arguments))

    async def sign_in_link(self, url: str) -> str:
        place = await actors.locate(self.bot, Ref(self.name, "", CHANNEL))
        person = await self.person(Ref(self.name, "", VISITOR), place)
        async with self.store.writing() as session:
            return await web_tokens.link(session, url, person, place)

    async def download(self, place: Place, file: events.File) -> Download:
        return Download(file.name, self._files[file.name].encode())

    async def circles(self, place: Place | None) -> frozenset[str]:
        return frozenset({self.name})

    async def memberships(self, person: Person, place: Place, *, afresh: bool) -> Memberships:
        async with self.store.reading() as session:
            return Memberships(frozenset(one.id for one in await places.having(session, self.name, "", {})))

    async def post(self, place: Place, envelope: Envelope, part: Part) -> str | None:
        if place.ref.id == CHANNEL:
            self.bubbles.append(Bubble("Teamlore", envelope.reply))
        return None
