"""Entries as a prompt shows them, within a budget: items a line each, and messages as conversations.

All that people wrote is inside a JSON string on one line, so no text can pose as another line or as a heading.
"""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo
from itertools import pairwise

from bot.llm import excerpts, prompts
from memory.text.strings import is_fingerprint, one_line
from memory.values import caveats
from memory.values.entries import ArchivedMessage, DocumentPart, Entry, Item
from memory.views import budget

_SHORTEST_LINE, _SHORTEST_USEFUL = 8, 40
_GAP = "…"
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


@dataclass(frozen=True)
class _Line:
    entry: Entry
    # What follows its label.
    body: str


@functools.lru_cache(maxsize=4096)
def _name(name: str) -> str:
    """A label is outside the quotes, so a name there keeps only what names are made of."""
    return one_line(re.sub(r"[^\w .'’@-]", " ", name[:200]), 40) or "Someone"


def _channel(entry: Entry) -> str | None:
    return f"#{_name(entry.source.channel_name)}" if entry.source and entry.source.channel_name else None


def _facts(entry: Entry, notes: Sequence[str]) -> dict[str, object]:
    facts: dict[str, object] = {}
    if isinstance(entry, DocumentPart):
        facts["file"] = " · ".join(entry.citation)
    elif isinstance(entry, Item):
        if not is_fingerprint(entry.key) and entry.key not in entry.text.casefold():
            facts["key"] = f"{entry.topic}/{entry.key}"
        if entry.inferred:
            facts["inferred"] = True
    elif entry.reactions:
        facts["reactions"] = excerpts.reactions(entry)
    if told := [*notes, *caveats.of(entry)]:
        facts["notes"] = told
    return facts


