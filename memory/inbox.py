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
_HELD = "id = :id AND lease = :lease AND state = 'pending'"


@dataclass(frozen=True)
class Job:
    id: int
    lease: UUID
    payload: str
    attempts: int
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
) -> bool:
    """False if it has been seen before. The place and message let erasure find the payload."""
    added = await session.run(
        """INSERT INTO inbox (identity, queue, lane, payload, place_id, message_id)
           VALUES (:identity, :queue, :lane, :payload, :place, :message) ON CONFLICT (identity) DO NOTHING""",
        identity=identity,
        queue=queue,
        lane=lane,
        payload=payload,
        place=place_id,
        message=message_id,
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


async def claim(session: Session, queues: list[str], limit: int) -> list[Job]:
    rows = await session.rows(
        """WITH next AS MATERIALIZED (
               SELECT id FROM inbox job WHERE state = 'pending' AND queue = ANY(:queues) AND due_at <= now()
               AND NOT EXISTS (SELECT FROM inbox other WHERE other.state = 'pending' AND other.lane = job.lane
                               AND (other.id < job.id OR (other.lease IS NOT NULL AND other.due_at > now())))
               ORDER BY id LIMIT :limit FOR UPDATE SKIP LOCKED)
           UPDATE inbox SET lease = gen_random_uuid(), due_at = now() +
               CAST(:lease AS interval), attempts = attempts + 1
           FROM next WHERE inbox.id = next.id RETURNING inbox.id, lease, payload, attempts, clock_timestamp()""",
        queues=queues,
        limit=limit,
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
        f"UPDATE inbox SET state = 'done', payload = NULL, lease = NULL, error = NULL WHERE {_HELD}",
        id=job.id,
        lease=job.lease,
    )


async def postpone(session: Session, job: Job, seconds: float, error: str, *, counts: bool) -> None:
    """A wait that is no fault of the job, such as a rate limit, doesn't count as an attempt."""
    await session.run(
        f"""UPDATE inbox SET lease = NULL, due_at = now() + CAST(:delay AS interval), error = :error,
            attempts = attempts - :refund WHERE {_HELD}""",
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


async def discard(session: Session, place_id: int, message_id: str) -> None:
    await session.run(
        """UPDATE inbox SET state = 'done', payload = NULL, lease = NULL
           WHERE place_id = :place AND message_id = :message AND payload IS NOT NULL""",
        place=place_id,
        message=message_id,
    )


async def prune(session: Session) -> None:
    """Drops old identities, and what a terminal that was killed left behind."""
    await session.run(
        """DELETE FROM inbox WHERE received_at < now() - CAST(:age AS interval)
           AND (state = 'done' OR queue LIKE 'terminal%')""",
        age=_KEEP_IDENTITIES,
    )
