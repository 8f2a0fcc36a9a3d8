"""One reading by the language model, and the checks of what it says."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from datetime import tzinfo

from pydantic import BaseModel, ConfigDict, Field

from bot.capture.conversations import Conversation
from bot.capture.findings import Findings, Note, Remark
from bot.english.attribution import Attribution
from bot.llm import grounding, prompts
from bot.llm.client import LanguageModel
from bot.llm.excerpts import Excerpt
from bot.llm.shapes import Numbers, Several, Sparse, Words
from bot.remember.related import CAN_CONTRADICT
from memory.text.strings import one_line, storable
from memory.values import kinds
from memory.values.details import Owner
from memory.values.entries import ArchivedMessage, Entry, Item

_KINDS = {"decision": kinds.DECISION, "failure": kinds.FAILURE, "lesson": kinds.LESSON}
_MOST_FOUND = 30
Known = Item | ArchivedMessage


class Claim(BaseModel):
    kind: str
    cites: Numbers = Field(alias="from")
    item: Words = ""
    text: Words = ""
    why: Words = ""
    rejected: Words = ""
    instead: Words = ""
    quote: Words = ""


class Reading(Sparse, BaseModel):
    # Servers that follow the schema are told to give it.
    model_config = ConfigDict(json_schema_extra={"required": ["found"]})

    found: Several[Claim] = []
    waiting: Numbers = []


async def read(
    model: LanguageModel, batch: Sequence[Conversation], known: Sequence[Known], tokens: int, zone: tzinfo
) -> Findings:
    """Raises ModelError."""
    by_id, excerpt = {f"i{number}": one for number, one in enumerate(known, 1)}, Excerpt(zone, tokens)
    system, parts = prompts.load("capture"), []
    if known:
        system += "\n" + prompts.load("capture_items")
        parts.append(prompts.titled("ITEMS", [_listed(name, one, zone) for name, one in by_id.items()]))
    parts += [excerpt.section("THREAD" if one.thread_id else "TALK", one.lines, one.earlier) for one in batch]
    reading = await model.structured(system, "\n\n".join(parts), Reading, described=True)
    return await asyncio.to_thread(_checked, reading, excerpt, batch, by_id)


def _listed(name: str, known: Known, zone: tzinfo) -> str:
    day = known.said_at.astimezone(zone).date()
    if isinstance(known, ArchivedMessage):
        return f"{name} unanswered question, {day}: {prompts.quoted(one_line(known.text, 300))}"
    owner = f" {prompts.quoted({'owner': owner})}" if (owner := Owner.of(known).name) else ""
    kind = known.kind if known.kind.isalpha() else "item"
    said = known.text if known.context_type == kinds.FAILURE else known.content
    return f"{name} {kind}, {day}: {prompts.quoted(one_line(said, 300))}{owner}"


def _checked(reading: Reading, excerpt: Excerpt, batch: Sequence[Conversation], by_id: dict[str, Known]) -> Findings:
    found = Findings(waiting=[line for line in excerpt.cited(reading.waiting) if not line.from_bot])
    new = {line for one in batch for line in one.new}
    for claim in reading.found[:_MOST_FOUND]:
        cited, about, kind = excerpt.cited(claim.cites), by_id.get(claim.item), claim.kind.lower()
        spoken = [line for line in cited if not line.from_bot]
        if new.isdisjoint(spoken):
            continue
        later = [line for line in spoken if line in new and about and line.said_at > about.said_at]
        item = about if later and isinstance(about, Item) else None
        if kind in ("finished", "answer") and item and item.context_type in kinds.TO_DO:
            found.finished.append(Remark(later[0], item))
        elif kind == "retry" and item and item.context_type == kinds.FAILURE:
            found.retries.append(Remark(later[0], item))
        elif kind in _KINDS or (later and kind in ("update", "answer")):
            stated = spoken[0] if kind in _KINDS else later[0]
            own = next(one.lines for one in batch if stated in one.lines)
            if note := _note(claim, stated, cited, about, own, [*excerpt.lines, *by_id.values()]):
                _file(found, kind, note, about if later else None)
    return found


def _note(
    claim: Claim,
    stated: ArchivedMessage,
    cited: list[ArchivedMessage],
    about: Known | None,
    own: list[ArchivedMessage],
    shown: list[Entry],
) -> Note | None:
    """Its numbers may come from anywhere in its conversation, even from an alert."""
    named = [*cited, about] if about else cited
    around = grounding.told([*own, *named])

    def is_grounded(text: str) -> bool:
        return grounding.rests_on(text, claim.quote, named) and grounding.has_known_numbers(text, around)

    text = one_line(storable(claim.text), 600)
    if not is_grounded(text):
        return None
    parts = {name: one_line(storable(getattr(claim, name)), 300) for name in ("why", "rejected", "instead")}
    details = {name: value for name, value in parts.items() if is_grounded(value)}
    sources = Attribution([*own, *shown]).sources(" ".join([text, *details.values()]), stated, cited)
    return Note(_KINDS.get(claim.kind.lower(), kinds.FACT), text, stated, sources, details)


def _file(found: Findings, kind: str, note: Note, about: Known | None) -> None:
    outdated = about if isinstance(about, Item) and about.context_type in CAN_CONTRADICT else None
    if kind in _KINDS:
        found.notes.append(replace(note, outdates=outdated if kind == "decision" else None))
    elif kind == "update" and outdated:
        # Talk in passing is never made a rule.
        same_kind = kinds.FACT if outdated.context_type == kinds.RULE else outdated.context_type
        found.updates.append(replace(note, context_type=same_kind, outdates=outdated))
    elif kind == "answer" and isinstance(about, ArchivedMessage):
        found.answers.append(replace(note, answers=about))
