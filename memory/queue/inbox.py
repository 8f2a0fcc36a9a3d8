"""The inbox: events and other work, committed before they are acknowledged.

A lane's jobs run in order and lanes run side by side. A worker holds a job by a short lease that it
keeps renewing, so a dead worker's jobs pass to another within seconds.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from memory.database import Session

LEASE = timedelta(seconds=15)
# Slack may retry an event for a day.
_KEEP_IDENTITIES = timedelta(days=7)
_DONE = "state = 'done', payload = NULL, author = NULL, lease = NULL, error = NULL"
_HELD = "id = :id AND lease = :lease AND state = 'pending'"


@dataclass(frozen=True)
class Job:
    id: int
    lease: UUID
    payload: str
    attempts: int
    lapses: int
    started_at: datetime


async def add(
    session: Session,
    *,
    identity: str,
    queue: str,
    lane: str,
    payload: str,
    place_id: int | None = None,
    message_id: str | None = None,
    author: str | None = None,
    unseen: bool = False,
) -> bool:
    """False if it has been seen before. The place, message and author let erasure find the payload."""
    added = await session.run(
        """INSERT INTO inbox (identity, queue, lane, payload, place_id, message_id, author, unseen)
           VALUES (:identity, :queue, :lane, :payload, :place, :message, :author, :unseen)
           ON CONFLICT (identity) DO NOTHING""",
        identity=identity,
        queue=queue,
        lane=lane,
        payload=payload,
        place=place_id,
        message=message_id,
        author=author,
        unseen=unseen,
    )
    return bool(added)


async def schedule(
    session: Session, *, lane: str, queue: str, payload: str, place_id: int, after: timedelta, at_most: timedelta
) -> None:
    """Runs a job once its lane has rested. Each call puts it off, but not beyond `at_most` from the first."""
    await session.run(
        """WITH later AS (
               UPDATE inbox SET due_at = least(now() + CAST(:after AS interval), received_at + CAST(:most AS interval))
               WHERE lane = :lane AND state = 'pending' AND attempts = 0 AND lease IS NULL RETURNING id)
           INSERT INTO inbox (identity, queue, lane, payload, place_id, due_at)
           SELECT gen_random_uuid(), :queue, :lane, :payload, :place, now() + CAST(:after AS interval)
           WHERE NOT EXISTS (SELECT FROM later)""",
        lane=lane,
        queue=queue,
        payload=payload,
        place=place_id,
        after=after,
        most=at_most,
    )


async def claim(session: Session, queues: list[str], limit: int, received_by: datetime | None = None) -> list[Job]:
    """`received_by` leaves out later jobs, but for the posting of replies.

    Jobs that were running when a process died, twice, then run one at a time, to tell which is to blame.
    """
    rows = await session.rows(
        """WITH next AS MATERIALIZED (
               SELECT id FROM inbox job WHERE state = 'pending' AND queue = ANY(:queues) AND due_at <= now()
               AND NOT EXISTS (SELECT FROM inbox other WHERE other.state = 'pending' AND other.lane = job.lane
                               AND (other.id < job.id OR (other.lease IS NOT NULL AND other.due_at > now())))
               AND (coalesce(received_at <= :received_by, true) OR identity LIKE '%/post/%')
               AND (lapses <= 1 OR id = (SELECT min(id) FROM inbox
                                         WHERE state = 'pending' AND lapses > 1 AND queue = ANY(:queues)))
               ORDER BY id LIMIT :limit FOR UPDATE SKIP LOCKED)
           UPDATE inbox SET lease = gen_random_uuid(), due_at = now() + CAST(:lease AS interval),
               attempts = attempts + 1, lapses = lapses + CAST(lease IS NOT NULL AS integer)
           FROM next WHERE inbox.id = next.id
           RETURNING inbox.id, lease, payload, attempts, lapses, clock_timestamp()""",
        queues=queues,
        limit=limit,
        received_by=received_by,
        lease=LEASE,
    )
    return [Job(*row) for row in sorted(rows)]


async def renew(session: Session, jobs: list[Job]) -> None:
    await session.run(
        """UPDATE inbox SET due_at = now() + CAST(:lease AS interval)
           WHERE id = ANY(:ids) AND lease = ANY(:leases) AND state = 'pending'""",
        lease=LEASE,
        ids=[job.id for job in jobs],
        leases=[job.lease for job in jobs],
    )


async def finish(session: Session, job: Job) -> None:
    await session.run(
        f"UPDATE inbox SET {_DONE} WHERE {_HELD}",
        id=job.id,
        lease=job.lease,
    )


async def postpone(session: Session, job: Job, seconds: float, error: str, *, counts: bool) -> None:
    """A wait that is no fault of the job, such as a rate limit, doesn't count as an attempt."""
    await session.run(
        f"""UPDATE inbox SET lease = NULL, due_at = now() + CAST(:delay AS interval), error = :error,
            attempts = attempts - :refund, lapses = 0 WHERE {_HELD}""",
        id=job.id,
        lease=job.lease,
        delay=timedelta(seconds=seconds),
        error=error,
        refund=0 if counts else 1,
    )


