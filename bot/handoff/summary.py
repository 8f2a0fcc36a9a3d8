"""Sums a conversation up. Every note keeps the messages that it came from."""

import logging
import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import tzinfo

from pydantic import BaseModel

from bot.english import speech
from bot.llm import excerpts, prompts
from bot.llm.client import LanguageModel, ModelError
from bot.turn.bot import Bot
from memory.text import words
from memory.text.strings import one_line, storable
from memory.values.records import Entry

_LONGEST = 300
_MOST_FACTS = 12
_PIECE = 60
_FACTS_FROM_A_PIECE = 3
_HARD_FACT = re.compile(r"\d|(?<=[a-z,] )[A-Z][a-z]{2}|[A-Z]{2}|https?:")
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Note:
    text: str
    lines: tuple[Entry, ...]
    owner: str | None = None


@dataclass
class Summary:
    goal: Note | None = None
    stage: Note | None = None
    last_success: Note | None = None
    facts: list[Note] = field(default_factory=list)
    open_questions: list[Note] = field(default_factory=list)
    next_steps: list[Note] = field(default_factory=list)


class Claim(BaseModel):
    text: str
    messages: list[int]
    owner: str | None = None


class Claims(BaseModel):
    goal: Claim | None = None
    stage: Claim | None = None
    last_success: Claim | None = None
    facts: list[Claim] = []
    open_questions: list[Claim] = []
    next_steps: list[Claim] = []


async def summarise(bot: Bot, lines: Sequence[Entry], zones: dict[int, tzinfo]) -> Summary:
    """The rules quote people's own words. What the model writes takes their place where it holds up."""
    summary = _by_rules([line for line in lines if not line.from_bot])
    if bot.model is not None and lines:
        try:
            written = await _by_model(bot.model, lines, bot.settings.context_tokens, zones)
        except ModelError as error:
            logger.warning("The language model %s, so a handoff was written by rules alone.", error)
            return summary
        for name in ("goal", "stage", "last_success"):
            setattr(summary, name, getattr(written, name) or getattr(summary, name))
        for name in ("facts", "open_questions", "next_steps"):
            covered = [line for note in getattr(written, name) for line in note.lines]
            rest = [note for note in getattr(summary, name) if note.lines[0] not in covered]
            setattr(summary, name, sorted(getattr(written, name) + rest, key=lambda note: note.lines[0].said_at))
    summary.facts = summary.facts[: _MOST_FACTS * 2]
    return summary


async def _by_model(model: LanguageModel, lines: Sequence[Entry], tokens: int, zones: dict[int, tzinfo]) -> Summary:
    """Pieces are summed up one by one and then joined, never summed up again, so the start isn't worn away."""
    summary = Summary()
    for excerpt in excerpts.split(lines, tokens, zones):
        claims = await model.structured(prompts.load("handoff"), excerpt.prompt, Claims)
        summary.goal = summary.goal or _checked(claims.goal, excerpt)
        summary.stage = _checked(claims.stage, excerpt) or summary.stage
        summary.last_success = _checked(claims.last_success, excerpt) or summary.last_success
        for name in ("facts", "open_questions", "next_steps"):
            notes: list[Note] = getattr(summary, name)
            for claim in getattr(claims, name)[:5]:
                if (note := _checked(claim, excerpt)) and all(note.lines[0] != other.lines[0] for other in notes):
                    notes.append(note)
    # A later piece may hold the answer.
    summary.open_questions = [note for note in summary.open_questions if answer_to(note.lines[0], lines) is None]
    return summary


def _checked(claim: Claim | None, excerpt: excerpts.Excerpt) -> Note | None:
    cited = excerpt.cited(claim.messages) if claim else []
    if claim is None or not cited or not excerpts.is_grounded(claim.text, cited):
        return None
    owner = claim.owner if claim.owner and excerpts.is_grounded(claim.owner, cited) else None
    return Note(one_line(storable(claim.text), _LONGEST), tuple(cited), owner and one_line(storable(owner), 80))


def _quoted(line: Entry, owner: str | None = None) -> Note:
    return Note(one_line(line.text, _LONGEST), (line,), owner)


def _by_rules(lines: list[Entry]) -> Summary:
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


def _succeeded(line: Entry) -> bool:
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


def _was_done(step: Entry, successes: list[Entry]) -> bool:
    return any(later.said_at > step.said_at and words.overlap(step.text, later.text) >= 0.5 for later in successes)


def _asks_the_team(line: Entry) -> bool:
    return line.role != "question" and speech.normal(line.text).endswith(("?", "？"))


def answer_to(question: Entry, lines: Sequence[Entry]) -> Entry | None:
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


def _facts(lines: list[Entry]) -> list[Entry]:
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
    return [lines[n] for n in sorted(first + rest[: _MOST_FACTS - len(first)])]
