"""The decision log and the failures: timelines by topic, and the same as Markdown."""

import re
from itertools import groupby

from aiohttp import web

from adapters.markdown_files import literal, source_link
from adapters.web.visit import Visit, respond
from memory.content import read
from memory.text import periods
from memory.values import caveats, kinds
from memory.values.entries import Item
from memory.values.filters import Filters
from memory.views import browsing

_KINDS = {"decisions": kinds.DECISION, "failures": kinds.FAILURE}
_TITLES = {"decisions": "Decision log", "failures": "Failures"}
_PAGE = 50
_MOST_DOWNLOADED = 10_000


async def _found(visit: Visit, limit: int, skip: int = 0) -> list[Item]:
    period = periods.parse(when, visit.now) if (when := visit.asked("when")) else None
    since, until = (period.start, period.end) if period else (None, None)
    kind = _KINDS[visit.request.match_info["log"]]
    filters = Filters(kind, visit.asked("topic") or None, since=since, until=until)
    async with visit.bot.store.reading() as session:
        return await read.latest_items(session, visit.audience, filters, limit, skip)


async def timeline(visit: Visit) -> web.Response:
    log = visit.request.match_info["log"]
    page = int(number) if re.fullmatch("[1-9][0-9]{0,5}", number := visit.asked("page")) else 1
    found = await _found(visit, _PAGE + 1, (page - 1) * _PAGE)
    async with visit.bot.store.reading() as session:
        topics = await browsing.topics(session, visit.audience, _KINDS[log])
    by_month = groupby(found[:_PAGE], key=lambda item: f"{item.said_at.astimezone(visit.zone):%B %Y}")
    months = [(month, list(items)) for month, items in by_month]
    values = {"log": log, "title": _TITLES[log], "topics": topics, "months": months}
    return visit.page("timeline.html", number=page, more=len(found) > _PAGE, **values)


async def download(visit: Visit) -> web.Response:
    log, found = visit.request.match_info["log"], await _found(visit, _MOST_DOWNLOADED)
    lines = [f"# {_TITLES[log]}"]
    by_topic = sorted(found, key=lambda item: item.topic)
    for topic, items in groupby(by_topic, key=lambda item: item.topic):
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
    saved_as = {"Content-Disposition": f'attachment; filename="{log}.md"'}
    return respond("\n".join(lines) + "\n", 200, "text/markdown", **saved_as)
