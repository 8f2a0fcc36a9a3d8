"""Counts that tell how the store is doing. They hold no text, so they take no audience."""

import shutil
from dataclasses import dataclass

from sqlalchemy import Float, case, cast, func, literal, select

from memory.content import settling
from memory.database import catalog
from memory.database.expressions import NOW, count_of, has_row
from memory.database.session import Reader
from memory.database.statements import Read, Write
from memory.database.tables import (
    CHANGES,
    EMBEDDING_MODELS,
    ENTRIES,
    INBOX,
    IS_ITEM,
    OUTBOX,
    PASSAGES,
    PLACES,
    UNEMBEDDED,
    VECTORS,
    VERSIONS,
)
from memory.errors import UnavailableError
from memory.index import passages
from memory.queue import inbox
from memory.store import Store
from memory.values.records import ORGANISATION_ID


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
        count_of(UNEMBEDDED, UNEMBEDDED.c.refused_at.is_(None)).label("unembedded"),
    ).where(inbox.IS_WAITING, INBOX.c.queue.not_like("terminal%")),
    Backlog,
)
_has_vector = has_row(
    VECTORS.join(EMBEDDING_MODELS, EMBEDDING_MODELS.c.id == VECTORS.c.model_id),
    EMBEDDING_MODELS.c.active,
    VECTORS.c.passage_id == PASSAGES.c.id,
)
_was_refused = has_row(UNEMBEDDED, UNEMBEDDED.c.passage_id == PASSAGES.c.id, UNEMBEDDED.c.refused_at.is_not(None))
_has_version = has_row(VERSIONS, VERSIONS.c.id == ENTRIES.c.version_id, VERSIONS.c.item_id == ENTRIES.c.id)
_DAMAGE = Read[tuple[int, int, int]](
    select(
        count_of(ENTRIES, passages.IS_MISSING),
        count_of(PASSAGES, ~_has_vector, ~_was_refused),
        count_of(ENTRIES, IS_ITEM, ~_has_version),
    )
)


async def backlog(session: Reader) -> Backlog:
    return await session.one(_BACKLOG)


async def damage(session: Reader) -> Damage:
    return Damage(*await session.one(_DAMAGE), await session.all(catalog.INVALID_INDEXES))


_REFUSED = Read[int](select(count_of(UNEMBEDDED, UNEMBEDDED.c.refused_at.is_not(None))))
# A new table needs new space, as a change to a row may not.
_TAKE_SPACE = Write[None](select(literal(1).label("one")).into("write_probe"))
# The built-in database stops when it can't begin another 16 MB of its log.
_LEAST_FREE = 32 * 2**20
# Only the first release wrote this action for a published copy.
_EDITED_COPIES = Read[int](
    select(ENTRIES.c.id)
    .where(
        ENTRIES.c.place_id == ORGANISATION_ID,
        ENTRIES.c.forgotten_at.is_(None),
        has_row(CHANGES, CHANGES.c.item_id == ENTRIES.c.id, CHANGES.c.action == "edited its message"),
    )
    .order_by(ENTRIES.c.id)
)
_STANDING_COPIES = Read[tuple[int, str, str]](settling.STANDING_COPIES.where(ENTRIES.c.place_id == ORGANISATION_ID))
_LEFT = Read[str](
    select(PLACES.c.external_id).where(PLACES.c.removed, has_row(ENTRIES, ENTRIES.c.place_id == PLACES.c.id))
)


async def check_writable(store: Store) -> None:
    """Raises UnavailableError unless the database can take more."""
    if store.server is not None and shutil.disk_usage(store.settings.home).free < _LEAST_FREE:
        raise UnavailableError(f"The disk that holds {store.settings.home} is full. Free some space there.")
    async with store.database.rehearsal() as database, database.writing() as session:
        await session.run(_TAKE_SPACE)


async def refused_passages(session: Reader) -> int:
    return await session.one(_REFUSED)


async def edited_copies(session: Reader) -> list[int]:
    """Standing copies that an edit rewrote without anyone being asked."""
    return await session.all(_EDITED_COPIES)


async def stale_copies(session: Reader) -> list[int]:
    """Standing copies whose original has other words by now."""
    found = await session.all(_STANDING_COPIES)
    return sorted(copy_id for copy_id, published, now in found if not settling.say_the_same(published, now))


async def places_left(session: Reader) -> list[str]:
    """The platform's ids of places that the bot is no longer in, and that still hold something."""
    return await session.all(_LEFT)


async def versions(session: Reader) -> str:
    postgres, pgvector = await session.one(catalog.SERVER_VERSION), await session.one(catalog.PGVECTOR_VERSION)
    return f"PostgreSQL {postgres}, pgvector {pgvector}"
