"""Makes an item's row, its index and its published copy follow its versions."""

import json
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import FromClause, case, delete, func, select, union, update

from memory.access import audit
from memory.database.expressions import Expression, columns_for, param
from memory.database.session import Session
from memory.database.statements import Read, Write
from memory.database.tables import CLOCK, ENTRIES, VERSIONS
from memory.index import passages
from memory.queue import reminders
from memory.text.strings import fingerprint, readable
from memory.values import kinds
from memory.values.records import ORGANISATION_ID

# What an item's row repeats of its current version.
REPEATED = ("importance", "author_id", "said_at", "source_place_id", "message_id", "thread_id", "url")


class Settled(NamedTuple):
    version_id: int
    forgotten_at: datetime | None


def _latest(item_id: Expression, outer: FromClause) -> Expression:
    """The id of the version that counts, even if the item's row doesn't say so yet."""
    own = VERSIONS.alias("own")
    latest = (
        select(own.c.id).where(own.c.item_id == item_id).order_by(own.c.undone, own.c.said_at.desc(), own.c.id.desc())
    )
    return latest.limit(1).correlate(outer).scalar_subquery()


_IS_THE_ITEM = ENTRIES.c.id == param("item_id")
_LATEST = Read[tuple[int, str, str]](
    select(VERSIONS.c.id, VERSIONS.c.context_data, ENTRIES.c.context_type).where(
        VERSIONS.c.id == _latest(param("item_id"), VERSIONS), ENTRIES.c.id == VERSIONS.c.item_id
    )
)
_DELETE = Write[None](delete(ENTRIES).where(_IS_THE_ITEM))
_FOLLOW = Write(
    update(ENTRIES)
    .where(VERSIONS.c.id == param("current"), ENTRIES.c.id == VERSIONS.c.item_id)
    .values(
        text=param("text"),
        version_id=VERSIONS.c.id,
        forgotten_at=func.coalesce(ENTRIES.c.forgotten_at, case((VERSIONS.c.undone, CLOCK))),
        **{name: VERSIONS.c[name] for name in (*REPEATED, "stored_at")},
    )
    .returning(*columns_for(Settled, ENTRIES)),
    Settled,
)


async def settle(session: Session, item_id: int) -> Settled | None:
    """An item with no version left is deleted."""
    if (latest := await session.first(_LATEST, item_id=item_id)) is None:
        await session.run(_DELETE, item_id=item_id)
        return None
    version_id, data, context_type = latest
    (item,) = await session.returning(_FOLLOW, current=version_id, text=readable(json.loads(data)))
    if context_type in (*kinds.TO_DO, kinds.HANDOFF):
        await reminders.plan(session, item_id)
    await passages.remove(session, item_id)
    if item.forgotten_at is None:
        await passages.add(session, [item_id])
    return item


_copy, _published, _now = VERSIONS.alias("copied"), VERSIONS.alias("published"), VERSIONS.alias("latest")
_mine, _its_copy = VERSIONS.alias("mine"), VERSIONS.alias("its_copy")
# For each standing copy: the words that were published, and the words that its original has now.
STANDING_COPIES = select(ENTRIES.c.id, _published.c.context_data, _now.c.context_data).where(
    ENTRIES.c.forgotten_at.is_(None),
    _copy.c.id == _latest(ENTRIES.c.id, ENTRIES),
    _published.c.id == _copy.c.copy_of,
    _now.c.id == _latest(_published.c.item_id, _published),
)
_ITS_COPIES_OR_ITSELF = Read[tuple[int, str, str]](
    STANDING_COPIES.where(
        ENTRIES.c.id.in_(
            union(
                select(_its_copy.c.item_id).where(
                    _its_copy.c.copy_of == _mine.c.id, _mine.c.item_id == param("item_id")
                ),
                select(param("item_id", ENTRIES.c.id.type)),
            )
        )
    )
)
_WITHDRAW = Write[None](update(ENTRIES).where(_IS_THE_ITEM).values(forgotten_at=CLOCK))


def say_the_same(data: str, other: str) -> bool:
    return data == other or fingerprint(readable(json.loads(data))) == fingerprint(readable(json.loads(other)))


async def withdraw_stale_copies(session: Session, item_id: int, by: int | None) -> tuple[int, ...]:
    """A copy stands only while its original has the words that were published. Either's id may be given."""
    found = await session.all(_ITS_COPIES_OR_ITSELF, item_id=item_id)
    stale = tuple(copy_id for copy_id, published, now in found if not say_the_same(published, now))
    for copy_id in stale:
        await withdraw(session, copy_id, by)
    return stale


async def withdraw(session: Session, copy_id: int, by: int | None) -> None:
    await session.lock(ORGANISATION_ID)
    await session.run(_WITHDRAW, item_id=copy_id)
    await passages.remove(session, copy_id)
    await audit.record(session, by, "withdrew it by changing its original", ORGANISATION_ID, copy_id)
