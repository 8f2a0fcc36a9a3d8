"""Counts that tell how the store is doing. They hold no text, so they take no audience."""

from dataclasses import dataclass

from sqlalchemy import Float, case, cast, func, select

from memory.database import catalog
from memory.database.expressions import NOW, count_of, has_row
from memory.database.session import Reader
from memory.database.statements import Read
from memory.database.tables import (
    EMBEDDING_MODELS,
    ENTRIES,
    INBOX,
    IS_ITEM,
    OUTBOX,
    PASSAGES,
    UNEMBEDDED,
    VECTORS,
    VERSIONS,
)
from memory.index import passages
from memory.queue import inbox


@dataclass(frozen=True)
class Backlog:
    waiting: int
    oldest_seconds: float
    parked: int
    # Replies that may or may not have arrived, and were not sent again.
    unclear: int
    unembedded: int


@dataclass(frozen=True)
class Damage:
    unindexed: int
    without_vector: int
    # Items whose row names no version of their own.
    without_version: int
    invalid_indexes: list[str]


# An event has waited since it came, and a scheduled job only since it fell due.
_WAITED_SINCE = case((INBOX.c.kind == inbox.REST, func.least(INBOX.c.due_at, NOW)), else_=INBOX.c.received_at)
_BACKLOG = Read(
    select(
        func.count().label("waiting"),
        cast(func.coalesce(func.extract("epoch", NOW - func.min(_WAITED_SINCE)), 0), Float).label("oldest_seconds"),
        count_of(INBOX, inbox.IS_PARKED).label("parked"),
        count_of(OUTBOX, OUTBOX.c.state == "unclear").label("unclear"),
        count_of(UNEMBEDDED).label("unembedded"),
    ).where(inbox.IS_WAITING, INBOX.c.queue.not_like("terminal%")),
    Backlog,
)
_has_vector = has_row(
    VECTORS.join(EMBEDDING_MODELS, EMBEDDING_MODELS.c.id == VECTORS.c.model_id),
    EMBEDDING_MODELS.c.active,
    VECTORS.c.passage_id == PASSAGES.c.id,
)
_has_version = has_row(VERSIONS, VERSIONS.c.id == ENTRIES.c.version_id, VERSIONS.c.item_id == ENTRIES.c.id)
_DAMAGE = Read[tuple[int, int, int]](
    select(
        count_of(ENTRIES, passages.IS_MISSING),
        count_of(PASSAGES, ~_has_vector),
        count_of(ENTRIES, IS_ITEM, ~_has_version),
    )
)


async def backlog(session: Reader) -> Backlog:
    return await session.one(_BACKLOG)


async def damage(session: Reader) -> Damage:
    return Damage(*await session.one(_DAMAGE), await session.all(catalog.INVALID_INDEXES))


async def versions(session: Reader) -> str:
    postgres, pgvector = await session.one(catalog.SERVER_VERSION), await session.one(catalog.PGVECTOR_VERSION)
    return f"PostgreSQL {postgres}, pgvector {pgvector}"
