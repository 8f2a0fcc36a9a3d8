"""Jobs that come round again. Each has one row, so however many replicas run, one of them runs it when it is due."""

from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

from sqlalchemy import func, select, update
from sqlalchemy.dialects.postgresql import insert

from memory.database.expressions import NOW, any_of, columns_for, given_arrays, interval, param
from memory.database.session import Session
from memory.database.statements import Write
from memory.database.tables import RECURRING_JOBS
from memory.queue.inbox import LEASE


@dataclass(frozen=True)
class Run:
    name: str
    lease: UUID


_job = RECURRING_JOBS.c
_names = given_arrays(_job.name)
_REGISTER = Write[None](
    insert(RECURRING_JOBS).from_select(["name"], select(_names).order_by(_names.c.name)).on_conflict_do_nothing()
)
_HASTEN = Write[None](
    update(RECURRING_JOBS).where(_job.name == any_of("names"), _job.lease.is_(None)).values(due_at=NOW)
)
_due = select(_job.name).where(_job.name == any_of("names"), _job.due_at <= NOW).with_for_update(skip_locked=True)
_CLAIM = Write(
    update(RECURRING_JOBS)
    .where(_job.name.in_(_due.correlate(None)))
    .values(lease=func.gen_random_uuid(), due_at=NOW + LEASE)
    .returning(*columns_for(Run, RECURRING_JOBS)),
    Run,
)
_RENEW = Write[None](update(RECURRING_JOBS).where(_job.lease == any_of("leases")).values(due_at=NOW + LEASE))
_FINISH = Write[None](
    update(RECURRING_JOBS).where(_job.lease == param("held_by")).values(lease=None, due_at=NOW + interval("pause"))
)


async def register(session: Session, names: list[str]) -> None:
    """One that is new is due at once. One that is known keeps its time."""
    await session.run(_REGISTER, name=names)


async def hasten(session: Session, names: list[str]) -> None:
    """Makes them due now, unless they are running."""
    await session.run(_HASTEN, names=names)


async def claim(session: Session, names: list[str]) -> list[Run]:
    """Those that are due, each once, however many of its times were missed."""
    return await session.returning(_CLAIM, names=names)


async def renew(session: Session, runs: list[Run]) -> None:
    await session.run(_RENEW, leases=[run.lease for run in runs])


async def finish(session: Session, run: Run, next_in: timedelta) -> None:
    await session.run(_FINISH, held_by=run.lease, pause=next_in)
