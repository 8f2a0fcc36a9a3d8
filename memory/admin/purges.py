"""Erasing in bulk: all that one person wrote, or all of one place. Either is safe to interrupt and to repeat."""

from collections.abc import Callable
from datetime import datetime

from sqlalchemy import FromClause, Integer, delete, select

from memory.access import audit, people, places
from memory.content import erasure, quotations
from memory.database.expressions import Condition, equal, param
from memory.database.session import Session
from memory.database.statements import Read, Write
from memory.database.tables import ENTRIES, FEEDBACK, IS_ITEM, ORIGINS, PLACES, QUOTATIONS, REACTIONS, VERSIONS
from memory.provenance import gaps
from memory.queue import inbox, offers, outbox, schedules
from memory.store import Store
from memory.values.records import ORGANISATION_ID, Person


class _Purge:
    def __init__(self, column: str, matches: Callable[[FromClause], Condition]) -> None:
        """`matches` is given the versions, and then the other entries. `column` names the subject in `origins`."""
        self._column = column
        self._versions = Read[int](select(VERSIONS.c.id).where(ENTRIES.c.id == VERSIONS.c.item_id, matches(VERSIONS)))
        self._messages = Write[None](delete(ENTRIES).where(~IS_ITEM, matches(ENTRIES)))
        # An origin with neither an item nor a message only names the place, and holds none of its text.
        is_quoted = ORIGINS.c.item_id.is_not(None) | ORIGINS.c.message_id.is_not(None)
        self._made_from = erasure.made_from(*equal(ORIGINS, column), is_quoted)
        self._quoting = quotations.repeating(*equal(QUOTATIONS, column))
        reacted = REACTIONS.c.person_id if column == "author_id" else REACTIONS.c.place_id
        self._reactions = Write[None](delete(REACTIONS).where(reacted == param(column)))

    async def written(self, session: Session, **values: object) -> None:
        await erasure.drop_versions(session, await session.all(self._versions, **values))
        await session.run(self._messages, **values)

    async def made_from(self, session: Session, subject: int) -> None:
        await erasure.drop_made(session, self._made_from, **{self._column: subject})
        await erasure.drop_quotations(session, self._quoting, **{self._column: subject})
        await session.run(self._reactions, **{self._column: subject})
        await erasure.drop_unsent(session, {self._column: subject})


_IN_PLACE = ENTRIES.c.place_id == param("place_id")


def _is_by_person(said: FromClause) -> Condition:
    writers = [said.c.author_id, said.c.corrected_by] if said is VERSIONS else [said.c.author_id]
    return _IN_PLACE & param("person_id", Integer).in_(writers)


_PERSON = _Purge("author_id", _is_by_person)
_PLACE = _Purge(
    "place_id",
    lambda said: (_IN_PLACE | (said.c.source_place_id == param("place_id"))) & (said.c.said_at <= param("at")),
)
_DROP_FEEDBACK = Write[None](delete(FEEDBACK).where(*equal(FEEDBACK, "person_id")))
_PLACE_IDS = Read[int](select(PLACES.c.id).order_by(PLACES.c.id.desc()))


async def erase_person(store: Store, person: Person, by: Person) -> None:
    """Their name stays, in the record of changes and wherever others wrote it."""
    async with store.transaction() as session:
        await people.set_erased(session, person.id)
        await inbox.discard_by(session, str(person.ref))
        await audit.record(session, by.id, f"erased all by {person.ref}", ORGANISATION_ID, None)
        place_ids = await session.all(_PLACE_IDS)
    # Each place's lock is taken even if it seems to hold nothing, to wait out a save that is under way.
    for place_id in place_ids:
        async with store.transaction() as session:
            await session.lock(place_id)
            await _PERSON.written(session, place_id=place_id, person_id=person.id)
    async with store.transaction() as session:
        await _PERSON.made_from(session, person.id)
        await offers.discard_of(session, person.id)
        await session.run(_DROP_FEEDBACK, person_id=person.id)


async def erase_place(store: Store, place_id: int, by: Person | None, at: datetime | None = None) -> None:
    """What was published from it goes too, as it would with its message. `at` is when the platform deleted it."""
    async with store.transaction() as session:
        await session.lock(place_id)
        at = at or await places.now(session)
        await gaps.bar_until(session, place_id, at)
        await _PLACE.written(session, place_id=place_id, at=at)
        await _PLACE.made_from(session, place_id)
        await schedules.remove_in(session, place_id)
        await inbox.discard_in(session, place_id)
        await outbox.discard_in(session, place_id)
        await audit.record(session, by.id if by else None, "erased the place", place_id, None)
