"""Someone acting away from chat, with a key or on the web page."""

from dataclasses import replace

from bot.chat.platform import RefusedError
from bot.turn.bot import Bot
from memory.values.records import Actor, Person, Place


async def actor(bot: Bot, known: Person, place: Place) -> Actor | None:
    """As the platform has them now. None if their account is closed, or their platform is not served here."""
    if (platform := bot.platforms.get(known.ref.platform)) is None:
        return None
    try:
        person = await platform.person(known.ref, place)
        if person.status == "gone":
            return None
        audience = await platform.reach(known.ref, place)
    except RefusedError:
        return None
    return Actor(replace(person, admin=person.admin or bot.settings.is_listed_admin(person)), audience)
