"""A stand-in chat platform, so that a benchmark can talk to the real bot, worker and store."""

import itertools
import os
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from typing import Any

from adapters.plain import PlainPlatform, mentions
from bot.chat import events
from bot.chat.platform import Part
from bot.chat.replies import Envelope
from bot.llm.client import LanguageModel
from bot.runtime.worker import Worker
from bot.settings import BotSettings
from bot.turn.bot import Bot
from memory.access import places
from memory.content import read
from memory.store import Store
from memory.values.audience import Audience
from memory.values.entries import Item
from memory.values.filters import Filters
from memory.values.records import Place, Ref

OPEN = "open"


class Stage(PlainPlatform):
    """Every place but `OPEN` is private, so each sees only that one and itself."""

    name = queue = "stage"

    def __init__(self, store: Store, settings: BotSettings, model: LanguageModel | None) -> None:
        super().__init__(store)
        self.bot = Bot(store, settings, model, {self.name: self})
        self.worker = Worker(self.bot)
        self.posts: list[Envelope] = []
        self._ids = itertools.count(1)

    @classmethod
    @asynccontextmanager
    async def open(cls, **more: Any) -> AsyncIterator["Stage"]:
        """On a throwaway built-in database, with the language model that `more` or the environment names."""
        with tempfile.TemporaryDirectory() as home:
            fixed = {"database_url": None, "archive_days": None, "quiet_seconds": 86_400}
            settings = BotSettings.load(os.environ, home=home, **fixed | more)
            async with Store.open(settings) as store, LanguageModel.open(settings, store) as model:
                stage = cls(store, settings, model)
                async with stage.worker.running():
                    yield stage

    def ref(self, name: str) -> Ref:
        return Ref(self.name, "", name)

    async def say(
        self, place: str, user: str, text: str, thread: str | None = None, at: datetime | None = None, **more: Any
    ) -> str:
        """Returns once the bot has done all that it does at once."""
        where = {"place": self.ref(place), "id": str(next(self._ids)), "thread_id": thread}
        said = {"author": self.ref(user), "text": text, "said_at": at or datetime.now(UTC), "mentions": mentions(text)}
        message = events.Message.model_validate(where | said | more)
        await self.bot.receive(events.Said(message=message))
        await self.worker.until_idle()
        return message.id

    async def rest(self, place: str) -> None:
        """What happens when a place has been quiet for long enough."""
        await self.bot.receive(events.Reread(place=self.ref(place), after=str(next(self._ids))))
        await self.worker.until_idle()

    async def items(self, place: str, kind: str | None = None) -> list[Item]:
        """That place's own, oldest first."""
        async with self.store.reading() as session:
            return (await read.latest_items(session, await self.sees(place), Filters(kind), 10_000))[::-1]

    async def sees(self, place: str) -> Audience:
        async with self.store.writing() as session:
            return Audience.alone((await places.ensure(session, self.ref(place))).id)

    async def place(self, place: Place) -> Place:
        return await super().place(place) if place.ref.id == OPEN else place

    async def circles(self, place: Place | None) -> frozenset[str]:
        return frozenset({self.name})

    async def post(self, place: Place, envelope: Envelope, part: Part) -> str | None:
        self.posts.append(envelope)
        return None
