"""Puts a new value into a statement, where its place there is beyond doubt."""

import re

from bot.english.requests import Request
from memory.text import words

_WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)days?"
# Values that can only stand for one another.
_SHAPES = [
    re.compile(rf"(?<![\w:./-])(?:{shape})(?![\w/-]|[:.]\d)", re.IGNORECASE)
    for shape in (
        r"\d{1,2}(?::\d\d ?(?:[ap]m)?| ?[ap]m)(?<! )",
        r"\d{4}-\d\d-\d\d",
        _WEEKDAY,
        r"https?://\S{0,500}[\w/]",
        r"\d{1,12}(?:[.,]\d{1,3}){0,4}",
    )
]
_PREPOSITION = re.compile(r"\A(?:at|on) ", re.IGNORECASE)


def apply(statement: str, request: Request) -> str | None:
    if request.statement:
        return request.statement if words.overlap(statement, request.statement) >= 0.5 else None
    new = request.text
    if not new:
        return None
    if request.old:
        found = list(re.finditer(rf"(?<!\w){re.escape(request.old)}(?!\w)", statement, re.IGNORECASE))
        return _swapped(statement, found, new)
    bare = _PREPOSITION.sub("", new)
    for shape in _SHAPES:
        if shape.fullmatch(bare) and (swapped := _swapped(statement, list(shape.finditer(statement)), bare)):
            return swapped
    key, equals, _ = statement.partition(" = ")
    return f"{key} = {new}" if equals and "\n" not in statement else None


def _swapped(statement: str, found: list[re.Match[str]], new: str) -> str | None:
    return statement[: found[0].start()] + new + statement[found[0].end() :] if len(found) == 1 else None
