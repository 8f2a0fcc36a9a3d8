"""The journal, and all of a channel's messages on one day."""

from datetime import date, datetime, time, timedelta
from functools import partial
from typing import Any

from aiohttp import web

from adapters.web.visit import Visit
from memory.errors import InputError
from memory.text import periods
from memory.values.filters import Filters
from memory.views import browsing, journal, listing, talks

_PLACES, _QUOTED, _MESSAGES = 10, 20, 100


def _day(visit: Visit) -> tuple[date, periods.Period]:
    first = periods.parse(visit.asked("day") or "today", visit.now).start.astimezone(visit.zone).date()
    day = min(max(first, date(1970, 1, 2)), visit.now.date())
    start, end = (datetime.combine(day + timedelta(days=ahead), time(), visit.zone) for ahead in (0, 1))
    return day, periods.Period(start, end)


def _neighbours(visit: Visit, day: date) -> dict[str, Any]:
    later = day + timedelta(days=1) if day < visit.now.date() else None
    return {"day": day, "earlier": day - timedelta(days=1), "later": later}


async def show_journal(visit: Visit) -> web.Response:
    (day, period), paging = _day(visit), visit.paging(_PLACES)
    async with visit.bot.store.reading() as session:
        channels = await browsing.channels(session, visit.audience)
        chosen = [one for one in channels if visit.asked("channel") in ("", str(one))]
        active = await journal.active(session, visit.audience, chosen, period, len(chosen))
        logs = await journal.logs(session, visit.audience, active[paging.span], period, paging.size)
    shown: dict[str, Any] = {
        "channels": channels,
        "logs": logs,
        "excerpts": partial(talks.excerpts, most_lines=_QUOTED),
    }
    return visit.page("journal.html", paging=paging.of(len(active)), **shown, **_neighbours(visit, day))


async def show_messages(visit: Visit) -> web.Response:
    (day, period), paging = _day(visit), visit.paging(_MESSAGES)
    async with visit.bot.store.reading() as session:
        channels = await browsing.channels(session, visit.audience)
        if (place_id := next((one for one in channels if str(one) == visit.asked("channel")), None)) is None:
            raise InputError("There is no such channel among those that you can see. Choose one in the journal.")
        span = Filters(place_id=place_id, since=period.start, until=period.end)
        found = await listing.in_order(session, visit.audience, span, paging.size, paging.skip)
    shown: dict[str, Any] = {"channel": channels[place_id], "lines": found.entries}
    return visit.page("messages.html", paging=paging.of(found.total), **shown, **_neighbours(visit, day))
