"""A stand-in chat platform, so that a benchmark can talk to the real bot, worker and store."""

import itertools
import os
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime

from adapters.plain import PlainPlatform
from bot.chat import events
from bot.chat.platform import Part, Roster
from bot.chat.replies import Envelope
from bot.llm.client import LanguageModel
from bot.runtime.worker import Worker
from bot.settings import BotSettings
from bot.turn.bot import Bot
from memory.access import places
from memory.store import Store
from memory.values.audience import Audience
from memory.values.records import Place, Ref


class Stage(PlainPlatform):
    """Every place is private, so each is a store of its own as far as recall goes."""

    name = queue = "stage"

    def __init__(self, store: Store, settings: BotSettings, model: LanguageModel | None) -> None:
        super().__init__(store)
        self.bot = Bot(store, settings, model, {self.name: self})
        self.worker = Worker(self.bot)
        self.posts: list[Envelope] = []
        self._ids = itertools.count(1)

    @classmethod
    @asynccontextmanager
    async def open(cls) -> AsyncIterator["Stage"]:
        """On a throwaway built-in database, with the language model that the settings name, if any."""
        with tempfile.TemporaryDirectory() as home:
            settings = BotSettings.load(
                os.environ, home=home, database_url=None, archive_days=None, quiet_seconds=86_400
            )
            async with Store.open(settings) as store, LanguageModel.open(settings, store) as model:
                stage = cls(store, settings, model)
                async with stage.worker.running():
                    yield stage

    def ref(self, name: str) -> Ref:
        return Ref(self.name, "", name)

    async def say(self, place: str, user: str, text: str, thread: str | None = None, at: datetime | None = None) -> str:
        message = events.Message(
            place=self.ref(place),
            id=str(next(self._ids)),
            thread_id=thread,
            author=self.ref(user),
            text=text,
            said_at=at or datetime.now(UTC),
        )
        await self.bot.receive(events.Said(message=message))
        return message.id

    async def rest(self, place: str, thread: str | None) -> None:
        """What happens when a thread, or the top level, has been quiet for long enough."""
        await self.worker.until_idle()
        await self.bot.receive(events.Reread(place=self.ref(place), thread_id=thread, after=str(next(self._ids))))
        await self.worker.until_idle()

    async def sees(self, place: str) -> Audience:
        async with self.store.writing() as session:
            return Audience.alone((await places.ensure(session, self.ref(place))).id)

    async def place(self, place: Place) -> Place:
        return place

    async def roster(self, place: Place) -> Roster:
        return Roster()

    async def post(self, place: Place, envelope: Envelope, part: Part) -> str | None:
        self.posts.append(envelope)
        return None
