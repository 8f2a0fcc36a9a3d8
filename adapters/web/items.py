"""An entry's page: an item with its versions, a message among its neighbours, or a document at one of its parts."""

from itertools import groupby, zip_longest

from aiohttp import web

from adapters.web.visit import Visit
from memory.access import audit
from memory.content import read, relations
from memory.values.entries import ArchivedMessage, DocumentPart, Item
from memory.views import listing, surroundings

_VERSIONS, _CHANGES, _MESSAGES, _PARTS = 12, 20, 50, 10


async def show(visit: Visit) -> web.Response:
    async with visit.bot.store.reading() as session:
        entry = await read.get(session, visit.audience, int(visit.request.match_info["id"]))
    if isinstance(entry, DocumentPart):
        return await _document(visit, entry)
    return await (_conversation(visit, entry) if isinstance(entry, ArchivedMessage) else _item(visit, entry))


async def show_source(visit: Visit) -> web.Response:
    async with visit.bot.store.reading() as session:
        item = await read.item(session, visit.audience, int(visit.request.match_info["id"]))
    return await _conversation(visit, item)


async def _item(visit: Visit, item: Item) -> web.Response:
    audience = visit.audience
    async with visit.bot.store.reading() as session:
        history = await read.history(session, audience, item.id)
        past = (await relations.past(session, audience, [item])).get(item.id, relations.Past())
        newer, sources = await relations.newer(session, audience, item), await read.made_from(session, audience, item)
        changes = (await audit.of_item(session, audience, item.id))[::-1]
    distinct = [next(run) for _, run in groupby(history, key=lambda version: version.text)]
    return visit.page(
        "item.html",
        item=item,
        newer=newer,
        replaced=[old for old in past.items if old.id != item.id],
        versions=list(zip_longest(distinct, distinct[1:])),
        sources=sources,
        changes=changes,
        version_paging=visit.paging(_VERSIONS, "versions").of(len(distinct)),
        source_paging=visit.paging(_CHANGES, "sources").of(len(sources)),
        change_paging=visit.paging(_CHANGES, "changes").of(len(changes)),
    )


async def _conversation(visit: Visit, entry: Item | ArchivedMessage) -> web.Response:
    async with visit.bot.store.reading() as session:
        around = await surroundings.around(session, visit.audience, entry)
    # A tag's words are in its item alone.
    lines = sorted({one.id: one for one in (*around, entry)}.values(), key=lambda one: (one.said_at, one.id))
    paging = visit.paging(_MESSAGES, default=[one.id for one in lines].index(entry.id) // _MESSAGES + 1).of(len(lines))
    return visit.page("conversation.html", entry=entry, lines=lines[paging.span], paging=paging)


async def _document(visit: Visit, part: DocumentPart) -> web.Response:
    async with visit.bot.store.reading() as session:
        _, position = await listing.document(session, visit.audience, part, 0, None)
        paging = visit.paging(_PARTS, default=position // _PARTS + 1)
        parts, _ = await listing.document(session, visit.audience, part, paging.size, paging.skip)
    return visit.page("document.html", entry=part, parts_shown=parts.entries, paging=paging.of(parts.total))
