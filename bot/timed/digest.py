"""A digest: what happened since the last one, and what is waiting. Items are told by code, and talk by the model."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, time, timedelta, tzinfo

from bot.answer import journal, summarising
from bot.answer.summarising import Point, Summary
from bot.chat.replies import Line, Reply, Section
from bot.llm import grounding
from bot.llm.completions import ModelError
from bot.turn.evidence import Evidence, Log, Past
from bot.turn.turn import Turn
from memory.text.periods import Period
from memory.text.strings import one_line
from memory.values import kinds
from memory.values.details import Handoff, Owner
from memory.values.entries import ArchivedMessage, Entry, Item
from memory.values.filters import Filters

_MOST_PLACES, _MOST_LINES, _MOST_WAITING = 15, 10, 200
_QUOTED, _QUOTED_EACH = 15, 3
_HANDOFFS_WAIT = timedelta(days=7)
_ASKED = (
    "Write the team's digest. Saved items are listed for you, so give only what the conversations add to them. "
    "Give nothing as current that is expired, replaced or changed later on. "
    "Keep a point to one matter, and cite every line that it uses."
)
logger = logging.getLogger(__name__)


@dataclass
class _Material:
    logs: list[Log]
    pasts: dict[int, Past]
    due: list[Item] = field(default_factory=list)
    handoffs: list[Item] = field(default_factory=list)
    # Asked of the bot.
    unanswered: list[ArchivedMessage] = field(default_factory=list)


async def write(turn: Turn, evidence: Evidence, period: Period) -> Reply | None:
    """None if there is nothing to say."""
    material = await _gather(turn, evidence, period)
    logs, notes = material.logs[:_MOST_PLACES], []
    if len(material.logs) > _MOST_PLACES:
        notes.append(f"That covers your {_MOST_PLACES} busiest channels.")
    summary = await _summary(turn, logs, notes)
    parts = _parts(turn, material, summary)
    sections = [Section(title=title, lines=_cut(lines)) for title, lines in parts.items() if lines]
    if summary is None:
        most = max(_QUOTED // max(len(logs), 1), _QUOTED_EACH)
        talk = [replace(log, saved=[], closed=[]) for log in logs if any(not line.from_bot for line in log.lines)]
        sections += [journal.section(log, "Said", turn.zone, most)[0] for log in talk]
    if not sections:
        return None
    text = f"Digest since {period.start.astimezone(turn.zone):%a %Y-%m-%d %H:%M} ({turn.zone})"
    return Reply(text=text, sections=tuple(sections), notes=tuple(notes))


async def _gather(turn: Turn, evidence: Evidence, period: Period) -> _Material:
    is_personal, place_ids = turn.place.kind == "direct", journal.covered(turn, evidence)
    here = Filters() if is_personal else Filters(place_id=turn.place.id)
    tonight = datetime.combine(turn.now.date() + timedelta(days=1), time(), turn.zone)

    def belongs(item: Item) -> bool:
        return not is_personal or _is_for(turn, item) or bool(item.source and item.source.place_id in place_ids)

    async with turn.bot.store.reading() as session:
        logs = await evidence.journal(session, place_ids, period, _MOST_PLACES + 1)
        material = _Material(logs, await evidence.pasts(session, [item for log in logs for item in log.saved]))
        with evidence.sifting() as keep:
            lately = replace(here, since=period.end - _HANDOFFS_WAIT)
            material.due = [*filter(belongs, await evidence.due_before(session, here, tonight, _MOST_WAITING))]
            material.handoffs = [
                *filter(belongs, await evidence.open_items(session, kinds.HANDOFF, lately, _MOST_WAITING))
            ]
            asked = await evidence.unanswered(session, _MOST_WAITING)
            material.unanswered = [
                one for one in asked if one.place_id in place_ids and period.start <= one.said_at < period.end
            ]
            keep([*material.due, *material.handoffs, *material.unanswered])
    return material


def _is_for(turn: Turn, item: Item) -> bool:
    owner = Owner.of(item)
    if owner.id is not None or owner.name is not None:
        return owner.id == turn.person.ref.id if owner.id else owner.name == turn.person.name
    return item.context_type == kinds.TASK and item.author_id == turn.person.id


async def _summary(turn: Turn, logs: list[Log], notes: list[str]) -> Summary | None:
    if turn.bot.model is None or not any(log.lines for log in logs):
        return None
    try:
        summary = await summarising.summarise(turn, turn.bot.model, _ASKED, logs, for_all=turn.place.kind != "direct")
    except ModelError as error:
        logger.warning("The language model %s, so a digest quotes people.", error)
        notes.append(f"The language model {error}, so this is in people's own words.")
        return None
    notes += summary.left_out
    return summary


def _parts(turn: Turn, material: _Material, summary: Summary | None) -> dict[str, list[Line]]:
    is_personal, logs = turn.place.kind == "direct", material.logs[:_MOST_PLACES]
    saved = sorted({item.id: item for log in logs for item in log.saved}.values(), key=lambda item: item.said_at)
    waiting = [*material.due, *material.handoffs]
    new_tasks = [item for item in saved if item.context_type == kinds.TASK and not item.closed and item not in waiting]
    mine = [item for item in (*waiting, *new_tasks) if is_personal and _is_for(turn, item)]

    def items(found: Sequence[Item], *wanted: str) -> list[Line]:
        chosen = [one for one in found if not wanted or one.context_type in wanted]
        return [_line(one, material.pasts, is_personal) for one in chosen if found is mine or one not in mine]

    def told(name: str) -> list[Line]:
        points: list[Point] = getattr(summary.points, name) if summary else []
        return [line for point in points if summary and (line := _told(point, summary.read, turn.zone, is_personal))]

    facts = [
        one for one in saved if one.context_type not in (*kinds.TO_DO, kinds.DECISION, kinds.FAILURE, kinds.HANDOFF)
    ]
    closed = [one for log in logs for one in log.closed]
    asked = [journal.quote(one, turn.zone) for one in material.unanswered]
    return {
        "Needs you": items(mine) + told("for_reader") if is_personal else [],
        "Decided": items(saved, kinds.DECISION) + told("decided"),
        "What failed": items(saved, kinds.FAILURE),
        "What changed": items([*facts, *closed]),
        "Due or overdue": items(material.due),
        "New tasks": items(new_tasks),
        "Handoffs waiting": items(material.handoffs),
        "Questions without an answer": items([one for one in saved if not one.closed], kinds.QUESTION) + asked,
        "What happened": told("happened"),
        "Still open": told("open") + ([] if is_personal else told("for_reader")),
    }


def _where(entry: Entry, is_personal: bool) -> str:
    return f"#{entry.source.channel_name}: " if is_personal and entry.source and entry.source.channel_name else ""


def _line(item: Item, pasts: dict[int, Past], is_personal: bool) -> Line:
    text, owner = item.content, Owner.of(item).name
    if item.context_type == kinds.HANDOFF:
        text = f"For {owner or 'anyone'}, from {item.author}: {Handoff.of(item).headline}"
    elif owner and owner not in text:
        text = f"{owner}: {text}"
    for old in pasts.get(item.id, Past()).replaced[:1]:
        text = f"{one_line(text, 250)}, which replaces “{one_line(old.content, 120)}”"
    return journal.line(_where(item, is_personal) + text, item, 400)


def _told(point: Point, read: dict[int, Entry], zone: tzinfo, is_personal: bool) -> Line | None:
    """None if it only repeats items, which are listed anyway, or has a number that its sources don't."""
    cited = [read[one] for one in point.ids]
    times = [f"{one.said_at.astimezone(zone):%d %H:%M}" for one in cited]
    if isinstance(cited[0], Item) or not grounding.has_known_numbers(point.text, [*grounding.told(cited), *times]):
        return None
    numbers = ", ".join(f"#{one.id}" for one in cited)
    return journal.line(f"{_where(cited[0], is_personal)}{one_line(point.text, 400)} ({numbers})", cited[0], 600)


def _cut(lines: list[Line]) -> tuple[Line, ...]:
    more = [Line(text=f"Those are {_MOST_LINES} of {len(lines)}.")] if len(lines) > _MOST_LINES else []
    return (*lines[:_MOST_LINES], *more)
