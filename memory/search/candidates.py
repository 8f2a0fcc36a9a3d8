"""Finds the passages worth ranking: nearest in meaning, holding the rarest words, or next to one that does."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from pgvector import HalfVector

from memory.content import filtering
from memory.database import handwritten
from memory.database.session import Reader
from memory.index import traits
from memory.index.hnsw import LARGEST_INDEXED
from memory.index.vectors import Model
from memory.search.query import Query
from memory.settings import DEFAULT_EMBEDDING_MODEL
from memory.values.filters import Filters

# Up to this many passages, reading them all is as quick as the index, and misses none.
EXACT_UP_TO = 2000
# With all of the store visible, a search of the index costs about as much as reading this many rows.
_WALKING_COST = 200
# The word search reads about this many passages, however large the store.
_WORD_BUDGET = 900
_NEIGHBOURS = 2
# The larger the index, the more of the nearest it misses, so it is walked this much further for each so many passages.
_REACH, _PER_REACH, _MOST_REACHES = 50, 100_000, 10
# Behind a subquery the planner can't see the values, so it plans each statement once.
_ANY_ID = "ANY(CAST((SELECT CAST(:ids AS bigint[])) AS bigint[]))"
_ANY_PLACE = "ANY(CAST((SELECT CAST(:places AS integer[])) AS integer[]))"
_ITEMS, _DOCUMENTS, _MESSAGES = "is_item", "is_document", "NOT is_item AND NOT is_document"


def reads_all(visible: int, stored: int) -> bool:
    """The smaller a share of the store is visible, the further the index has to walk to find any of it."""
    return visible <= EXACT_UP_TO or visible * visible <= _WALKING_COST * stored


class Candidate(NamedTuple):
    entry_id: int
    is_item: bool
    is_document: bool
    start: int
    stop: int
    words: list[int]
    traits: int
    cosine: float | None
    said_at: datetime
    place_id: int
    # The thread that it is in or would start, or the document that it is part of.
    thread: str | None
    author_id: int
    from_bot: bool

    @property
    def is_message(self) -> bool:
        return not (self.is_item or self.is_document)


class _Around(NamedTuple):
    id: int
    before: list[int]
    after: list[int]


@dataclass(frozen=True)
class Finder:
    session: Reader
    query: Query
    filters: Filters
    model: Model | None
    depth: int
    vector: HalfVector | None = None
    # For messages, which seldom hold their own author's name.
    chat_vector: HalfVector | None = None

    @property
    def _values(self) -> dict[str, Any]:
        period = self.query.period
        return {
            "places": self.query.places,
            "vector": self.vector,
            "chat_vector": self.chat_vector,
            "from": period.start if period else None,
            "to": period.end if period else None,
            **self.filters.bindings,
        }

    @property
    def _filters(self) -> str:
        return filtering.as_text(self.filters)

    async def _ids(self, sql: str, **values: object) -> list[int]:
        return await self.session.all(handwritten.read(sql, int), **values, **self._values)

    def _distance(self, tier: str) -> str:
        assert self.model is not None
        size, name = self.model.dimensions, "chat_vector" if tier == _MESSAGES else "vector"
        # The subquery makes the cast happen once, not once a row.
        return f"CAST(v.embedding AS halfvec({size})) <#> (SELECT CAST(:{name} AS halfvec({size})))"

    def _narrowing(self, entry_id: str) -> str:
        if not self.filters.bindings.keys() - {"f_place_id"}:
            return "true"
        return f"EXISTS (SELECT FROM entries e WHERE e.id = {entry_id} AND {self._filters})"

    @property
    def _tiers(self) -> dict[str, int]:
        """Those that are wanted and hold anything, with their sizes."""
        sizes = {
            _ITEMS: self.query.items if self.filters.wants_items else 0,
            _DOCUMENTS: self.query.documents if self.filters.wants_documents else 0,
            _MESSAGES: self.query.messages if self.filters.wants_messages else 0,
        }
        return {tier: size for tier, size in sizes.items() if size}

    async def by_words(self) -> set[int]:
        """It needs no vector, so it runs while the question is being embedded."""
        return {found for tier in self._tiers for found in await self._by_words(tier)}

    async def with_meaning(self, by_words: set[int]) -> list[Candidate]:
        found, walks = set(by_words), []
        for tier, size in self._tiers.items():
            found.update(await self._by_period(tier))
            if self.model is None or self.vector is None:
                continue
            if reads_all(size, self.query.stored) or self.model.dimensions > LARGEST_INDEXED:
                found.update(await self._ids(self._nearest_of_all(tier, "ANY(:places)")))
            else:
                walks.append(self._nearest_by_index(tier, size))
        if not (found or walks):
            return []
        ids = " || ".join(["CAST(:ids AS bigint[])", *walks])
        return await self._describe(f"p.id = ANY(CAST((SELECT {ids}) AS bigint[]))", ids=list(found))

    def _vectors(self, tier: str) -> str:
        assert self.model is not None
        narrowing = self._narrowing("(SELECT entry_id FROM passages WHERE id = v.passage_id)")
        return f"FROM vectors v WHERE model_id = {self.model.id} AND {tier} AND {narrowing}"

    def _nearest_of_all(self, tier: str, places: str) -> str:
        return f"""SELECT passage_id {self._vectors(tier)} AND place_id = {places}
                   ORDER BY ({self._distance(tier)}) + 0 LIMIT {self.depth}"""

    def _nearest_by_index(self, tier: str, size: int) -> str:
        """As an array. The index gives up when nearly all that it finds is filtered out, and then all are read."""
        reach = max(self.depth, _REACH * min(size // _PER_REACH, _MOST_REACHES))
        walk = f"""SELECT passage_id, {self._distance(tier)} AS distance {self._vectors(tier)}
                   AND place_id + 0 = {_ANY_PLACE} ORDER BY distance LIMIT {reach}"""
        return f"""(SELECT CASE WHEN cardinality(ids) = {self.depth} THEN ids
                                ELSE ARRAY({self._nearest_of_all(tier, _ANY_PLACE)}) END
                    FROM (SELECT ARRAY(SELECT passage_id FROM ({walk}) walked ORDER BY distance + 0 LIMIT {self.depth})
                          AS ids OFFSET 0) near)"""

    async def _by_words(self, tier: str) -> list[int]:
        terms = sorted((term for term in self.query.terms if term.passages), key=lambda term: term.passages)
        if not terms:
            return await self._by_author(tier)
        rare, spent = [], 0
        for term in terms:
            if (spent := spent + term.passages) <= _WORD_BUDGET:
                rare.append(term.code)
        select = f"""SELECT id, words FROM passages p
                     WHERE {tier} AND place_id = ANY(:places) AND {self._narrowing("p.entry_id")}"""
        pools = [f"({select} AND words && CAST(:rare AS integer[]))"] if rare else []
        if len(rare) < len(terms):
            # Words too common to read out in full are looked for together, and then alone if nothing is rarer.
            pools.append(f"({select} AND words @> CAST(:common AS integer[]) LIMIT {_WORD_BUDGET // 3})")
            if not rare and len(terms) > 1:
                pools.append(f"({select} AND words && CAST(:first AS integer[]) LIMIT {_WORD_BUDGET // 3})")
        score = " + ".join(
            f"CASE WHEN :w{n} = ANY(words) THEN CAST(:s{n} AS real) ELSE 0 END" for n in range(len(terms))
        )
        return await self._ids(
            f"""SELECT id FROM ({" UNION ALL ".join(pools)}) pool
                ORDER BY {score} + CASE WHEN words && CAST(:authors AS integer[]) THEN 0.1 ELSE 0 END DESC,
                         cardinality(words), id DESC LIMIT {self.depth}""",
            rare=rare,
            common=[term.code for term in terms[len(rare) :][:3]],
            first=[terms[0].code],
            authors=self.query.authors,
            **{f"w{n}": term.code for n, term in enumerate(terms)},
            **{f"s{n}": term.weight for n, term in enumerate(terms)},
        )

    async def _by_author(self, tier: str) -> list[int]:
        if not self.query.authors:
            return []
        return await self._ids(
            f"""SELECT id FROM passages p WHERE {tier} AND place_id = ANY(:places) AND {self._narrowing("p.entry_id")}
                AND words && CAST(:authors AS integer[]) ORDER BY id + 0 DESC LIMIT {self.depth}""",
            authors=self.query.authors,
        )

    async def _by_period(self, tier: str) -> list[int]:
        if self.query.period is None:
            return []
        distance = "0"
        if self.model and self.vector is not None:
            distance = (
                f"(SELECT {self._distance(tier)} FROM vectors v WHERE passage_id = p.id AND model_id = {self.model.id})"
            )
        return await self._ids(
            f"""SELECT id FROM (
                    SELECT p.id FROM entries e JOIN passages p ON p.entry_id = e.id
                    WHERE e.place_id = ANY(:places) AND e.said_at >= :from AND e.said_at < :to
                      AND {tier} AND {self._filters} LIMIT {EXACT_UP_TO}) p
                ORDER BY {distance} + 0, id DESC LIMIT {self.depth}"""
        )

    async def around(self, entry_ids: list[int], known: set[int]) -> tuple[dict[int, dict[int, int]], list[Candidate]]:
        """For each message, the ids of those just before and after it by offset; and the new ones as candidates."""
        beside = await neighbours(self.session, entry_ids)
        ids = list({found for offsets in beside.values() for found in offsets.values()} - known)
        return beside, await self._describe(f"p.entry_id = {_ANY_ID}", ids=ids) if ids else []

    async def _describe(self, where: str, **values: Any) -> list[Candidate]:
        cosine = "NULL"
        if self.model and self.vector is not None:
            # The default model can't read other scripts, so its vectors for them are noise.
            unread = traits.OTHER_SCRIPT if self.model.name == DEFAULT_EMBEDDING_MODEL else 0
            cosine = f"""(SELECT -CASE WHEN p.is_item OR p.is_document THEN {self._distance(_ITEMS)}
                                       ELSE {self._distance(_MESSAGES)} END
                          FROM vectors v WHERE passage_id = p.id AND model_id = {self.model.id}
                          AND p.traits & {unread} = 0)"""
        sql = f"""SELECT p.entry_id, p.is_item, p.is_document, p.start, p.stop, p.words, p.traits, {cosine}, e.said_at,
                       p.place_id,
                       CASE WHEN p.is_document THEN e.context_key ELSE coalesce(e.thread_id, e.message_id) END,
                       e.author_id, (e.role = 'bot') IS TRUE
                FROM passages p JOIN entries e ON e.id = p.entry_id
                WHERE {where} AND p.place_id + 0 = {_ANY_PLACE} AND {self._filters}"""
        return await self.session.all(handwritten.read(sql, Candidate), **values, **self._values)


async def neighbours(session: Reader, entry_ids: list[int]) -> dict[int, dict[int, int]]:
    """For each message, the ids of those just before and after it, by offset."""
    rows = await session.all(handwritten.read(_AROUND, _Around), ids=entry_ids)
    return {
        row.id: {-n: found for n, found in enumerate(row.before, 1)} | dict(enumerate(row.after, 1)) for row in rows
    }


def _beside(thread: str, side: str, within: str = "true") -> str:
    order = "DESC" if side == "<" else "ASC"
    return f"""ARRAY(SELECT n.id FROM entries n
        WHERE n.tier = 'message' AND n.place_id = e.place_id AND coalesce(n.thread_id, '') = {thread}
          AND (n.said_at, n.id) {side} (e.said_at, e.id) AND {within} ORDER BY n.said_at {order}, n.id {order}
              LIMIT {_NEIGHBOURS})"""


# Each has one bound only. With both, the index is entered at the far one and walked from there.
_JUST_BEFORE, _JUST_AFTER = "n.said_at >= e.said_at - interval '30 min'", "n.said_at <= e.said_at + interval '30 min'"
_ROOT = """ARRAY(SELECT id FROM entries
                 WHERE tier = 'message' AND place_id = e.place_id AND message_id = e.thread_id)"""
# A reply's neighbours are in its thread. Other talk has those in the channel, if they were said at about that time.
_AROUND = f"""
    SELECT e.id,
        CASE WHEN e.thread_id IS NULL THEN {_beside("''", "<", _JUST_BEFORE)}
             ELSE ({_beside("e.thread_id", "<")} || {_ROOT})[1:{_NEIGHBOURS}] END AS before,
        coalesce(nullif({_beside("coalesce(e.thread_id, e.message_id)", ">")}, '{{}}'),
                 CASE WHEN e.thread_id IS NULL THEN {_beside("''", ">", _JUST_AFTER)} END, '{{}}') AS after
    FROM entries e WHERE e.id = {_ANY_ID}"""
