"""The journal: what happened in each place over a period.

It is worked out from the archive and the items whenever it is read. So it is never behind, and holds
nothing that its reader may not see or that was erased.
"""

import math
from collections import Counter
from dataclasses import dataclass

from memory.access import places
from memory.content import archive, read
from memory.database import Session
from memory.text import words
from memory.text.periods import Period
from memory.values import kinds
from memory.values.audience import Audience, sees
from memory.values.records import Entry, Place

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
    threads: list[tuple[Entry, int]]
    # Words that stood out, each with the first message that has it.
    subjects: list[tuple[str, Entry]]
    saved: list[Entry]
    closed: list[Entry]


async def logs(session: Session, audience: Audience, place_ids: list[int], period: Period, limit: int) -> list[Log]:
    """For those of these places in which anything happened, the busiest first."""
    rows = await session.rows(
        f"""SELECT p.id, (SELECT count(*) FROM entries WHERE place_id = p.id AND said_at >= :start AND said_at < :stop
                          AND role IN ('chat', 'question')) AS messages
            FROM places p WHERE p.id = ANY(:ids) AND {sees("p")} AND (
                EXISTS (SELECT FROM entries WHERE place_id = p.id AND said_at >= :start AND said_at < :stop)
                OR p.id IN (SELECT place_id FROM entries WHERE context_type = 'task' AND context_type <> 'message'
                            AND closed_at >= :start AND closed_at < :stop))
            ORDER BY messages DESC, p.id LIMIT :limit""",
        ids=place_ids,
        start=period.start,
        stop=period.end,
        limit=limit,
        **audience.bindings,
    )
    found = [await _log(session, audience, await places.get(session, row.id), row.messages, period) for row in rows]
    return [log for log in found if log.messages or log.saved or log.closed]


async def _log(session: Session, audience: Audience, place: Place, count: int, period: Period) -> Log:
    lines = [
        line
        for line in await archive.between(session, audience, place.id, period.start, period.end, _MOST_READ)
        if not line.from_bot
    ]
    chat = [line for line in lines if line.role == "chat"]

    async def items(when: str) -> list[Entry]:
        where = f"""(e.place_id = :place OR (e.place_id = 1 AND e.source_place_id = :place))
            AND e.context_type <> 'message'
                    AND e.{when} >= :start AND e.{when} < :stop"""
        tail = f"ORDER BY e.{when} LIMIT {_MOST_ITEMS}"
        return await read.select(session, audience, where, tail, place=place.id, start=period.start, stop=period.end)

    threads: dict[str | None, list[Entry]] = {}
    for line in chat:
        threads.setdefault(line.thread, []).append(line)
    busiest = sorted((thread for thread in threads.values() if len(thread) > 1), key=len, reverse=True)[:_THREADS]
    return Log(
        place=place,
        messages=count,
        people=[name for name, _ in Counter(line.author for line in lines).most_common()],
        threads=[(thread[0], len(thread)) for thread in busiest],
        subjects=await _subjects(session, place, chat),
        saved=await items("said_at"),
        closed=[item for item in await items("closed_at") if item.address.context_type == kinds.TASK],
    )


async def _subjects(session: Session, place: Place, lines: list[Entry]) -> list[tuple[str, Entry]]:
    """Words that came up often in the period, and less often in the place as a whole."""
    names = {word for name in {line.author for line in lines} for word in words.of_text(name)}
    first: dict[str, tuple[str, Entry]] = {}
    uses: dict[str, set[int]] = {}
    for line in lines:
        for token in words.tokens(words.fold(line.text)):
            word = (words.of_token(token) or ("",))[-1]
            if len(token) > 2 and word and not token.isdigit() and word not in _CHATTER and word not in names:
                first.setdefault(word, (token, line))
                uses.setdefault(word, set()).add(line.id)
    often = sorted((word for word in uses if len(uses[word]) > 1), key=lambda word: -len(uses[word]))[:200]
    rows = await session.rows(
        "SELECT word, passages FROM word_counts WHERE place_id = :place AND word = ANY(:codes)",
        place=place.id,
        codes=[0, *map(words.code, often)],
    )
    held: dict[int, int] = dict(rows)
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
