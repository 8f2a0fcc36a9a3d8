"""Writes a handoff, stores it, and posts it."""

from dataclasses import dataclass, replace
from datetime import tzinfo
from typing import Any

from bot.capture import reader, recorder
from bot.chat.events import Mention
from bot.chat.replies import Button, Line, Reply, Section
from bot.english.findings import Finding, message_id
from bot.handoff import summary as summaries
from bot.handoff.scope import Scope
from bot.handoff.summary import Note, Summary
from bot.turn import delivery
from bot.turn.turn import Turn
from memory.access import people
from memory.content import read, tasks, write
from memory.database import Session
from memory.errors import InputError, UnavailableError
from memory.provenance import origins
from memory.text import periods, words
from memory.text.strings import fingerprint, one_line
from memory.values import kinds
from memory.values.audience import Audience
from memory.values.records import Address, Entry, Origin

_MOST_NEW_OPEN = 10
_MOST_MODEL_READS = 10
_SECTIONS = {
    "goal": "Goal",
    "stage": "Where things stand",
    "last_success": "Last thing that worked",
    "decisions": "Decisions",
    "failures": "What failed",
    "facts": "Worth knowing",
    "open_questions": "Open questions",
    "next_steps": "Next steps",
}
_SINGLE = ("goal", "stage", "last_success")
_BY_KIND = {
    kinds.DECISION: "decisions",
    kinds.FAILURE: "failures",
    kinds.QUESTION: "open_questions",
    kinds.TASK: "next_steps",
}


@dataclass(frozen=True)
class Point:
    text: str
    # The first is what it links to.
    sources: tuple[Entry, ...]

    @property
    def line(self) -> Line:
        first = self.sources[0]
        about = [f"#{first.id}", *["inferred"] * first.inferred] if first.is_item else [first.author]
        return Line(text=f"{self.text} ({', '.join(about)})", url=first.url)


async def hand_off(turn: Turn, audience: Audience, scope: Scope, recipient: Mention | None) -> None:
    zones = await reader.zones_of(turn.bot, scope.lines)
    summary = await summaries.summarise(turn.bot, scope.lines, zones)
    # Those that are recorded already come as items. The rest are recorded, with their Undo, once the talk rests.
    longest = sorted(scope.conversations, key=lambda one: -len(one.lines))
    findings = [
        finding
        for position, conversation in enumerate(longest)
        for finding, _ in await reader.new_findings(turn.bot, conversation, use_model=position < _MOST_MODEL_READS)
    ]
    async with turn.bot.store.transaction() as session:
        await session.lock(turn.place.id)
        if not await origins.intact(session, await origins.of(session, [*scope.lines, *scope.items]), turn.started_at):
            raise UnavailableError("A message changed while its handoff was written.")
        points = _points(
            scope, summary, findings, await _open_items(turn, session, audience, scope, summary, zones), zones
        )
        if not any(points.values()):
            raise InputError(
                f"There is nothing to hand off from {scope.name}{' since its last handoff' * bool(scope.previous)}."
            )
        sources = [source for section in points.values() for point in section for source in point.sources]
        made_from = await origins.of(session, sources)
        saved = await _store(turn, session, scope, _data(scope, points, recipient), made_from)
        envelope = turn.envelope(_reply(turn, scope, points, saved, recipient), private=False)
        await delivery.add(turn.bot, session, turn.place, turn.message.id, "command", envelope, made_from)


def _pinned(note: Note, zones: dict[int, tzinfo]) -> str:
    line = note.lines[0]
    return periods.pin_down(note.text, line.said_at.astimezone(zones[line.author_id]))


async def _open_items(
    turn: Turn, session: Session, audience: Audience, scope: Scope, summary: Summary, zones: dict[int, tzinfo]
) -> list[Entry]:
    """Questions and next steps become items, so that they roll forward until they are answered or closed."""
    rolling = [item for item in scope.items if item.address.context_type in (kinds.TASK, kinds.QUESTION)]
    drafts = []
    for kind, notes in ((kinds.QUESTION, summary.open_questions), (kinds.TASK, summary.next_steps)):
        for note in notes[-_MOST_NEW_OPEN:]:
            line = note.lines[0]
            if any(
                item.address.context_type == kind and words.overlap(item.text, note.text) >= 0.8 for item in rolling
            ):
                continue
            author = await people.get(session, line.author_id)
            owner = {"owner": note.owner} if note.owner else {}
            owner |= {"owner_id": author.ref.id} if note.owner == author.name else {}
            address = Address(
                turn.place.id, scope.address.feature_name, kind, fingerprint(f"{kind} {message_id(line)}")
            )
            finding = Finding(kind, _pinned(note, zones), line, list(note.lines[1:]), owner)
            drafts.append(recorder.as_draft(finding, address, author))
    drafts += await _carried_over(turn, session, scope)
    ids = [item.id for item in rolling]
    for draft in drafts:
        if await write.at(session, draft.address) is None and (
            saved := await write.write(session, draft, changed_by=turn.person)
        ):
            ids.append(saved.item_id)
    still_open = []
    for item in sorted(await read.among(session, audience, ids), key=lambda one: one.said_at):
        answer = _answer(item, scope.lines) if item.address.context_type == kinds.QUESTION and item.inferred else None
        if answer is not None and not tasks.is_closed(item):
            await tasks.mark_closed(session, item, answer.author_id)
        elif not tasks.is_closed(item):
            still_open.append(item)
    return still_open


