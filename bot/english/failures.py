"""Splits the telling of a failure into what was tried, why it failed and what to do instead."""

import re
from bisect import bisect_left
from dataclasses import dataclass

from memory.values.details import Failure
from memory.values.entries import Item

# Where a remedy can begin. They look ahead, because one break can overlap another.
_BREAKS = [
    re.compile(f"(?=({pattern}))", re.IGNORECASE)
    for pattern in (r"(?<=[.;!])\s+", r"\n(?!\n)", r"\s[—–-]\s", r",\s+(?=so\b|use\b|stick\b)")
]
_ORDER = re.compile(
    r"(?:so,? |just |always |now |next time,? |we (?:should )?){0,8}"
    r"(?:use|stay|stick|keep|do|don't|dont|never|go|put|send|run|match|fall|drop|switch|prefer|pin|move|ask|set"
    r"|the (?:real )?fix|instead|fix)\b",
    re.IGNORECASE,
)
_ADVICE_OR_END = re.compile(r"\b(?P<advice>instead|stays?|should|must)\b|[.;\n]", re.IGNORECASE)
_OUTCOME = re.compile(
    r"(?:(?<!\s)\s+)?"
    r"(?:->|→|=>|[.;:](?=\s)|,? (?:but|because|and it|and that|which)\b|, (?=it|they|that|we)\b|\s[—–-]\s)\s*"
    r"|\s(?=(?:failed|broke|backfired|crashed|blew|caused|didn't|did not|doesn't|took|made|led to|got us|was|were)\b)",
    re.IGNORECASE,
)
_PAST = re.compile(r"\b(?:\w\w+ed|was|were|got|took|went|made|lost|broke|fell|ran|had|did|it|they)\b", re.IGNORECASE)
# What the labels say already, wherever the parts are shown.
_LEAD_IN = re.compile(r"^(?:(?:(?:it|that|this) )?failed,? because|because|instead(?! of))[,:]? +", re.IGNORECASE)
_TRIED = re.compile(r"^(?:\w+ ){0,3}?(?:tried|attempted)(?: to)?\s+", re.IGNORECASE)


@dataclass(frozen=True)
class Telling:
    tried: str
    why: str
    instead: str


def read(text: str) -> Telling:
    text = text.strip()
    remedy = _remedy(text)
    last = list(re.finditer(r"(?<=[.!])\s+(?=\S)", text))
    story, instead = (text[: remedy[0]], text[remedy[1] :]) if remedy else (text, "")
    if not remedy and last and (len(last) > 1 or not _PAST.search(text[last[-1].end() :])):
        story, instead = text[: last[-1].start()], text[last[-1].end() :]
    story = _TRIED.sub("", story)
    # What was tried takes two words at least.
    opening = re.match(r"\s*\S+\s+\S", story)
    outcome = opening and next((found for found in _OUTCOME.finditer(story) if found.start() >= opening.end()), None)
    tried, why = (story[: outcome.start()], story[outcome.end() :]) if outcome else (story, "")
    return Telling(*(_LEAD_IN.sub("", part.strip(" ,.")) for part in (tried, why, instead)))


def _remedy(text: str) -> tuple[int, int] | None:
    """The first break that is followed by an order, or by a clause that advises."""
    marks = list(_ADVICE_OR_END.finditer(text))
    breaks = (found.span(1) for pattern in _BREAKS for found in pattern.finditer(text))
    for start, end in sorted(breaks, key=lambda span: span[0]):
        following = bisect_left(marks, end, key=re.Match.start)
        if _ORDER.match(text, end) or (following < len(marks) and marks[following]["advice"]):
            return start, end
    return None


def of(item: Item) -> Telling:
    """An item's own `why` and `instead` come before what its text seems to say."""
    saved = Failure.of(item)
    told = read(saved.story)
    return Telling(told.tried, saved.why or told.why, saved.instead or told.instead)
