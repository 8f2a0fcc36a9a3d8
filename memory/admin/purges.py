"""Erasing in bulk: all that one person wrote, or all of one place. Either is safe to interrupt and to repeat."""

from datetime import datetime

from memory.access import audit, places
from memory.content import erasure
from memory.database import Session
from memory.queue import inbox, outbox
from memory.store import Store
from memory.values.records import Person


async def erase_person(store: Store, person: Person, by: Person) -> None:
    """Their name stays, in the record of changes and wherever others wrote it."""
    async with store.transaction() as session:
        await session.run("UPDATE people SET erased_at = clock_timestamp() WHERE id = :id", id=person.id)
        await inbox.discard_by(session, str(person.ref))
        await audit.record(session, by.id, f"erased all by {person.ref}", places.ORGANISATION_ID, None)
        place_ids = await session.column("SELECT id FROM places ORDER BY id DESC")
    # Each place's lock is taken even if it seems to hold nothing, to wait out a save that is under way.
    for place_id in place_ids:
        async with store.transaction() as session:
            await session.lock(place_id)
            await _erase(session, "e.place_id = :place AND {0}.author_id = :person", place=place_id, person=person.id)
    async with store.transaction() as session:
        await _erase_made_from(session, "author_id", person.id)


async def erase_place(store: Store, place_id: int, by: Person | None, at: datetime | None = None) -> None:
    """What was published from it goes too, as it would with its message. `at` is when the platform deleted it."""
    async with store.transaction() as session:
        await session.lock(place_id)
        values = {"place": place_id, "at": at or await places.now(session)}
        await session.run("INSERT INTO gaps VALUES (:place, NULL, :at)", **values)
        await _erase(session, ":place IN (e.place_id, {0}.source_place_id) AND {0}.said_at <= :at", **values)
        await _erase_made_from(session, "place_id", place_id)
        await inbox.discard_in(session, place_id)
        await outbox.discard_in(session, place_id)
        await audit.record(session, by.id if by else None, "erased the place", place_id, None)


async def _erase(session: Session, where: str, **values: object) -> None:
    """`{0}` in `where` stands for a version, and then for a message."""
    versions = f"SELECT v.id FROM versions v JOIN entries e ON e.id = v.item_id WHERE {where.format('v')}"
    await erasure.drop_versions(session, await session.column(versions, **values))
    await session.run(f"DELETE FROM entries e WHERE context_type = 'message' AND {where.format('e')}", **values)


async def _erase_made_from(session: Session, column: str, value: int) -> None:
    # An origin with neither an item nor a message only names the place, and holds none of its text.
    quoted = "(item_id IS NOT NULL OR message_id IS NOT NULL)"
    await erasure.drop_made(session, f"{column} = :value AND {quoted}", value=value)
    await outbox.discard_matching(session, {column: value})
