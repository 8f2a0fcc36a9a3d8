"""The journal: what happened in each place over a period.

It is worked out from the archive and the items whenever it is read. So it is never behind, and holds
nothing that its reader may not see or that was erased.
"""

import math
from collections import Counter
from dataclasses import dataclass

from sqlalchemy import select

from memory.access import places
from memory.access.visibility import sees
from memory.content import conversations, rows
from memory.content.filtering import belongs_to
from memory.database.expressions import Condition, Expression, any_of, count_of, equal, has_row, param
from memory.database.session import Reader
from memory.database.statements import Read
from memory.database.tables import ENTRIES, IS_ITEM, PLACES, WORD_COUNTS
from memory.text import offloading, words
from memory.text.periods import Period
from memory.values import kinds
from memory.values.audience import Audience
from memory.values.entries import ArchivedMessage, Entry, Item
from memory.values.records import Place
from memory.views.browsing import IS_BY_PEOPLE

_MOST_READ = 3000
_MOST_ITEMS = 200
_THREADS = 3
_SUBJECTS = 4
_CHATTER = set(
    words.of_text(
        """yes no not ok okay yeah thanks thank get got go going think know like need want see look good great sure
        one now today still out up make use try work let lets well right really maybe time way thing anyone lol"""
    )
)


@dataclass(frozen=True)
class Log:
    place: Place
    messages: int
    # The most active first.
    people: list[str]
    # The busiest threads, each by its first message here and with its length.
    threads: list[tuple[ArchivedMessage, int]]
    # Words that stood out, each with the first message that has it.
    subjects: list[tuple[str, ArchivedMessage]]
    saved: list[Item]
    closed: list[Item]

    @property
    def quoted(self) -> list[Entry]:
        return [*self.saved, *self.closed, *(line for line, _ in self.threads), *(line for _, line in self.subjects)]


def _within(moment: Expression) -> Condition:
    return (moment >= param("start")) & (moment < param("stop"))


_IN_PLACE, _IS_TASK = ENTRIES.c.place_id == PLACES.c.id, ENTRIES.c.context_type == kinds.TASK
_messages = count_of(ENTRIES, _IN_PLACE, _within(ENTRIES.c.said_at), IS_BY_PEOPLE).label("messages")
_ACTIVE = Read[tuple[int, int]](
    select(PLACES.c.id, _messages)
    .where(
        PLACES.c.id == any_of("ids"),
        sees(PLACES),
        has_row(ENTRIES, _IN_PLACE, _within(ENTRIES.c.said_at))
        | PLACES.c.id.in_(select(ENTRIES.c.place_id).where(_IS_TASK, IS_ITEM, _within(ENTRIES.c.closed_at))),
    )
    .order_by(_messages.desc(), PLACES.c.id)
    .limit(param("limit"))
)
_HERE = belongs_to(ENTRIES, "place_id")
_SAVED = rows.items(_HERE, _within(ENTRIES.c.said_at), order=[ENTRIES.c.said_at], paged=True)
_CLOSED = rows.items(_HERE, _IS_TASK, _within(ENTRIES.c.closed_at), order=[ENTRIES.c.closed_at], paged=True)
_WORD_COUNTS = Read[tuple[int, int]](
    select(WORD_COUNTS.c.word, WORD_COUNTS.c.passages).where(
        *equal(WORD_COUNTS, "place_id"), WORD_COUNTS.c.word == any_of("codes")
    )
)


async def logs(session: Reader, audience: Audience, place_ids: list[int], period: Period, limit: int) -> list[Log]:
    """For those of these places in which anything happened, the busiest first."""
    active = await session.all(
        _ACTIVE, ids=place_ids, start=period.start, stop=period.end, limit=limit, **audience.bindings
    )
    found = [await _log(session, audience, await places.get(session, one), count, period) for one, count in active]
    return [log for log in found if log.messages or log.saved or log.closed]


async def _log(session: Reader, audience: Audience, place: Place, count: int, period: Period) -> Log:
    lines = [
        line
        for line in await conversations.between(session, audience, place.id, period.start, period.end, _MOST_READ)
        if not line.from_bot
    ]
    chat = [line for line in lines if line.role == "chat"]
    values = {"place_id": place.id, "start": period.start, "stop": period.end, "limit": _MOST_ITEMS, "skip": 0}
    threads: dict[str, list[ArchivedMessage]] = {}
    for line in chat:
        threads.setdefault(line.thread, []).append(line)
    busiest = sorted((thread for thread in threads.values() if len(thread) > 1), key=len, reverse=True)[:_THREADS]
    return Log(
        place=place,
        messages=count,
        people=[name for name, _ in Counter(line.author for line in lines).most_common()],
        threads=[(thread[0], len(thread)) for thread in busiest],
        subjects=await _subjects(session, place, chat),
        saved=await _SAVED.all(session, audience, **values),
        closed=await _CLOSED.all(session, audience, **values),
    )


def _word_uses(lines: list[ArchivedMessage]) -> tuple[dict[str, tuple[str, ArchivedMessage]], dict[str, set[int]]]:
    """For each word: how and where it was first written, and the messages that hold it."""
    names = {word for name in {line.author for line in lines} for word in words.of_text(name)}
    first: dict[str, tuple[str, ArchivedMessage]] = {}
    uses: dict[str, set[int]] = {}
    for line in lines:
        for token in words.tokens(words.fold(line.text)):
            word = (words.of_token(token) or ("",))[-1]
            if len(token) > 2 and word and not token.isdigit() and word not in _CHATTER and word not in names:
                first.setdefault(word, (token, line))
                uses.setdefault(word, set()).add(line.id)
    return first, uses


async def _subjects(session: Reader, place: Place, lines: list[ArchivedMessage]) -> list[tuple[str, ArchivedMessage]]:
    """Words that came up often in the period, and less often in the place as a whole."""
    first, uses = await offloading.by_size(sum(len(line.text) for line in lines), lambda: _word_uses(lines))
    often = sorted((word for word in uses if len(uses[word]) > 1), key=lambda word: -len(uses[word]))[:200]
    held = dict(await session.all(_WORD_COUNTS, place_id=place.id, codes=[0, *map(words.code, often)]))
    often.sort(key=lambda word: -len(uses[word]) * math.log(1 + held.get(0, 1) / max(held.get(words.code(word), 1), 1)))
    chosen: list[str] = []
    for word in often:
        # A word that came up in the same messages as a chosen one is the same subject.
        twin = next((other for other in chosen if len(uses[word] & uses[other]) >= 0.7 * len(uses[word])), None)
        if twin is None and len(chosen) < _SUBJECTS:
            chosen.append(word)
        elif twin is not None and first[twin][0].count(",") < 2:
            first[twin] = f"{first[twin][0]}, {first[word][0]}", first[twin][1]
    return [first[word] for word in chosen]
