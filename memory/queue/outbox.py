"""The outbox: replies, committed with the change that they report and posted afterwards."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from uuid import UUID

from memory.database import Session
from memory.provenance import origins
from memory.values.records import Origin

# `withheld`: its audience or its sources changed. `unclear`: a part may or may not have arrived.
Ending = Literal["sent", "withheld", "refused", "unclear"]


@dataclass(frozen=True)
class Unsent:
    id: UUID
    place_id: int
    routing: str
    # None if something that it was made from has been erased.
    payload: str | None
    origins: list[Origin]
    made_at: datetime
    parts_sent: int
    sending_since: datetime | None
    first_post_id: str | None


async def add(
    session: Session,
    place_id: int,
    message_id: str,
    purpose: str,
    routing: str,
    payload: str,
    made_from: Iterable[Origin],
    made_at: datetime | None = None,
) -> UUID | None:
    """None if this message already has a reply for this purpose."""
    reply_id: UUID | None = await session.value(
        """INSERT INTO outbox (place_id, message_id, purpose, routing, payload, origins, made_at)
           VALUES (:place, :message, :purpose, :routing, :payload,
               CAST(:origins AS jsonb), coalesce(:made_at, clock_timestamp()))
           ON CONFLICT DO NOTHING RETURNING id""",
        place=place_id,
        message=message_id,
        purpose=purpose,
        routing=routing,
        payload=payload,
        origins=origins.as_json(made_from),
        made_at=made_at,
    )
    return reply_id


async def has(session: Session, place_id: int, message_id: str, purpose: str) -> bool:
    return bool(
        await session.value(
            "SELECT count(*) FROM outbox WHERE place_id = :place AND message_id = :message AND purpose = :purpose",
            place=place_id,
            message=message_id,
            purpose=purpose,
        )
    )


async def unsent(session: Session, reply_id: UUID) -> Unsent | None:
    row = await session.row("SELECT * FROM outbox WHERE id = :id AND routing IS NOT NULL", id=reply_id)
    if row is None:
        return None
    made_from = [Origin(**origin) for origin in row.origins]
    return Unsent(
        row.id,
        row.place_id,
        row.routing,
        row.payload,
        made_from,
        row.made_at,
        row.parts_sent,
        row.sending_since,
        row.first_post_id,
    )


async def begin_sending(session: Session, reply_id: UUID, part: int, since: datetime | None) -> bool:
    """False if another worker has touched this part since it was read, as one whose lease ran out can."""
    return bool(
        await session.run(
            """UPDATE outbox SET sending_since = clock_timestamp() WHERE id = :id AND routing IS NOT NULL
               AND parts_sent = :part AND sending_since IS NOT DISTINCT FROM :since""",
            id=reply_id,
            part=part,
            since=since,
        )
    )


async def not_sent(session: Session, reply_id: UUID) -> None:
    await session.run("UPDATE outbox SET sending_since = NULL WHERE id = :id", id=reply_id)


async def advance(session: Session, reply_id: UUID, parts_sent: int, post_id: str | None, *, unclear: bool) -> None:
    await session.run(
        """UPDATE outbox SET parts_sent = :parts, sending_since = NULL, first_post_id = coalesce(first_post_id, :post),
           state = CASE WHEN :unclear THEN 'unclear' ELSE state END WHERE id = :id""",
        id=reply_id,
        parts=parts_sent,
        post=post_id,
        unclear=unclear,
    )


async def end(session: Session, reply_id: UUID, ending: Ending) -> None:
    await session.run(
        """UPDATE outbox SET routing = NULL, payload = NULL, origins = NULL,
           state = CASE state WHEN 'unclear' THEN state ELSE :ending END
           WHERE id = :id""",
        id=reply_id,
        ending=ending,
    )


async def discard(session: Session, made_from: Origin) -> None:
    await discard_matching(session, {name: value for name, value in vars(made_from).items() if name != "author_id"})


async def discard_matching(session: Session, origin: Mapping[str, object]) -> None:
    """The text of each unsent reply that was made from something with these fields."""
    await session.run(
        "UPDATE outbox SET payload = NULL WHERE payload IS NOT NULL AND origins @> CAST(:origin AS jsonb)",
        origin=json.dumps([origin]),
    )


async def discard_in(session: Session, place_id: int) -> None:
    await session.run(
        """UPDATE outbox SET routing = NULL, payload = NULL, origins = NULL, state = 'withheld'
           WHERE place_id = :place AND routing IS NOT NULL""",
        place=place_id,
    )
