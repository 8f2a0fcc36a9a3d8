"""The decision log and the failures: timelines by topic, and the same as Markdown."""

from dataclasses import replace
from datetime import timedelta
from itertools import groupby

from aiohttp import web

from adapters.markdown_files import literal, source_link
from adapters.web.drawing import as_file
from adapters.web.visit import Visit
from memory.content import read
from memory.text import periods
from memory.values import caveats, kinds
from memory.values.details import Owner
from memory.values.entries import Item
from memory.values.filters import Filters
from memory.views import browsing, listing

_KINDS = {"decisions": kinds.DECISION, "failures": kinds.FAILURE}
_TITLES = {"decisions": "Decision log", "failures": "Failures"}
_PAGE = 30
_MOST_DOWNLOADED = 10_000


def _filters(visit: Visit) -> Filters:
    period = periods.parse(when, visit.now) if (when := visit.asked("when")) else None
    since, until = (period.start, period.end) if period else (None, None)
    return Filters(_KINDS[visit.request.match_info["log"]], visit.asked("topic") or None, since=since, until=until)


async def timeline(visit: Visit) -> web.Response:
    log, filters, paging = visit.request.match_info["log"], _filters(visit), visit.paging(_PAGE)
    async with visit.bot.store.reading() as session:
        found = await listing.items(session, visit.audience, filters, "all", Owner(), paging.size, paging.skip)
        topics = await browsing.topics(session, visit.audience, replace(filters, feature_name=None))
    by_month = groupby(found.entries, key=lambda item: f"{item.said_at.astimezone(visit.zone):%B %Y}")
    months = [(month, list(items)) for month, items in by_month]
    return visit.page(
        "timeline.html", log=log, title=_TITLES[log], topics=topics, months=months, paging=paging.of(found.total)
    )


def _period(visit: Visit, filters: Filters) -> str:
    last = min(filters.until - timedelta(seconds=1), visit.now) if filters.until else visit.now
    start = f"{filters.since.astimezone(visit.zone).date()} " if filters.since else "all "
    return f"{start}to {last.astimezone(visit.zone).date()}"


async def download(visit: Visit) -> web.Response:
    log, filters = visit.request.match_info["log"], _filters(visit)
    async with visit.bot.store.reading() as session:
        found = await read.latest_items(session, visit.audience, filters, _MOST_DOWNLOADED)
    lines = [f"# {_TITLES[log]}, {_period(visit, filters)}"]
    for topic, items in groupby(sorted(found, key=_topic), key=_topic):
        lines += ["", f"## {literal(topic)}", ""]
        for item in items:
            first, *rest = [literal(line) for line in item.text.splitlines() if line.strip()] or [""]
            about = [f"#{item.id}", literal(item.author)]
            if item.inferred:
                about.append("inferred")
            about += source_link(item.url)
            lines.append(f"- **{item.said_at.astimezone(visit.zone).date()}** {first} ({', '.join(about)})")
            lines += [f"  - {line}" for line in (*rest, *map(literal, caveats.of(item)))]
    if len(found) == _MOST_DOWNLOADED:
        lines += ["", f"Only the latest {_MOST_DOWNLOADED:,} are here."]
    return as_file("\n".join(lines) + "\n", f"{log} {filters.feature_name or ''} {_period(visit, filters)}")


def _topic(item: Item) -> str:
    return item.topic.lower()
