"""The home page and the journal."""

from datetime import date, datetime, time, timedelta
from typing import Any

from aiohttp import web

from adapters.web.visit import Visit
from memory.content import read
from memory.text import periods
from memory.values import kinds
from memory.values.entries import ArchivedMessage
from memory.values.filters import Filters
from memory.views import browsing, journal, open_items, talks

_DAYS = 30
_SHOWN = 8
_MOST_PLACES, _QUOTED = 30, 20


async def at_a_glance(visit: Visit) -> dict[str, Any]:
    days = [visit.now.date() - timedelta(days=back) for back in reversed(range(_DAYS))]
    audience, person = visit.audience, visit.actor.person
    async with visit.bot.store.reading() as session:
        counts = await browsing.activity(session, audience, datetime.combine(days[0], time(), visit.zone))
        return {
            "days": [(day, *counts.get(day, (0, 0))) for day in days],
            "decisions": await read.latest_items(session, audience, Filters(kinds.DECISION), _SHOWN - 3),
            "tasks": await open_items.of_kind(session, audience, kinds.TASK, Filters(), _SHOWN + 1, of=person),
            "handoffs": await open_items.of_kind(session, audience, kinds.HANDOFF, Filters(), _SHOWN + 1, of=person),
            "tallest": max(map(sum, counts.values()), default=1),
            "shown": _SHOWN,
        }


async def home(visit: Visit) -> web.Response:
    return visit.page("home.html", **await at_a_glance(visit))


def _excerpts(log: journal.Log) -> list[tuple[talks.Talk, list[ArchivedMessage]]]:
    return talks.excerpts(log.talks, _QUOTED)


async def show_journal(visit: Visit) -> web.Response:
    first = periods.parse(visit.asked("day") or "today", visit.now).start.astimezone(visit.zone).date()
    day = min(max(first, date(1970, 1, 2)), visit.now.date())
    start, end = (datetime.combine(day + timedelta(days=ahead), time(), visit.zone) for ahead in (0, 1))
    async with visit.bot.store.reading() as session:
        channels = await browsing.channels(session, visit.audience)
        chosen = [one for one in channels if visit.asked("channel") in ("", str(one))]
        logs = await journal.logs(session, visit.audience, chosen, periods.Period(start, end), _MOST_PLACES + 1)
    around = {"earlier": day - timedelta(days=1), "later": day + timedelta(days=1) if end <= visit.now else None}
    more = len(logs) > _MOST_PLACES
    return visit.page(
        "journal.html", day=day, channels=channels, logs=logs[:_MOST_PLACES], more=more, excerpts=_excerpts, **around
    )
