"""Counts that tell how the store is doing. They hold no text, so they take no audience."""

from dataclasses import dataclass

from memory.database import Session
from memory.index import passages


@dataclass(frozen=True)
class Backlog:
    waiting: int
    oldest_seconds: float
    parked: int
    # Replies that may or may not have arrived, and were not sent again.
    unclear: int
    unembedded: int


async def backlog(session: Session) -> Backlog:
    """An event has waited since it came. A scheduled job, whose identity has no slash, only since it fell due."""
    row = await session.one(
        """SELECT count(*), CAST(coalesce(extract(epoch FROM now() - min(
                      CASE WHEN identity LIKE '%/%' THEN received_at ELSE least(due_at, now()) END)), 0) AS float),
                  (SELECT count(*) FROM inbox WHERE payload IS NOT NULL AND state = 'parked'),
                  (SELECT count(*) FROM outbox WHERE state = 'unclear'), (SELECT count(*) FROM unembedded)
           FROM inbox WHERE state = 'pending' AND queue NOT LIKE 'terminal%'
             AND (due_at <= now() OR attempts > 0 OR error IS NOT NULL)"""
    )
    return Backlog(*row)


@dataclass(frozen=True)
class Damage:
    unindexed: int
    without_vector: int
    # Items whose row names no version of their own.
    without_version: int
    invalid_indexes: list[str]


async def damage(session: Session) -> Damage:
    row = await session.one(
        f"""SELECT (SELECT count(*) FROM entries e WHERE {passages.IS_MISSING}),
                   (SELECT count(*) FROM passages p WHERE NOT EXISTS (
                        SELECT FROM vectors JOIN embedding_models m ON m.id = model_id AND active
                        WHERE passage_id = p.id)),
                   (SELECT count(*) FROM entries e WHERE context_type <> 'message'
                        AND NOT EXISTS (SELECT FROM versions WHERE id = e.version_id AND item_id = e.id)),
                   ARRAY(SELECT CAST(relname AS text) FROM pg_index JOIN pg_class ON oid = indexrelid
                         WHERE NOT indisvalid AND relnamespace = to_regnamespace('teamlore'))"""
    )
    return Damage(*row)


async def versions(session: Session) -> str:
    found: str = await session.value(
        """SELECT 'PostgreSQL ' || current_setting('server_version') || ', pgvector ' || extversion
           FROM pg_extension WHERE extname = 'vector'"""
    )
    return found
