"""A stand-in platform with public and private channels and direct chats, on a store that is kept between passes."""

import io
import os
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from datetime import datetime, timedelta
from typing import Any

from rich.console import Console

from adapters.plain import PlainPlatform, mentions
from adapters.terminal import display
from benchmarks.product import Bench, connection
from bot.chat import events
from bot.chat.platform import Memberships, Part
from bot.chat.replies import Envelope
from bot.llm.client import LanguageModel
from bot.runtime.worker import Worker
from bot.settings import BotSettings
from bot.turn.bot import Bot
from memory.access import places
from memory.store import Store
from memory.values.records import Person, Place, Ref

DIRECT = "dm-"
_DATE_ANSWERS = "UPDATE entries SET said_at = $1 WHERE role = 'answer' AND said_at > now() - interval '1 hour'"


class Office(PlainPlatform):
    name = queue = "office"

    def __init__(self, bot: Bot, dsn: str, private: Mapping[str, list[str]]) -> None:
        """`private` has the members of each private channel."""
        super().__init__(bot.store)
        self.bot, self.dsn, self.private, self.worker = bot, dsn, private, Worker(bot)
        self.posts: list[Envelope] = []

    @classmethod
    @asynccontextmanager
    async def open(cls, dsn: str, private: Mapping[str, list[str]], **more: Any) -> AsyncIterator["Office"]:
        fixed = {"archive_days": None, "quiet_seconds": 86_400, "model_calls_per_minute": 10**6}
        settings = BotSettings.load(os.environ, database_url=dsn, **fixed | more)
        async with Store.open(settings, set_up=True) as store, LanguageModel.open(settings, store) as model:
            office = cls(Bot(store, settings, model), dsn, private)
            office.bot.platforms[cls.name] = office
            async with office.worker.running():
                yield office

    def ref(self, name: str) -> Ref:
        return Ref(self.name, "", name)

    async def say(self, message_id: str, place: str, user: str, text: str, at: datetime, **more: Any) -> None:
        is_direct = place.startswith(DIRECT)
        fields = {"to_bot": is_direct or events.BOT_MENTION in text, "mentions": mentions(text)} | more
        where = {"place": self.ref(place), "place_kind": "direct" if is_direct else "channel", "id": message_id}
        said = {"author": self.ref(user), "text": text, "said_at": at, "url": f"https://chat.example/{message_id}"}
        await self.bot.receive(events.Said(message=events.Message.model_validate(where | said | fields)))

    async def replies(self, at: datetime) -> list[str]:
        """What was posted for a message of that time, as a reader sees it."""
        await self.worker.until_idle()
        async with connection(self.dsn) as database:
            await database.execute(_DATE_ANSWERS, at + timedelta(seconds=5))
        posts, self.posts = self.posts, []
        return list(map(_drawn, posts))

    async def place(self, place: Place) -> Place:
        if place.kind == "direct" or place.name:
            return place
        if place.ref.id not in self.private:
            return await super().place(place)
        async with self.store.writing() as session:
            return await places.describe(session, place.id, name=place.ref.id)

    async def circles(self, place: Place | None) -> frozenset[str]:
        return frozenset({self.name})

    async def memberships(self, person: Person, place: Place, *, afresh: bool) -> Memberships:
        async with self.store.reading() as session:
            channels = [one for one in await places.having(session, self.name, "", {}) if one.kind != "direct"]
        user = person.ref.id
        return Memberships(frozenset(one.id for one in channels if user in self.private.get(one.ref.id, [user])))

    async def post(self, place: Place, envelope: Envelope, part: Part) -> str | None:
        self.posts.append(envelope)
        return None


def _drawn(envelope: Envelope) -> str:
    display.show(Console(file=(text := io.StringIO()), soft_wrap=True, markup=False), envelope.reply, lambda _: 0)
    return re.sub(r"/0 (\w+(?: \w+)*)", r"[button: \1]", text.getvalue())


@asynccontextmanager
async def copy_of(
    bench: Bench, name: str, private: Mapping[str, list[str]], fill: Callable[[Office], Awaitable[None]], **more: Any
) -> AsyncIterator[Office]:
    """The store of that name is filled once, with no model, so that every pass finds the same ids in it."""
    async with connection(bench.postgres.dsn()) as admin:
        await admin.execute("DROP DATABASE IF EXISTS working WITH (FORCE)")
        if not await admin.fetchval("SELECT true FROM pg_database WHERE datname = $1", name):
            await admin.execute("CREATE DATABASE working")
            async with Office.open(dsn := bench.postgres.dsn("working"), private, openai_model=None) as office:
                await fill(office)
                await office.worker.until_idle()
                while await office.store.embed_waiting():
                    pass
            async with connection(dsn) as database:
                await database.execute("DELETE FROM inbox; ANALYZE")
            await admin.execute(f"ALTER DATABASE working RENAME TO {name}")
        await admin.execute(f"CREATE DATABASE working TEMPLATE {name}")
    async with Office.open(bench.postgres.dsn("working"), private, **more) as office:
        yield office
