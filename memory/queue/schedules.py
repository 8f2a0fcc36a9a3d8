"""Digests and handoffs that someone has asked to have posted at set times."""

from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from typing import Literal

from sqlalchemy import delete, insert, select, update

from memory.database.expressions import columns_for, equal, param, params
from memory.database.session import Reader, Session
from memory.database.statements import Read, Write
from memory.database.tables import SCHEDULES
from memory.text import periods

Kind = Literal["digest", "handoff"]
DAYS = {"daily": range(7), "weekdays": range(5)} | {name: range(n, n + 1) for n, name in enumerate(periods.WEEKDAYS)}


@dataclass(frozen=True)
class Timing:
    days: str
    minute: int
    zone: str | None

    def _around(self, moment: datetime) -> list[datetime]:
        """A time that daylight saving skips is an hour later, and one that it repeats is the first."""
        zone = periods.zone(self.zone)
        days = [moment.astimezone(zone).date() + timedelta(days=ahead) for ahead in range(-8, 9)]
        at = time(*divmod(self.minute, 60))
        return [datetime.combine(day, at, zone).astimezone(UTC) for day in days if day.weekday() in DAYS[self.days]]

    def after(self, moment: datetime) -> datetime:
        return min(one for one in self._around(moment) if one > moment)

    def before(self, moment: datetime) -> datetime:
        return max(one for one in self._around(moment) if one <= moment)

    def __str__(self) -> str:
        days = self.days if self.days in ("daily", "weekdays") else f"{self.days.capitalize()}s"
        return f"{days} at {self.minute // 60:02}:{self.minute % 60:02} ({self.zone or 'UTC'})"


@dataclass(frozen=True)
class Schedule:
    id: int
    place_id: int
    person_id: int
    kind: Kind
    days: str
    minute: int
    zone: str | None
    recipient_id: int | None
    due_at: datetime
    covered_until: datetime

    @property
    def timing(self) -> Timing:
        return Timing(self.days, self.minute, self.zone)


_row, _COLUMNS = SCHEDULES.c, columns_for(Schedule, SCHEDULES)
_SELECT, _IS_IT = select(*_COLUMNS).order_by(_row.id), _row.id == param("id")
_ADD = Write(insert(SCHEDULES).values(params(*_row.keys()[1:])).returning(*_COLUMNS), Schedule)
_GET, _IN_PLACE = Read(_SELECT.where(_IS_IT), Schedule), Read(_SELECT.where(*equal(SCHEDULES, "place_id")), Schedule)
_DUE = Read(_SELECT.where(_row.due_at <= param("now")), Schedule)
_CLAIM = Write[None](update(SCHEDULES).where(_IS_IT, _row.due_at == param("was")).values(params("due_at")))
_COVER = Write[None](update(SCHEDULES).where(_IS_IT).values(params("covered_until")))
_REMOVE = Write[None](delete(SCHEDULES).where(_IS_IT))
_REMOVE_IN = Write[None](delete(SCHEDULES).where(*equal(SCHEDULES, "place_id")))


async def add(
    session: Session, place_id: int, person_id: int, kind: Kind, timing: Timing, recipient_id: int | None, now: datetime
) -> Schedule:
    """Its first digest covers as much as if it had been running."""
    whose = {"place_id": place_id, "person_id": person_id, "recipient_id": recipient_id}
    times = {"due_at": timing.after(now), "covered_until": timing.before(now)}
    (added,) = await session.returning(_ADD, kind=kind, **whose, **vars(timing), **times)
    return added


async def get(session: Reader, schedule_id: int) -> Schedule | None:
    return await session.first(_GET, id=schedule_id) if schedule_id < 2**31 else None


async def in_place(session: Reader, place_id: int) -> list[Schedule]:
    return await session.all(_IN_PLACE, place_id=place_id)


async def due(session: Reader, now: datetime) -> list[Schedule]:
    return await session.all(_DUE, now=now)


async def claim(session: Session, schedule: Schedule, now: datetime) -> bool:
    """True for one replica only. However many of its times were missed, it is next due after now."""
    return bool(await session.run(_CLAIM, id=schedule.id, was=schedule.due_at, due_at=schedule.timing.after(now)))


async def cover(session: Session, schedule_id: int, until: datetime) -> bool:
    """False if it has been ended meanwhile."""
    return bool(await session.run(_COVER, id=schedule_id, covered_until=until))


async def remove(session: Session, schedule_id: int) -> None:
    await session.run(_REMOVE, id=schedule_id)


async def remove_in(session: Session, place_id: int) -> None:
    await session.run(_REMOVE_IN, place_id=place_id)
