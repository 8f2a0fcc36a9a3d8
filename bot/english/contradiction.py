"""Whether a new statement contradicts an old one on its face, for when there is no model to judge.

It must deny it, say that something changed, or say the same with another number or day.
This only ever leads to a question.
"""

import re

from bot.english import speech
from memory.text import words

_CHANGE = re.compile(
    r"\b(?:no longer|any ?more|now|instead|as of|moved?|moving|switch(?:ed|ing)|changed?|replac(?:ed|es)|renamed"
    r"|(?:up|down)graded|raised|lowered|increased|reduced|extended|postponed|migrated|stopped|dropped|cancel+ed)\b"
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
    """A first word is no value, since "PROJ-1 is closed" and "PROJ-2 is closed" are about different things."""
    (new_values, new_words), (old_values, old_words) = _parted(said), _parted(before)
    return bool(new_values - old_values and old_values - new_values) and words.share(new_words, old_words) == 1


def _parted(said: str) -> tuple[set[str], set[str]]:
    """Its values, and its other words."""
    tokens = [token.strip(".,!") for token in said.split()]
    values = {token for token in tokens[1:] if len(token) < 100 and _VALUE.fullmatch(token)}
    return values, set(words.of_text(" ".join(token for token in tokens if token not in values)))
