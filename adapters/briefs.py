"""Briefs for those who ask away from chat: the API, MCP and the web page."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from adapters import knowledge, rechecking
from adapters.api.client import RemoteKnowledge
from adapters.rechecking import ActorNow
from adapters.settings import Settings
from bot.brief import writer
from bot.brief.page import TopicBrief
from bot.llm import limits
from bot.llm.client import LanguageModel
from bot.turn.bot import Bot
from bot.turn.evidence import Evidence
from bot.turn.turn import PARTIAL
from memory.access import places
from memory.agents import shapes
from memory.agents.local import LocalKnowledge, trusted_actor
from memory.store import Store
from memory.values.records import Actor, Ref


class BotKnowledge(LocalKnowledge):
    """The store's knowledge, and what takes the bot's language model."""

    def __init__(self, bot: Bot, actor: Actor, actor_now: ActorNow) -> None:
        super().__init__(bot.store, actor)
        self._bot = bot
        self._actor_now = actor_now

    @classmethod
    async def for_operator(cls, bot: Bot, who: Ref | None = None) -> "BotKnowledge":
        """For whoever holds the shared key or the store itself."""
        actor = await trusted_actor(bot.store, who)

        async def as_ever() -> Actor:
            return actor

        return cls(bot, actor, as_ever)

    async def brief(self, request: shapes.Topic) -> TopicBrief:
        async with self._bot.store.reading() as session:
            evidence = Evidence(self._bot, self.actor.audience, read_at=await places.now(session))
        with limits.counted_for(self.person.id):
            written = await writer.write(self._bot, evidence, request.feature_name)
        await rechecking.check(self._bot, evidence, self._actor_now)
        if self.actor.audience.is_partial:
            written.notes.append(PARTIAL)
        return written


@asynccontextmanager
async def connect(settings: Settings) -> AsyncIterator[BotKnowledge | RemoteKnowledge]:
    if settings.url is not None:
        async with knowledge.on_server(settings, settings.url) as server:
            yield server
        return
    async with Store.open(settings) as store, LanguageModel.open(settings, store) as model:
        yield await BotKnowledge.for_operator(Bot(store, settings, model))
