"""Reading the archive in order, through an audience."""

from datetime import datetime

from sqlalchemy import FromClause, func, select, union_all

from memory.content import rows
from memory.content.read import NEWEST_FIRST
from memory.database.expressions import Condition, Expression, any_of, equal, param
from memory.database.session import Reader
from memory.database.tables import ENTRIES
from memory.queue import readings
from memory.values.audience import Audience
from memory.values.entries import ArchivedMessage


def _in_thread(entries: FromClause, thread_id: Expression | str) -> list[Condition]:
    """As the index has it, where the top level is the thread ""."""
    in_place = entries.c.place_id == param("place_id")
    return [in_place, entries.c.tier == "message", func.coalesce(entries.c.thread_id, "") == thread_id]


_reply, _first = ENTRIES.alias("reply"), ENTRIES.alias("root")
_THREAD = rows.messages(
    ENTRIES.c.id.in_(
        union_all(
            select(_reply.c.id)
            .where(*_in_thread(_reply, param("thread_id")))
            .order_by(_reply.c.said_at.desc(), _reply.c.id.desc())
            .limit(param("limit")),
            select(_first.c.id).where(
                _first.c.place_id == param("place_id"),
                _first.c.tier == "message",
                _first.c.message_id == param("thread_id"),
            ),
        )
    ),
    order=[ENTRIES.c.said_at, ENTRIES.c.id],
)
_BETWEEN = rows.messages(
    ENTRIES.c.place_id == param("place_id"),
    ENTRIES.c.said_at >= param("since"),
    ENTRIES.c.said_at < param("until"),
    order=NEWEST_FIRST,
    paged=True,
)
_TOP_LEVEL = rows.messages(
    *_in_thread(ENTRIES, ""),
    ENTRIES.c.said_at.between(param("since"), param("until")),
    order=NEWEST_FIRST,
    paged=True,
)
_UNREAD = rows.messages(
    *readings.IS_UNREAD,
    (ENTRIES.c.said_at > param("since")) | (ENTRIES.c.id > param("after_id")),
    order=[ENTRIES.c.said_at, ENTRIES.c.id],
    paged=True,
)
_AMONG = rows.messages(
    *equal(ENTRIES, "place_id"), ENTRIES.c.message_id == any_of("ids"), order=[ENTRIES.c.said_at, ENTRIES.c.id]
)


async def among(session: Reader, audience: Audience, place_id: int, message_ids: list[str]) -> list[ArchivedMessage]:
    """Oldest first."""
    return await _AMONG.all(session, audience, place_id=place_id, ids=message_ids)


async def thread(
    session: Reader, audience: Audience, place_id: int, thread_id: str, limit: int
) -> list[ArchivedMessage]:
    """A thread's first message and its last `limit` replies, oldest first."""
    return await _THREAD.all(session, audience, place_id=place_id, thread_id=thread_id, limit=limit)


async def between(
    session: Reader, audience: Audience, place_id: int, since: datetime, until: datetime, limit: int
) -> list[ArchivedMessage]:
    """The last `limit` messages of a place in a period, whatever their thread, oldest first."""
    span = {"since": since, "until": until, "limit": limit, "skip": 0}
    return (await _BETWEEN.all(session, audience, place_id=place_id, **span))[::-1]


async def top_level(
    session: Reader, audience: Audience, place_id: int, since: datetime, until: datetime, limit: int
) -> list[ArchivedMessage]:
    """As `between`, but without replies, and with those of `until` itself."""
    span = {"since": since, "until": until, "limit": limit, "skip": 0}
    return (await _TOP_LEVEL.all(session, audience, place_id=place_id, **span))[::-1]


async def unread(
    session: Reader, audience: Audience, place_id: int, since: datetime, after_id: int, limit: int
) -> list[ArchivedMessage]:
    """The next that the model has not read, oldest first. `after_id` parts those that were said at `since` itself."""
    return await _UNREAD.all(session, audience, place_id=place_id, since=since, after_id=after_id, limit=limit, skip=0)
