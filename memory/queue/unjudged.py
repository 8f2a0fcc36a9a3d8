"""Items with new words, which wait for the model to compare them with the others. Every way of saving adds to it."""

from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Boolean, delete, select, update
from sqlalchemy.dialects.postgresql import insert

from memory.database.expressions import any_of, equal, param, params
from memory.database.session import Session
from memory.database.statements import Write
from memory.database.tables import CLOCK, ENTRIES, UNJUDGED
from memory.values import kinds

# If its holder fails, an item is due again after this.
_HELD_FOR = timedelta(minutes=5)


class Held(NamedTuple):
    item_id: int
    place_id: int
    due_at: datetime
    asks: bool


_row = UNJUDGED.c
_ADD = Write[None](
    insert(UNJUDGED)
    .values(params("item_id"))
    .on_conflict_do_update(index_elements=["item_id"], set_={"due_at": CLOCK, "asks": False})
)
_holding = (
    update(UNJUDGED)
    .where(ENTRIES.c.id == _row.item_id)
    .values(due_at=CLOCK + _HELD_FOR, asks=_row.asks | param("asks", Boolean))
    .returning(_row.item_id, ENTRIES.c.place_id, _row.due_at, _row.asks)
)
_due = select(_row.item_id).where(_row.due_at <= CLOCK).order_by(_row.item_id).limit(param("limit"))
_HOLD = Write(_holding.where(_row.item_id == any_of("ids")), Held)
_HOLD_DUE = Write(_holding.where(_row.item_id.in_(_due.with_for_update(skip_locked=True).correlate(None))), Held)
_FINISH = Write[None](delete(UNJUDGED).where(*equal(UNJUDGED, "item_id", "due_at")))
_CLEAR = Write[None](delete(UNJUDGED).where(_row.due_at <= CLOCK))


async def add(session: Session, item_id: int, context_type: str) -> None:
    if context_type not in (*kinds.TO_DO, kinds.HANDOFF):
        await session.run(_ADD, item_id=item_id)


async def hold(session: Session, item_ids: list[int], *, asks: bool = False) -> list[Held]:
    """Those of these that are waiting."""
    return sorted(await session.returning(_HOLD, ids=item_ids, asks=asks))


async def hold_due(session: Session, limit: int) -> list[Held]:
    return sorted(await session.returning(_HOLD_DUE, limit=limit, asks=False))


async def finish(session: Session, held: Held) -> None:
    """Unless it has got other words meanwhile."""
    await session.run(_FINISH, item_id=held.item_id, due_at=held.due_at)


async def clear(session: Session) -> None:
    await session.run(_CLEAR)
