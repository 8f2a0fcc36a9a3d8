"""Which messages are due to be read for decisions and the like, and which the model has read. It holds no text."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from sqlalchemy import Integer, case, delete, func, literal, select, tuple_, update
from sqlalchemy.dialects.postgresql import insert

from memory.database.expressions import (
    NOW,
    any_of,
    as_arrays,
    columns_for,
    equal,
    given_arrays,
    given_few,
    has_row,
    interval,
    param,
)
from memory.database.session import Reader, Session
from memory.database.statements import Read, Write
from memory.database.tables import CLOCK, ENTRIES, IS_MESSAGE, ORIGINS, READINGS
from memory.queue import inbox
from memory.values import kinds
from memory.values.entries import SEARCHED_ROLES, ArchivedMessage

# `waiting`: it was read, and proposes or asks something that a later message or a reaction may settle.
State = Literal["due", "waiting", "done"]
# After this many readings, a message waits no longer.
MOST_TIMES = 4


class Due(NamedTuple):
    reading: inbox.Rest
    message_id: str
    thread_id: str | None
    said_at: datetime


class Mark(NamedTuple):
    message_id: str
    thread_id: str | None
    said_at: datetime
    marked_at: datetime
    state: State
    times: int


_mark, _KEY = READINGS.c, ["place_id", "message_id"]
_DUE_NOW = {"state": "due", "marked_at": CLOCK}
_said = given_few(_mark.place_id.label("said_in"), *_mark["message_id", "thread_id", "said_at"])
_due = (
    insert(READINGS)
    .from_select([*_KEY, "thread_id", "said_at", "state"], select(_said, literal("due")))
    .on_conflict_do_update(index_elements=_KEY, set_=_DUE_NOW)
)
_ADD_DUE = Write[None](inbox.AFTER_REST.add_cte(_due.cte("due")))
_WAKE = Write[None](update(READINGS).where(*equal(READINGS, *_KEY), _mark.state == "waiting").values(_DUE_NOW))
_BEHIND = Write[None](
    update(READINGS)
    .where(
        tuple_(_mark.place_id, _mark.message_id).in_(
            select(ORIGINS.c.place_id, ORIGINS.c.message_id).where(
                ORIGINS.c.version_id == any_of("version_ids"),
                ENTRIES.c.id == ORIGINS.c.entry_id,
                ENTRIES.c.context_type.not_in((*kinds.TO_DO, kinds.HANDOFF)),
            )
        )
    )
    .values(_DUE_NOW)
)


async def add_due(session: Session, messages: Sequence[Due]) -> None:
    """Also queues or puts off the reading of their places."""
    said_in, rests = [one.reading.place_id for one in messages], inbox.rest_arrays(one.reading for one in messages)
    await session.run(_ADD_DUE, **rests, **as_arrays(messages, ("message_id", "thread_id", "said_at")), said_in=said_in)


async def wake(session: Session, place_id: int, message_id: str) -> bool:
    """Makes a message due again, if it was waiting."""
    return bool(await session.run(_WAKE, place_id=place_id, message_id=message_id))


async def again_behind(session: Session, version_ids: list[int]) -> None:
    """These inferences are about to go with one of their messages. The others may still bear them out."""
    await session.run(_BEHIND, version_ids=version_ids)


_marks = select(*columns_for(Mark, READINGS)).where(*equal(READINGS, "place_id"))
_DUE = Read(_marks.where(_mark.state == "due").order_by(_mark.said_at).limit(param("limit")), Mark)
_AMONG = Read(_marks.where(_mark.message_id == any_of("ids")), Mark)


async def due(session: Reader, place_id: int, limit: int) -> list[Mark]:
    """Oldest first."""
    return await session.all(_DUE, place_id=place_id, limit=limit)


async def among(session: Reader, place_id: int, message_ids: list[str]) -> dict[str, Mark]:
    return {mark.message_id: mark for mark in await session.all(_AMONG, place_id=place_id, ids=message_ids)}


_GIVEN = "message_id", "thread_id", "said_at", "state"
_recording = insert(READINGS).from_select(
    ["place_id", *_GIVEN, "marked_at", "times"],
    select(
        param("place_id", Integer), given_arrays(*_mark[_GIVEN]), param("read_at", _mark.marked_at.type), literal(1)
    ),
)
_RECORD = Write[None](
    _recording.on_conflict_do_update(
        index_elements=_KEY,
        set_={
            "times": func.least(_mark.times + 1, 1000),
            "state": case(
                ((_mark.marked_at > _recording.excluded.marked_at) & (_mark.state == "due"), "due"),
                (_mark.times + 1 >= MOST_TIMES, "done"),
                else_=_recording.excluded.state,
            ),
        },
    )
)
_DROP = Write[None](
    delete(READINGS).where(
        *equal(READINGS, "place_id"), _mark.message_id == any_of("ids"), _mark.marked_at <= param("read_at")
    )
)
_PRUNE = Write[None](delete(READINGS).where(_mark.marked_at < NOW - interval("age")))


async def record(session: Session, place_id: int, read: Mapping[ArchivedMessage, State], read_at: datetime) -> None:
    """The model was shown these. One that has changed since `read_at` stays due."""
    given = {name: [getattr(line, name) for line in read] for name in _GIVEN[:-1]}
    await session.run(_RECORD, place_id=place_id, read_at=read_at, state=list(read.values()), **given)


async def drop(session: Session, place_id: int, message_ids: list[str], read_at: datetime) -> None:
    """They are due no longer, and count as never read by the model."""
    await session.run(_DROP, place_id=place_id, ids=message_ids, read_at=read_at)


async def prune(session: Session, age: timedelta) -> None:
    await session.run(_PRUNE, age=age)


# Of a place's archived messages since a time, those that the model has not read and is not about to.
IS_UNREAD = (
    *equal(ENTRIES, "place_id"),
    ENTRIES.c.said_at >= param("since"),
    ENTRIES.c.role.in_(SEARCHED_ROLES),
    ~has_row(READINGS, _mark.place_id == ENTRIES.c.place_id, _mark.message_id == ENTRIES.c.message_id),
)


class Size(NamedTuple):
    messages: int
    utf8_bytes: int


_UNREAD = Read(
    select(
        func.count().label("messages"),
        func.coalesce(func.sum(func.least(func.octet_length(ENTRIES.c.text), param("longest", Integer))), 0).label(
            "utf8_bytes"
        ),
    ).where(IS_MESSAGE, *IS_UNREAD, ENTRIES.c.role == "chat"),
    Size,
)


async def unread(session: Reader, place_id: int, since: datetime, longest: int) -> Size:
    """People's messages, each counted up to `longest` bytes."""
    return await session.one(_UNREAD, place_id=place_id, since=since, longest=longest)
