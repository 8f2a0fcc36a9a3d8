"""Turns an API key into someone who may act."""

from dataclasses import replace

from adapters.briefs import BotKnowledge
from bot.turn import actors
from bot.turn.bot import Bot
from memory.access import api_keys
from memory.errors import NotAllowedError
from memory.values.records import Actor, Ref

_SHARED = Ref("api", "", "API")
_WRONG = "That key is wrong, revoked, or its owner's account is closed. Get a new one with `/teamlore key` in chat."


async def grant(bot: Bot, key: str) -> BotKnowledge:
    shared = bot.settings.context_api_key
    if shared is None:
        raise NotAllowedError("The API is closed. Set CONTEXT_API_KEY on the server to open it.")
    if api_keys.matches(key, shared.get_secret_value()):
        return await BotKnowledge.for_operator(bot, _SHARED)
    if (actor := await _owner(bot, key)) is None:
        raise NotAllowedError(_WRONG)
    return BotKnowledge(bot, actor, lambda: _owner(bot, key))


async def _owner(bot: Bot, key: str) -> Actor | None:
    async with bot.store.reading() as session:
        owned = await api_keys.owner(session, key)
    actor = owned and await actors.away_from_chat(bot, *owned)
    return replace(actor, via="key") if actor else None
