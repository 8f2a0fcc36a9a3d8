"""Scores candidates. A score is built from absolute measures, so that it means the same for every query."""

import heapq
from collections import defaultdict
from datetime import timedelta
from typing import NamedTuple

from memory.index import traits
from memory.search.candidates import Candidate
from memory.search.query import Query

_WORDS = 0.65
# For the share of the query's words that a message and its neighbours hold between them.
_WORDS_NEARBY = 0.3
_SATURATION = 0.9
_LENGTH_EFFECT = 0.2
# In words, of an item or a message, and of a document's passage.
_USUAL_LENGTH, _USUAL_IN_A_DOCUMENT = 14, 50
_MISSING_IDENTIFIER = 0.15
_AUTHOR = 0.35
_PERIOD = 0.5
# People tell of a thing in the days after it.
_PERIOD_AFTERMATH = timedelta(days=7)
_THREAD = 0.45
# The share of a message's match that passes to its neighbours, by their offset from it.
_NEIGHBOUR = {-2: 0.15, -1: 0.2, 1: 0.25, 2: 0.2}
# An answer's meaning is often all in the question before it.
_AFTER_QUESTION = 0.45
_BOT = 0.15
_DATED, _OWN_WORD, _ONLY_ASKS = 0.2, 0.06, 0.08
# Unless something matches this well, nothing is relevant.
RELEVANT = 0.28
# A search lists what is a little short of that too, for a person to judge. A reply never cites it.
_WORTH_LISTING = 0.18
# Beside something worth listing, weaker matches are worth showing down to here.
_WORTH_SHOWING, _OF_THE_BEST = 0.1, 0.3
_CLOSE = 0.7
_BEST_ITEMS = 30


class Match(NamedTuple):
    # It discounts a partial match of words, which is as often chance as not. It decides relevance and orders items.
    strict: float
    # It doesn't, and orders chat, where cosine alone says little.
    loose: float
    # The codes of the query's words that the passage holds.
    terms: frozenset[int]


Matches = list[tuple[Match, Candidate]]


class Scored(NamedTuple):
    candidate: Candidate
    # How well its own text matches, at best.
    match: float
    passage: Match
    # With its author, date and surroundings.
    total: float


def match(candidate: Candidate, query: Query, legibility: float) -> Match:
    """Cosine, plus BM25 as a share of the most that the query's words could give."""
    held = query.codes.intersection(candidate.words)
    by_words = 0.0
    if held:
        usual = _USUAL_IN_A_DOCUMENT if candidate.is_document else _USUAL_LENGTH
        damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * len(candidate.words) / usual)
        for code in held:
            count = candidate.words.count(code)
            by_words += query.weights[code] * count * (_SATURATION + 1) / (count + damping)
    lacks_identifiers = bool(query.identifiers) and held.isdisjoint(query.identifiers)
    if query.literal and held.isdisjoint(query.identifiers):
        return Match(0, 0, frozenset())
    trust = legibility if candidate.cosine is not None else 0.0
    # Where there is no meaning to go by, the words stand in for it.
    base = trust * max(candidate.cosine or 0, 0) + 0.5 * (1 - trust) * by_words
    if lacks_identifiers:
        base -= _MISSING_IDENTIFIER
    floor = RELEVANT if query.identifiers and query.identifiers <= held else 0.0
    strict = max(base + _WORDS * by_words * min(by_words, 1) ** 2, floor)
    return Match(strict, strict if candidate.is_item else max(base + _WORDS * by_words, floor), held)


def _manner(candidate: Candidate, query: Query) -> float:
    """Whether a message reads like an answer to this kind of question."""
    dates = query.asks_when and candidate.traits & traits.TELLS_TIME
    own = query.authors and candidate.traits & traits.FIRST_PERSON
    return _DATED * bool(dates) + _OWN_WORD * bool(own) - _ONLY_ASKS * bool(candidate.traits & traits.ENDS_ASKING)


def _is_by_author(candidate: Candidate, query: Query) -> bool:
    return not set(query.authors).isdisjoint(candidate.words)


def _circumstances(candidate: Candidate, query: Query, bearing: float) -> float:
    """An author or a period favours what bears on the subject, and nothing else. `bearing` is how well it matches."""
    if not (query.authors or query.period):
        return -_BOT * candidate.from_bot
    score = _AUTHOR if _is_by_author(candidate, query) else 0.0
    if period := query.period:
        if period.start <= candidate.said_at < period.end:
            score += _PERIOD
        elif period.end <= candidate.said_at < period.end + _PERIOD_AFTERMATH:
            score += _PERIOD / 2
    if query.has_subject and bearing < RELEVANT:
        # An item is written to stand alone, while a message may match faintly and still be the answer.
        score *= 0 if candidate.is_item else max(bearing - _WORTH_SHOWING, 0) / (RELEVANT - _WORTH_SHOWING)
    return score - _BOT * candidate.from_bot


