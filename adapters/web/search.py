"""Search, with the filters of `/recall`, typed among the words or chosen from the form."""

from collections import Counter
from typing import Any

from aiohttp import web

from adapters.web.paging import Paging
from adapters.web.visit import Visit
from bot.chat.filters import FILTERS, split_filters
from bot.turn.narrowing import as_filters
from memory.access import places
from memory.errors import InputError
from memory.values.entries import Hit
from memory.values.filters import Filters
from memory.views import browsing, listing, lookup

_PAGE, _MOST_RANKED = 20, 100
_KINDS = [
    (name, name.capitalize())
    for name in ("fact", "decision", "failure", "rule", "task", "handoff", "document", "message")
]


async def search(visit: Visit) -> web.Response:
    words, problem, paging = "", None, visit.paging(_PAGE)
    hits: list[Hit] = []
    try:
        words, typed = split_filters(visit.asked("q"))
        given = {name: visit.asked(name) for name in FILTERS if visit.asked(name)} | typed
        hits, total = await _found(
            visit, words, await as_filters(visit.bot.store, visit.audience, given, visit.now), paging
        )
        paging = paging.of(total)
    except InputError as error:
        # Half a filter is what every filter is while it is being typed.
        problem = str(error)
    async with visit.bot.store.reading() as session:
        channels = await browsing.channels(session, visit.audience)
        # Every team in Teams has a General.
        times = Counter(name.lower() for name in channels.values() if name)
        named = [
            (name if times[name.lower()] == 1 else (await places.get(session, place_id)).ref.id, f"#{name}")
            for place_id, name in channels.items()
            if name
        ]
    choices: dict[str, Any] = {"channels": named, "kind_names": _KINDS, "most": _MOST_RANKED}
    return visit.page("search.html", words=words, hits=hits, paging=paging, problem=problem, **choices)


async def _found(visit: Visit, words: str, filters: Filters, paging: Paging) -> tuple[list[Hit], int]:
    store, audience = visit.bot.store, visit.audience
    if words:
        ranked = await lookup.search(store, audience, words, filters, limit=_MOST_RANKED, now=visit.now)
        hits, total = ranked[paging.span], len(ranked)
    else:
        # With nothing asked, chat would bury the items.
        wanted = filters if filters.bindings else Filters(messages=False)
        async with store.reading() as session:
            latest = await listing.everything(session, audience, wanted, paging.size, paging.skip)
        hits, total = [Hit(entry, 0.0, entry.text) for entry in latest.entries], latest.total
    if filters.author and not total:
        async with store.reading() as session:
            if not (
                await listing.everything(session, audience, Filters(author=filters.author, documents=True), 1)
            ).entries:
                raise InputError(
                    f"Nobody called “{filters.author}” has written anything that you can see. Check the name."
                )
    return hits, total
