"""When someone is to be reminded of a task or a handoff, and whether they want that."""

from datetime import datetime, time, timedelta
from typing import NamedTuple

from sqlalchemy import cast, delete, func, select, update
from sqlalchemy.dialects.postgresql import JSON, insert

from memory.database.expressions import equal, param, params
from memory.database.session import Reader, Session
from memory.database.statements import Read, Write
from memory.database.tables import API_KEYS, ENTRIES, PEOPLE, REMINDERS, VERSIONS
from memory.text.deadlines import Deadline
from memory.values import kinds

MORNING = time(9)
# A task for today that is set after its morning is brought up this much later, and so is a handoff.
_LATER_TODAY, _UNACCEPTED_FOR = timedelta(hours=3), timedelta(hours=1)
# After an import or a long stop, what fell due before then is left to digests.
_TOO_LATE = timedelta(days=7)


class _Planned(NamedTuple):
    context_type: str
    said_at: datetime
    method: str
    copy_of: int | None
    deadline: datetime | None
    deadline_zone: str | None


_reminder, _CURRENT = REMINDERS.c, ENTRIES.join(VERSIONS, VERSIONS.c.id == ENTRIES.c.version_id)
_PLANNED = Read(
    select(ENTRIES.c.context_type, *VERSIONS.c[_Planned._fields[1:]])
    .select_from(_CURRENT)
    .where(ENTRIES.c.id == param("item_id")),
    _Planned,
)
_at = {"planned_at": param("at"), "due_at": param("at")}
_PLAN = Write[None](
    insert(REMINDERS)
    .values(**params("item_id"), **_at)
    .on_conflict_do_update(index_elements=["item_id"], set_=_at, where=_reminder.planned_at != param("at"))
)
_DROP = Write[None](delete(REMINDERS).where(*equal(REMINDERS, "item_id")))


def _moment(item: _Planned) -> datetime | None:
    if item.copy_of is not None:
        return None
    if item.context_type == kinds.HANDOFF:
        return item.said_at + _UNACCEPTED_FOR if item.method == "inferred" else None
    if item.deadline is None or not (deadline := Deadline(item.deadline, item.deadline_zone)).is_a_day:
        return item.deadline
    morning = datetime.combine(deadline.local.date(), MORNING, deadline.local.tzinfo)
    return morning if morning > item.said_at else min(item.said_at + _LATER_TODAY, deadline.at)


async def plan(session: Session, item_id: int) -> None:
    """Follows a change to a task or a handoff. One that was sent is not sent again unless its time has changed."""
    at = _moment(await session.one(_PLANNED, item_id=item_id))
    await session.run(_PLAN if at else _DROP, item_id=item_id, at=at)


class Due(NamedTuple):
    item_id: int
    due_at: datetime
    context_type: str
    author_id: int
    # Where it was said, or where its author asked for their key.
    place_id: int | None
    # The owner's id on that platform, and whether an owner is named at all.
    owner_id: str | None
    has_owner: bool


_data = cast(VERSIONS.c.context_data, JSON)
_key_place = select(API_KEYS.c.place_id).where(API_KEYS.c.person_id == ENTRIES.c.author_id).scalar_subquery()
_DUE = Read(
    select(
        _reminder.item_id,
        _reminder.due_at,
        *ENTRIES.c["context_type", "author_id"],
        func.coalesce(ENTRIES.c.source_place_id, _key_place).label("place_id"),
        _data["owner_id"].astext.label("owner_id"),
        _data["owner"].astext.is_not(None).label("has_owner"),
    )
    .select_from(REMINDERS.join(_CURRENT, ENTRIES.c.id == _reminder.item_id))
    .where(_reminder.due_at.between(param("earliest"), param("now")), ENTRIES.c.closed_at.is_(None))
    .order_by(_reminder.due_at),
    Due,
)
_CLAIM = Write[None](update(REMINDERS).where(*equal(REMINDERS, "item_id", "due_at")).values(due_at=None))
_PUT_OFF = Write[None](update(REMINDERS).where(*equal(REMINDERS, "item_id")).values(params("due_at")))
_IS_THEM = PEOPLE.c.id == param("person_id")
_WANTED = Read[bool](select(PEOPLE.c.reminded).where(_IS_THEM))
_SET_WANTED = Write[None](update(PEOPLE).where(_IS_THEM).values(params("reminded")))


async def due(session: Reader, now: datetime) -> list[Due]:
    return await session.all(_DUE, earliest=now - _TOO_LATE, now=now)


async def claim(session: Session, reminder: Due) -> bool:
    """True for one replica only."""
    return bool(await session.run(_CLAIM, item_id=reminder.item_id, due_at=reminder.due_at))


async def put_off(session: Session, item_id: int, until: datetime) -> bool:
    """False if the item calls for no reminder any more."""
    return bool(await session.run(_PUT_OFF, item_id=item_id, due_at=until))


async def are_wanted(session: Reader, person_id: int) -> bool:
    return await session.one(_WANTED, person_id=person_id)


async def set_wanted(session: Session, person_id: int, wanted: bool) -> None:
    await session.run(_SET_WANTED, person_id=person_id, reminded=wanted)
