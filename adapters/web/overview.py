"""The home page, and the tasks."""

from datetime import datetime, time, timedelta
from typing import Any

from aiohttp import web

from adapters.web.visit import Visit
from memory.content import read
from memory.values import kinds
from memory.values.filters import Filters
from memory.views import browsing, open_items, review
from memory.views.listing import State

_DAYS, _SHOWN, _TASKS = 30, 5, 30
_STATES: dict[str, State] = {"done": "done", "all": "all"}
_KINDS = {"task": [kinds.TASK], "question": [kinds.QUESTION], "handoff": [kinds.HANDOFF]}


async def at_a_glance(visit: Visit) -> dict[str, Any]:
    days = [visit.now.date() - timedelta(days=back) for back in reversed(range(_DAYS))]
    audience, actor, since = visit.audience, visit.actor, datetime.combine(days[0], time(), visit.zone)
    async with visit.bot.store.reading() as session:
        counts = await browsing.activity(session, audience, since)
        return {
            "days": [(day, *counts.get(day, (0, 0))) for day in days],
            "tallest": max(map(sum, counts.values()), default=1),
            "decisions": await read.latest_items(session, audience, Filters(kinds.DECISION), _SHOWN),
            "tasks": await open_items.listed(session, actor, [kinds.TASK], "open", _SHOWN),
            "handoffs": await open_items.listed(session, actor, [kinds.HANDOFF], "open", _SHOWN),
            "theirs": await open_items.listed(session, actor, [kinds.TASK, kinds.HANDOFF], "open", 0, only_theirs=True),
            "to_check": await review.own_to_check(session, actor),
            "answers": await review.answered(session, audience, since),
        }


async def home(visit: Visit) -> web.Response:
    return visit.page("home.html", **await at_a_glance(visit))


async def tasks(visit: Visit) -> web.Response:
    paging, state = visit.paging(_TASKS), _STATES.get(visit.asked("state"), "open")
    wanted = _KINDS.get(visit.asked("kind"), [*kinds.TO_DO, kinds.HANDOFF])
    async with visit.bot.store.reading() as session:
        found = await open_items.listed(
            session, visit.actor, wanted, state, paging.size, paging.skip, only_theirs=bool(visit.asked("mine"))
        )
    return visit.page("tasks.html", tasks=found.entries, paging=paging.of(found.total))
