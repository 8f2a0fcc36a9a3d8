"""Turns an API key into someone who may act."""

from dataclasses import replace

from bot.core import Bot
from bot.platform import RefusedError
from memory import api_keys
from memory.errors import NotAllowedError
from memory.knowledge.local import LocalKnowledge
from memory.records import Actor, Ref

_SHARED = Ref("api", "", "API")
_WRONG = "That key is wrong, revoked, or its owner's account is closed. Get a new one with `/teamlore key` in chat."


async def grant(bot: Bot, key: str) -> LocalKnowledge:
    shared = bot.settings.context_api_key
    if shared is None:
        raise NotAllowedError("The API is closed. Set CONTEXT_API_KEY on the server to open it.")
    if api_keys.matches(key, shared.get_secret_value()):
        return await LocalKnowledge.trusted(bot.store, _SHARED)
    async with bot.store.reading() as session:
        owned = await api_keys.owner(session, key)
    if owned is None or (platform := bot.platforms.get(owned[0].ref.platform)) is None:
        raise NotAllowedError(_WRONG)
    ref, place = owned[0].ref, owned[1]
    try:
        person = await platform.person(ref, place)
        if person.standing == "gone":
            raise NotAllowedError(_WRONG)
        audience = await platform.reach(ref, place)
    except RefusedError:
        raise NotAllowedError(_WRONG) from None
    admin = person.admin or bot.settings.is_listed_admin(person)
    return LocalKnowledge(bot.store, Actor(replace(person, admin=admin), audience, "key"))
