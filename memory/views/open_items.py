"""What is still open: tasks, questions, and handoffs to be accepted."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Boolean, Text, case

from memory.content import rows
from memory.content.filtering import per_filters
from memory.database.expressions import any_of, equal, param
from memory.database.session import Reader
from memory.database.tables import ENTRIES, VERSIONS
from memory.values import kinds
from memory.values.audience import Audience
from memory.values.entries import Item
from memory.values.filters import Filters
from memory.values.records import Actor, Person
from memory.views.listing import IS_THEIRS, Counted, Listing, State

# A handoff that an agent saved awaits nobody.
_AWAITS_SOMEONE = (ENTRIES.c.context_type != kinds.HANDOFF) | (VERSIONS.c.method == "inferred")
_STILL_OPEN = per_filters(
    lambda matches: rows.items(
        *equal(ENTRIES, "context_type"),
        ~rows.IS_CLOSED,
        _AWAITS_SOMEONE,
        matches | IS_THEIRS,
        order=[IS_THEIRS.desc(), ENTRIES.c.said_at],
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


_state = param("state", Text)
_TO_DO = Counted.items(
    ENTRIES.c.context_type == any_of("context_types"),
    _AWAITS_SOMEONE,
    (_state == "all") | ((_state == "done") == rows.IS_CLOSED),
    IS_THEIRS | ~param("only_theirs", Boolean),
    order=[rows.IS_CLOSED, IS_THEIRS.desc(), case((~rows.IS_CLOSED, VERSIONS.c.deadline)), ENTRIES.c.said_at.desc()],
)


def _owner(person: Person | None) -> dict[str, str | None]:
    return {"owner": person.name, "owner_id": person.ref.id} if person else {"owner": None, "owner_id": None}


async def listed(
    session: Reader,
    actor: Actor,
    context_types: Sequence[str],
    state: State,
    limit: int,
    skip: int = 0,
    *,
    only_theirs: bool = False,
) -> Listing[Item]:
    """The open ones first, their own ahead of others', and then by when they are due."""
    values = {"context_types": list(context_types), "state": state, "only_theirs": only_theirs}
    return await _TO_DO.page(session, actor.audience, limit, skip, **_owner(actor.person), **values)


async def due_before(session: Reader, audience: Audience, filters: Filters, before: datetime, limit: int) -> list[Item]:
    """Open tasks, the latest deadline first."""
    return await _DUE_BEFORE(filters).all(session, audience, before=before, limit=limit, skip=0, **filters.bindings)


async def of_kind(
    session: Reader, audience: Audience, context_type: str, filters: Filters, limit: int, *, of: Person | None = None
) -> list[Item]:
    """Oldest first. With `of`, that person's come first, and from wherever they are."""
    values = {"context_type": context_type, **_owner(of), "limit": limit, "skip": 0}
    return await _STILL_OPEN(filters).all(session, audience, **values, **filters.bindings)
