"""Whether a new statement contradicts an old one on its face, for when there is no model to judge.

It must deny it, say that something changed, or be the same sentence with another number or day.
This only ever leads to a question.
"""

import re

from bot.english import speech
from memory.text import words

_CHANGE = re.compile(
    r"\b(?:no longer|any ?more|now|instead|moved?|moving|switch(?:ed|ing)|changed?|replac(?:ed|es)|renamed|as of)\b"
)
_ADDS = re.compile(r"\b(?:also|too|as well)\b")
_VALUE = re.compile(
    r"\S*\d\S*|(?:mon|tues|wednes|thurs|fri|satur|sun)days?|january|february|march|april|may|june|july|august"
    r"|september|october|november|december"
)
_SAME_MATTER = 0.55


def seems_to(new: str, old: str, similarity: float) -> bool:
    if set(words.of_text(new)) == set(words.of_text(old)):
        return speech.denies(new) != speech.denies(old)
    said, before = speech.normal(new), speech.normal(old)
    if similarity < _SAME_MATTER or _ADDS.search(said):
        return False
    return bool(set(_CHANGE.findall(said)) - set(_CHANGE.findall(before))) or _has_other_values(said, before)


def _has_other_values(said: str, before: str) -> bool:
    """The first word is left out, since "PROJ-1 is closed" and "PROJ-2 is closed" are about different things."""
    new, old = ([word.strip(".,!") for word in text.split()] for text in (said, before))
    if len(new) != len(old) or new[:1] != old[:1]:
        return False
    return all(
        one == other or all(len(word) < 100 and _VALUE.fullmatch(word) for word in (one, other))
        for one, other in zip(new, old, strict=True)
    )
