"""Writes a handoff. With no model it lists what is saved and quotes people, and claims no more than that."""

import logging
from datetime import tzinfo

from bot.chat.events import Mention
from bot.handoff import by_model, sheet
from bot.handoff.scope import Scope
from bot.handoff.sheet import OPEN, TITLES, Point, Sheet
from bot.llm.completions import ModelError
from bot.turn.evidence import Evidence
from bot.turn.turn import Turn
from memory.errors import InputError
from memory.text.strings import one_line
from memory.values.details import Handoff
from memory.values.entries import ArchivedMessage

_OPENING, _LATEST = 2, 5
_MOST_POINTS, _MOST_CARRIED = 12, 10
logger = logging.getLogger(__name__)


async def write(turn: Turn, evidence: Evidence, scope: Scope, recipient: Mention | None) -> Sheet:
    points, notes = await _saved(turn, evidence, scope), []
    if not (scope.lines or any(points.values())):
        since = " since its last handoff" if scope.previous else ""
        raise InputError(f"There is nothing to hand off from {scope.name}{since}.")
    lacking = "With no language model, this"
    if (model := turn.bot.model) is not None:
        try:
            writer = await model.within_window(
                turn.bot.settings.context_tokens,
                lambda tokens: by_model.Writer(turn, evidence, scope, points, tokens).write(model),
            )
        except ModelError as error:
            logger.warning("The language model %s, so a handoff only lists and quotes.", error)
            lacking = f"The language model {error}, so this"
        else:
            points, notes, lacking = writer.points, writer.notes, ""
            points["timeline"] = _timed(points["timeline"], turn.zone)
    if scope.lines and (lacking or not points["stage"]):
        await _quote(turn, evidence, scope, points)
        quoted = f"{len(points['opening']) + len(points['latest'])} of {len(scope.lines):,} messages"
        notes.append(f"{lacking} lists what is saved, and quotes {quoted}." if lacking else f"It quotes {quoted}.")
    if not scope.whole:
        notes.append(f"I could see only part of {scope.name}.")
    if scope.previous is None:
        points["changed"] = []
    notes += _shorten(points)
    return Sheet(
        name=f"{scope.name}, since {scope.since.astimezone(turn.zone).date()}" if scope.since else scope.name,
        address=scope.address,
        read_at=turn.started_at,
        thread_id=turn.message.thread_id,
        url=turn.message.url,
        recipient=recipient,
        points=points,
        notes=notes,
    )


async def _saved(turn: Turn, evidence: Evidence, scope: Scope) -> dict[str, list[Point]]:
    points: dict[str, list[Point]] = {name: [] for name in TITLES}
    previous = scope.previous
    async with turn.bot.store.reading() as session:
        for item in scope.items:
            if not item.closed:
                points[sheet.section_of(item, previous)].append(await sheet.point_of_item(session, evidence, item))
        # A progress file's open questions are not items yet.
        if previous is not None and not previous.inferred:
            for text in Handoff.of(previous).open_questions[:_MOST_CARRIED]:
                points["open_questions"].append(await sheet.point_of(session, evidence, text, [previous]))
    return points


async def _quote(turn: Turn, evidence: Evidence, scope: Scope, points: dict[str, list[Point]]) -> None:
    def quoted(line: ArchivedMessage) -> str:
        who = f"{line.author} (bot)" if line.from_bot else line.author
        return f"{who}, {line.said_at.astimezone(turn.zone):%a %H:%M}: “{one_line(line.text, 300)}”"

    opening = [] if scope.since else scope.lines[:_OPENING]
    async with turn.bot.store.reading() as session:
        for name, lines in (("opening", opening), ("latest", scope.lines[len(opening) :][-_LATEST:])):
            points[name] = [await sheet.point_of(session, evidence, quoted(line), [line]) for line in lines]


def _timed(points: list[Point], zone: tzinfo) -> list[Point]:
    """The times are those of the messages, and never the model's."""
    timed = sorted(((one.said.at.astimezone(zone), one) for one in points if one.said), key=lambda one: one[0])
    return [one.model_copy(update={"text": f"{at:%a %Y-%m-%d %H:%M %Z} {one.text}"}) for at, one in timed]


def _shorten(points: dict[str, list[Point]]) -> list[str]:
    """Keeps the first few and the latest of a long list, and says so. What is open or gets closed is never cut."""
    cut = [name for name, some in points.items() if len(some) > _MOST_POINTS and name not in (*OPEN, "finished")]
    notes = [f"“{TITLES[name]}” shows {_MOST_POINTS} of {len(points[name])}." for name in cut]
    for name in cut:
        points[name] = points[name][:3] + points[name][3 - _MOST_POINTS :]
    return notes
