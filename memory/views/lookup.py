"""Searching a store."""

from datetime import UTC, datetime

from memory.content import read
from memory.search import hybrid
from memory.store import Store
from memory.values.audience import Audience
from memory.values.entries import Entry, Hit
from memory.values.filters import Filters
from memory.views import listing


async def search(
    store: Store,
    audience: Audience,
    text: str,
    filters: Filters = Filters(),
    *,
    limit: int = 10,
    now: datetime | None = None,
) -> list[Hit]:
    """`now` is when and in which time zone the question is asked."""
    ranking = await hybrid.rank(store.database, store.vectors, audience, text, filters, limit, now or datetime.now(UTC))
    if ranking is None:
        return []
    async with store.reading() as session:
        return await ranking.hits(session)


async def search_or_latest(
    store: Store, audience: Audience, text: str, filters: Filters, *, limit: int, now: datetime
) -> list[Hit]:
    """With no words, the newest items, or the newest messages or documents if that is the kind asked for."""
    if text.strip():
        return await search(store, audience, text, filters, limit=limit, now=now)
    latest = read.latest_items if filters.wants_items else listing.latest_messages
    async with store.reading() as session:
        found: list[Entry] = [*await latest(session, audience, filters, limit)]
        if filters.wants_documents and filters.context_type is not None:
            found += await read.latest_documents(session, audience, filters, limit - len(found))
    return [Hit(entry, 0.0, entry.text) for entry in found]
