"""What the model wrote for a brief. It is found by a digest of its prompt, so only by someone who has read all that."""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta

from sqlalchemy import delete, update
from sqlalchemy.dialects.postgresql import JSONB, insert

from memory.database.expressions import NOW, equal, param, params
from memory.database.session import Session
from memory.database.statements import Write
from memory.database.tables import BRIEFS, CLOCK
from memory.provenance import origins
from memory.values.records import Origin

_USE = Write[str](update(BRIEFS).where(*equal(BRIEFS, "digest")).values(used_at=CLOCK).returning(BRIEFS.c.answer))
_KEEP = Write[None](insert(BRIEFS).values(params("digest", "answer", "origins")).on_conflict_do_nothing())
_DISCARD = Write[None](delete(BRIEFS).where(BRIEFS.c.origins.contains(param("origins", JSONB))))
_PRUNE = Write[None](delete(BRIEFS).where(BRIEFS.c.used_at < NOW - timedelta(days=30)))


async def use(session: Session, digest: str) -> str | None:
    return await session.returning_first(_USE, digest=digest)


async def keep(session: Session, digest: str, answer: str, made_from: Collection[Origin], read_at: datetime) -> bool:
    """False, and keeps nothing, if some of that has been erased or rewritten since it was read."""
    for place_id in sorted({origin.place_id for origin in made_from}, reverse=True):
        await session.lock(place_id)
    if is_intact := await origins.intact(session, made_from, read_at):
        await session.run(_KEEP, digest=digest, answer=answer, origins=origins.as_records(made_from))
    return is_intact


async def discard_matching(session: Session, origin: Mapping[str, object]) -> None:
    await session.run(_DISCARD, origins=[origin])


async def prune(session: Session) -> None:
    await session.run(_PRUNE)
