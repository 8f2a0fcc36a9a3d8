"""Scores candidates. A score is built from absolute measures, so that it means the same for every query."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta

from memory.search.candidates import Candidate
from memory.search.query import Query

_WORDS = 0.75
_SATURATION = 0.9
_LENGTH_EFFECT = 0.2
_USUAL_LENGTH = 14
_MISSING_IDENTIFIER = 0.15
_AUTHOR = 0.3
_PERIOD = 0.35
# People tell of a thing in the days after it.
_PERIOD_AFTERMATH = timedelta(days=7)
_THREAD = 0.45
# The share of a message's match that passes to its neighbours, by their offset from it.
_NEIGHBOUR = {-2: 0.15, -1: 0.2, 1: 0.25, 2: 0.2}
# An answer's meaning is often all in the question before it.
_AFTER_QUESTION = 0.45
_BOT = 0.15
# Unless something matches this well, nothing is relevant.
RELEVANT = 0.33
# Beside something relevant, weaker matches are worth showing down to here.
_WORTH_SHOWING = 0.2
_CLOSE = 0.7


@dataclass(frozen=True)
class Scored:
    candidate: Candidate
    # How well its own text matches.
    match: float
    # With its author, date and surroundings.
    total: float


def match(candidate: Candidate, query: Query, legibility: float) -> tuple[float, float]:
    """Cosine, plus BM25 as a share of the most that the query's words could give.

    Returns it twice. The first discounts a partial match of words, which is as often chance as not,
    and decides relevance. The second doesn't, and orders chat, where cosine alone says little.
    """
    damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * len(candidate.words) / _USUAL_LENGTH)
    by_words = 0.0
    identifiers = []
    for term in query.terms:
        count = candidate.words.count(term.code)
        by_words += term.weight * count * (_SATURATION + 1) / (count + damping)
        if term.identifier:
            identifiers.append(count > 0)
    if query.literal and not any(identifiers):
        return 0.0, 0.0
    trust = legibility if candidate.cosine is not None else 0.0
    # Where there is no meaning to go by, the words stand in for it.
    base = trust * max(candidate.cosine or 0, 0) + 0.5 * (1 - trust) * by_words
    if identifiers and not any(identifiers):
        base -= _MISSING_IDENTIFIER
    floor = RELEVANT if identifiers and all(identifiers) else 0.0
    strict = max(base + _WORDS * by_words * min(by_words, 1), floor)
    return strict, strict if candidate.is_item else max(base + _WORDS * by_words, floor)


def _circumstances(candidate: Candidate, query: Query) -> float:
    score = _AUTHOR * any(code in candidate.words for code in query.authors) - _BOT * bool(candidate.from_bot)
    if period := query.period:
        if period.start <= candidate.said_at < period.end:
            score += _PERIOD
        elif period.end <= candidate.said_at < period.end + _PERIOD_AFTERMATH:
            score += _PERIOD / 2
    return score


def score(
    candidates: list[Candidate], query: Query, legibility: float, beside: dict[int, dict[int, int]]
) -> list[Scored]:
    """Each entry by its best passage, best first."""
    best: dict[int, tuple[float, Candidate]] = {}
    matches: dict[int, float] = defaultdict(float)
    for candidate in candidates:
        strict, value = match(candidate, query, legibility)
        matches[candidate.entry_id] = max(matches[candidate.entry_id], strict)
        if candidate.entry_id not in best or value > best[candidate.entry_id][0]:
            best[candidate.entry_id] = value, candidate
    threads: dict[tuple[int, str | None], float] = defaultdict(float)
    borrowed: dict[int, float] = defaultdict(float)
    for entry_id, (value, candidate) in best.items():
        if candidate.is_item:
            continue
        thread = candidate.place_id, candidate.thread
        threads[thread] = max(threads[thread], value)
        for offset, neighbour in beside.get(entry_id, {}).items():
            share = _AFTER_QUESTION if offset == 1 and candidate.asks else _NEIGHBOUR[offset]
            borrowed[neighbour] = max(borrowed[neighbour], share * value)
    scored = []
    for entry_id, (value, candidate) in best.items():
        # What stands alone is its own surroundings, so that it isn't outranked for having none.
        thread_best = value if candidate.is_item else threads[candidate.place_id, candidate.thread]
        context = _THREAD * thread_best + max(borrowed[entry_id], _NEIGHBOUR[-2] * value)
        scored.append(Scored(candidate, matches[entry_id], value + context + _circumstances(candidate, query)))
    return sorted(scored, key=lambda one: (-one.total, -one.candidate.said_at.timestamp(), -one.candidate.entry_id))


def relevant(scored: list[Scored], query: Query) -> list[tuple[float, Scored]]:
    """Those worth showing, each with its public score: from 0.5 up for a relevant item, below that for the rest."""
    if not any(_is_relevant(one, query) for one in scored):
        return []
    ceiling = max(one.total for one in scored)
    shown = []
    for one in scored:
        if one.total < max(_WORTH_SHOWING * (1 + _THREAD), ceiling * 0.4) or (query.literal and not one.match):
            continue
        leads = one.candidate.is_item and _is_relevant(one, query)
        shown.append((0.5 * leads + 0.5 * one.total / (one.total + 0.6), one))
    return sorted(shown, key=lambda pair: -pair[0])


def is_close(one: Scored, ranked: list[tuple[float, Scored]]) -> bool:
    """Whether it is nearly as good as the best, or is the best item."""
    return one is ranked[0][1] or one.total >= _CLOSE * max(other.total for _, other in ranked)


def _is_relevant(one: Scored, query: Query) -> bool:
    return one.match + max(_circumstances(one.candidate, query), 0) / 2 >= RELEVANT
