"""Decides every audience, from the facts that a platform reports. It is the table in docs/privacy.md."""

import logging

from bot.chat.platform import RefusedError
from bot.turn.bot import Bot
from memory.access import places
from memory.errors import UnavailableError
from memory.values.audience import ORGANISATION, Audience
from memory.values.records import Person, Place, Ref

logger = logging.getLogger(__name__)


async def of_reply(bot: Bot, place: Place, asker: Ref | None, *, private: bool) -> Audience:
    """Who can see a reply there. When that can't be established, the place alone."""
    platform = bot.platforms[place.ref.platform]
    try:
        if asker is not None and (private or place.kind == "direct"):
            theirs = await of_person(bot, await platform.person(asker, place), place, afresh=True)
            return Audience(theirs.places | {place.id}, theirs.circles)
        if await _has_only_members(bot, place):
            return Audience(frozenset({place.id}), await platform.circles(place) | {ORGANISATION})
    except (RefusedError, UnavailableError) as error:
        logger.warning("Using place %s alone, as its audience is not known. %s", place.id, error)
    return Audience.alone(place.id)


async def of_person(bot: Bot, person: Person, place: Place, *, afresh: bool = False) -> Audience:
    """All that someone can read now. `place` is where they were last known."""
    if person.status == "gone":
        return Audience()
    platform = bot.platforms[place.ref.platform]
    joined = await platform.memberships(person, place, afresh=afresh)
    as_member = await platform.circles(None) | {ORGANISATION} if person.is_member else frozenset()
    return Audience(joined.places, joined.circles | as_member)


async def _has_only_members(bot: Bot, place: Place) -> bool:
    """The answer is kept for every replica, until it is old or a change is announced."""
    async with bot.store.reading() as session:
        if (known := await places.members_only(session, place.id)) is not None:
            return known
        read_at = await places.now(session)
    roster = await bot.platforms[place.ref.platform].roster(place)
    # A closed account reads nothing, so it doesn't count.
    only_members = not roster.shared and bool(roster.statuses) and "guest" not in roster.statuses
    async with bot.store.writing() as session:
        await places.set_members_only(session, place.id, only_members, read_at)
    return only_members
