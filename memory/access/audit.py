"""The record of who changed what. Each row shares a transaction with its change."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import func, insert, select, true

from memory.access.people import FULL_ID
from memory.access.visibility import IS_USABLE, sees_id
from memory.database.expressions import NOW, count_of, equal, interval, param, params
from memory.database.session import Reader, Session
from memory.database.statements import Read, Write
from memory.database.tables import CHANGES, ENTRIES, PEOPLE, PLACES
from memory.values.audience import Audience


@dataclass(frozen=True)
class Change:
    at: datetime
    person: str | None
    action: str


@dataclass(frozen=True)
class TrailLine:
    """A change as `teamlore audit` prints it."""

    at: datetime
    person: str | None
    person_id: str | None
    action: str
    item: int | None
    place: str | None
    place_id: str


_RECORD = Write[None](insert(CHANGES).values(params("person_id", "action", "place_id", "item_id")))
_OF_ITEM = Read(
    select(CHANGES.c.at, PEOPLE.c.name.label("person"), CHANGES.c.action)
    .select_from(CHANGES.outerjoin(PEOPLE).join(ENTRIES, ENTRIES.c.id == CHANGES.c.item_id))
    .where(*equal(CHANGES, "item_id"), IS_USABLE, sees_id(CHANGES.c.place_id))
    .order_by(CHANGES.c.id),
    Change,
)
_TIMES = Read[int](
    select(count_of(CHANGES, *equal(CHANGES, "item_id", "place_id", "action"), CHANGES.c.at > NOW - interval("within")))
)
_TRAIL = Read(
    select(
        CHANGES.c.at,
        PEOPLE.c.name.label("person"),
        FULL_ID.label("person_id"),
        CHANGES.c.action,
        CHANGES.c.item_id.label("item"),
        PLACES.c.name.label("place"),
        func.rtrim(PLACES.c.platform + ":" + PLACES.c.tenant + ":" + PLACES.c.external_id, ":").label("place_id"),
    )
    .select_from(CHANGES.join(PLACES).outerjoin(PEOPLE))
    .where(func.coalesce(CHANGES.c.at >= param("since"), true()))
    .order_by(CHANGES.c.id),
    TrailLine,
)


async def record(session: Session, person_id: int | None, action: str, place_id: int, item_id: int | None) -> None:
    """The person is None when the platform doesn't say who it was."""
    await session.run(_RECORD, person_id=person_id, action=action, place_id=place_id, item_id=item_id)


async def of_item(session: Reader, audience: Audience, item_id: int) -> list[Change]:
    return await session.all(_OF_ITEM, item_id=item_id, **audience.bindings)


async def times(session: Reader, action: str, place_id: int, item_id: int, within: timedelta) -> int:
    return await session.one(_TIMES, item_id=item_id, place_id=place_id, action=action, within=within)


def trail(snapshot: Reader, since: datetime | None) -> AsyncIterator[TrailLine]:
    """Every change, oldest first, for the operator."""
    return snapshot.stream(_TRAIL, since=since)
