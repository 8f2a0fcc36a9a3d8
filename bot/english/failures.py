"""Splits the telling of a failure into what was tried, why it failed and what to do instead."""

import re
from dataclasses import dataclass

from memory.values.details import Failure
from memory.values.entries import Item

_REMEDY = re.compile(
    r"(?:(?<=[.;!])\s+|\n|\s[—–-]\s|,\s+(?=so\b|use\b|stick\b))(?=(?:so,? |just |always |now |next time,? "
    r"|we (?:should |now )?)*"
    r"(?:use|stay|stick|keep|do|don't|dont|never|go|put|send|run|match|fall|drop|switch|prefer|pin|move|ask|set"
    r"|the (?:real )?fix|instead|fix)\b"
    r"|[^.;\n]*\b(?:instead|stays?|should|must)\b)",
    re.IGNORECASE,
)
_OUTCOME = re.compile(
    r"\s*(?:->|→|=>|[.;:](?=\s)|,? (?:but|because|and it|and that|which)\b|, (?=it|they|that|we)\b|\s[—–-]\s)\s*"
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
    remedy = _REMEDY.search(text)
    last = list(re.finditer(r"(?<=[.!])\s+(?=\S)", text))
    story, instead = (text[: remedy.start()], text[remedy.end() :]) if remedy else (text, "")
    if not remedy and last and (len(last) > 1 or not _PAST.search(text[last[-1].end() :])):
        story, instead = text[: last[-1].start()], text[last[-1].end() :]
    story = _TRIED.sub("", story)
    outcome = next((found for found in _OUTCOME.finditer(story) if len(story[: found.start()].split()) >= 2), None)
    tried, why = (story[: outcome.start()], story[outcome.end() :]) if outcome else (story, "")
    return Telling(*(_LEAD_IN.sub("", part.strip(" ,.")) for part in (tried, why, instead)))


def of(item: Item) -> Telling:
    """An item's own `why` and `instead` come before what its text seems to say."""
    saved = Failure.of(item)
    told = read(saved.story)
    return Telling(told.tried, saved.why or told.why, saved.instead or told.instead)
