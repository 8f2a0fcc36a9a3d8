"""Spans of time from which a place keeps nothing: while it was paused, and all before it was erased.

They go by when a thing was said, so no late event, thread read or import fills one in.
"""

from datetime import datetime

from memory.access import audit
from memory.database import Session
from memory.values.records import Person


def bars(place_id: str, author_id: str, said_at: str) -> str:
    """True of what falls in a gap, or was written before its author's words were erased."""
    return f"""(EXISTS (SELECT FROM gaps WHERE place_id = {place_id}
                        AND coalesce(starts <= {said_at}, true) AND coalesce({said_at} < ends, true))
        OR EXISTS (SELECT FROM people WHERE id = {author_id} AND erased_at >= {said_at}))"""


async def barred(session: Session, place_id: int, said: list[tuple[int, datetime]]) -> list[bool]:
    """For each author's id and time."""
    return await session.column(
        f"""SELECT {bars(":place", "said.author", "said.at")} FROM unnest(CAST(:authors AS integer[]),
            CAST(:times AS timestamptz[])) WITH ORDINALITY said(author, at, position) ORDER BY position""",
        place=place_id,
        authors=[author for author, _ in said],
        times=[at for _, at in said],
    )


async def set_paused(session: Session, person: Person, place_id: int, paused: bool, at: datetime) -> bool:
    """False if it was so already."""
    await session.lock(place_id)
    values = {"place": place_id, "paused": paused, "at": at}
    if not await session.run("UPDATE places SET paused = :paused WHERE id = :place AND paused <> :paused", **values):
        return False
    if paused:
        await session.run("INSERT INTO gaps VALUES (:place, :at, NULL)", **values)
        # Threads run side by side, so a later message may have been handled first.
        await session.run("DELETE FROM entries WHERE place_id = :place AND role = 'chat' AND said_at > :at", **values)
    else:
        await session.run("UPDATE gaps SET ends = :at WHERE place_id = :place AND ends IS NULL", **values)
    await audit.record(session, person.id, "paused" if paused else "resumed", place_id, None)
    return True
