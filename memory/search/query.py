"""Reads a question: its words and how rare each is for this audience, its period, and whom it names."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from sqlalchemy import BigInteger, Integer, any_, cast, func, select
from sqlalchemy.dialects.postgresql import array

from memory.access.visibility import sees
from memory.database.expressions import any_of, any_of_opaque, param
from memory.database.session import Reader
from memory.database.statements import Read
from memory.database.tables import PLACES, WORD_COUNTS
from memory.search import framing
from memory.text import asking, periods, words
from memory.values.audience import Audience
from memory.values.records import ORGANISATION_ID

LONGEST = 2000
_MOST_TERMS = 32
_MOST_CORRECTIONS = 3
_MOST_WORDS = 200
# A store with a handful of items says little about rarity, so it is taken to have this many more.
_ASSUMED_PASSAGES = 30
_DOCUMENTS = words.code(words.IN_A_DOCUMENT)
_ASKS_WHEN = re.compile(r"^\W*(?:when|how long|since when|(?:on |in )?(?:what|which) (?:day|date|month|year))\b", re.I)
_ASKS_THEN = re.compile(r"\b(?:originally|initially|at first|used to|back then|did|when (?:was|were))\b", re.I)
_ASKS_NOW = re.compile(r"\b(?:now|current|recent|latest|last|these days|so far|end up|how (?:many|much))", re.I)


@dataclass(frozen=True)
class Term:
    code: int
    # Its inverse document frequency, as a share of the whole query's.
    weight: float
    passages: int
    identifier: bool


@dataclass(frozen=True)
class Query:
    terms: list[Term]
    authors: list[int]
    # What it is about, where that is less than all of it: "the rehearsal" in "what did Ana say about the rehearsal?"
    subject: str | None
    # False if it gives only an author or a period.
    has_subject: bool
    asks_what_was_said: bool
    # Without those authors' names, which their own messages seldom hold. None if it names no one.
    impersonal: str | None
    asks_when: bool
    # It is about how things stand, so that a later word on the matter beats an earlier one.
    asks_now: bool
    period: periods.Period | None
    # It is nothing but identifiers, so a look-alike is no answer.
    literal: bool
    # What the audience can see, and how many passages of each tier that holds.
    places: list[int]
    items: int
    documents: int
    messages: int
    # The whole store's passages, which decides how they are read and never how they rank.
    stored: int

    @cached_property
    def weights(self) -> dict[int, float]:
        return {term.code: term.weight for term in self.terms}

    @cached_property
    def codes(self) -> frozenset[int]:
        return frozenset(self.weights)

    @cached_property
    def identifiers(self) -> frozenset[int]:
        return frozenset(term.code for term in self.terms if term.identifier)

    def weight_of(self, codes: frozenset[int]) -> float:
        return sum(map(self.weights.__getitem__, codes)) if codes else 0.0


def keys(text: str) -> list[str]:
    """Whatever in the text could be a key, or a topic and key."""
    found = [token.strip("\"'`“”‘’()[]<>*,;:!?.").lower() for token in [text, *text.split()[:100]]]
    return list(dict.fromkeys(token for token in found if token))


async def read(session: Reader, audience: Audience, text: str, now: datetime, place_id: int | None) -> Query:
    period = periods.find(text, now)
    # Words that name a period can be in a text too ("on Friday"), so they count if something holds them.
    timing = set(words.of_text(text[slice(*period.span)])) if period else set()
    asked = asking.read(text)
    tokens, runs = dict(list(asked.spaced.items())[:_MOST_WORDS]), asked.runs[:_MOST_WORDS]
    names = {token: f"@{words.plain(token)}" for token in tokens}
    wanted = [word for found in tokens.values() for forms in found for word in forms]
    wanted += [*names.values(), *(gram for run in runs for gram in run.grams)]
    places, counts, stored = await _count(session, audience, place_id, [0, 1, _DOCUMENTS, *map(words.code, wanted)])
    authors = {token: words.code(name) for token, name in names.items() if words.code(name) in counts}
    framed = framing.read(text, period, authors)
    # Of a word's possible stems, the commonest.
    chosen = {
        token: [max(forms, key=lambda word: counts.get(words.code(word), 0)) for forms in found]
        for token, found in tokens.items()
        if found[0][0] not in framed.frame
    }
    unknown = [
        token.lower()
        for token, found in chosen.items()
        if re.fullmatch("[A-Za-z]{5,20}", token) and token not in authors and words.code(found[0]) not in counts
    ]
    corrected = await _correct(session, places, unknown[:_MOST_CORRECTIONS], counts)
    total = counts.get(0, 0) + counts.get(1, 0) + _ASSUMED_PASSAGES

    def rarity_of(held: int) -> float:
        return math.log(1 + max(total - held + 0.5, 1) / (held + 0.5))

    rarity: dict[int, tuple[float, bool]] = {}
    for token, found in chosen.items():
        for word in found:
            code = corrected.get(token.lower(), words.code(word))
            held = counts.get(code, 0)
            if not held and (word in timing or token in authors or token in asked.optional):
                continue
            if token in authors:
                # A name is as common as what its owner wrote.
                held += counts[authors[token]]
            # Outside Latin script, no meaning makes up for a word that nothing holds, so it weighs as if one thing did.
            rarity[code] = rarity_of(held or not words.is_latin(word)), _is_name(word)
    for code, share in (pair for run in runs for pair in _shares(run, counts).items()):
        rarity[code] = share * rarity_of(counts.get(code, 1)), False
    rarest = sorted(rarity, key=lambda code: (code not in counts, -rarity[code][0]))[:_MOST_TERMS]
    whole = sum(rarity[code][0] for code in rarest)
    return Query(
        terms=[Term(code, rarity[code][0] / whole, counts.get(code, 0), rarity[code][1]) for code in rarest],
        authors=list(authors.values()),
        subject=None if framed.text == text else framed.text,
        has_subject=framed.has_subject,
        asks_what_was_said=framed.asks_what_was_said,
        impersonal=_without(framed.text, list(authors)) if authors else None,
        asks_when=bool(_ASKS_WHEN.search(text)),
        asks_now=period is None and bool(_ASKS_NOW.search(text) or not _ASKS_THEN.search(text)),
        period=period,
        literal=bool(tokens)
        and period is None
        and not runs
        and all(any(words.is_identifier(forms[0]) for forms in found) for found in tokens.values()),
        places=places,
        items=counts.get(1, 0),
        documents=counts.get(_DOCUMENTS, 0),
        messages=counts.get(0, 0) - counts.get(_DOCUMENTS, 0),
        stored=stored,
    )


def _shares(run: asking.Run, counts: dict[int, int]) -> dict[int, float]:
    """How much of a word each of a run's grams stands for.

    A gram that nothing holds mostly straddles two words, so a letter counts towards those that something does hold.
    """
    codes = [words.code(gram) for gram in run.grams]
    shares: dict[int, float] = defaultdict(float)
    for position in range(len(run.units)):
        over = codes[max(position - run.span + 1, 0) : position + 1]
        held = [code for code in over if code in counts] or over[:1]
        for code in held:
            shares[code] += run.share / len(held)
    return shares


def _is_name(word: str) -> bool:
    """An identifier that names one thing. A quantity such as 2.5x or 1.2gb is one only in form."""
    return words.is_identifier(word) and not re.fullmatch(r"=\d+\.\d+[a-z]{1,3}", word)


def _without(text: str, names: list[str]) -> str | None:
    rest = framing.without(text, names)
    return rest if rest != text and words.of_text(rest) else None


_counted, _total = WORD_COUNTS.c, func.sum(WORD_COUNTS.c.passages)
# The sum keeps the planner from walking the index by place.
_place_of_count, _only = _counted.place_id + 0, param("place_id", Integer)
_places = select(PLACES.c.id).where(sees(PLACES), _only.is_(None) | PLACES.c.id.in_([_only, ORGANISATION_ID]))
_visible = select(func.array(_places.scalar_subquery()).label("ids")).cte("visible")
_counts = (
    select(array([_counted.word, _total]))
    .where(_counted.word == any_of_opaque("codes", Integer), _place_of_count == any_(_visible.c.ids))
    .group_by(_counted.word)
    .correlate(_visible)
)
_stored = select(cast(func.coalesce(_total, 0), BigInteger)).where(_counted.word.in_((0, 1)))
_COUNT = Read[tuple[list[int], list[list[int]], int]](
    select(_visible.c.ids, func.array(_counts.scalar_subquery()), _stored.scalar_subquery())
)
_COUNT_IN = Read[tuple[int, int]](
    select(_counted.word, _total)
    .where(_counted.word == any_of("codes"), _place_of_count == any_of("places"))
    .group_by(_counted.word)
)


async def _count(
    session: Reader, audience: Audience, place_id: int | None, codes: list[int]
) -> tuple[list[int], dict[int, int], int]:
    """The visible places, how many passages there hold each word, and how many the whole store has."""
    places, counts, stored = await session.one(_COUNT, place_id=place_id, codes=codes, **audience.bindings)
    return places, {code: count for code, count in counts if count}, stored


async def _correct(session: Reader, places: list[int], unknown: list[str], counts: dict[int, int]) -> dict[str, int]:
    """For each word that nothing holds, the commonest near spelling that something does. Adds to `counts`."""
    if not unknown:
        return {}
    options = {word: {words.code(words.stem(near)) for near in words.near_spellings(word)} for word in unknown}
    found = dict(await session.all(_COUNT_IN, codes=list(set().union(*options.values())), places=places))
    counts.update(found)
    return {
        word: max(known, key=found.__getitem__) for word, codes in options.items() if (known := codes & found.keys())
    }
