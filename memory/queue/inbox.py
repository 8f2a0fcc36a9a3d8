"""The inbox: events and other jobs, committed before they are acknowledged.

Jobs that share an ordering key run in order, and the rest side by side. A worker holds a job by a short lease
that it keeps renewing, so a dead worker's jobs pass to another within seconds.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import IntEnum
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import Interval, Text, and_, cast, column, delete, func, literal, or_, select, update
from sqlalchemy.dialects.postgresql import insert

from memory.database import handwritten
from memory.database.expressions import (
    NOW,
    WITHOUT_FLUSH,
    Condition,
    Expression,
    any_of,
    any_of_opaque,
    as_arrays,
    columns_for,
    count_of,
    equal,
    given_few,
    has_row,
    interval,
    param,
)
from memory.database.session import Reader, Session
from memory.database.statements import Read, Write
from memory.database.tables import CLOCK, INBOX, IS_PENDING, OUTBOX

LEASE = timedelta(seconds=15)
# The kind of job that waits for a conversation to rest. Any other is due at once, unless it is held.
REST = "rest"
# The kind of job that all later ones of its place wait for, since it decides whether they are kept.
BARRIER = "pause"
# How the error of a job begins that was parked because the platform refused the credentials.
NO_CREDENTIALS = "Credentials: "
# Slack may retry an event for a day.
_KEEP_IDENTITIES = timedelta(days=7)
_LONGEST_HOLD = timedelta(minutes=15)


class Priority(IntEnum):
    """Lower goes first."""

    REPLY = 0
    EVENT = 1
    BACKGROUND = 2


@dataclass(frozen=True)
class NewJob:
    # What tells it from a retry.
    identity: str
    kind: str
    queue: str
    ordering_key: str
    payload: str
    priority: Priority = Priority.EVENT
    # The rest let erasure find the payload.
    place_id: int | None = None
    message_id: str | None = None
    author: str | None = None
    unseen: bool = False


@dataclass(frozen=True)
class Rest:
    """A job that runs once it stops being asked for. Each time puts it off, but not beyond `at_most` from the first."""

    ordering_key: str
    queue: str
    payload: str
    place_id: int
    after: timedelta
    at_most: timedelta


@dataclass(frozen=True)
class Job:
    id: int
    lease: UUID
    payload: str
    attempts: int
    lapses: int
    started_at: datetime
    # How long ago it came, if it has had to be put off.
    held_up_for: timedelta


class Parked(NamedTuple):
    id: int
    received_at: datetime
    error: str | None


_job = INBOX.c
_HOLDS_TEXT = _job.payload.is_not(None)
IS_PARKED = _HOLDS_TEXT & (_job.state == "parked")
# Due, running or to be tried again. It must not go by `now()`, which can be earlier than the snapshot: a reply that
# was added in between would seem to be scheduled for later, while the job that made it is seen as finished.
IS_WAITING = IS_PENDING & or_(_job.due_at <= CLOCK, _job.attempts > 0, _job.error.is_not(None))
_DONE = {"state": "done", "payload": None, "author": None, "lease": None, "error": None}

_NEW = list(NewJob.__dataclass_fields__)
_ADD = Write[None](
    insert(INBOX)
    .from_select(_NEW, select(given_few(*(_job[name] for name in _NEW))))
    .on_conflict_do_nothing(index_elements=["identity"])
)


async def add(session: Session, *jobs: NewJob) -> bool:
    """False if all have been seen before."""
    return bool(await session.run(_ADD, **as_arrays(jobs, _NEW)))


_HELD_UNTIL = _job.received_at + _LONGEST_HOLD
_HOLD = Write[None](update(INBOX).where(*equal(INBOX, "identity")).values(due_at=_HELD_UNTIL))
_IS_HELD = IS_PENDING, _HOLDS_TEXT, _job.kind != REST, _job.due_at == _HELD_UNTIL
_LET_GO = Write[None](update(INBOX).where(*equal(INBOX, "place_id"), *_IS_HELD).values(due_at=NOW))


async def add_held(session: Session, job: NewJob) -> None:
    """In a transaction. It waits for `let_go`, but not for ever."""
    if await add(session, job):
        await session.run(_HOLD, identity=job.identity)


async def let_go(session: Session, place_id: int) -> bool:
    """False if none was held."""
    return bool(await session.run(_LET_GO, place_id=place_id))


_rests = given_few(
    *_job["ordering_key", "queue", "payload", "place_id"], column("after", Interval), column("at_most", Interval)
)
_rest = _rests.c
_put_off = (
    update(INBOX)
    .where(_job.ordering_key == _rest.ordering_key, IS_PENDING, _job.attempts == 0, _job.lease.is_(None))
    # Or the join may go through all that is pending.
    .where(_job.ordering_key == any_of_opaque("ordering_key", Text))
    .values(due_at=func.least(NOW + _rest.after, _job.received_at + _rest.at_most))
    .returning(_job.ordering_key)
    .cte("put_off")
)
_resting: dict[str, Expression] = {
    "identity": cast(func.gen_random_uuid(), Text),
    "kind": literal(REST),
    "priority": literal(Priority.BACKGROUND.value),
    **{name: _rest[name] for name in ("queue", "ordering_key", "payload", "place_id")},
    "due_at": NOW + _rest.after,
}
_first_asked = select(*_resting.values()).where(~has_row(_put_off, _put_off.c.ordering_key == _rest.ordering_key))
# Its parameters are `rest_arrays`.
AFTER_REST = insert(INBOX).from_select(list(_resting), _first_asked).add_cte(_put_off)
_AFTER_REST = Write[None](AFTER_REST)


def rest_arrays(rests: Iterable[Rest]) -> dict[str, list[Any]]:
    return as_arrays([*{rest.ordering_key: rest for rest in rests}.values()], Rest.__dataclass_fields__)


async def after_rest(session: Session, rest: Rest) -> None:
    await session.run(_AFTER_REST, **rest_arrays([rest]))


_NEXT = Read[str | None](
    select(_job.payload).where(*equal(INBOX, "ordering_key"), IS_PENDING).order_by(_job.id.desc()).limit(1)
)


async def pending(session: Reader, ordering_key: str) -> str | None:
    """The payload of the latest such job that is running or still to run."""
    return await session.first(_NEXT, ordering_key=ordering_key)


# A claim or a finish that a crash undoes only runs the job again, so neither waits for the disk.
# Each subquery asks for an order that one index alone can give, so in a queueing session there is just one plan.
_CLAIM = handwritten.write(
    f"""UPDATE inbox SET lease = gen_random_uuid(), due_at = now() + CAST(:lease AS interval),
            attempts = attempts + 1, lapses = lapses + CAST(lease IS NOT NULL AS integer)
        WHERE (SELECT set_config('synchronous_commit', 'off', true)) = 'off' AND id = ANY(ARRAY(
            SELECT id FROM inbox job
            WHERE state = 'pending' AND priority >= 0 AND due_at <= now() AND queue = ANY(:queues)
            AND (coalesce(received_at <= :received_by, true) OR priority = {Priority.REPLY})
            AND id = (SELECT id FROM inbox WHERE state = 'pending' AND ordering_key >= job.ordering_key
                      ORDER BY ordering_key, id LIMIT 1)
            AND NOT coalesce((SELECT bool_or(due_at > now()) FROM inbox
                              WHERE lease IS NOT NULL AND ordering_key = job.ordering_key), false)
            AND (priority = {Priority.REPLY} OR NOT coalesce((
                SELECT place_id = job.place_id AND id < job.id FROM inbox
                WHERE state = 'pending' AND kind = '{BARRIER}' AND place_id >= job.place_id
                ORDER BY place_id, id LIMIT 1), false))
            AND (lapses <= 1 OR id = (SELECT id FROM inbox WHERE state = 'pending' AND lapses > 1
                                      AND queue = ANY(:queues) ORDER BY queue, id LIMIT 1))
            ORDER BY priority, due_at, id LIMIT :limit FOR UPDATE SKIP LOCKED))
        RETURNING id, lease, payload, attempts, lapses, clock_timestamp() AS started_at,
            CASE WHEN error IS NULL THEN interval '0' ELSE now() - received_at END AS held_up_for""",
    Job,
)


async def claim(session: Session, queues: list[str], limit: int, received_by: datetime | None = None) -> list[Job]:
    """It needs a queueing session. `received_by` leaves out later jobs, but for replies.

    Jobs that were running when a process died, twice, then run one at a time, to tell which is to blame.
    """
    jobs = await session.returning(_CLAIM, queues=queues, limit=limit, received_by=received_by, lease=LEASE)
    return sorted(jobs, key=lambda job: job.id)


_all_held = update(INBOX).where(_job.id == any_of("ids"), _job.lease == any_of("leases"))
_RENEW = Write[None](_all_held.values(due_at=NOW + LEASE))
_FINISH = Write[None](_all_held.where(WITHOUT_FLUSH).values(_DONE))
_held = update(INBOX).where(_job.id == param("job_id"), _job.lease == param("held_by"))
_POSTPONE = Write[None](
    _held.values(
        lease=None,
        due_at=NOW + interval("delay"),
        error=param("error"),
        attempts=_job.attempts - param("refund"),
        lapses=0,
    )
)
_PARK = Write[None](_held.values(state="parked", lease=None, error=param("error")))


async def renew(session: Session, jobs: list[Job]) -> None:
    await session.run(_RENEW, ids=[job.id for job in jobs], leases=[job.lease for job in jobs])


async def finish(session: Session, jobs: list[Job]) -> None:
    await session.run(_FINISH, ids=[job.id for job in jobs], leases=[job.lease for job in jobs])


async def postpone(session: Session, job: Job, seconds: float, error: str, *, counts: bool) -> None:
    """A wait that is no fault of the job, such as a rate limit, doesn't count as an attempt."""
    delay, refund = timedelta(seconds=seconds), 0 if counts else 1
    await session.run(_POSTPONE, job_id=job.id, held_by=job.lease, delay=delay, error=error, refund=refund)


