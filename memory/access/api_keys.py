"""Personal API keys. Only a digest is stored: the key is random enough to need no slower hash."""

import hmac
import secrets

from memory.access import audit, people, places
from memory.database import Session
from memory.text.strings import digest
from memory.values.records import Person, Place


async def issue(session: Session, person: Person, place: Place) -> str:
    """The person's earlier key, if any, stops working."""
    key = f"tlk_{secrets.token_hex(24)}"
    await session.run(
        """INSERT INTO api_keys VALUES (:person, :place, :digest)
           ON CONFLICT (person_id) DO UPDATE SET place_id = :place, digest = :digest, made_at = clock_timestamp()""",
        person=person.id,
        place=place.id,
        digest=digest(key),
    )
    await audit.record(session, person.id, "made a key", place.id, None)
    return key


async def revoke(session: Session, person: Person) -> bool:
    place_id = await session.value("DELETE FROM api_keys WHERE person_id = :id RETURNING place_id", id=person.id)
    if place_id is not None:
        await audit.record(session, person.id, "revoked a key", place_id, None)
    return place_id is not None


def matches(given: str, expected: str) -> bool:
    """In constant time, whatever their lengths."""
    return hmac.compare_digest(digest(given), digest(expected))


async def owner(session: Session, key: str) -> tuple[Person, Place] | None:
    # The index is searched by digest, so its timing says nothing about any key.
    row = await session.row("SELECT person_id, place_id FROM api_keys WHERE digest = :digest", digest=digest(key))
    return (await people.get(session, row.person_id), await places.get(session, row.place_id)) if row else None
