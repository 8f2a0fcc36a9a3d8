"""Sums a conversation up in people's own lines. Every note keeps the messages that it came from."""

import math
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from bot.english import speech
from memory.text import words
from memory.text.strings import one_line
from memory.values.entries import ArchivedMessage, Entry

LONGEST_NOTE = 300
MOST_FACTS = 12
_PIECE = 60
_SAME_MATTER = 0.5
_FACTS_FROM_A_PIECE = 3
# What answers a question or reports a step done is looked for in this many of the next messages, and in as many
# later ones that share its rarest words.
_MOST_COMPARED = 100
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


class _Index:
    """Messages by their words, so that a long thread isn't read again for each question in it."""

    def __init__(self, lines: Iterable[ArchivedMessage]) -> None:
        self._lines = sorted(lines, key=lambda line: line.said_at)
        self._words = [set(words.of_text(line.text)) for line in self._lines]
        self._holding: defaultdict[str, list[int]] = defaultdict(list)
        for position, found in enumerate(self._words):
            for word in found:
                self._holding[word].append(position)

    def takes_up(self, earlier: ArchivedMessage) -> bool:
        """Whether a later message is about the same thing."""
        wanted = set(words.of_text(earlier.text))
        first = bisect_right(self._lines, earlier.said_at, key=lambda line: line.said_at)
        rarest = sorted((self._holding[word] for word in sorted(wanted)), key=len)
        sharing = (held[n] for held in rarest for n in range(bisect_right(held, first - 1), len(held)))
        compared = {*range(len(self._lines))[first : first + _MOST_COMPARED], *islice(sharing, _MOST_COMPARED)}
        return any(words.share(wanted, self._words[position]) >= _SAME_MATTER for position in compared)


def _quoted(line: ArchivedMessage, owner: str | None = None) -> Note:
    return Note(one_line(line.text, LONGEST_NOTE), (line,), owner)


def by_rules(lines: list[ArchivedMessage]) -> Summary:
    telling = [line for line in lines if len(words.of_text(line.text)) >= 2]
    statements = [line for line in telling if not line.text.rstrip().endswith("?")]
    steps = [line for line in statements if any(speech.COMMITS.search(one) for one in speech.sentences(line.text))]
    successes = [line for line in lines if _succeeded(line)]
    states = [line for line in _without(statements, steps) if not speech.AGREES.search(speech.normal(line.text))]
    done = _Index(successes)
    summary = Summary(
        goal=_quoted(telling[0]) if telling else None,
        stage=_quoted(states[-1]) if states else None,
        last_success=_quoted(successes[-1]) if successes else None,
        open_questions=[_quoted(line) for line in unanswered(list(filter(_asks_the_team, telling)), lines)],
        next_steps=[_quoted(line, line.author) for line in steps if not done.takes_up(line)],
    )
    used = [note.lines[0] for note in (summary.goal, summary.stage, summary.last_success, *summary.next_steps) if note]
    summary.facts = [_quoted(line) for line in _facts(_without(statements, used))]
    return summary


def _without(lines: list[ArchivedMessage], others: list[ArchivedMessage]) -> list[ArchivedMessage]:
    left_out = set(map(id, others))
    return [line for line in lines if id(line) not in left_out]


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


def _asks_the_team(line: ArchivedMessage) -> bool:
    return line.role != "question" and speech.normal(line.text).endswith(("?", "？"))


def answer_to(question: Entry, lines: Sequence[ArchivedMessage]) -> ArchivedMessage | None:
    """A later statement about the same thing, or a plain answer straight after it."""
    asked = set(words.of_text(question.text))
    later = [line for line in lines if line.said_at > question.said_at and _is_talk(line)]
    for distance, line in enumerate(later):
        if not _tells(line):
            continue
        said = speech.normal(line.text)
        direct = distance == 0 and line.author_id != question.author_id and not speech.COMMITS.search(said)
        if words.share(asked, set(words.of_text(line.text))) >= (0.2 if direct else _SAME_MATTER):
            return line
        if direct and _is_plain_answer(said):
            return line
    return None


def unanswered(questions: Sequence[ArchivedMessage], lines: Sequence[ArchivedMessage]) -> list[ArchivedMessage]:
    """Those that `answer_to` finds nothing for, with the conversation read once for them all."""
    if not questions:
        return []
    talk = sorted(filter(_is_talk, lines), key=lambda line: line.said_at)
    statements = _Index(filter(_tells, talk))

    def is_answered(question: ArchivedMessage) -> bool:
        following = bisect_right(talk, question.said_at, key=lambda line: line.said_at)
        return answer_to(question, talk[following : following + 1]) is not None or statements.takes_up(question)

    return [question for question in questions if not is_answered(question)]


def _is_talk(line: ArchivedMessage) -> bool:
    return not line.from_bot and line.role != "question"


def _tells(line: ArchivedMessage) -> bool:
    said = speech.normal(line.text)
    return not (
        said.endswith("?")
        or speech.DEFERS.search(said)
        or re.search(r"no idea|not sure|dunno|don't know|good question|still (?:open|need)", said)
    )


def _is_plain_answer(said: str) -> bool:
    return len(said.split()) <= 3 or any(one.search(said) for one in (speech.AGREES, speech.OBJECTS, speech.ENDORSES))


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
