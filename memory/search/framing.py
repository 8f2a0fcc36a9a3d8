"""Tells what a question is about from what only frames it: who said something, and when."""

import re
from collections.abc import Collection
from typing import NamedTuple

from memory.text import asking, words
from memory.text.periods import Period

# After a determiner, "talk" or "post" is a thing.
_SAYING = re.compile(
    r"(?<!\bthe )(?<!\ba )(?<!\bmy )(?<!\bour )(?<!\bhis )(?<!\bher )(?<!\btheir )(?<!'s )(?<![\w.-])"
    r"(?:say(?:s|ing)?|said|tell(?! me\b)|told|mention(?:s|ed)?|talk(?:ed|ing)?|discuss(?:ed|ing)?|wr[io]te|written"
    r"|post(?:ed)?|spoke|speak)(?![\w-])",
    re.IGNORECASE,
)
_BY = re.compile(r"\b(?:by|from) @?$", re.IGNORECASE)
# In a text that was written on another day, it means another time.
_RELATIVE = re.compile(r"yesterday|today|tonight|ago|last|past|this", re.IGNORECASE)
# A question with no words but these asks for whatever there is.
_GENERAL = frozenset(
    words.of_text(
        """anybody anything ask bring brought catch change channel chat come came decide decision discussion done else
        everybody everyone everything fact fail failure get give go going got happen important item know last late
        lately latest learn learned learnt list message miss new news note people recap recent recently remember remind
        save share show since somebody someone something stuff summarise summarize summary team tell thing think thought
        up update went work agree agreed far morning afternoon evening"""
    )
)


class Framed(NamedTuple):
    # Without "said", whoever said it, and a date that the answer wouldn't hold. Whole, if that would leave nothing.
    text: str
    has_subject: bool
    asks_what_was_said: bool
    # The words that were left out.
    frame: frozenset[str]


def read(text: str, period: Period | None, names: Collection[str]) -> Framed:
    """`names` are the words of the folded text that are some author's name."""
    if period is None and not names:
        return Framed(text, True, False, frozenset())
    start, stop = period.span if period else (0, 0)
    undated = words.fold(f"{text[:start]} {text[stop:]}")
    saying = _SAYING.search(undated)
    rest = undated if saying or _RELATIVE.search(text[start:stop]) else words.fold(text)
    if saying:
        rest = _SAYING.sub("", _without_speakers(rest, names, saying.start()))
    # Beside a speaker, a name is whom they spoke of.
    asked = asking.read(rest if saying else without(undated, names))
    subject = {forms[0] for parts in asked.spaced.values() for forms in parts} - _GENERAL
    has_subject = bool(subject or asked.runs)
    frame = frozenset(words.of_text(text)) - frozenset(words.of_text(rest))
    return Framed(" ".join(rest.split()) if frame and has_subject else text, has_subject, bool(saying), frame)


def _named(names: Collection[str]) -> re.Pattern[str]:
    return re.compile(rf"@?\b(?:{'|'.join(map(re.escape, names)) or '(?!)'})\b(?:['’]s)?")


def without(text: str, names: Collection[str]) -> str:
    return _named(names).sub("", text)


def _without_speakers(text: str, names: Collection[str], verb_at: int) -> str:
    def unless_speaker(name: re.Match[str]) -> str:
        return "" if name.start() < verb_at or _BY.search(text, max(name.start() - 6, 0), name.start()) else name[0]

    return _named(names).sub(unless_speaker, text)
