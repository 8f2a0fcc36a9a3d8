"""The archive: messages of the places that the bot was invited to."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from memory.content import read
from memory.database import Session
from memory.index import passages
from memory.provenance import gaps, origins, tombstones
from memory.values.audience import Audience
from memory.values.records import Entry, Origin, Place, Role


@dataclass(frozen=True)
class Line:
    """A message to archive. Its tags are not in `text`: they live as items, where `forget` reaches them."""

    message_id: str
    thread_id: str | None
    author_id: int
    text: str
    said_at: datetime
    role: Role = "chat"
    url: str | None = None
    edited_at: datetime | None = None


async def add(session: Session, place: Place, lines: Sequence[Line]) -> list[int]:
    """Archives those that are neither here already nor barred by a mark or a gap, and returns their ids."""
    await session.lock(place.id)
    marked = await tombstones.on_messages(session, place.id, [line.message_id for line in lines])
    lines = [line for line in lines if line.text and not marked[line.message_id].bars(line.edited_at)]
    if not lines:
        return []
    columns = ("message_id", "thread_id", "author_id", "text", "said_at", "role", "url")
    added = await session.column(
        f"""INSERT INTO entries (place_id, source_place_id, feature_name, context_type, context_key,
                                 {", ".join(columns)})
            SELECT :place, :place, :topic, 'message', message_id, * FROM unnest(
                CAST(:message_id AS text[]), CAST(:thread_id AS text[]), CAST(:author_id AS integer[]),
                CAST(:text AS text[]), CAST(:said_at AS timestamptz[]), CAST(:role AS text[]), CAST(:url AS text[])
            ) AS line({", ".join(columns)})
            WHERE NOT EXISTS (SELECT FROM entries e
                              WHERE e.place_id = :place AND e.message_id = line.message_id
                                  AND e.context_type = 'message')
              AND NOT {gaps.bars(":place", "line.author_id", "line.said_at")}
            ON CONFLICT DO NOTHING RETURNING id""",
        place=place.id,
        topic=place.topic,
        **{column: [getattr(line, column) for line in lines] for column in columns},
    )
    await passages.add(session, added)
    return added


async def rewrite(session: Session, place: Place, line: Line) -> None:
    """Follows an edit, keeping the message's id."""
    entry_id = await session.value(
        """UPDATE entries SET text = :text, stored_at = clock_timestamp()
           WHERE place_id = :place AND message_id = :message AND context_type = 'message' RETURNING id""",
        place=place.id,
        message=line.message_id,
        text=line.text,
    )
    if entry_id is None:
        return
    await passages.remove(session, entry_id)
    if line.text:
        await passages.add(session, [entry_id])
        await unlist(session, place.id, line.message_id)
    else:
        await session.run("DELETE FROM entries WHERE id = :id", id=entry_id)


async def add_answer(session: Session, place: Place, line: Line, made_from: Iterable[Origin]) -> None:
    for entry_id in await add(session, place, [line]):
        await origins.record(session, entry_id, None, made_from)


async def unlist(session: Session, place_id: int, message_id: str) -> None:
    """A message that was saved whole is found as its item from then on."""
    await session.run(
        """DELETE FROM passages WHERE entry_id =
           (SELECT id FROM entries WHERE place_id = :place AND message_id = :message AND context_type = 'message')
           AND EXISTS (SELECT FROM versions WHERE source_place_id = :place AND message_id = :message
               AND method = 'message')""",
        place=place_id,
        message=message_id,
    )


async def thread(session: Session, audience: Audience, place_id: int, thread_id: str, limit: int) -> list[Entry]:
    """A thread's first message and its last `limit` replies, oldest first."""
    where = """e.id IN (
        (SELECT id FROM entries WHERE place_id = :place AND context_type = 'message'
            AND coalesce(thread_id, '') = :thread
         ORDER BY said_at DESC, id DESC LIMIT :limit)
        UNION ALL SELECT id FROM entries WHERE place_id = :place AND context_type = 'message'
            AND message_id = :thread)"""
    return await read.select(
        session, audience, where, "ORDER BY e.said_at, e.id", place=place_id, thread=thread_id, limit=limit
    )


async def has_seen(session: Session, place_id: int, message_id: str) -> bool:
    """Whether a message ever arrived here, even if it was all tags or has been erased."""
    return bool(
        await session.value(
            """SELECT EXISTS (SELECT FROM entries WHERE place_id = :place AND message_id = :id
                AND context_type = 'message')
                   OR EXISTS (SELECT FROM versions WHERE source_place_id = :place AND message_id = :id)
                   OR EXISTS (SELECT FROM marks WHERE place_id = :place AND subject = :id)
                   OR EXISTS (SELECT FROM outbox WHERE place_id = :place AND first_post_id = :id)""",
            place=place_id,
            id=message_id,
        )
    )


async def between(
    session: Session, audience: Audience, place_id: int, since: datetime, until: datetime, limit: int
) -> list[Entry]:
    """The last `limit` messages of a place in a period, whatever their thread, oldest first."""
    where = "e.place_id = :place AND e.context_type = 'message' AND e.said_at >= :since AND e.said_at < :until"
    tail = "ORDER BY e.said_at DESC, e.id DESC LIMIT :limit"
    found = await read.select(session, audience, where, tail, place=place_id, since=since, until=until, limit=limit)
    return found[::-1]


async def unthreaded(session: Session, audience: Audience, place_id: int, span: timedelta, limit: int) -> list[Entry]:
    """The latest top-level messages that people haven't replied to in a thread, oldest first."""
    where = """e.place_id = :place AND e.context_type = 'message' AND coalesce(e.thread_id, '') = ''
        AND NOT EXISTS (SELECT FROM entries r WHERE r.place_id = :place AND r.context_type = 'message'
                        AND coalesce(r.thread_id, '') = e.message_id AND r.role <> 'answer')"""
    tail = "ORDER BY e.said_at DESC, e.id DESC LIMIT :limit"
    found = await read.select(session, audience, where, tail, place=place_id, limit=limit)
    return [line for line in found if line.said_at > found[0].said_at - span][::-1]


async def expire(session: Session, days: int, batch: int = 2000) -> int:
    """Deletes one place's batch of messages past their keeping time. Items saved from them stay."""
    old = "context_type = 'message' AND said_at < now() - CAST(:age AS interval)"
    age = timedelta(days=days)
    place_id = await session.value(
        f"SELECT id FROM places p WHERE EXISTS (SELECT FROM entries WHERE place_id = p.id AND {old}) LIMIT 1",
        age=age,
    )
    if place_id is None:
        return 0
    await session.lock(place_id)
    return await session.run(
        f"DELETE FROM entries WHERE id IN (SELECT id FROM entries WHERE place_id = :place AND {old} LIMIT :batch)",
        place=place_id,
        age=age,
        batch=batch,
    )
