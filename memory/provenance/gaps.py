"""Spans of time from which a place keeps nothing: while it was paused, and all before it was erased.

They go by when a thing was said, so no late event, thread read or import fills one in.
"""

from datetime import datetime

from sqlalchemy import delete, func, insert, select, true, update

from memory.access import audit
from memory.database.expressions import Condition, Expression, equal, given_arrays, has_row, param, params
from memory.database.session import Reader, Session
from memory.database.statements import Read, Write
from memory.database.tables import ENTRIES, GAPS, IS_ITEM, PEOPLE, PLACES
from memory.values.records import Person


def bars(place_id: Expression, author_id: Expression, said_at: Expression) -> Condition:
    """True of what falls in a gap, or was written before its author's words were erased."""
    within = func.coalesce(GAPS.c.starts <= said_at, true()), func.coalesce(said_at < GAPS.c.ends, true())
    erased = has_row(PEOPLE, PEOPLE.c.id == author_id, PEOPLE.c.erased_at >= said_at)
    return has_row(GAPS, GAPS.c.place_id == place_id, *within) | erased


_said = given_arrays(ENTRIES.c.author_id, ENTRIES.c.said_at, numbered="number")
_BARRED = Read[bool](
    select(bars(param("place_id"), _said.c.author_id, _said.c.said_at)).select_from(_said).order_by(_said.c.number)
)


async def barred(session: Reader, place_id: int, said: list[tuple[int, datetime]]) -> list[bool]:
    """For each author's id and time."""
    authors, times = [author for author, _ in said], [at for _, at in said]
    return await session.all(_BARRED, place_id=place_id, author_id=authors, said_at=times)


_WAS_PAUSED = Read[bool](
    select(
        has_row(
            GAPS,
            *equal(GAPS, "place_id"),
            GAPS.c.starts <= param("at"),
            func.coalesce(GAPS.c.ends > param("at"), true()),
        )
    )
)


async def was_paused(session: Reader, place_id: int, at: datetime) -> bool:
    return await session.one(_WAS_PAUSED, place_id=place_id, at=at)


_ADD = Write[None](insert(GAPS).values(params("place_id", "starts", "ends")))
_END = Write[None](update(GAPS).where(*equal(GAPS, "place_id"), GAPS.c.ends.is_(None)).values(params("ends")))
_SET_PAUSED = Write[None](
    update(PLACES).where(PLACES.c.id == param("place_id"), PLACES.c.paused != param("paused")).values(params("paused"))
)
_DROP_CHAT_SINCE = Write[None](
    delete(ENTRIES).where(*equal(ENTRIES, "place_id"), ~IS_ITEM, ENTRIES.c.said_at > param("since"))
)


async def bar_until(session: Session, place_id: int, at: datetime) -> None:
    await session.run(_ADD, place_id=place_id, starts=None, ends=at)


async def set_paused(session: Session, person: Person, place_id: int, paused: bool, at: datetime) -> bool:
    """False if it was so already."""
    await session.lock(place_id)
    if not await session.run(_SET_PAUSED, place_id=place_id, paused=paused):
        return False
    if paused:
        await session.run(_ADD, place_id=place_id, starts=at, ends=None)
        # Events can arrive out of order, so a later message may have been handled first.
        await session.run(_DROP_CHAT_SINCE, place_id=place_id, since=at)
    else:
        await session.run(_END, place_id=place_id, ends=at)
    await audit.record(session, person.id, "paused" if paused else "resumed", place_id, None)
    return True
