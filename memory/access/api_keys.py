"""Personal API keys. Only a digest is stored: the key is random enough to need no slower hash."""

import hmac
import secrets

from sqlalchemy import delete, select
from sqlalchemy.dialects.postgresql import insert

from memory.access import audit, people, places
from memory.database.expressions import equal, params
from memory.database.session import Reader, Session
from memory.database.statements import Read, Write
from memory.database.tables import API_KEYS, CLOCK
from memory.text.strings import digest
from memory.values.records import Person, Place

_ISSUE = Write[None](
    insert(API_KEYS)
    .values(params("person_id", "place_id", "digest"))
    .on_conflict_do_update(index_elements=["person_id"], set_={**params("place_id", "digest"), "made_at": CLOCK})
)
_REVOKE = Write[int](delete(API_KEYS).where(*equal(API_KEYS, "person_id")).returning(API_KEYS.c.place_id))
_OWNER = Read[tuple[int, int]](select(API_KEYS.c.person_id, API_KEYS.c.place_id).where(*equal(API_KEYS, "digest")))


async def issue(session: Session, person: Person, place: Place) -> str:
    """The person's earlier key, if any, stops working."""
    key = f"tlk_{secrets.token_hex(24)}"
    await session.run(_ISSUE, person_id=person.id, place_id=place.id, digest=digest(key))
    await audit.record(session, person.id, "made a key", place.id, None)
    return key


async def revoke(session: Session, person: Person) -> bool:
    place_id = await session.returning_first(_REVOKE, person_id=person.id)
    if place_id is not None:
        await audit.record(session, person.id, "revoked a key", place_id, None)
    return place_id is not None


def matches(given: str, expected: str) -> bool:
    """In constant time, whatever their lengths."""
    return hmac.compare_digest(digest(given), digest(expected))


async def owner(session: Reader, key: str) -> tuple[Person, Place] | None:
    # The index is searched by digest, so its timing says nothing about any key.
    if (found := await session.first(_OWNER, digest=digest(key))) is None:
        return None
    person_id, place_id = found
    return await people.get(session, person_id), await places.get(session, place_id)
