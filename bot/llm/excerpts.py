"""A conversation in pieces that fit a prompt, and the check of what a model claims to have read in one."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import tzinfo

from bot.llm import prompts
from memory.text import words
from memory.values.entries import ArchivedMessage
from memory.views import budget

_LONGEST_LINE = 400
_OVERLAP = 3
_MOST_REACTIONS = 30
_GROUNDED = 0.3
_DATE = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True)
class Excerpt:
    # By each message's number in the whole conversation.
    lines: dict[int, ArchivedMessage]
    prompt: str

    def cited(self, numbers: Iterable[int | None]) -> list[ArchivedMessage]:
        """Those that exist and that a person wrote."""
        return [
            self.lines[n]
            for n in dict.fromkeys(numbers)
            if n is not None and n in self.lines and not self.lines[n].from_bot
        ]


def reactions(line: ArchivedMessage) -> dict[str, list[str]]:
    """Who gave each emoji."""
    given: dict[str, list[str]] = {}
    for emoji, name in line.reactions[:_MOST_REACTIONS]:
        given.setdefault(emoji, []).append(name)
    return given


def split(lines: Sequence[ArchivedMessage], tokens: int, zones: dict[int, tzinfo]) -> Iterator[Excerpt]:
    """Each piece repeats the end of the one before, so that an exchange isn't cut in two."""
    records = [
        {"n": n, "author": line.author, "date": str(line.said_at.astimezone(zones[line.author_id]).date())}
        | ({"bot": True} if line.from_bot else {})
        | {"text": budget.shorten(line.text, min(_LONGEST_LINE, tokens // 4))}
        | ({"reactions": reactions(line)} if line.reactions else {})
        for n, line in enumerate(lines, 1)
    ]
    start = 0
    while start < len(lines):
        stop, room = start, budget.Budget(tokens)
        while stop < len(lines) and (room.take(str(records[stop]["text"])) or stop == start):
            stop += 1
        yield Excerpt({n + 1: lines[n] for n in range(start, stop)}, prompts.section("MESSAGES", records[start:stop]))
        start = stop if stop == len(lines) or stop - start <= 2 * _OVERLAP else stop - _OVERLAP


def is_grounded(claim: str, evidence: Sequence[ArchivedMessage]) -> bool:
    """Whether the cited messages hold enough of the claim's words, and all of its numbers."""
    source = " ".join(f"{line.author} {line.text}" for line in evidence)
    claim = _DATE.sub("", claim)
    wanted = set(words.of_text(claim))
    numbers = set(re.findall(r"\d+", claim)) <= set(re.findall(r"\d+", source))
    return bool(wanted) and numbers and len(wanted & set(words.of_text(source))) >= _GROUNDED * len(wanted)