async def park(session: Session, job: Job, error: str) -> None:
    """Sets a job aside, so that those behind it can run."""
    await session.run(_PARK, job_id=job.id, held_by=job.lease, error=error)


_COUNT_WAITING = Read[int](select(count_of(INBOX, IS_WAITING, _job.queue == any_of("queues"))))
_COUNT_PARKED = Read[int](select(count_of(INBOX, IS_PARKED, _job.queue == any_of("queues"))))
_parked = select(*columns_for(Parked, INBOX)).where(IS_PARKED).cte("parked")
_unpark = update(INBOX).where(_job.id == _parked.c.id).returning(*_parked.c)
_RETRY_PARKED = Write(_unpark.values(state="pending", attempts=0, lapses=0, due_at=NOW), Parked)
_RETRY_AFTER_CREDENTIALS = Write[None](
    update(INBOX)
    .where(IS_PARKED, *equal(INBOX, "queue"), _job.error.like(f"{NO_CREDENTIALS}%"))
    .values(state="pending", attempts=0, lapses=0, due_at=NOW)
)
_DISCARD_PARKED = Write(_unpark.values(_DONE), Parked)


async def waiting(session: Reader, queues: list[str]) -> int:
    """Jobs that are due, running or to be tried again. One that is scheduled for later is not."""
    return await session.one(_COUNT_WAITING, queues=queues)


