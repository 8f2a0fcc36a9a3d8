"""The outbox: replies, committed with the change that they report and posted afterwards."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, Literal
from uuid import UUID

from sqlalchemy import Boolean, Text, case, func, null, select, update
from sqlalchemy.dialects.postgresql import JSONB, insert

from memory.database.expressions import NOW, any_of, columns_for, equal, has_row, interval, param, params
from memory.database.session import Reader, Session
from memory.database.statements import Read, Write
from memory.database.tables import CLOCK, INBOX, OUTBOX
from memory.provenance import origins
from memory.queue.inbox import Job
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
    origins: list[dict[str, Any]]
    made_at: datetime
    parts_sent: int
    sending_since: datetime | None
    first_post_id: str | None

    @cached_property
    def made_from(self) -> list[Origin]:
        return [Origin(**origin) for origin in self.origins]


_reply = OUTBOX.c
_IS_UNSENT = _reply.routing.is_not(None)
_ADD = Write[UUID](
    insert(OUTBOX)
    .values(
        **params("place_id", "message_id", "purpose", "routing", "payload", "origins", "thread_id", "cited"),
        made_at=func.coalesce(param("made_at"), CLOCK),
    )
    .on_conflict_do_nothing()
    .returning(_reply.id)
)
_HAS = Read[bool](select(has_row(OUTBOX, *equal(OUTBOX, "place_id", "message_id", "purpose"))))
_UNSENT = Read(select(*columns_for(Unsent, OUTBOX)).where(_reply.id == param("reply_id"), _IS_UNSENT), Unsent)


async def add(
    session: Session,
    place_id: int,
    message_id: str,
    purpose: str,
    routing: str,
    payload: str,
    made_from: Iterable[Origin],
    made_at: datetime | None = None,
    thread_id: str | None = None,
    cited: list[int] | None = None,
) -> UUID | None:
    """None if this message already has a reply for this purpose."""
    return await session.returning_first(
        _ADD,
        place_id=place_id,
        message_id=message_id,
        purpose=purpose,
        routing=routing,
        payload=payload,
        origins=origins.as_records(made_from),
        made_at=made_at,
        thread_id=thread_id,
        cited=cited,
    )


async def has(session: Reader, place_id: int, message_id: str, purpose: str) -> bool:
    return await session.one(_HAS, place_id=place_id, message_id=message_id, purpose=purpose)


_LAST_CITED = Read[list[int]](
    select(_reply.cited)
    .where(
        *equal(OUTBOX, "place_id"),
        _reply.cited.is_not(None),
        _reply.state.in_(("pending", "sent")),
        _reply.made_at > NOW - interval("within"),
        func.coalesce(_reply.thread_id == param("thread_id"), param("thread_id", Text).is_(None)),
    )
    .order_by(_reply.made_at.desc())
    .limit(1)
)


async def last_cited(session: Reader, place_id: int, thread_id: str | None, within: timedelta) -> list[int]:
    """What the latest reply in a thread showed, or with no thread, the latest in the place."""
    return await session.first(_LAST_CITED, place_id=place_id, thread_id=thread_id, within=within) or []


_PURPOSES = Read[str](select(_reply.purpose).where(*equal(OUTBOX, "place_id"), _reply.message_id == any_of("ids")))
_THREAD_OF = Read[str | None](
    select(func.coalesce(_reply.thread_id, _reply.first_post_id)).where(
        *equal(OUTBOX, "place_id", "made_at"), _reply.cited.is_not(None)
    )
)


async def purposes(session: Reader, place_id: int, message_ids: list[str]) -> list[str]:
    return await session.all(_PURPOSES, place_id=place_id, ids=message_ids)


async def thread_of(session: Reader, place_id: int, made_at: datetime) -> str | None:
    """The thread that a reply for all was posted in, or that it starts."""
    return await session.first(_THREAD_OF, place_id=place_id, made_at=made_at)


async def unsent(session: Reader, reply_id: UUID) -> Unsent | None:
    return await session.first(_UNSENT, reply_id=reply_id)


_UPDATE = update(OUTBOX).where(_reply.id == param("reply_id"))
_EMPTIED = {"routing": None, "payload": None, "origins": null()}
_BEGIN_SENDING = Write[None](
    _UPDATE.where(
        _IS_UNSENT,
        _reply.parts_sent == param("part"),
        _reply.sending_since.is_not_distinct_from(param("since")),
        has_row(INBOX, INBOX.c.id == param("job_id"), *equal(INBOX, "lease")),
    ).values(sending_since=CLOCK)
)
_NOT_SENT = Write[None](_UPDATE.values(sending_since=None))
_ADVANCE = Write[None](
    _UPDATE.values(
        parts_sent=param("parts_sent"),
        sending_since=None,
        first_post_id=func.coalesce(_reply.first_post_id, param("post_id")),
        state=case((param("unclear", Boolean), "unclear"), else_=_reply.state),
    )
)
_END = Write[None](
    _UPDATE.values(**_EMPTIED, state=case((_reply.state == "unclear", _reply.state), else_=param("ending")))
)


async def begin_sending(session: Session, job: Job, reply_id: UUID, part: int, since: datetime | None) -> bool:
    """False if another worker has touched this part since it was read, or has taken the job, as after a crash."""
    held = {"job_id": job.id, "lease": job.lease}
    return bool(await session.run(_BEGIN_SENDING, **held, reply_id=reply_id, part=part, since=since))


async def not_sent(session: Session, reply_id: UUID) -> None:
    await session.run(_NOT_SENT, reply_id=reply_id)


async def advance(session: Session, reply_id: UUID, parts_sent: int, post_id: str | None, *, unclear: bool) -> None:
    await session.run(_ADVANCE, reply_id=reply_id, parts_sent=parts_sent, post_id=post_id, unclear=unclear)


async def end(session: Session, reply_id: UUID, ending: Ending) -> None:
    await session.run(_END, reply_id=reply_id, ending=ending)


_DISCARD_MATCHING = Write[None](
    update(OUTBOX)
    .where(_reply.payload.is_not(None), _reply.origins.contains(param("origins", JSONB)))
    .values(payload=None)
)
_DISCARD_IN = Write[None](
    update(OUTBOX).where(*equal(OUTBOX, "place_id"), _IS_UNSENT).values(**_EMPTIED, state="withheld")
)


async def discard_matching(session: Session, origin: Mapping[str, object]) -> None:
    """Drops the text of each unsent reply that was made from something with these fields."""
    await session.run(_DISCARD_MATCHING, origins=[origin])


async def discard_in(session: Session, place_id: int) -> None:
    await session.run(_DISCARD_IN, place_id=place_id)
