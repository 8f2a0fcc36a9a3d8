"""Sums a conversation up in people's own lines. Every note keeps the messages that it came from."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from bot.english import speech
from memory.text import words
from memory.text.strings import one_line
from memory.values.entries import ArchivedMessage, Entry

LONGEST_NOTE = 300
MOST_FACTS = 12
_PIECE = 60
_FACTS_FROM_A_PIECE = 3
_HARD_FACT = re.compile(r"\d|(?<=[a-z,] )[A-Z][a-z]{2}|[A-Z]{2}|https?:")


@dataclass(frozen=True)
class Note:
    text: str
    lines: tuple[ArchivedMessage, ...]
    owner: str | None = None
    # All that gave it words, if a model wrote it.
    drawn_from: tuple[Entry, ...] = ()

    @property
    def sources(self) -> tuple[Entry, ...]:
        return self.drawn_from or self.lines


@dataclass
class Summary:
    goal: Note | None = None
    stage: Note | None = None
    last_success: Note | None = None
    facts: list[Note] = field(default_factory=list)
    open_questions: list[Note] = field(default_factory=list)
    next_steps: list[Note] = field(default_factory=list)


def _quoted(line: ArchivedMessage, owner: str | None = None) -> Note:
    return Note(one_line(line.text, LONGEST_NOTE), (line,), owner)


def by_rules(lines: list[ArchivedMessage]) -> Summary:
    telling = [line for line in lines if len(words.of_text(line.text)) >= 2]
    statements = [line for line in telling if not line.text.rstrip().endswith("?")]
    steps = [line for line in statements if any(speech.COMMITS.search(one) for one in speech.sentences(line.text))]
    successes = [line for line in lines if _succeeded(line)]
    states = [line for line in statements if line not in steps and not speech.AGREES.search(speech.normal(line.text))]
    summary = Summary(
        goal=_quoted(telling[0]) if telling else None,
        stage=_quoted(states[-1]) if states else None,
        last_success=_quoted(successes[-1]) if successes else None,
        open_questions=[_quoted(line) for line in telling if _asks_the_team(line) and answer_to(line, lines) is None],
        next_steps=[_quoted(line, line.author) for line in steps if not _was_done(line, successes)],
    )
    used = [note.lines[0] for note in (summary.goal, summary.stage, summary.last_success, *summary.next_steps) if note]
    summary.facts = [_quoted(line) for line in _facts([line for line in statements if line not in used])]
    return summary


def _succeeded(line: ArchivedMessage) -> bool:
    return any(
        speech.SUCCEEDED.search(one)
        and not (
            speech.NEGATED.search(one)
            or speech.WANTED.search(one)
            or speech.asks(one)
            or speech.ENDORSES.search(one)
            or speech.COMMITS.search(one)
        )
        for one in speech.sentences(line.text)
    )


def _was_done(step: ArchivedMessage, successes: list[ArchivedMessage]) -> bool:
    return any(later.said_at > step.said_at and words.overlap(step.text, later.text) >= 0.5 for later in successes)


def _asks_the_team(line: ArchivedMessage) -> bool:
    return line.role != "question" and speech.normal(line.text).endswith(("?", "？"))


def answer_to(question: Entry, lines: Sequence[ArchivedMessage]) -> ArchivedMessage | None:
    """A later statement about the same thing, or a plain answer straight after it."""
    later = [
        line for line in lines if line.said_at > question.said_at and not line.from_bot and line.role != "question"
    ]
    for distance, line in enumerate(later):
        said = speech.normal(line.text)
        if (
            said.endswith("?")
            or speech.DEFERS.search(said)
            or re.search(r"no idea|not sure|dunno|don't know|good question|still (?:open|need)", said)
        ):
            continue
        direct = distance == 0 and line.author_id != question.author_id and not speech.COMMITS.search(said)
        plain = (
            speech.AGREES.search(said)
            or speech.OBJECTS.search(said)
            or speech.ENDORSES.search(said)
            or len(said.split()) <= 3
        )
        if words.overlap(question.text, line.text) >= (0.2 if direct else 0.5) or (direct and plain):
            return line
    return None


def _facts(lines: list[ArchivedMessage]) -> list[ArchivedMessage]:
    """From each stretch, the lines with names or numbers whose words are rarest here. The start gets the most."""
    stems = [{word for word in words.of_text(line.text) if not any(map(str.isdigit, word))} for line in lines]
    spread = Counter(word for found in stems for word in found)
    rarity = [sum(math.log(1 + len(lines) / spread[word]) for word in found if spread[word] <= 3) for found in stems]
    chosen: list[int] = []
    for start in range(0, len(lines), _PIECE):
        hard = [
            n for n in range(start, min(start + _PIECE, len(lines))) if rarity[n] and _HARD_FACT.search(lines[n].text)
        ]
        chosen += sorted(hard, key=lambda n: -rarity[n])[: _FACTS_FROM_A_PIECE * (2 if start == 0 else 1)]
    first, rest = chosen[: 2 * _FACTS_FROM_A_PIECE], sorted(chosen[2 * _FACTS_FROM_A_PIECE :], key=lambda n: -rarity[n])
    return [lines[n] for n in sorted(first + rest[: MOST_FACTS - len(first)])]
