"""Text that is saved only if someone clicks: a note to keep, or a handoff's draft."""

import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Integer, delete, insert, select
from sqlalchemy.dialects.postgresql import JSONB

from memory.database.expressions import NOW, columns_for, equal, param, params
from memory.database.session import Reader, Session
from memory.database.statements import Read, Write
from memory.database.tables import OFFERS
from memory.provenance import origins
from memory.values.audience import Audience
from memory.values.records import Origin

KEPT_FOR = timedelta(days=7)


@dataclass(frozen=True)
class Offer:
    payload: str
    origins: list[dict[str, Any]]

    @property
    def made_from(self) -> list[Origin]:
        return [Origin(**origin) for origin in self.origins]


_offer = OFFERS.c
_ADD = Write[None](insert(OFFERS).values(params(*OFFERS.c.keys())))
_GET = Read(
    select(*columns_for(Offer, OFFERS)).where(
        *equal(OFFERS, "id", "place_id"), _offer.person_id.is_not_distinct_from(param("person_id", Integer))
    ),
    Offer,
)
_TAKE = Write[None](delete(OFFERS).where(*equal(OFFERS, "id")))
_DISCARD = Write[None](delete(OFFERS).where(_offer.origins.contains(param("origins", JSONB))))
_DISCARD_OF = Write[None](delete(OFFERS).where(*equal(OFFERS, "person_id")))
_PRUNE = Write[None](delete(OFFERS).where(_offer.made_at < NOW - KEPT_FOR))


async def add(
    session: Session, place_id: int, person_id: int | None, payload: str, made_from: Iterable[Origin], read_at: datetime
) -> int:
    """Its id is random, so that an old button can't name another offer after an export is restored."""
    offer_id, records = secrets.randbelow(10**15), origins.as_records({*made_from, Origin(place_id)})
    whose = {"place_id": place_id, "person_id": person_id}
    await session.run(_ADD, id=offer_id, **whose, payload=payload, origins=records, made_at=read_at)
    return offer_id


async def get(session: Reader, audience: Audience, offer_id: int, place_id: int, person_id: int | None) -> Offer | None:
    """None unless the audience may still use all that it was made from."""
    found = await session.first(_GET, id=offer_id, place_id=place_id, person_id=person_id)
    if found is None or await origins.any_forgotten(session, found.made_from):
        return None
    return found if await origins.visible(session, audience, found.made_from) else None


async def take(session: Session, offer_id: int) -> bool:
    """False if it has gone meanwhile."""
    return bool(await session.run(_TAKE, id=offer_id))


async def discard_matching(session: Session, origin: Mapping[str, object]) -> None:
    """Drops each that was made from something with these fields."""
    await session.run(_DISCARD, origins=[origin])


async def discard_of(session: Session, person_id: int) -> None:
    await session.run(_DISCARD_OF, person_id=person_id)


async def prune(session: Session) -> None:
    await session.run(_PRUNE)
