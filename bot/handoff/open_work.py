"""A handoff's questions and next steps become items, so that they roll forward until they are answered or closed."""

import asyncio
from dataclasses import replace
from datetime import tzinfo

from bot.capture import recorder
from bot.english import summaries
from bot.english.findings import Finding
from bot.english.summaries import Note, Summary
from bot.handoff.scope import Scope
from bot.turn.evidence import Evidence
from bot.turn.turn import Turn
from memory.access import people
from memory.content import tasks, write
from memory.database.session import Reader, Session
from memory.text import periods, words
from memory.text.strings import fingerprint
from memory.values import kinds
from memory.values.details import Handoff, Owner, Task
from memory.values.entries import ArchivedMessage, Item, as_data
from memory.values.records import Address

_MOST_NEW = 10


def pinned(note: Note, zones: dict[int, tzinfo]) -> str:
    """Its text, with "yesterday" and the like given as dates."""
    line = note.lines[0]
    return periods.pin_down(note.text, line.said_at.astimezone(zones[line.author_id]))


async def roll_forward(
    turn: Turn, session: Session, evidence: Evidence, scope: Scope, summary: Summary, zones: dict[int, tzinfo]
) -> list[Item]:
    """Saves the new ones, closes the questions that were answered, and returns all that are still open."""
    rolling = [item for item in scope.items if item.context_type in kinds.TO_DO]
    drafts = []
    for kind, notes in ((kinds.QUESTION, summary.open_questions), (kinds.TASK, summary.next_steps)):
        for note in notes[-_MOST_NEW:]:
            if any(item.context_type == kind and words.overlap(item.text, note.text) >= 0.8 for item in rolling):
                continue
            line = note.lines[0]
            author = await people.get(session, line.author_id)
            owner = Owner(note.owner, author.ref.id if note.owner == author.name else None)
            address = Address(turn.place.id, scope.address.feature_name, kind, fingerprint(f"{kind} {line.message_id}"))
            finding = Finding(kind, pinned(note, zones), line, details=owner.as_data(), sources=list(note.sources))
            drafts.append(await recorder.as_draft(session, evidence, finding, address))
    ids = [item.id for item in rolling]
    for draft in (*drafts, *await _carried_over(session, evidence, scope)):
        if not await write.exists(session, draft.address) and (
            saved := await write.put(session, draft, changed_by=turn.person)
        ):
            ids.append(saved.item_id)
    still_open = []
    undone = [item for item in await evidence.items_among(session, ids) if not Task.of(item).is_done]
    asked = [item for item in undone if item.context_type == kinds.QUESTION and item.inferred]
    answers = await asyncio.to_thread(_answers, asked, scope.lines) if asked else {}
    for item in sorted(undone, key=lambda one: one.said_at):
        if answer := answers.get(item.id):
            await tasks.mark_closed(session, item, answer.author_id)
        else:
            still_open.append(item)
    return still_open


def _answers(questions: list[Item], lines: list[ArchivedMessage]) -> dict[int, ArchivedMessage | None]:
    """Outside its own thread, being the next message makes nothing an answer."""
    worded = [(line, set(words.of_text(line.text))) for line in lines]

    def answer(question: Item) -> ArchivedMessage | None:
        thread = question.source and (question.source.thread_id or question.source.message_id)
        own, asked = [line for line in lines if line.thread_id == thread], set(words.of_text(question.text))
        alike = [line for line, held in worded if words.share(held, asked) >= 0.5]
        return summaries.answer_to(question, own) or summaries.answer_to(question, alike)

    return {question.id: answer(question) for question in questions}


async def _carried_over(session: Reader, evidence: Evidence, scope: Scope) -> list[write.Draft]:
    """The open questions of a progress file, which are not items yet."""
    previous = scope.previous
    if previous is None or previous.inferred:
        return []
    made_from = frozenset(await evidence.origins_of(session, [previous]))
    author = await people.get(session, previous.author_id)
    address = replace(scope.address, context_type=kinds.QUESTION)
    return [
        write.Draft(
            replace(address, context_key=fingerprint(text)),
            as_data(text),
            author,
            previous.said_at,
            method="inferred",
            origins=made_from,
        )
        for text in Handoff.of(previous).open_questions[:_MOST_NEW]
    ]
