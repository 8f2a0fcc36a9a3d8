"""What happened in a place, told without a model: its items, and then its conversations in people's own words."""

from datetime import tzinfo

from bot.chat.replies import Line, Section
from bot.turn.evidence import Evidence, Log
from bot.turn.turn import Turn
from memory.text.strings import one_line
from memory.values import caveats, kinds
from memory.values.details import Handoff
from memory.values.entries import ArchivedMessage, Entry, Item
from memory.views import talks

_MOST_ITEMS = 8
_LOGGED = {kinds.DECISION: "Decided", kinds.FAILURE: "Failed", kinds.TASK: "Task opened", kinds.HANDOFF: "Handed off"}


def covered(turn: Turn, evidence: Evidence) -> list[int]:
    """This place, or in a direct chat, all the person's channels."""
    return sorted(evidence.audience.places - {turn.place.id}) if turn.place.kind == "direct" else [turn.place.id]


def line(text: str, source: Entry, longest: int = 200) -> Line:
    number = f" (#{source.id})" if isinstance(source, Item) else ""
    return Line(text=" ".join([one_line(text, longest) + number, *caveats.of(source)]), url=source.url)


def quote(said: ArchivedMessage, zone: tzinfo) -> Line:
    return line(f"{said.said_at.astimezone(zone):%a %H:%M} {_spoken(said)}", said, 260)


def _spoken(said: ArchivedMessage) -> str:
    return f"{said.author}{' (bot)' if said.from_bot else ''}: {said.text[:1000]}"


def gist(item: Item) -> str:
    return (item.context_type == kinds.HANDOFF and Handoff.of(item).goal) or item.content


def section(log: Log, prefix: str, zone: tzinfo, most_lines: int) -> tuple[Section, list[Entry]]:
    """And all that it shows."""
    lines: list[Line] = []
    shown: list[Entry] = []
    saved = [item for item in log.saved if item not in log.closed]
    groups = [(verb, [item for item in saved if item.context_type == kind]) for kind, verb in _LOGGED.items()]
    groups.append(("Task closed", log.closed))
    groups.append(("Saved", [item for item in log.saved if item.context_type not in (*_LOGGED, kinds.QUESTION)]))
    for verb, found in groups:
        shown += found[-_MOST_ITEMS:]
        lines += [line(f"{verb}: {gist(item)}", item) for item in found[-_MOST_ITEMS:]]
        if len(found) > _MOST_ITEMS:
            lines.append(Line(text=f"{verb}: those are the latest {_MOST_ITEMS} of {len(found)}."))
    count = 0
    for talk, quoted in talks.excerpts(log.talks, most_lines):
        first, *rest = said = [talk.root, *quoted] if talk.root and not talk.root.superseded else quoted
        lines += [quote(first, zone), *(line(f"↳ {_spoken(one)}", one, 260) for one in rest)]
        shown += said
        count += len(quoted)
    if count < log.messages:
        others = f" and {len(log.people) - 4} more" if len(log.people) > 4 else ""
        lines.append(
            Line(text=f"That is {count} of {log.messages:,} messages, from {', '.join(log.people[:4])}{others}.")
        )
    name = f"#{log.place.name}" if log.place.name else "a chat"
    return Section(title=f"{prefix} in {name}" if prefix else name.capitalize(), lines=tuple(lines)), shown