def _answer(question: Entry, lines: list[Entry]) -> Entry | None:
    """Outside its own thread, being the next message makes nothing an answer."""
    asked = question.source and question.source.message_id
    thread = (question.source and question.source.thread_id) or asked
    own = [line for line in lines if line.source and line.source.thread_id == thread]
    return summaries.answer_to(question, own) or summaries.answer_to(
        question, [line for line in lines if words.overlap(line.text, question.text) >= 0.5]
    )


async def _carried_over(turn: Turn, session: Session, scope: Scope) -> list[write.Draft]:
    """The open questions of a progress file, which are not items yet."""
    previous = scope.previous
    questions = previous.data.get("open_questions") if previous and not previous.inferred else None
    if previous is None or not isinstance(questions, list):
        return []
    made_from = frozenset(await origins.of(session, [previous]))
    author = await people.get(session, previous.author_id)
    address = replace(scope.address, context_type=kinds.QUESTION)
    return [
        write.Draft(
            replace(address, context_key=fingerprint(text)),
            write.as_data(text),
            author,
            previous.said_at,
            method="inferred",
            origins=made_from,
        )
        for text in questions[:_MOST_NEW_OPEN]
        if isinstance(text, str) and text.strip()
    ]


def _points(
    scope: Scope, summary: Summary, findings: list[Finding], still_open: list[Entry], zones: dict[int, tzinfo]
) -> dict[str, list[Point]]:
    points: dict[str, list[Point]] = {name: [] for name in _SECTIONS}
    settled = [
        item for item in scope.items if item.address.context_type not in (kinds.TASK, kinds.QUESTION, kinds.HANDOFF)
    ]
    for item in (*sorted(settled, key=lambda one: one.said_at), *still_open):
        text = one_line(item.content, 300)
        owner = item.data.get("owner")
        text = f"{owner}: {text}" if owner and not text.lstrip("@").startswith(str(owner)) else text
        points[_BY_KIND.get(item.address.context_type, "facts")].append(Point(text, (item,)))
    for finding in findings:
        points[_BY_KIND.get(finding.context_type, "facts")].append(
            Point(one_line(finding.text, 300), tuple(finding.evidence))
        )
    quoted = {
        source.source.message_id
        for section in points.values()
        for point in section
        for source in point.sources[:1]
        if source.source
    }
    points["facts"] += [
        Point(_pinned(note, zones), note.lines) for note in summary.facts if message_id(note.lines[0]) not in quoted
    ]
    for name in _SINGLE:
        if note := getattr(summary, name):
            points[name] = [Point(_pinned(note, zones), note.lines)]
    return points


def _data(scope: Scope, points: dict[str, list[Point]], recipient: Mention | None) -> dict[str, Any]:
    """No links are stored: whether a source may be shown depends on who reads it."""
    data: dict[str, Any] = {"title": f"Handoff: {scope.address.feature_name}"}
    for name, section in points.items():
        texts = [point.text for point in section]
        data[name] = "".join(texts) if name in _SINGLE else texts
    pointed = [point.sources[0].address for section in points.values() for point in section if point.sources[0].is_item]
    data["context_pointers"] = [
        {"feature_name": one.feature_name, "context_type": one.context_type, "context_key": one.context_key}
        for one in pointed
    ]
    return data | ({"owner": recipient.label.lstrip("@"), "owner_id": recipient.id} if recipient else {})


async def _store(
    turn: Turn, session: Session, scope: Scope, data: dict[str, Any], made_from: set[Origin]
) -> write.Saved:
    message = turn.message
    source = write.SaidIn(turn.place.id, None, message.thread_id, message.url)
    draft = write.Draft(scope.address, data, turn.person, turn.started_at, 4, source, "inferred", frozenset(made_from))
    saved = await write.save(session, draft)
    if saved is None:
        raise InputError("That handoff was erased just now. Ask for it again.")
    return saved


def _reply(
    turn: Turn, scope: Scope, points: dict[str, list[Point]], saved: write.Saved, recipient: Mention | None
) -> Reply:
    since = (
        f", since {scope.previous.said_at.astimezone(turn.zone).date()}"
        if scope.previous and scope.address.context_key != f"thread-{turn.message.thread_id}"
        else ""
    )
    notes = [f"Saved as #{saved.item_id}. “done” with a number closes a question or a step; the rest roll forward."]
    notes += ["I could see only part of this thread."] * (not scope.whole)
    accept = Button(label="Accept", action="accept", arguments=(saved.item_id, *filter(None, [saved.version_id])))
    return Reply(
        mention=recipient,
        text=f"Handoff of {scope.name}{since}, from {turn.person.name}.",
        sections=tuple(
            Section(title=_SECTIONS[name], lines=tuple(point.line for point in section))
            for name, section in points.items()
            if section
        ),
        notes=tuple(notes),
        buttons=(accept,),
    )
