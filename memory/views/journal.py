"""The journal: what happened in each place over a period.

It is worked out from the archive and the items whenever it is read. So it is never behind, and holds
nothing that its reader may not see or that was erased.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from sqlalchemy import select

from memory.access import places
from memory.access.visibility import sees
from memory.content import rows
from memory.content.filtering import belongs_to
from memory.database.expressions import Condition, Expression, any_of, count_of, has_row, param
from memory.database.session import Reader
from memory.database.statements import Read
from memory.database.tables import ENTRIES, IS_ITEM, PLACES
from memory.text.periods import Period
from memory.values import kinds
from memory.values.audience import Audience
from memory.values.entries import SEARCHED_ROLES, ArchivedMessage, Entry, Item
from memory.values.filters import Filters
from memory.values.records import Place
from memory.views import listing, talks

_MOST_READ = 3000
_MOST_ITEMS = 200


@dataclass(frozen=True)
class Log:
    place: Place
    # Oldest first. Of a busy period, the latest.
    lines: list[ArchivedMessage]
    # How many there are, apps' posts included.
    messages: int
    # The first messages of threads that began before those.
    roots: list[ArchivedMessage]
    saved: list[Item]
    closed: list[Item]

    @property
    def people(self) -> list[str]:
        """Apps too. The most active first."""
        return [name for name, _ in Counter(line.author for line in self.lines).most_common()]

    @cached_property
    def talks(self) -> list[talks.Talk]:
        return talks.of(self.lines, self.roots)

    @property
    def entries(self) -> list[Entry]:
        return [*self.saved, *self.closed, *self.roots, *self.lines]


def _within(moment: Expression) -> Condition:
    return (moment >= param("start")) & (moment < param("stop"))


_IN_PLACE, _IS_TASK = ENTRIES.c.place_id == PLACES.c.id, ENTRIES.c.context_type == kinds.TASK
_IS_SEARCHED = ENTRIES.c.role.in_(SEARCHED_ROLES)
_ACTIVE = Read[int](
    select(PLACES.c.id)
    .where(
        PLACES.c.id == any_of("ids"),
        sees(PLACES),
        has_row(ENTRIES, _IN_PLACE, _within(ENTRIES.c.said_at), IS_ITEM | _IS_SEARCHED)
        | PLACES.c.id.in_(select(ENTRIES.c.place_id).where(_IS_TASK, IS_ITEM, _within(ENTRIES.c.closed_at))),
    )
    .order_by(count_of(ENTRIES, _IN_PLACE, _within(ENTRIES.c.said_at), ENTRIES.c.role == "chat").desc(), PLACES.c.id)
    .limit(param("limit"))
)
_HERE = belongs_to(ENTRIES, "place_id")
_SAVED = rows.items(
    _HERE, _within(ENTRIES.c.said_at), order=[ENTRIES.c.said_at.desc(), ENTRIES.c.id.desc()], paged=True
)
_CLOSED = rows.items(_HERE, _IS_TASK, _within(ENTRIES.c.closed_at), order=[ENTRIES.c.closed_at.desc()], paged=True)
_ROOTS = rows.messages(ENTRIES.c.place_id == param("place_id"), ENTRIES.c.message_id == any_of("ids"), _IS_SEARCHED)


async def active(session: Reader, audience: Audience, place_ids: list[int], period: Period, limit: int) -> list[int]:
    """Those of these places in which anything happened, the busiest first."""
    values = {"ids": place_ids, "start": period.start, "stop": period.end, "limit": limit}
    return await session.all(_ACTIVE, **values, **audience.bindings)


async def logs(session: Reader, audience: Audience, place_ids: list[int], period: Period, limit: int) -> list[Log]:
    chosen = await active(session, audience, place_ids, period, limit)
    most = _MOST_READ // max(len(chosen) // 2, 1)
    found = [await _log(session, audience, await places.get(session, one), period, most) for one in chosen]
    return [log for log in found if log.entries]


async def _log(session: Reader, audience: Audience, place: Place, period: Period, most: int) -> Log:
    said = await listing.messages(
        session, audience, Filters(place_id=place.id, since=period.start, until=period.end), most
    )
    earlier = {line.thread for line in said.entries} - {line.message_id for line in said.entries}
    values = {"place_id": place.id, "start": period.start, "stop": period.end, "limit": _MOST_ITEMS, "skip": 0}
    return Log(
        place=place,
        lines=said.entries[::-1],
        messages=said.total,
        roots=await _ROOTS.all(session, audience, place_id=place.id, ids=list(earlier)) if earlier else [],
        saved=(await _SAVED.all(session, audience, **values))[::-1],
        closed=(await _CLOSED.all(session, audience, **values))[::-1],
    )
