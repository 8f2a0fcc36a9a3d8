"""What has been read from a conversation before, so that reading it again adds and revives nothing."""

from dataclasses import dataclass

from memory.content import read
from memory.database import Session
from memory.values.audience import Audience
from memory.values.records import Entry


@dataclass(frozen=True)
class Earlier:
    # It may be forgotten or replaced by now.
    item: Entry
    # The messages that any of its versions came from, undone ones included.
    message_ids: frozenset[str]


async def from_messages(session: Session, audience: Audience, place_id: int, message_ids: list[str]) -> list[Earlier]:
    """Items of this place that were saved or inferred from any of these messages, or in a thread that one starts."""
    rows = await session.rows(
        """SELECT v.item_id, array_remove(array_agg(v.message_id) || array_agg(o.message_id), NULL) AS message_ids
           FROM versions v LEFT JOIN origins o ON o.version_id = v.id AND o.place_id = :place
           WHERE v.source_place_id = :place AND v.copy_of IS NULL AND (v.message_id = ANY(:ids)
               OR v.thread_id = ANY(:ids))
           GROUP BY v.item_id""",
        place=place_id,
        ids=message_ids,
    )
    sources = {row.item_id: frozenset(row.message_ids) for row in rows}
    found = await read.select(
        session, audience, "e.id = ANY(:ids)", "ORDER BY e.said_at", retired=True, ids=list(sources)
    )
    return [Earlier(item, sources[item.id]) for item in found]
