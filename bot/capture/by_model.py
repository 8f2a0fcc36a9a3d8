"""Finds decisions, failures and lessons with the language model, and checks what it says."""

from collections.abc import Sequence
from datetime import tzinfo
from typing import Any

from pydantic import BaseModel, ValidationError, field_validator

from bot.english.findings import Finding
from bot.llm import excerpts, prompts
from bot.llm.client import LanguageModel
from memory.text.strings import one_line, storable
from memory.values import kinds
from memory.values.entries import ArchivedMessage, Item

_KINDS = {"decision": kinds.DECISION, "failure": kinds.FAILURE, "lesson": kinds.LESSON}
_MOST_FROM_A_PIECE = 8


class Note(BaseModel):
    kind: str
    text: str
    why: str | None = None
    rejected: str | None = None
    instead: str | None = None
    message: int
    evidence: list[int] = []
    overturns: int | None = None


class Notes(BaseModel):
    notes: list[Note]

    @field_validator("notes", mode="wrap")
    @classmethod
    def _the_sound_ones(cls, value: Any, validate: Any) -> Any:
        """One malformed note doesn't spoil the rest."""
        try:
            return validate(value)
        except ValidationError as error:
            broken = {fault["loc"][0] for fault in error.errors() if fault["loc"]}
            if not broken or len(broken) == len(value):
                raise
            return validate([note for position, note in enumerate(value) if position not in broken])


async def read(
    model: LanguageModel, lines: Sequence[ArchivedMessage], known: Sequence[Item], tokens: int, zones: dict[int, tzinfo]
) -> list[Finding]:
    """`known` are current items from these messages. Raises ModelError if the model gives nothing usable."""
    numbers = {line.message_id: n for n, line in enumerate(lines, 1)}
    noted = [(item.kind, item.text, numbers.get(item.source.message_id or "")) for item in known if item.source]
    found: list[Finding] = []
    for excerpt in excerpts.split(lines, tokens * 3 // 4, zones):
        so_far = noted + [(kinds.name(one.context_type), one.text, numbers[one.line.message_id]) for one in found]
        records = ({"kind": kind, "text": one_line(text, 200), "message": n} for kind, text, n in so_far[-15:])
        answer = await model.structured(
            prompts.load("capture"), f"{prompts.section('KNOWN', records)}\n\n{excerpt.prompt}", Notes
        )
        for note in answer.notes[:_MOST_FROM_A_PIECE]:
            if (finding := _checked(note, excerpt, lines)) is None:
                continue
            for earlier in [
                one for one in found if one.context_type == finding.context_type and one.line in finding.overturns
            ]:
                found.remove(earlier)
                finding.overturns = earlier.overturns + finding.overturns
            if not any((one.context_type, one.line) == (finding.context_type, finding.line) for one in found):
                found.append(finding)
    return found


def _checked(note: Note, excerpt: excerpts.Excerpt, lines: Sequence[ArchivedMessage]) -> Finding | None:
    stated, support = excerpt.cited([note.message]), excerpt.cited(note.evidence)
    if note.kind.lower() not in _KINDS or not stated or not excerpts.is_grounded(note.text, stated + support):
        return None
    finding = Finding(_KINDS[note.kind.lower()], one_line(storable(note.text), 600), stated[0], support)
    if finding.context_type == kinds.DECISION and note.overturns and 0 < note.overturns < note.message:
        finding.overturns = [line for line in [lines[note.overturns - 1]] if not line.from_bot]
    for name, value in (("why", note.why), ("rejected", note.rejected), ("instead", note.instead)):
        if value and excerpts.is_grounded(value, finding.evidence):
            finding.details[name] = one_line(storable(value), 300)
    if finding.context_type == kinds.DECISION:
        finding.details["who"] = finding.line.author
    return finding
