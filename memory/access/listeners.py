"""Whether a platform's events have been heard without a break. What they keep up to date holds only so long."""

from datetime import datetime, timedelta

from sqlalchemy import Text, case, func, select, update
from sqlalchemy.dialects.postgresql import insert

from memory.database.expressions import Condition, Expression, equal, param, params
from memory.database.session import Reader, Session
from memory.database.statements import Read, Write
from memory.database.tables import CLOCK, LISTENERS

# A silence this long may have lost events.
BREAK = timedelta(minutes=2)
# How long what was read from a platform, and has been kept up to date by its events, serves when it can't be asked.
KEPT_FOR = timedelta(hours=1)

_IS_IT = equal(LISTENERS, "platform")
_SILENCE = Read[tuple[datetime, timedelta]](select(LISTENERS.c.heard_at, CLOCK - LISTENERS.c.heard_at).where(*_IS_IT))
_HEAR = Write[None](
    insert(LISTENERS)
    .values(**params("platform"), since=CLOCK, heard_at=CLOCK)
    .on_conflict_do_update(
        index_elements=["platform"],
        set_={"heard_at": CLOCK, "since": case((LISTENERS.c.heard_at < CLOCK - BREAK, CLOCK), else_=LISTENERS.c.since)},
    )
)
_SET_MISSED = Write[None](update(LISTENERS).where(*_IS_IT).values(**params("missed_since"), resumed_at=CLOCK))
_RESUMED_AGO = Read[timedelta | None](select(CLOCK - LISTENERS.c.resumed_at).where(*_IS_IT))
_MISSED_SINCE = Read[datetime | None](select(LISTENERS.c.missed_since).where(*_IS_IT))


def is_kept(read_at: Expression) -> Condition:
    """True of what was read lately enough, with no break in the events since. It takes the parameter `platform`."""
    unbroken = select(LISTENERS.c.since).where(
        LISTENERS.c.platform == param("platform", Text), LISTENERS.c.heard_at > func.now() - BREAK
    )
    return (read_at >= unbroken.scalar_subquery()) & (read_at >= CLOCK - KEPT_FOR)


async def silence(session: Reader, platform: str) -> tuple[datetime, timedelta] | None:
    """When it was last heard, and how long ago that is. None if it never was."""
    return await session.first(_SILENCE, platform=platform)


async def hear(session: Session, platform: str) -> None:
    await session.run(_HEAR, platform=platform)


async def set_missed_since(session: Session, platform: str, moment: datetime) -> None:
    await session.run(_SET_MISSED, platform=platform, missed_since=moment)


async def resumed_ago(session: Reader, platform: str) -> timedelta | None:
    return await session.first(_RESUMED_AGO, platform=platform)


async def missed_since(session: Reader, platform: str) -> datetime | None:
    """Where the latest catching up began. None until there has been anything to miss."""
    return await session.first(_MISSED_SINCE, platform=platform)
