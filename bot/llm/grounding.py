"""Checks what a model wrote against what it was shown."""

import re
from collections.abc import Iterable, Sequence

from memory.text import words
from memory.values.entries import ArchivedMessage, Entry

_ENOUGH_WORDS = 0.3
_SHORTEST_QUOTE = 6
_DAY, _YEAR = r"\d\d?(?:st|nd|rd|th|\.)?", r"20[1-4]\d"
_MONTH = r"(?:january|february|march|april|may|june|july|august|september|october|november|december)"
# A model is asked to work dates out, and writes them as their language does.
_DATE = re.compile(
    rf"""(?<![\d.,]) (?: \d{{4}}-\d\d-\d\d | {_YEAR}[年년]\ ?\d\d?[月월]\ ?\d\d? | \d\d?[./]\d\d?[./]{_YEAR}
      | {_DAY}\ (?:of\ |de\ )?(?:[^\W\d]{{3,12}},?\ (?:de\ )?{_YEAR}|{_MONTH}\b)
      | \b{_MONTH}\ {_DAY} | {_YEAR} ) (?!\d)""",
    re.IGNORECASE | re.VERBOSE,
)
_NUMBER = re.compile(r"(\d++(?:[.,:]\d++)*+)( ?pm\b|k\b)?", re.IGNORECASE)
_SPELT = dict(enumerate(("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"), 1))


def undated(text: str) -> str:
    return _DATE.sub("", text)


def _parts(number: str) -> set[str]:
    return {part for run in re.split("[.,:]", number) if (part := run.lstrip("0"))}


def _joined(number: str) -> str:
    return re.sub("[.,:]", "", number)


def _numbers_in(text: str) -> set[str]:
    """Each in the ways that it may be written again: 3pm as 15:00, and 42k as 42,000."""
    said = set(re.findall(r"[a-z]+", text.lower()))
    found = {str(value) for value, word in _SPELT.items() if word in said}
    for number, unit in _NUMBER.findall(text):
        found |= {*_parts(number), _joined(number)}
        if unit.lower() == "k":
            found.update(_joined(number) + "0" * zeros for zeros in (1, 2, 3))
        elif unit and len(hour := re.split("[.,:]", number)[0]) <= 2:
            found.add(str(int(hour) + 12))
    return found


def has_known_numbers(claim: str, shown: Iterable[str]) -> bool:
    known = _numbers_in("\n".join(shown))
    return all(_joined(one) in known or _parts(one) <= known for one, _ in _NUMBER.findall(undated(claim)))


def has_words_of(claim: str, sources: Iterable[str]) -> bool:
    wanted = set(words.of_text(undated(claim)))
    held = {word for text in sources for word in words.of_text(text)}
    return bool(wanted) and len(wanted & held) >= _ENOUGH_WORDS * len(wanted)


def told(entries: Iterable[Entry]) -> list[str]:
    return [f"{one.author} {one.text}" for one in entries]


def rests_on(claim: str, quote: str, cited: Sequence[Entry]) -> bool:
    """Whether people's words among those cited bear it out. A translation shows that by quoting them exactly."""
    bots = [one for one in cited if isinstance(one, ArchivedMessage) and one.from_bot]
    people = told(one for one in cited if one not in bots)
    if has_words_of(claim, people):
        return True
    quote = " ".join(quote.casefold().split())
    is_quoted = len(quote.encode()) >= _SHORTEST_QUOTE and any(
        quote in " ".join(one.casefold().split()) for one in people
    )
    return is_quoted and bool(claim.strip()) and not has_words_of(claim, told(bots))
