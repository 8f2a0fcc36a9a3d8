"""Things that stay open until someone closes them: tasks, questions, and handoffs to be accepted."""

from memory.access import audit, permissions
from memory.content import read
from memory.content.read import Filters
from memory.database import Session
from memory.errors import InputError, NotAllowedError
from memory.values import kinds
from memory.values.audience import Audience
from memory.values.records import Actor, Entry, Person

_CLOSED = ("done", "closed", "complete", "completed", "cancelled", "canceled", "resolved")
# A condition on `entries e` and `versions v`. Agents close a task in its data.
IS_OPEN = f"""(e.closed_at IS NULL AND lower(coalesce(CAST(v.context_data AS json) ->> 'status', '')) NOT IN {_CLOSED}
    AND coalesce(CAST(v.context_data AS json) ->> 'done', '') <> 'true')"""
_OWNER = "coalesce(CAST(v.context_data AS json) ->> 'owner_id', '')"


def is_closed(item: Entry) -> bool:
    says_so = str(item.data.get("status")).lower() in _CLOSED or item.data.get("done") in (True, "true")
    return item.closed_at is not None or (item.address.context_type in (kinds.TASK, kinds.QUESTION) and says_so)


async def still_open(
    session: Session, audience: Audience, context_type: str, filters: Filters, limit: int, *, of: Person | None = None
) -> list[Entry]:
    """Oldest first. With `of`, that person's come first, and from wherever they are."""
    where = f"e.context_type = :type AND e.context_type <> 'message' AND {IS_OPEN}"
    # A handoff that an agent saved awaits nobody.
    where += " AND v.method = 'inferred'" if context_type == kinds.HANDOFF else ""
    return await read.select(
        session,
        audience,
        f"{where} AND ({filters.sql} OR {_OWNER} = :owner)",
        f"ORDER BY coalesce({_OWNER} = :owner, false) DESC, e.said_at LIMIT :limit",
        type=context_type,
        owner=of.ref.id if of else None,
        limit=limit,
        **filters.bindings,
    )


async def close(session: Session, actor: Actor, item_id: int, *, handoff_version: int | None = None) -> Entry:
    """Closes a task or question, or accepts that version of a handoff. Returns the item as it was."""
    item = await read.get(session, actor.audience, item_id)
    await session.lock(item.address.place_id)
    owner, accepting = item.data.get("owner_id"), item.address.context_type == kinds.HANDOFF
    if not accepting and item.address.context_type not in (kinds.TASK, kinds.QUESTION):
        raise InputError(f"#{item_id} is a {item.kind}, not a task. `forget {item_id}` hides it.")
    if accepting and handoff_version not in (None, item.version_id):
        raise InputError(f"There is a newer handoff than that one. `history {item_id}` shows it.")
    if accepting and owner not in (None, actor.person.ref.id):
        raise NotAllowedError(f"That handoff is for {item.data.get('owner')}, so only they can accept it.")
    if owner != actor.person.ref.id:
        permissions.check_change(actor, item)
    if not is_closed(item):
        await mark_closed(session, item, actor.person.id)
    return item


async def mark_closed(session: Session, item: Entry, person_id: int) -> None:
    await session.run("UPDATE entries SET closed_at = clock_timestamp() WHERE id = :id", id=item.id)
    action = "accepted" if item.address.context_type == kinds.HANDOFF else "closed"
    await audit.record(session, person_id, action, item.address.place_id, item.id)


async def reopen(session: Session, actor: Actor, item_id: int) -> None:
    item = await read.get(session, actor.audience, item_id)
    if item.data.get("owner_id") != actor.person.ref.id:
        permissions.check_change(actor, item)
    await session.run("UPDATE entries SET closed_at = NULL WHERE id = :id", id=item_id)
    await audit.record(session, actor.person.id, "reopened", item.address.place_id, item_id)
