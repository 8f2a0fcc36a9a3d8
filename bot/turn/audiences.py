"""Decides every audience, from the facts that a platform reports. It is the table in docs/privacy.md."""

import logging
from dataclasses import replace
from datetime import timedelta

from bot.chat.platform import CredentialsError, Platform, RateLimitedError, RefusedError
from bot.turn.bot import Bot
from memory.access import places
from memory.errors import UnavailableError
from memory.queue.inbox import Job
from memory.values.audience import ORGANISATION, Audience
from memory.values.records import Person, Place, Ref

_TRIES_IN_AN_OUTAGE = 5
# Slack counts calls by the minute.
_WAIT_FOR_A_LIMIT = timedelta(seconds=90)
logger = logging.getLogger(__name__)


def _wait_or_go_on(job: Job | None, error: RefusedError | UnavailableError) -> None:
    """A short outage is waited out, by raising so that the job is tried again. After that, less memory has to do."""
    if job is not None and isinstance(error, UnavailableError):
        is_limit = isinstance(error, RateLimitedError)
        is_early = job.held_up_for < _WAIT_FOR_A_LIMIT if is_limit else job.attempts < _TRIES_IN_AN_OUTAGE
        if is_early or isinstance(error, CredentialsError):
            raise error
    logger.warning("An audience is not fully known, so less is used. %s", error)


async def of_reply(bot: Bot, place: Place, asker: Ref | None, *, private: bool, job: Job | None = None) -> Audience:
    """Who can see a reply there. When that can't be established, the place alone. `job` is one that can wait."""
    platform = bot.platforms[place.ref.platform]
    try:
        if asker is not None and (private or place.kind == "direct"):
            found = await of_person(bot, await platform.person(asker, place), place, afresh=True, job=job)
        else:
            found = await _of_members(platform, place, job) if await _has_only_members(bot, place) else Audience()
    except (RefusedError, UnavailableError) as error:
        _wait_or_go_on(job, error)
        found = Audience(is_partial=isinstance(error, UnavailableError))
    return replace(found, places=found.places | {place.id})


async def of_person(
    bot: Bot, person: Person, place: Place, *, afresh: bool = False, job: Job | None = None
) -> Audience:
    """All that someone can read now. `place` is where they were last known."""
    if person.status == "gone":
        return Audience()
    platform = bot.platforms[place.ref.platform]
    joined = await platform.memberships(person, place, afresh=afresh)
    if joined.failure is not None:
        _wait_or_go_on(job, joined.failure)
    as_member = await _of_members(platform, None, job) if person.is_member else Audience()
    return Audience(
        joined.places, joined.circles | as_member.circles, as_member.is_partial or joined.failure is not None
    )


async def _of_members(platform: Platform, place: Place | None, job: Job | None) -> Audience:
    """What any full member can see."""
    try:
        return Audience(circles=await platform.circles(place) | {ORGANISATION})
    except (RefusedError, UnavailableError) as error:
        _wait_or_go_on(job, error)
        return Audience(circles=frozenset({ORGANISATION}), is_partial=True)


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
