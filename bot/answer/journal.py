"""What happened over a period: `/teamlore journal`, and the questions that mean it."""

from datetime import timedelta

from bot.chat.replies import Line, Reply, Section
from bot.turn.evidence import Evidence, Log
from bot.turn.turn import Turn
from memory.text.periods import Period
from memory.text.strings import one_line
from memory.values import caveats, kinds
from memory.values.details import Handoff
from memory.values.entries import Entry, Item

_MOST_PLACES = 15
_MOST_LINES = 8
_LOGGED = {kinds.DECISION: "Decided", kinds.FAILURE: "Failed", kinds.TASK: "Task opened", kinds.HANDOFF: "Handed off"}


def covered(turn: Turn, evidence: Evidence) -> list[int]:
    """This place, or in a direct chat, all the person's channels."""
    return sorted(evidence.audience.places - {turn.place.id}) if turn.place.kind == "direct" else [turn.place.id]


async def show(turn: Turn, period: Period, purpose: str, *, private: bool) -> None:
    evidence = await turn.evidence(private=private)
    first, last = (
        moment.astimezone(turn.zone).date() for moment in (period.start, period.end - timedelta(microseconds=1))
    )
    when = f"{first:%A} {first}" if first >= last else f"{first} to {last}"
    async with turn.bot.store.transaction() as session:
        logs = await evidence.journal(session, covered(turn, evidence), period, _MOST_PLACES + 1)
        is_cut = len(logs) > _MOST_PLACES
        reply = Reply(
            text=f"The journal {'for' if logs else 'has nothing for'} {when} ({turn.zone}).",
            sections=tuple(section(log, "") for log in logs[:_MOST_PLACES]),
            notes=("Quieter channels are left out. Ask in one of them for its own journal.",) if is_cut else (),
        )
        await turn.reply(session, purpose, reply, evidence, private=private)


def line(text: str, source: Entry) -> Line:
    number = f" (#{source.id})" if isinstance(source, Item) else ""
    return Line(text=" ".join([one_line(text, 200) + number, *caveats.of(source)]), url=source.url)


def _activity(log: Log) -> Line:
    others = f" and {len(log.people) - 4} more" if len(log.people) > 4 else ""
    count = f"{log.messages} {'message' if log.messages == 1 else 'messages'}"
    return Line(text=f"{count} from {', '.join(log.people[:4])}{others}")


def _gist(item: Item) -> str:
    return (item.context_type == kinds.HANDOFF and Handoff.of(item).goal) or item.content


def section(log: Log, prefix: str) -> Section:
    lines = [_activity(log)] if log.people else []
    lines += [line(f"Thread of {length}: {first.text}", first) for first, length in log.threads]
    lines += [line(f"Topic: {subject}", first) for subject, first in log.subjects]
    groups = [(verb, [item for item in log.saved if item.context_type == kind]) for kind, verb in _LOGGED.items()]
    groups.append(("Task closed", log.closed))
    groups.append(("Saved", [item for item in log.saved if item.context_type not in (*_LOGGED, kinds.QUESTION)]))
    for verb, found in groups:
        lines += [line(f"{verb}: {_gist(item)}", item) for item in found[:_MOST_LINES]]
        if len(found) > _MOST_LINES:
            lines.append(Line(text=f"{verb}: {len(found) - _MOST_LINES} more"))
    name = f"#{log.place.name}" if log.place.name else "a chat"
    return Section(title=f"{prefix} in {name}" if prefix else name.capitalize(), lines=tuple(lines))
