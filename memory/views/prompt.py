"""Searching for a prompt: more than a person would be shown, and each message with those around it."""

import asyncio
import heapq
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property

from memory.content import read
from memory.search import candidates, hybrid, query
from memory.store import Store
from memory.text import words
from memory.values.audience import Audience
from memory.values.entries import ArchivedMessage, Entry, Hit, Item
from memory.values.filters import Filters

_WITH_NEIGHBOURS = 100
# For each hit that is asked for, a prompt has room for no more lines than this.
_LINES_A_HIT = 2
# The share of a hit's worth that passes to its neighbours, by their offset from it. An answer gets more.
_PASSED_ON, _TO_AN_ANSWER = {-2: 0.2, -1: 0.4, 1: 0.5, 2: 0.3}, 0.95
_RANK_OFFSET = 3
_LINK = re.compile(r"https?://\S+")


@dataclass(frozen=True)
class Found:
    # The best items, and then all else, best first.
    hits: list[Hit] = field(default_factory=list)
    # For a message's id, those around it by their offset from it.
    beside: dict[int, dict[int, ArchivedMessage]] = field(default_factory=dict)
    # For a message's id, the id of the one before it.
    before: dict[int, int] = field(default_factory=dict)

    @property
    def entries(self) -> list[Entry]:
        return [*(hit.entry for hit in self.hits), *(line for lines in self.beside.values() for line in lines.values())]

    @cached_property
    def in_context(self) -> list[Hit]:
        """All but the items, with their neighbours, best first. Where hits cluster, what lies between them rises."""
        hits = {hit.entry.id: hit for hit in self.hits if not isinstance(hit.entry, Item)}
        beside = {entry_id: self.beside.get(entry_id, {}) for entry_id in hits}
        worth = _worth(
            (one, "?" in hit.entry.text[-40:], {offset: line.id for offset, line in beside[one].items()})
            for one, hit in hits.items()
        )
        for line in (line for lines in beside.values() for line in lines.values()):
            if line.id not in hits:
                hits[line.id] = Hit(line, 0.0, "", close=False)
        return sorted(hits.values(), key=lambda hit: -worth[hit.entry.id])

    @classmethod
    def merged(cls, searches: Sequence[tuple["Found", int]]) -> "Found":
        """By rank times weight, with items and the rest ranked apart."""
        ranked = [
            (rank * weight, hit)
            for found, weight in searches
            for items in (True, False)
            for rank, hit in enumerate([hit for hit in found.hits if isinstance(hit.entry, Item) == items], 1)
        ]
        hits: dict[int, Hit] = {}
        for _, hit in sorted(ranked, key=lambda pair: pair[0]):
            if (known := hits.setdefault(hit.entry.id, hit)).score < hit.score:
                hits[hit.entry.id] = replace(hit, close=hit.close or known.close)
        beside = {entry_id: lines for found, _ in searches for entry_id, lines in found.beside.items()}
        return cls(
            list(hits.values()), beside, {one: before for found, _ in searches for one, before in found.before.items()}
        )


def without_names(question: str) -> str | None:
    """Without its links and ticket numbers, which can outweigh what it asks. None if that changes nothing."""
    tokens = _LINK.sub(" ", question[: query.LONGEST]).split()
    rest = " ".join(token for token in tokens if not any(map(words.is_identifier, words.of_text(token))))
    return rest if rest.split() != question[: query.LONGEST].split() and words.of_text(rest) else None


async def search(store: Store, audience: Audience, text: str, filters: Filters, limit: int, now: datetime) -> Found:
    ranking = await hybrid.rank(store.database, store.vectors, audience, text, filters, limit, now, widely=True)
    if ranking is None:
        return Found()

    async def load() -> list[Hit]:
        async with store.reading() as session:
            return await ranking.hits(session)

    (around, loaded), hits = await asyncio.gather(_surroundings(store, ranking), load())
    found = {hit.entry.id: hit.entry for hit in hits if isinstance(hit.entry, ArchivedMessage)}
    lines = found | {line.id: line for line in loaded if isinstance(line, ArchivedMessage) and not line.superseded}
    beside = {
        entry_id: {offset: lines[one] for offset, one in around.get(entry_id, {}).items() if one in lines}
        for entry_id in list(found)[:_WITH_NEIGHBOURS]
    }
    rows = [offsets | {0: entry_id} for entry_id, offsets in around.items()]
    before = {entry_id: row[offset - 1] for row in rows for offset, entry_id in row.items() if offset - 1 in row}
    return Found(hits, beside, before)


async def _surroundings(store: Store, ranking: hybrid.Ranking) -> tuple[dict[int, dict[int, int]], list[Entry]]:
    """Its messages' neighbours by their offset, and those of them that a prompt may have room for."""
    if not (ids := ranking.message_ids):
        return {}, []
    async with store.reading() as session:
        around = {one: ranking.beside[one] for one in ids if one in ranking.beside}
        around |= await candidates.neighbours(session, [one for one in ids if one not in around])
        # Their text is not known yet, so each is taken to ask something.
        worth = _worth((one, True, around.get(one, {}) if n < _WITH_NEIGHBOURS else {}) for n, one in enumerate(ids))
        wanted = set(heapq.nlargest(_LINES_A_HIT * ranking.limit, worth, key=worth.__getitem__)).difference(ids)
        return around, await read.among(session, ranking.audience, list(wanted))


def _worth(ranked: Iterable[tuple[int, bool, Mapping[int, int]]]) -> dict[int, float]:
    """By id. It is given each hit's id, whether it asks something, and its neighbours' ids by their offset."""
    worth: dict[int, float] = defaultdict(float)
    for rank, (entry_id, asks, beside) in enumerate(ranked, _RANK_OFFSET):
        worth[entry_id] += 1 / rank
        for offset, neighbour in beside.items():
            worth[neighbour] += (_TO_AN_ANSWER if asks and offset == 1 else _PASSED_ON[offset]) / rank
    return worth
