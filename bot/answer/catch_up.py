"""Catching up on a period or a thread: what happened, what was decided, what is open, and what needs the asker."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from bot.answer import journal, summarising
from bot.answer.summarising import Point
from bot.chat.replies import Line, Reply, Section
from bot.llm.completions import ModelError
from bot.turn.evidence import Evidence, Log
from bot.turn.turn import Turn
from memory.text.periods import Period
from memory.values import kinds
from memory.values.details import Owner
from memory.values.entries import SEARCHED_ROLES, ArchivedMessage, Entry, Item
from memory.values.filters import Filters

_BY_DEFAULT = timedelta(days=7)
_MOST_PLACES, _MOST_TASKS, _MOST_ADDED = 15, 8, 15
# Of people's own words: in all, and at least for each place.
_QUOTED, _QUOTED_EACH = 30, 5
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Material:
    logs: list[Log]
    # It completes "Nothing was said".
    about: str
    # The asker's.
    tasks: list[Item]
    notes: list[str]


async def of_period(
    turn: Turn, evidence: Evidence, question: str, place_ids: list[int], since: datetime | None, until: datetime | None
) -> Reply:
    period = Period(since or (until or turn.now) - _BY_DEFAULT, until or turn.now + timedelta(seconds=1))
    last_moment = max(min(period.end - timedelta(microseconds=1), turn.now), period.start)
    first, last = (moment.astimezone(turn.zone).date() for moment in (period.start, last_moment))
    about = f"on {first:%A} {first}" if first >= last else f"from {first} to {last}"
    with evidence.sifting() as keep:
        async with turn.bot.store.reading() as session:
            logs = await evidence.journal(session, place_ids, period, _MOST_PLACES + 1)
            mine = Owner(turn.person.name, turn.person.ref.id)
            there = Filters(kinds.TASK, place_id=place_ids[0] if len(place_ids) == 1 else None)
            tasks = await evidence.list_items(session, there, "open", mine, _MOST_TASKS)
        notes = ["Quieter channels are left out. Name one to hear of it."] if len(logs) > _MOST_PLACES else []
        if tasks.total > _MOST_TASKS:
            notes.append(f"Those are {_MOST_TASKS} of your {tasks.total} open tasks. Ask me for them all.")
        material = _Material(logs[:_MOST_PLACES], f"{about} ({turn.zone})", tasks.entries, notes)
        reply, shown = await _tell(turn, question, material)
        keep(shown)
    return reply


async def of_thread(turn: Turn, evidence: Evidence, question: str, lines: Sequence[ArchivedMessage]) -> Reply:
    async with turn.bot.store.reading() as session:
        saved = await evidence.saved_in_thread(session, turn.place, turn.message.thread)
    # In a direct chat, all is said to the bot.
    said = [line for line in lines if line.role in SEARCHED_ROLES] or [line for line in lines if not line.is_answer]
    logs = [Log(turn.place, said, len(said), [], saved, [])] if said or saved else []
    return (await _tell(turn, question, _Material(logs, "in this thread", [], [])))[0]


async def _tell(turn: Turn, question: str, material: _Material) -> tuple[Reply, list[Entry]]:
    """And all that the reply was made from."""
    if not material.logs:
        return Reply(text=f"I have nothing that was said {material.about}."), []
    if turn.bot.model is None:
        return _in_own_words(turn, material, [])
    try:
        summary = await summarising.summarise(turn, turn.bot.model, question, material.logs)
    except ModelError as error:
        logger.warning("The language model %s.", error)
        return _in_own_words(turn, material, [f"The language model {error}, so this is in people's own words."])
    if not summary.cited:
        return _in_own_words(turn, material, [])
    # What people saved is told whether or not the model picked it.
    decisions = [item for log in material.logs for item in log.saved if item.context_type == kinds.DECISION]
    untold, owed = ([item for item in items if item.id not in summary.cited] for items in (decisions, material.tasks))
    decided, notes = untold[-_MOST_ADDED:], [*summary.left_out, *material.notes]
    if left_out := len(untold) - len(decided):
        notes.append(f"Those are {len(decisions) - left_out} of {len(decisions)} saved decisions. Ask me to list them.")
    parts = {
        "What happened": _lines(summary.points.happened, summary.read),
        "Decided": _lines(summary.points.decided, summary.read) + [_item(item) for item in decided],
        "Still open": _lines(summary.points.open, summary.read),
        f"For {turn.person.name}": _lines(summary.points.for_reader, summary.read) + [_item(item) for item in owed],
    }
    items = [summary.read[one] for one in summary.cited if isinstance(summary.read[one], Item)]
    reply = Reply(
        text=f"What went on {material.about}:",
        sections=tuple(Section(title=title, lines=tuple(lines)) for title, lines in parts.items() if lines),
        notes=tuple(notes),
        cites=tuple(item.id for item in (*items, *decided, *owed)),
    )
    return reply, [*summary.read.values(), *decided, *owed]


def _item(item: Item) -> Line:
    return journal.line(journal.gist(item), item, 300)


def _lines(points: Sequence[Point], read: dict[int, Entry]) -> list[Line]:
    return [journal.line(point.text, read[point.ids[0]], 400) for point in points]


def _in_own_words(turn: Turn, material: _Material, notes: list[str]) -> tuple[Reply, list[Entry]]:
    most = max(_QUOTED // len(material.logs), _QUOTED_EACH)
    drawn = [journal.section(log, "", turn.zone, most) for log in material.logs]
    sections, shown = [section for section, _ in drawn], [entry for _, entries in drawn for entry in entries]
    if material.tasks:
        sections.append(Section(title=f"Open tasks for {turn.person.name}", lines=tuple(map(_item, material.tasks))))
    shown += material.tasks
    cites = tuple(one.id for one in shown if isinstance(one, Item))
    text = f"What went on {material.about}:"
    return Reply(text=text, sections=tuple(sections), notes=(*material.notes, *notes), cites=cites), shown
