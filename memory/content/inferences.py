"""What has been read from a conversation before, so that reading it again adds and revives nothing."""

from collections import defaultdict
from dataclasses import dataclass

from sqlalchemy import select

from memory.content import read
from memory.database.expressions import any_of, param
from memory.database.session import Reader
from memory.database.statements import Read
from memory.database.tables import ORIGINS, VERSIONS
from memory.values.audience import Audience
from memory.values.entries import Item


@dataclass(frozen=True)
class Earlier:
    # It may be forgotten or replaced by now.
    item: Item
    # The messages that any of its versions came from, undone ones included.
    message_ids: frozenset[str]


_SOURCES = Read[tuple[int, str | None, str | None]](
    select(VERSIONS.c.item_id, VERSIONS.c.message_id, ORIGINS.c.message_id)
    .outerjoin(ORIGINS, (ORIGINS.c.version_id == VERSIONS.c.id) & (ORIGINS.c.place_id == param("place_id")))
    .where(
        VERSIONS.c.source_place_id == param("place_id"),
        VERSIONS.c.copy_of.is_(None),
        (VERSIONS.c.message_id == any_of("ids")) | (VERSIONS.c.thread_id == any_of("ids")),
    )
)


async def from_messages(session: Reader, audience: Audience, place_id: int, message_ids: list[str]) -> list[Earlier]:
    """Items of this place that were saved or inferred from any of these messages, or in a thread that one starts."""
    sources: dict[int, set[str]] = defaultdict(set)
    for item_id, own, origin in await session.all(_SOURCES, place_id=place_id, ids=message_ids):
        sources[item_id].update(filter(None, (own, origin)))
    return [
        Earlier(item, frozenset(sources[item.id])) for item in await read.even_retired(session, audience, [*sources])
    ]