def best_messages(matches: Matches, query: Query, count: int) -> list[int]:
    """Their ids, judged by themselves, before their surroundings are known."""
    worth = [
        (
            found.loose * (1 + _THREAD)
            + _WORDS_NEARBY * query.weight_of(found.terms)
            + _circumstances(one, query, found.loose * (1 + _THREAD)),
            one.entry_id,
        )
        for found, one in matches
        if one.is_message and (found.loose or not query.literal)
    ]
    return [entry_id for _, entry_id in heapq.nlargest(count, worth)]


def score(matches: Matches, query: Query, beside: dict[int, dict[int, int]]) -> list[Scored]:
    """Each entry by its best passage, best first."""
    best: dict[int, tuple[Match, Candidate]] = {}
    strictest: dict[int, float] = defaultdict(float)
    for found, candidate in matches:
        strictest[candidate.entry_id] = max(strictest[candidate.entry_id], found.strict)
        if candidate.entry_id not in best or found.loose > best[candidate.entry_id][0].loose:
            best[candidate.entry_id] = found, candidate
    threads: dict[tuple[int, str | None], float] = defaultdict(float)
    borrowed: dict[int, float] = defaultdict(float)
    nearby = {entry_id: found.terms for entry_id, (found, _) in best.items()}
    for entry_id, (found, candidate) in best.items():
        if not candidate.is_message:
            continue
        thread = candidate.place_id, candidate.thread
        threads[thread] = max(threads[thread], found.loose)
        for offset, neighbour in beside.get(entry_id, {}).items():
            share = _AFTER_QUESTION if offset == 1 and candidate.traits & traits.ASKS else _NEIGHBOUR[offset]
            borrowed[neighbour] = max(borrowed[neighbour], share * found.loose)
            if neighbour in best:
                nearby[neighbour] |= found.terms
                nearby[entry_id] |= best[neighbour][0].terms
    scored = []
    for entry_id, (found, candidate) in best.items():
        # What stands alone is its own surroundings, so that it isn't outranked for having none.
        context = max(borrowed[entry_id], _NEIGHBOUR[-2] * found.loose)
        if candidate.is_item:
            context += _THREAD * found.loose
        elif candidate.is_document:
            context += _THREAD * found.loose + _WORDS_NEARBY * query.weight_of(found.terms)
        else:
            context += _THREAD * threads[candidate.place_id, candidate.thread] + _manner(candidate, query)
            context += _WORDS_NEARBY * query.weight_of(nearby[entry_id])
        # A message bears on the subject if its conversation does.
        bearing = found.loose + context if candidate.is_message else found.loose
        total = found.loose + context + _circumstances(candidate, query, bearing)
        scored.append(Scored(candidate, strictest[entry_id], found, total))
    return sorted(scored, key=lambda one: (-one.total, -one.candidate.said_at.timestamp(), -one.candidate.entry_id))


def relevant(scored: list[Scored], query: Query) -> list[tuple[float, Scored]]:
    """Those worth showing, each with its public score: from 0.5 up for a relevant item, below that for the rest."""
    if not any(one.match >= _WORTH_LISTING or _is_relevant(one, query) for one in scored):
        return []
    ceiling = max(one.total for one in scored)
    shown = []
    for one in scored:
        leads = one.candidate.is_item and _is_relevant(one, query)
        is_faint = one.total < max(_WORTH_SHOWING * (1 + _THREAD), ceiling * _OF_THE_BEST)
        if (is_faint and not leads) or (query.literal and not one.match):
            continue
        shown.append((_public(one, leads=leads), one))
    return sorted(shown, key=lambda pair: -pair[0])


def widely(scored: list[Scored], query: Query) -> list[tuple[float, Scored]]:
    """All of them, with the best items first even if they match nothing."""
    best_items = {one.candidate.entry_id for one in [one for one in scored if one.candidate.is_item][:_BEST_ITEMS]}
    ranked = [(_public(one, leads=one.candidate.is_item and _is_relevant(one, query)), one) for one in scored]
    return sorted(ranked, key=lambda pair: (pair[1].candidate.entry_id not in best_items, -pair[1].total))


def _public(one: Scored, *, leads: bool) -> float:
    return 0.5 * leads + 0.5 * max(one.total, 0) / (max(one.total, 0) + 0.6)


def closeness(ranked: list[Scored], query: Query) -> list[bool]:
    """For each, whether it is the best item or nearly as good as the best. None is, unless something is relevant."""
    if not any(_is_relevant(one, query) for one in ranked):
        return [False] * len(ranked)
    best = max(one.total for one in ranked)
    return [(one is ranked[0] and _is_relevant(one, query)) or one.total >= _CLOSE * best for one in ranked]


def _is_relevant(one: Scored, query: Query) -> bool:
    if one.match >= RELEVANT or query.has_subject:
        return one.match >= RELEVANT
    # With no subject, the author and the period are all that is asked for.
    candidate, period = one.candidate, query.period
    if query.authors and not _is_by_author(candidate, query):
        return False
    if period:
        return period.start <= candidate.said_at < period.end
    return query.asks_what_was_said or one.match + _AUTHOR / 2 >= RELEVANT