@dataclass
class Sheet:
    left: int
    zone: tzinfo
    # Conversations stand oldest first, and not in the order in which they were added.
    in_order: bool = False
    # For a message's id, the id of the one before it, where that is known.
    before: dict[int, int] = field(default_factory=dict)
    # What one of these holds is not repeated here.
    elsewhere: Sequence["Sheet"] = ()
    _skipped: set[object] = field(default_factory=set)
    _lines: dict[object, _Line] = field(default_factory=dict)
    _paid: set[object] = field(default_factory=set)
    _times: dict[datetime, tuple[str, str]] = field(default_factory=dict)

    @property
    def entries(self) -> list[Entry]:
        return [line.entry for line in self._lines.values()]

    def __contains__(self, entry: Entry) -> bool:
        key = self._key(entry)
        return key in self._lines or any(key in one._lines or key in one._skipped for one in (self, *self.elsewhere))

    def skip(self, place_id: int, message_id: str) -> None:
        self._skipped.add((place_id, message_id))

    def copy(self) -> "Sheet":
        return replace(self, _lines=dict(self._lines), _paid=set(self._paid))

    def add(self, entry: Entry, most: int, *, notes: Sequence[str] = (), passage: str = "", spare: int = 0) -> bool:
        """Whether it is on the sheet now. Its text is cut to `most` tokens, and `spare` tokens stay unspent."""
        if entry in self:
            return True
        if self.left - spare < _SHORTEST_LINE:
            return False
        facts, extras = _facts(entry, notes), self._extras(entry)
        tail = f" {prompts.quoted(facts)}" if facts else ""
        label = self._label(entry) + tail + "".join(text for key, text in extras.items() if key not in self._paid)
        room = self.left - spare - budget.tokens(label) + 1
        text = entry.text[: 8 * most]
        if budget.tokens(text) > most and (start := entry.text.find(passage)) > 0:
            text = "…" + entry.text[start : start + 8 * most]
        allowed = max(min(most, room - 3), _SHORTEST_USEFUL)
        body = prompts.quoted(budget.shorten(text, allowed))
        if (cost := budget.tokens(body)) > room:
            return False
        self.left = room + spare - cost - 1
        self._lines[self._key(entry)] = _Line(entry, body + tail)
        self._paid.update(extras)
        return True

    def add_in_turn(self, entries: Iterable[Entry], most: int, *, spare: int = 0) -> int:
        """Until one doesn't fit. Returns how many did."""
        count = 0
        for entry in entries:
            if not self.add(entry, most, spare=spare):
                break
            count += 1
        return count

    def link(self, lines: Sequence[ArchivedMessage]) -> None:
        """Nothing is missing between these, which are oldest first."""
        talks: dict[object, list[int]] = defaultdict(list)
        for line in lines:
            talks[line.place_id, line.thread].append(line.id)
            if line.thread_id is None:
                talks[line.place_id].append(line.id)
        self.before.update((later, earlier) for ids in talks.values() for earlier, later in pairwise(ids))

    def render(self) -> list[str]:
        alone = [line for line in self._lines.values() if not isinstance(line.entry, ArchivedMessage)]
        drawn = [f"{self._label(line.entry)}{line.body}" for line in alone]
        for talk in self._conversations():
            drawn += [
                self._heading(talk[0], threaded=any(one.thread_id for one in talk)),
                *self._draw(talk, self.before),
            ]
        return drawn

    def render_as_one(self) -> list[str]:
        """For a thread that has no gaps."""
        return self._draw(sorted(self._messages, key=lambda line: line.said_at), None)

    @property
    def _messages(self) -> list[ArchivedMessage]:
        return [entry for entry in self.entries if isinstance(entry, ArchivedMessage)]

    def _conversations(self) -> list[list[ArchivedMessage]]:
        threads = {(line.place_id, line.thread_id) for line in self._messages}
        talks: dict[object, list[ArchivedMessage]] = defaultdict(list)
        for line in self._messages:
            thread = line.place_id, line.thread
            talks[thread if thread in threads else self._talk(line)].append(line)
        found = [sorted(talk, key=lambda line: (line.said_at, line.id)) for talk in talks.values()]
        return sorted(found, key=lambda talk: talk[0].said_at) if self.in_order else found

    def _draw(self, talk: Sequence[ArchivedMessage], before: Mapping[int, int] | None) -> list[str]:
        """The day and the time are given when they change."""
        drawn: list[str] = []
        day, minute = self._day(talk[0]) if talk and before is not None else "", ""
        for position, line in enumerate(talk):
            if position and before is not None and before.get(line.id) != talk[position - 1].id:
                drawn.append(_GAP)
            when = ""
            if not line.is_answer:
                its_day, its_minute = self._when(line)
                when = f"{its_day} {its_minute}" if its_day != day else its_minute if its_minute != minute else ""
                day, minute = its_day, its_minute
            drawn.append(self._label(line, when) + self._lines[self._key(line)].body)
        return drawn

    def _label(self, entry: Entry, when: str = "") -> str:
        if isinstance(entry, ArchivedMessage):
            who = _name(entry.author) + (" (bot)" if entry.from_bot else "")
            return f"{f'#{entry.id} ' if entry.is_citable else ''}{when}{who}: "
        about = [f"#{entry.id} {_name(entry.kind)}", _name(entry.author), self._day(entry), _channel(entry)]
        return f"{', '.join(filter(None, about))}: "

    def _heading(self, first: ArchivedMessage, *, threaded: bool) -> str:
        return f"{'A thread in' if threaded else 'In'} {_channel(first) or 'a chat'}, {self._day(first)}"

    def _extras(self, entry: Entry) -> dict[object, str]:
        """What it may bring with it, unless another line has already."""
        if not isinstance(entry, ArchivedMessage):
            return {}
        day, minute = self._when(entry)
        talk = self._talk(entry)
        if (talk, day) in self._paid:
            return {(talk, day, minute): minute}
        heading = self._heading(entry, threaded=entry.thread_id is not None)
        return {talk: heading.removesuffix(day), (talk, day): day, (talk, day, minute): minute}

    def _talk(self, line: ArchivedMessage) -> object:
        return line.place_id, line.thread_id or self._day(line)

    def _day(self, entry: Entry) -> str:
        return self._when(entry)[0]

    def _when(self, entry: Entry) -> tuple[str, str]:
        """Its day and its minute."""
        if (known := self._times.get(entry.said_at)) is None:
            at = entry.said_at.astimezone(self.zone)
            known = self._times[entry.said_at] = (
                f"{_WEEKDAYS[at.weekday()]} {at.date()}",
                f"{at.hour:02}:{at.minute:02} ",
            )
        return known

    @staticmethod
    def _key(entry: Entry) -> object:
        return (entry.place_id, entry.message_id) if isinstance(entry, ArchivedMessage) else entry.id
