"""Reading the archive in order, through an audience."""

from datetime import datetime, timedelta

from sqlalchemy import FromClause, func, select, union_all

from memory.content import rows
from memory.content.read import NEWEST_FIRST
from memory.database.expressions import Condition, Expression, equal, has_row, param
from memory.database.session import Reader
from memory.database.tables import ENTRIES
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
_UNTHREADED = rows.messages(
    *_in_thread(ENTRIES, ""),
    ~has_row(_reply, *_in_thread(_reply, ENTRIES.c.message_id), _reply.c.role != "answer"),
    order=NEWEST_FIRST,
    paged=True,
)


_ONE = rows.messages(*equal(ENTRIES, "place_id", "message_id"))


async def message(session: Reader, audience: Audience, place_id: int, message_id: str) -> ArchivedMessage | None:
    return await _ONE.first(session, audience, place_id=place_id, message_id=message_id)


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


async def unthreaded(
    session: Reader, audience: Audience, place_id: int, span: timedelta, limit: int
) -> list[ArchivedMessage]:
    """The latest top-level messages that people haven't replied to in a thread, oldest first."""
    found = await _UNTHREADED.all(session, audience, place_id=place_id, limit=limit, skip=0)
    return [line for line in found if line.said_at > found[0].said_at - span][::-1]