async def parked(session: Reader, queues: list[str]) -> int:
    return await session.one(_COUNT_PARKED, queues=queues)


async def retry_parked(session: Session, *, discard: bool) -> list[Parked]:
    """Queues every parked job again, or drops it."""
    return sorted(await session.returning(_DISCARD_PARKED if discard else _RETRY_PARKED))


async def retry_after_credentials(session: Session, queue: str) -> None:
    await session.run(_RETRY_AFTER_CREDENTIALS, queue=queue)


def _discarding(*conditions: Condition) -> Write[None]:
    return Write[None](update(INBOX).where(_HOLDS_TEXT, *conditions).values(_DONE))


_DISCARD = _discarding(*equal(INBOX, "place_id", "message_id"))
_DISCARD_ANSWERED = _discarding(
    _job.unseen, has_row(OUTBOX, OUTBOX.c.place_id == _job.place_id, OUTBOX.c.message_id == _job.message_id)
)
_DISCARD_BY = _discarding(_job.author == param("written_by"), ~and_(_job.unseen, _job.lease.is_not(None)))
_DISCARD_IN = _discarding(*equal(INBOX, "place_id"), _job.author.is_not(None))
_PRUNE = Write[None](
    delete(INBOX).where(
        _job.received_at < NOW - _KEEP_IDENTITIES, (_job.state == "done") | _job.queue.like("terminal%")
    )
)


async def discard(session: Session, place_id: int, message_id: str) -> None:
    await session.run(_DISCARD, place_id=place_id, message_id=message_id)


async def discard_answered(session: Session) -> None:
    """A command leaves no message by which to find its text. One that has its reply has done its work."""
    await session.run(_DISCARD_ANSWERED)


async def discard_by(session: Session, author: str) -> None:
    """Spares a click that is being handled, which may be the one that asked for this."""
    await session.run(_DISCARD_BY, written_by=author)


async def discard_in(session: Session, place_id: int) -> None:
    await session.run(_DISCARD_IN, place_id=place_id)


async def prune(session: Session) -> None:
    """Drops old identities, and what a terminal that was killed left behind."""
    await session.run(_PRUNE)