async def park(session: Session, job: Job, error: str) -> None:
    """Sets a job aside, so that its lane moves on."""
    await session.run(
        f"UPDATE inbox SET state = 'parked', lease = NULL, error = :error WHERE {_HELD}",
        id=job.id,
        lease=job.lease,
        error=error,
    )


async def pending(session: Session, queues: list[str]) -> int:
    """Jobs that are due, running or to be tried again. One that is scheduled for later is not."""
    count: int = await session.value(
        """SELECT count(*) FROM inbox WHERE state = 'pending' AND queue = ANY(:queues)
           AND (due_at <= now() OR attempts > 0 OR error IS NOT NULL)""",
        queues=queues,
    )
    return count


async def parked(session: Session, queues: list[str]) -> int:
    count: int = await session.value(
        "SELECT count(*) FROM inbox WHERE payload IS NOT NULL AND state = 'parked' AND queue = ANY(:queues)",
        queues=queues,
    )
    return count


async def retry_parked(session: Session, *, discard: bool) -> list[tuple[int, datetime, str]]:
    """Puts every parked job back in its lane, or drops it. Returns each one's id, arrival and last error."""
    change = _DONE if discard else "state = 'pending', attempts = 0, lapses = 0, due_at = now()"
    rows = await session.rows(
        f"""WITH parked AS (SELECT id, received_at, error FROM inbox WHERE payload IS NOT NULL AND state = 'parked')
            UPDATE inbox SET {change} FROM parked WHERE inbox.id = parked.id RETURNING parked.*"""
    )
    return sorted(tuple(row) for row in rows)


async def _discard(session: Session, where: str, **values: object) -> None:
    await session.run(f"UPDATE inbox SET {_DONE} WHERE payload IS NOT NULL AND {where}", **values)


async def discard(session: Session, place_id: int, message_id: str) -> None:
    await _discard(session, "place_id = :place AND message_id = :message", place=place_id, message=message_id)


async def discard_answered(session: Session) -> None:
    """A command leaves no message by which to find its text. One that has its reply has done its work."""
    answered = "SELECT FROM outbox WHERE place_id = inbox.place_id AND message_id = inbox.message_id"
    await _discard(session, f"unseen AND EXISTS ({answered})")


async def discard_by(session: Session, author: str) -> None:
    """Not a click that is being handled, which may be the one that asked for this."""
    await _discard(session, "author = :author AND NOT (unseen AND lease IS NOT NULL)", author=author)


async def discard_in(session: Session, place_id: int) -> None:
    await _discard(session, "place_id = :place AND author IS NOT NULL", place=place_id)


async def prune(session: Session) -> None:
    """Drops old identities, and what a terminal that was killed left behind."""
    await session.run(
        """DELETE FROM inbox WHERE received_at < now() - CAST(:age AS interval)
           AND (state = 'done' OR queue LIKE 'terminal%')""",
        age=_KEEP_IDENTITIES,
    )
