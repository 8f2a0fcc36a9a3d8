"""Sign-in links for the web page, and the sessions that they start. Only digests are stored."""

import secrets
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import delete, insert, select

from memory.access import audit, people, places
from memory.database.expressions import NOW, columns_for, equal, interval, params
from memory.database.session import Reader, Session
from memory.database.statements import Read, Write
from memory.database.tables import WEB_TOKENS
from memory.text.strings import digest
from memory.values.records import Person, Place

LINK_LASTS = timedelta(minutes=10)
SESSION_LASTS = timedelta(hours=12)


class _Holder(NamedTuple):
    person_id: int
    place_id: int


_IS_LIVE = *equal(WEB_TOKENS, "digest", "kind"), WEB_TOKENS.c.expires_at > NOW
_ISSUE = Write[None](
    insert(WEB_TOKENS).values(**params("digest", "kind", "person_id", "place_id"), expires_at=NOW + interval("lasts"))
)
_HOLDER = Read(select(*columns_for(_Holder, WEB_TOKENS)).where(*_IS_LIVE), _Holder)
_REDEEM = Write(delete(WEB_TOKENS).where(*_IS_LIVE).returning(*columns_for(_Holder, WEB_TOKENS)), _Holder)
_DROP_EXPIRED = Write[None](delete(WEB_TOKENS).where(WEB_TOKENS.c.expires_at < NOW))
_END = Write[None](delete(WEB_TOKENS).where(*equal(WEB_TOKENS, "digest")))
_END_ALL = Write[None](delete(WEB_TOKENS).where(*equal(WEB_TOKENS, "person_id")))


async def _issue(session: Session, kind: str, person_id: int, place_id: int, lasts: timedelta) -> str:
    token = f"tlw_{secrets.token_hex(24)}"
    await session.run(_DROP_EXPIRED)
    await session.run(_ISSUE, digest=digest(token), kind=kind, person_id=person_id, place_id=place_id, lasts=lasts)
    return token


async def link(session: Session, base_url: str, person: Person, place: Place) -> str:
    """`place` is where it was asked for, through which the person's membership is checked."""
    return f"{base_url.rstrip('/')}/sign-in/{await _issue(session, 'link', person.id, place.id, LINK_LASTS)}"


async def is_live_link(session: Reader, token: str) -> bool:
    return await session.first(_HOLDER, digest=digest(token), kind="link") is not None


async def redeem(session: Session, token: str) -> str | None:
    """Uses a link up, and returns the new session's token."""
    if (held := await session.returning_first(_REDEEM, digest=digest(token), kind="link")) is None:
        return None
    await audit.record(session, held.person_id, "signed in", held.place_id, None)
    return await _issue(session, "session", held.person_id, held.place_id, SESSION_LASTS)


async def holder(session: Reader, token: str) -> tuple[Person, Place] | None:
    held = await session.first(_HOLDER, digest=digest(token), kind="session")
    return (await people.get(session, held.person_id), await places.get(session, held.place_id)) if held else None


async def end(session: Session, token: str) -> None:
    await session.run(_END, digest=digest(token))


async def end_all(session: Session, person_id: int) -> None:
    await session.run(_END_ALL, person_id=person_id)
