"""Search by words and meaning together."""

import asyncio
from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime

from pgvector import HalfVector

from memory.content import read, relations
from memory.database.connection import Database
from memory.database.session import Reader
from memory.index import embedders
from memory.index.embedders import Matrix
from memory.index.vectors import Vectors
from memory.search import query, ranking, recency
from memory.search.candidates import Candidate, Finder
from memory.text.masking import mask
from memory.text.strings import storable
from memory.values.audience import Audience
from memory.values.entries import ArchivedMessage, Entry, Hit
from memory.values.filters import Filters

_DEPTH = 40
# How many of the best messages bring their neighbours along.
_SEEDS, _WIDE_SEEDS = 12, 30
_Ranked = list[tuple[float, ranking.Scored]]
_Beside = dict[int, dict[int, int]]


@dataclass(frozen=True)
class Ranking:
    """What a search has found, before its text is read."""

    audience: Audience
    filters: Filters
    limit: int
    asked: query.Query
    exact: list[Hit]
    rest: _Ranked
    # For the best messages, the ids of those around them by offset.
    beside: _Beside

    @property
    def message_ids(self) -> list[int]:
        return [one.candidate.entry_id for _, one in self.rest[: self.limit] if one.candidate.is_message]

    async def hits(self, session: Reader) -> list[Hit]:
        """An exact key first, then relevant items, then documents and messages. Empty if nothing matches faintly."""
        hits = self.exact + await _load(session, self.audience, self.asked, self.rest, self.limit - len(self.exact))
        hits = await relations.newer_first(session, self.audience, hits, self.filters)
        return recency.expired_last(hits)[: self.limit]


async def rank(
    database: Database,
    vectors: Vectors,
    audience: Audience,
    text: str,
    filters: Filters,
    limit: int,
    now: datetime,
    *,
    widely: bool = False,
) -> Ranking | None:
    """None if there is no text. `widely` is for a reader who can judge relevance, and keeps faint matches."""
    text = mask(storable(text).strip()[: 4 * query.LONGEST])[: query.LONGEST]
    if not text:
        return None
    embedding = asyncio.ensure_future(vectors.of_query(text))
    try:
        # Lets it reach its thread before anything else is done.
        await asyncio.sleep(0)
        async with database.reading() as session:
            asked = await query.read(session, audience, text, now, filters.place_id)
            exact = await _named(session, audience, text, filters, limit) if asked.items else []
            finder = Finder(session, asked, filters, vectors.model, max(_DEPTH, limit if widely else 2 * limit))
            by_words, vector = await finder.by_words(), await embedding
            if vector is not None:
                finder = await _with_vectors(finder, vectors, vector)
            legibility = embedders.legibility(vectors.embedder.name, asked.subject or text)
            ranked, beside = await _rank(finder, by_words, legibility, widely=widely)
    finally:
        embedding.cancel()
    known = {hit.entry.id for hit in exact}
    rest = _varied([pair for pair in ranked if pair[1].candidate.entry_id not in known], limit)
    return Ranking(audience, filters, limit, asked, exact, rest, beside)


def _varied(ranked: _Ranked, limit: int) -> _Ranked:
    """One long document gets at most half of the places, while anything else wants them."""
    counts: Counter[str | None] = Counter()
    surplus = []
    for position, (_, one) in enumerate(ranked):
        if one.candidate.is_document:
            counts[one.candidate.thread] += 1
            if counts[one.candidate.thread] > max(limit // 2, 1):
                surplus.append(position)
    left_out = set(surplus[max(limit - (len(ranked) - len(surplus)), 0) :])
    return [pair for position, pair in enumerate(ranked) if position not in left_out]


async def _with_vectors(finder: Finder, vectors: Vectors, vector: Matrix) -> Finder:
    if finder.query.subject and (narrower := await vectors.of_query(finder.query.subject)) is not None:
        # A date may be part of what is asked, as in "logs from two months ago", so both readings count.
        vector = narrower if finder.query.asks_what_was_said else (vector + narrower) / 2
    plain = for_chat = HalfVector(vector)
    impersonal = finder.query.impersonal if finder.query.messages and finder.filters.wants_messages else None
    if impersonal and (other := await vectors.of_query(impersonal)) is not None:
        # A name is whom a message is by or whom it is about, so both readings count.
        for_chat = HalfVector((vector + other) / 2)
    return replace(finder, vector=plain, chat_vector=for_chat)


async def _named(session: Reader, audience: Audience, text: str, filters: Filters, limit: int) -> list[Hit]:
    """Items whose key is the whole query, or a word of it that is too unusual to be there by chance."""
    keys = [key for position, key in enumerate(query.keys(text)) if position == 0 or not key.isalnum()]
    found = await read.with_keys(session, audience, keys, filters, limit) if filters.wants_items else []
    return [Hit(entry, 1.0, entry.text) for entry in found]


async def _rank(finder: Finder, by_words: set[int], legibility: float, *, widely: bool) -> tuple[_Ranked, _Beside]:
    def matched(candidates: list[Candidate]) -> ranking.Matches:
        return [(ranking.match(one, finder.query, legibility), one) for one in candidates]

    matches = matched(await finder.with_meaning(by_words))
    beside: _Beside = {}
    if seeds := ranking.best_messages(matches, finder.query, _WIDE_SEEDS if widely else _SEEDS):
        beside, neighbours = await finder.around(seeds, {one.entry_id for _, one in matches})
        matches += matched(neighbours)
    scored = ranking.score(matches, finder.query, beside)
    return (ranking.widely if widely else ranking.relevant)(scored, finder.query), beside


async def _load(session: Reader, audience: Audience, asked: query.Query, ranked: _Ranked, limit: int) -> list[Hit]:
    """Reads the best ones through the audience, which drops those that are replaced, superseded or no longer usable."""
    found: dict[int, Entry] = {}
    for start in range(0, len(ranked), max(limit, 1)):
        if len(found) >= limit:
            break
        ids = [one.candidate.entry_id for _, one in ranked[start : start + limit]]
        loaded = await read.among(session, audience, ids)
        found |= {entry.id: entry for entry in loaded if not (isinstance(entry, ArchivedMessage) and entry.superseded)}
    kept = [pair for pair in ranked if pair[1].candidate.entry_id in found][:limit]
    hits = []
    for (score, one), close in zip(kept, ranking.closeness([one for _, one in kept], asked), strict=True):
        entry = found[one.candidate.entry_id]
        passage = entry.text[one.candidate.start : one.candidate.stop]
        hits.append(Hit(entry, round(score, 4), passage, close))
    return recency.later_word_first(hits, [one for _, one in kept], asked) if asked.asks_now else hits
