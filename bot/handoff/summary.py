"""Sums a conversation up with the language model, and checks each note against the messages that it cites."""

import asyncio
import logging
from collections.abc import Sequence
from datetime import tzinfo

from pydantic import BaseModel

from bot.english.attribution import Attribution
from bot.english.summaries import LONGEST_NOTE, MOST_FACTS, Note, Summary, by_rules, unanswered
from bot.llm import excerpts, prompts
from bot.llm.client import LanguageModel
from bot.llm.completions import ModelError
from bot.turn.bot import Bot
from memory.text.strings import one_line, storable
from memory.values.entries import ArchivedMessage

logger = logging.getLogger(__name__)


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


async def summarise(bot: Bot, lines: Sequence[ArchivedMessage], zones: dict[int, tzinfo]) -> Summary:
    """The rules quote people's own words. What the model writes takes their place where it holds up."""
    summary = await asyncio.to_thread(by_rules, [line for line in lines if not line.from_bot])
    if bot.model is not None and lines:
        try:
            written = await _by_model(bot.model, lines, bot.settings.context_tokens, zones)
        except ModelError as error:
            logger.warning("The language model %s, so a handoff was written by rules alone.", error)
            return summary
        for name in ("goal", "stage", "last_success"):
            setattr(summary, name, getattr(written, name) or getattr(summary, name))
        for name in ("facts", "open_questions", "next_steps"):
            covered = {line.message_id for note in getattr(written, name) for line in note.lines}
            rest = [note for note in getattr(summary, name) if note.lines[0].message_id not in covered]
            setattr(summary, name, sorted(getattr(written, name) + rest, key=lambda note: note.lines[0].said_at))
    summary.facts = summary.facts[: MOST_FACTS * 2]
    return summary


async def _by_model(
    model: LanguageModel, lines: Sequence[ArchivedMessage], tokens: int, zones: dict[int, tzinfo]
) -> Summary:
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
    still_open = await asyncio.to_thread(unanswered, [note.lines[0] for note in summary.open_questions], lines)
    open_ids = {line.message_id for line in still_open}
    summary.open_questions = [note for note in summary.open_questions if note.lines[0].message_id in open_ids]
    return summary


def _checked(claim: Claim | None, excerpt: excerpts.Excerpt) -> Note | None:
    cited = excerpt.cited(claim.messages) if claim else []
    if claim is None or not cited or not excerpts.is_grounded(claim.text, cited):
        return None
    owner = claim.owner if claim.owner and excerpts.is_grounded(claim.owner, cited) else None
    text, owner = one_line(storable(claim.text), LONGEST_NOTE), owner and one_line(storable(owner), 80)
    sources = Attribution(excerpt.lines.values()).sources(f"{text} {owner or ''}", cited[0], cited[1:])
    return Note(text, tuple(cited), owner, tuple(sources))
