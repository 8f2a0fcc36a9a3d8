"""Writes a handoff, stores it, and posts it."""

from dataclasses import dataclass
from datetime import tzinfo
from typing import Any

from bot.capture import reader
from bot.chat.events import Mention
from bot.chat.replies import Button, Line, Reply, Section
from bot.english.findings import Finding
from bot.english.summaries import Summary
from bot.handoff import open_work
from bot.handoff import summary as summaries
from bot.handoff.scope import Scope
from bot.turn.evidence import Evidence
from bot.turn.turn import Turn
from memory.content import write
from memory.database.session import Session
from memory.errors import InputError, UnavailableError
from memory.provenance import origins
from memory.text.strings import one_line
from memory.values import kinds
from memory.values.details import Owner
from memory.values.entries import Entry, Item
from memory.values.records import Origin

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
        about = [first.author]
        if isinstance(first, Item):
            about = [f"#{first.id}", "inferred"] if first.inferred else [f"#{first.id}"]
        return Line(text=f"{self.text} ({', '.join(about)})", url=first.url)


async def hand_off(turn: Turn, evidence: Evidence, scope: Scope, recipient: Mention | None) -> None:
    zones = await reader.zones_of(turn.bot, scope.lines)
    summary = await summaries.summarise(turn.bot, scope.lines, zones)
    # Those that are recorded already come as items. The rest are recorded, with their Undo, once the talk rests.
    longest = sorted(scope.conversations, key=lambda one: -len(one.lines))
    findings = [
        finding
        for position, conversation in enumerate(longest)
        for finding, _ in await reader.new_findings(
            turn.bot, evidence, conversation, use_model=position < _MOST_MODEL_READS
        )
    ]
    async with turn.bot.store.transaction() as session:
        await session.lock(turn.place.id)
        if not await origins.intact(session, await evidence.origins(session), turn.started_at):
            raise UnavailableError("A message changed while its handoff was written.")
        still_open = await open_work.roll_forward(turn, session, evidence, scope, summary, zones)
        points = _points(scope, summary, findings, still_open, zones)
        if not any(points.values()):
            since = " since its last handoff" if scope.previous else ""
            raise InputError(f"There is nothing to hand off from {scope.name}{since}.")
        sources = [source for section in points.values() for point in section for source in point.sources]
        made_from = await evidence.origins_of(session, sources)
        saved = await _store(turn, session, scope, _data(scope, points, recipient), made_from)
        await turn.reply(session, "command", _reply(turn, scope, points, saved, recipient), evidence, private=False)


def _points(
    scope: Scope, summary: Summary, findings: list[Finding], still_open: list[Item], zones: dict[int, tzinfo]
) -> dict[str, list[Point]]:
    points: dict[str, list[Point]] = {name: [] for name in _SECTIONS}
    settled = [item for item in scope.items if item.context_type not in (*kinds.TO_DO, kinds.HANDOFF)]
    for item in (*sorted(settled, key=lambda one: one.said_at), *still_open):
        text = one_line(item.content, 300)
        if item.doubted_by is not None:
            text += " (possibly outdated)"
        owner = Owner.of(item).name
        text = f"{owner}: {text}" if owner and not text.lstrip("@").startswith(owner) else text
        points[_BY_KIND.get(item.context_type, "facts")].append(Point(text, (item,)))
    for finding in findings:
        points[_BY_KIND.get(finding.context_type, "facts")].append(
            Point(one_line(finding.text, 300), tuple(finding.sources))
        )
    quoted = {
        source.source.message_id
        for section in points.values()
        for point in section
        for source in point.sources[:1]
        if source.source
    }
    points["facts"] += [
        Point(open_work.pinned(note, zones), note.sources)
        for note in summary.facts
        if note.lines[0].message_id not in quoted
    ]
    for name in _SINGLE:
        if note := getattr(summary, name):
            points[name] = [Point(open_work.pinned(note, zones), note.sources)]
    return points


def _data(scope: Scope, points: dict[str, list[Point]], recipient: Mention | None) -> dict[str, Any]:
    """No links are stored: whether a source may be shown depends on who reads it."""
    data: dict[str, Any] = {"title": f"Handoff: {scope.address.feature_name}"}
    for name, section in points.items():
        texts = [point.text for point in section]
        data[name] = "".join(texts) if name in _SINGLE else texts
    pointed = [
        first.address for section in points.values() for point in section if isinstance(first := point.sources[0], Item)
    ]
    data["context_pointers"] = [
        {"feature_name": one.feature_name, "context_type": one.context_type, "context_key": one.context_key}
        for one in pointed
    ]
    return data | (Owner(recipient.label.lstrip("@"), recipient.id).as_data() if recipient else {})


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
    if not scope.whole:
        notes.append("I could see only part of this thread.")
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
