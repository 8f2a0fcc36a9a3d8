"""Texts that are made to be slow to read: some for any reader, and some from a pattern's own words."""

import base64
import importlib
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

# The only way to see inside a pattern.
_PARSER = importlib.import_module("re._parser")
_RUNS = [
    *" \n\t\xa0aAy1\"'`“「[]()<>{}*_~#@&|\\/.,;:!?=+-—$%漢あกé😀",
    *("a ", "a\n", "a.", "a-", "a_", "a,", "1.", "1,", "aaB", "A1", ". ", "! ", ", ", " - ", " \n", "\n\n", "\r\n"),
    *("```", "```\n", "> ", "- ", "1. ", "*a ", "**a", "*a* ", "[a](", "![", "[1](", "[#1]", "|a", "|-", "a->"),
    *("<a", "<a ", "<a b='", '<a b="', "</", "<!--", "<!", "<?", "<p>", "<b>a</b>", "<at>a</at>", "<@U1>", "&#", "&a"),
    *("http://a ", "://", "a@", "@a ", "a or ", "we now ", "we ", "remember: a\n", "kind:“ ", "today ", "today/"),
    # Combining marks that are out of order, which normalising sorts.
    *("\u0301\u0316", "\u05b1\u05b0", "\u0f73", "\uff9e\u0334"),
]
_OPENINGS = ("a. ", "&#", "a_", "<a ", "remember: ", "decision: ", "/teamlore ")
_FILLERS = (" ", "\n", "a", "1", "we now ")
_CATEGORIES = {"DIGIT": "1", "SPACE": " ", "WORD": "a", "NOT_DIGIT": "a", "NOT_SPACE": "a", "NOT_WORD": "!"}


@dataclass(frozen=True)
class Shape:
    """A unit, repeated between an opening and a closing."""

    unit: str
    opening: str = ""
    closing: str = ""
    name: str = ""

    def text(self, length: int) -> str:
        # Half a trigger word at the end could send one size down another path than the other.
        length -= length % len(self.unit) if len(self.unit) <= length // 10 else 0
        return self.opening + (self.unit * (length // len(self.unit) + 1))[:length] + self.closing

    def __str__(self) -> str:
        return self.name or f"{f'{self.opening[:16]!a} + ' if self.opening else ''}{self.unit[:24]!a}…"


def general() -> list[Shape]:
    chance = random.Random(0)
    words = ["".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=6)) for _ in range(30_000)]
    return [
        Shape(base64.b64encode(chance.randbytes(150_000)).decode(), name="base64"),
        Shape(base64.encodebytes(chance.randbytes(150_000)).decode(), name="base64 in lines"),
        Shape(chance.randbytes(100_000).hex(), name="hexadecimal"),
        Shape(" ".join(words), name="distinct words"),
        Shape(" @".join(words), name="distinct mentions"),
        Shape("".join(chr(chance.randrange(0x4E00, 0x9FFF)) for _ in range(200_000)), name="Chinese"),
        *(Shape("".join(chance.choices(chance.sample(_RUNS, 5), k=2000)), name=f"mix {n}") for n in range(20)),
        Shape("|a" * 200 + "\n" + "|-" * 200 + "\n" + "a\n" * 900 + "\n", name="wide tables"),
        Shape("*a " * 450 + "a* " * 450 + "\n\n", name="nested emphasis"),
        Shape(">" * 19 + "a\n" * 1000 + "\n", name="nested quotes"),
        Shape("![" * 700 + "]" * 700, name="nested images"),
        # What follows a run often decides whether it is read again.
        *(Shape(run, "", closing) for run in _RUNS for closing in ("", "x!")),
        *(Shape(filler, opening, "x!") for opening in _OPENINGS for filler in _FILLERS),
    ]


def aimed_at(pattern: re.Pattern[str]) -> list[Shape]:
    """Near misses: the start of a match over and over, or the start of one with a long run after it."""
    chance, tree = random.Random(0), _PARSER.parse(pattern.pattern, pattern.flags)
    shapes = []
    for _ in range(10 + len(pattern.pattern) // 10):
        if pieces := list(_walk(tree, chance)):
            start = pieces[: chance.randint(1, len(pieces))]
            said, last = "".join(start), "".join(start[-chance.randint(1, 8) :])
            shapes += [Shape(said), Shape(f"{said} "), Shape(last, said, "\x01")]
            shapes.append(Shape(chance.choice(_FILLERS), said, "\x01"))
    return list(dict.fromkeys(shapes))


def _walk(tree: Any, chance: random.Random) -> Iterator[str]:
    """The characters of one text that nearly matches."""
    for operation, value in tree:
        match str(operation):
            case "LITERAL":
                yield chr(value)
            case "ANY" | "NOT_LITERAL":
                yield "a"
            case "RANGE":
                yield chr(value[0])
            case "CATEGORY":
                yield _CATEGORIES[str(value).removeprefix("CATEGORY_")]
            case "IN":
                yield from "a" if str(value[0][0]) == "NEGATE" else _walk([chance.choice(value)], chance)
            case "BRANCH":
                yield from _walk(chance.choice(value[1]), chance)
            case "SUBPATTERN":
                yield from _walk(value[-1], chance)
            case "ATOMIC_GROUP":
                yield from _walk(value, chance)
            case "ASSERT":
                yield from _walk(value[1], chance)
            case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
                for _ in range(min(value[0] + chance.randint(0, 2), value[1])):
                    yield from _walk(value[2], chance)
