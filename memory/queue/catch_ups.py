"""Places whose history is to be compared with the store. They wait here, and enter the inbox a few at a time."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Boolean, delete, func, or_, select, update
from sqlalchemy.dialects.postgresql import insert

from memory.database.expressions import Condition, columns_for, count_of, equal, param
from memory.database.session import Reader, Session
from memory.database.statements import Read, Write
from memory.database.tables import CATCH_UPS, ENTRIES, INBOX, IS_PENDING, MOMENT, PLACES

KIND = "catch_up"


@dataclass(frozen=True)
class Wanted:
    place_id: int
    missed_since: datetime
    until: datetime
    is_new: bool


_wanted = CATCH_UPS.c


def _wanting(*places: Condition) -> Write[None]:
    given = select(PLACES.c.id, param("missed_since", MOMENT), param("until", MOMENT), param("is_new", Boolean))
    adding = insert(CATCH_UPS).from_select(columns_for(Wanted, CATCH_UPS), given.where(*places).order_by(PLACES.c.id))
    merged = {
        "missed_since": func.least(_wanted.missed_since, adding.excluded.missed_since),
        "until": func.greatest(_wanted.until, adding.excluded.until),
        "is_new": or_(_wanted.is_new, adding.excluded.is_new),
    }
    return Write[None](adding.on_conflict_do_update(index_elements=["place_id"], set_=merged))


_WANT_ALL = _wanting(*equal(PLACES, "platform"), PLACES.c.joined | PLACES.c.introduced)
_WANT = _wanting(PLACES.c.id == param("place_id"))
_UNDER_WAY = Read[int](select(count_of(INBOX, IS_PENDING, INBOX.c.kind == KIND, *equal(INBOX, "queue"))))
_waiting = CATCH_UPS.alias("waiting")
_last_said = select(func.max(ENTRIES.c.said_at)).where(ENTRIES.c.place_id == PLACES.c.id).scalar_subquery()
# The liveliest first, since a missed question is most likely there.
_next = (
    select(_waiting.c.place_id)
    .where(PLACES.c.id == _waiting.c.place_id, *equal(PLACES, "platform"))
    .where(_waiting.c.started.is_distinct_from(_waiting.c.until))
    .order_by(_last_said.desc().nulls_last())
    .limit(param("limit"))
)
_START = Write(
    update(CATCH_UPS)
    .where(_wanted.place_id.in_(_next))
    .values(started=_wanted.until)
    .returning(*columns_for(Wanted, CATCH_UPS)),
    Wanted,
)
_FINISH = Write[None](delete(CATCH_UPS).where(*equal(CATCH_UPS, "place_id", "until")))


async def want_all(session: Session, platform: str, missed_since: datetime, until: datetime) -> None:
    """Every place that the bot is or was in. One that is waiting already is caught up once, over both spans."""
    await session.run(_WANT_ALL, platform=platform, missed_since=missed_since, until=until, is_new=False)


async def want(session: Session, wanted: Wanted) -> None:
    await session.run(_WANT, **vars(wanted))


async def under_way(session: Reader, queue: str) -> int:
    return await session.one(_UNDER_WAY, queue=queue)


async def start(session: Session, platform: str, limit: int) -> list[Wanted]:
    return await session.returning(_START, platform=platform, limit=limit)


async def finish(session: Session, place_id: int, until: datetime) -> None:
    """It stays if it has been wanted again meanwhile."""
    await session.run(_FINISH, place_id=place_id, until=until)
