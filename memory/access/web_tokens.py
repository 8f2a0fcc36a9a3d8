"""Sign-in links for the web page, and the sessions that they start. Only digests are stored."""

import secrets
from datetime import timedelta

from memory.access import audit, people, places
from memory.database import Session
from memory.text.strings import digest
from memory.values.records import Person, Place

LINK_LASTS = timedelta(minutes=10)
SESSION_LASTS = timedelta(hours=12)
_LIVE = "digest = :digest AND kind = :kind AND expires_at > now()"


async def _issue(session: Session, kind: str, person_id: int, place_id: int, lasts: timedelta) -> str:
    token = f"tlw_{secrets.token_hex(24)}"
    await session.run("DELETE FROM web_tokens WHERE expires_at < now()")
    await session.run(
        "INSERT INTO web_tokens VALUES (:digest, :kind, :person, :place, now() + CAST(:lasts AS interval))",
        digest=digest(token),
        kind=kind,
        person=person_id,
        place=place_id,
        lasts=lasts,
    )
    return token


async def link(session: Session, base_url: str, person: Person, place: Place) -> str:
    """`place` is where it was asked for, through which the person's standing is checked."""
    return f"{base_url.rstrip('/')}/sign-in/{await _issue(session, 'link', person.id, place.id, LINK_LASTS)}"


async def is_live_link(session: Session, token: str) -> bool:
    return bool(await session.value(f"SELECT 1 FROM web_tokens WHERE {_LIVE}", digest=digest(token), kind="link"))


async def redeem(session: Session, token: str) -> str | None:
    """Uses a link up, and returns the new session's token."""
    row = await session.row(f"DELETE FROM web_tokens WHERE {_LIVE} RETURNING *", digest=digest(token), kind="link")
    if row is None:
        return None
    await audit.record(session, row.person_id, "signed in", row.place_id, None)
    return await _issue(session, "session", row.person_id, row.place_id, SESSION_LASTS)


async def holder(session: Session, token: str) -> tuple[Person, Place] | None:
    row = await session.row(f"SELECT * FROM web_tokens WHERE {_LIVE}", digest=digest(token), kind="session")
    return (await people.get(session, row.person_id), await places.get(session, row.place_id)) if row else None


async def end(session: Session, token: str) -> None:
    await session.run("DELETE FROM web_tokens WHERE digest = :digest", digest=digest(token))


async def end_all(session: Session, person_id: int) -> None:
    await session.run("DELETE FROM web_tokens WHERE person_id = :id", id=person_id)
