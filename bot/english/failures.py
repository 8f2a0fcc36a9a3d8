"""Splits a failure into what was tried, why it failed and what to do instead, where its words mark those parts."""

import re
from dataclasses import dataclass

from memory.values.details import Failure
from memory.values.entries import Item

_NEW_SENTENCE = r"(?:[.;!] |\n)[ *•-]{0,6}"
_REMEDY = re.compile(rf"{_NEW_SENTENCE}(?:instead(?! of)[,:]? |(?=use (?!of\b|cases?\b)))", re.IGNORECASE)
_CAUSE = re.compile(
    rf"(?:{_NEW_SENTENCE}|,? (?:but |and )?)(?:(?:it|that|this|which) )?(?:failed|did(?:n['’]?t| not) work),? because "
    rf"|{_NEW_SENTENCE}(?:why|reason|cause): ",
    re.IGNORECASE,
)
# What the label says already, wherever the parts are shown.
_TRIED = re.compile(r"^(?:(?:we|i) )?(?:tried|attempted)(?: to)? ", re.IGNORECASE)
_CLAUSE = re.compile(r"[.;:] |\n|, |->|→| (?:but|because|and it|[—–-]) ", re.IGNORECASE)


@dataclass(frozen=True)
class Telling:
    # The whole story, unless it names its cause.
    tried: str
    why: str
    instead: str

    @property
    def attempt(self) -> str:
        """Roughly what was tried, without what came of it. It is for comparing, and is never shown."""
        end = _CLAUSE.search(self.tried, min(len(self.tried), 15))
        return self.tried[: end.start()] if end else self.tried


def _split(text: str, marker: re.Pattern[str]) -> tuple[str, str]:
    found = marker.search(text)
    return (text[: found.start()], text[found.end() :]) if found else (text, "")


def read(text: str) -> Telling:
    story, instead = _split(_TRIED.sub("", text.strip()), _REMEDY)
    return Telling(*(part.strip(" ,.\n") for part in (*_split(story, _CAUSE), instead)))


def of(item: Item) -> Telling:
    """An item's own `why` and `instead` come before what its text says."""
    saved = Failure.of(item)
    told = read(saved.story)
    return Telling(told.tried, saved.why or told.why, saved.instead or told.instead)
