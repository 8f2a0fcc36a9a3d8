"""What needs a person's eye: open conflicts, inferences that nobody has confirmed, and items that may be stale."""

from datetime import timedelta

from memory.access import audit, people, places
from memory.content import curation, read
from memory.database import Session
from memory.values import kinds
from memory.values.audience import Audience, current
from memory.values.records import Actor, Entry, Person, Place

OLD = timedelta(days=180)
# Tasks, questions and handoffs are closed, not confirmed.
_LASTING = f"e.context_type <> 'message' AND e.context_type NOT IN {(kinds.TASK, kinds.QUESTION, kinds.HANDOFF)}"
_UNCONFIRMED = "(v.method = 'inferred' AND v.confirmed_at IS NULL)"
_LONG_AGO = "now() - CAST(:old AS interval)"


async def conflicts(session: Session, audience: Audience, limit: int) -> list[tuple[Entry, Entry]]:
    """The newer and the older of each pair, where the audience can see both and both are current."""
    rows = await session.rows(
        f"""SELECT fresh.id AS new_id, stale.id AS old_id FROM links pair
            JOIN entries fresh ON fresh.id = pair.new_id
            JOIN versions v ON v.id = pair.old_version_id
            JOIN entries stale ON stale.id = v.item_id AND stale.version_id = v.id
            WHERE pair.relation = 'contradicts' AND {current("fresh")} AND {current("stale")}
            ORDER BY fresh.said_at DESC LIMIT :limit""",
        limit=limit,
        **audience.bindings,
    )
    found = {one.id: one for one in await read.among(session, audience, [one for row in rows for one in row])}
    return [(found[new], found[old]) for new, old in rows if new in found and old in found]


async def unconfirmed(session: Session, audience: Audience, limit: int) -> list[Entry]:
    where = f"{_LASTING} AND {_UNCONFIRMED}"
    return await read.select(session, audience, where, "ORDER BY e.said_at DESC LIMIT :limit", limit=limit)


async def stale(session: Session, audience: Audience, left: list[int], limit: int) -> list[Entry]:
    """Old items, and those whose author is one of `left`. Confirming one sets it aside until it is old again."""
    where = f"""{_LASTING} AND NOT {_UNCONFIRMED} AND coalesce(v.confirmed_at < {_LONG_AGO}, true)
                AND (e.said_at < {_LONG_AGO} OR e.author_id = ANY(:left))"""
    tail = "ORDER BY e.importance DESC, e.said_at LIMIT :limit"
    return await read.select(session, audience, where, tail, old=OLD, left=left, limit=limit)


async def authors(session: Session, audience: Audience) -> list[tuple[Person, Place]]:
    """Each with a place that they wrote an item in. Those whose standing was checked longest ago come first."""
    rows = await session.rows(
        f"""SELECT e.author_id, max(coalesce(e.source_place_id, e.place_id)) AS place_id
            FROM entries e JOIN people author ON author.id = e.author_id WHERE {_LASTING} AND {current("e")}
            GROUP BY e.author_id, author.checked_at ORDER BY author.checked_at NULLS FIRST""",
        **audience.bindings,
    )
    return [(await people.get(session, row.author_id), await places.get(session, row.place_id)) for row in rows]


async def confirm(session: Session, actor: Actor, item_id: int) -> None:
    item = await curation.changeable(session, actor, item_id)
    await session.run("UPDATE versions SET confirmed_at = clock_timestamp() WHERE id = :id", id=item.version_id)
    await audit.record(session, actor.person.id, "said it is still true", item.address.place_id, item.id)
