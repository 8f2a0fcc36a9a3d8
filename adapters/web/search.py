"""Search, with the filters of `/recall`, typed among the words or chosen from the form."""

from aiohttp import web

from adapters.web.visit import Visit
from bot.chat.filters import FILTERS, split_filters
from bot.turn.narrowing import as_filters
from memory.errors import InputError
from memory.values.entries import Hit
from memory.views import browsing, lookup

_LIMIT = 20
_KINDS = [
    (name, name.capitalize())
    for name in ("fact", "decision", "failure", "rule", "task", "handoff", "document", "message")
]


async def search(visit: Visit) -> web.Response:
    store, problem = visit.bot.store, None
    hits: list[Hit] = []
    try:
        words, typed = split_filters(visit.asked("q"))
        given = {name: visit.asked(name) for name in FILTERS if visit.asked(name)} | typed
        filters = await as_filters(store, visit.audience, given, visit.now)
        hits = await lookup.search_or_latest(store, visit.audience, words, filters, limit=_LIMIT, now=visit.now)
    except InputError as error:
        # Half a filter is what every filter is while it is being typed.
        words, problem = "", str(error)
    async with store.reading() as session:
        channels = await browsing.channels(session, visit.audience)
    named = [(name, f"#{name}") for name in sorted({name for name in channels.values() if name})]
    return visit.page("search.html", words=words, hits=hits, problem=problem, channels=named, kind_names=_KINDS)
