"""Search by words and meaning together."""

import asyncio
from datetime import datetime

from memory import entries, links
from memory.audience import Audience
from memory.database import Database, Session
from memory.entries import Filters
from memory.records import Entry, Hit
from memory.search import embedders, query, ranking
from memory.search.candidates import Finder
from memory.search.vectors import Vectors
from memory.text import storable

_DEPTH = 40
# How many of the best messages bring their neighbours along.
_SEEDS = 20


async def search(
    database: Database,
    vectors: Vectors,
    audience: Audience,
    text: str,
    filters: Filters,
    limit: int,
    now: datetime,
) -> list[Hit]:
    """An exact key first, then relevant items, then the rest. Empty if nothing is relevant."""
    text = storable(text).strip()[: query.LONGEST]
    if not text:
        return []
    embedding = asyncio.ensure_future(vectors.of_query(text))
    try:
        async with database.session(transaction=False) as session:
            asked = await query.read(session, audience, text, now, filters.place_id)
            exact = await _named(session, audience, text, filters, limit) if asked.items else []
            finder = Finder(session, asked, filters, vectors.model, await embedding, max(_DEPTH, 2 * limit))
            ranked = await _rank(finder, embedders.legibility(vectors.embedder.name, text))
            known = {hit.entry.id for hit in exact}
            rest = [pair for pair in ranked if pair[1].candidate.entry_id not in known]
            hits = exact + await _load(session, audience, rest, limit - len(exact))
            return (await links.newer_first(session, audience, hits, filters))[:limit]
    finally:
        embedding.cancel()


async def _named(session: Session, audience: Audience, text: str, filters: Filters, limit: int) -> list[Hit]:
    """Items whose key is the whole query, or a word of it that is too unusual to be there by chance."""
    keys = [key for position, key in enumerate(query.keys(text)) if position == 0 or not key.isalnum()]
    found = await entries.with_keys(session, audience, keys, filters, limit) if filters.wants_items else []
    return [Hit(entry, 1.0, entry.text) for entry in found]


async def _rank(finder: Finder, legibility: float) -> list[tuple[float, ranking.Scored]]:
    candidates = await finder.find()
    scored = ranking.score(candidates, finder.query, legibility, {})
    if not ranking.relevant(scored, finder.query):
        return []
    if seeds := [one.candidate.entry_id for one in scored if not one.candidate.is_item][:_SEEDS]:
        beside, neighbours = await finder.around(seeds)
        scored = ranking.score(candidates + neighbours, finder.query, legibility, beside)
    return ranking.relevant(scored, finder.query)


async def _load(
    session: Session, audience: Audience, ranked: list[tuple[float, ranking.Scored]], limit: int
) -> list[Hit]:
    """Reads the best ones through the audience, which drops those that are replaced or no longer usable."""
    found: dict[int, Entry] = {}
    for start in range(0, len(ranked), max(limit, 1)):
        if len(found) >= limit:
            break
        ids = [one.candidate.entry_id for _, one in ranked[start : start + limit]]
        found |= {entry.id: entry for entry in await entries.among(session, audience, ids)}
    kept = [pair for pair in ranked if pair[1].candidate.entry_id in found][:limit]
    hits = []
    for score, one in kept:
        entry = found[one.candidate.entry_id]
        passage = entry.text[one.candidate.start : one.candidate.stop]
        hits.append(Hit(entry, round(score, 4), passage, ranking.is_close(one, kept)))
    return hits
