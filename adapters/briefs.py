"""Briefs for those who ask away from chat: the API, MCP and the web page."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from adapters import knowledge
from adapters.api.client import RemoteKnowledge
from adapters.settings import Settings
from bot.brief import writer
from bot.brief.page import TopicBrief
from bot.llm import limits
from bot.llm.client import LanguageModel
from bot.turn.bot import Bot
from bot.turn.evidence import Evidence
from memory.agents import shapes
from memory.agents.local import LocalKnowledge
from memory.store import Store
from memory.values.records import Actor


class BotKnowledge(LocalKnowledge):
    """The store's knowledge, and what takes the bot's language model."""

    def __init__(self, bot: Bot, actor: Actor) -> None:
        super().__init__(bot.store, actor)
        self._bot = bot

    async def brief(self, request: shapes.Topic) -> TopicBrief:
        return await write(self._bot, self.actor, request.feature_name)


async def write(bot: Bot, actor: Actor, topic: str) -> TopicBrief:
    with limits.counted_for(actor.person.id):
        return await writer.write(bot, Evidence(bot, actor.audience), topic)


@asynccontextmanager
async def connect(settings: Settings) -> AsyncIterator[BotKnowledge | RemoteKnowledge]:
    if settings.url is not None:
        async with knowledge.on_server(settings, settings.url) as server:
            yield server
        return
    async with Store.open(settings) as store, LanguageModel.open(settings, store) as model:
        yield BotKnowledge(Bot(store, settings, model), (await knowledge.on_store(store)).actor)
