"""What is still open: tasks, questions, and handoffs to be accepted."""

from datetime import datetime

from sqlalchemy import Text, false, func

from memory.content import rows
from memory.content.filtering import per_filters
from memory.database.expressions import equal, param
from memory.database.session import Reader
from memory.database.tables import ENTRIES, VERSIONS
from memory.values import kinds
from memory.values.audience import Audience
from memory.values.entries import Item
from memory.values.filters import Filters
from memory.values.records import Person

_IS_THEIRS = func.coalesce(rows.data_field("owner_id") == param("owner_id", Text), false())
_STILL_OPEN = per_filters(
    lambda matches: rows.items(
        *equal(ENTRIES, "context_type"),
        ~rows.IS_CLOSED,
        # A handoff that an agent saved awaits nobody.
        (ENTRIES.c.context_type != kinds.HANDOFF) | (VERSIONS.c.method == "inferred"),
        matches | _IS_THEIRS,
        order=[_IS_THEIRS.desc(), ENTRIES.c.said_at],
        paged=True,
    )
)


_DUE_BEFORE = per_filters(
    lambda matches: rows.items(
        ENTRIES.c.context_type.in_(kinds.TO_DO),
        ~rows.IS_CLOSED,
        VERSIONS.c.deadline < param("before"),
        matches,
        order=[VERSIONS.c.deadline.desc()],
        paged=True,
    )
)


async def due_before(session: Reader, audience: Audience, filters: Filters, before: datetime, limit: int) -> list[Item]:
    """Open tasks, the latest deadline first."""
    return await _DUE_BEFORE(filters).all(session, audience, before=before, limit=limit, skip=0, **filters.bindings)


async def of_kind(
    session: Reader, audience: Audience, context_type: str, filters: Filters, limit: int, *, of: Person | None = None
) -> list[Item]:
    """Oldest first. With `of`, that person's come first, and from wherever they are."""
    values = {"context_type": context_type, "owner_id": of.ref.id if of else None, "limit": limit, "skip": 0}
    return await _STILL_OPEN(filters).all(session, audience, **values, **filters.bindings)
