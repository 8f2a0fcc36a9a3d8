"""How far each of a platform's long lists has been read. The cursor is kept, so a pass outlasts limits and restarts."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Text, any_, false, func, select, update
from sqlalchemy.dialects.postgresql import ARRAY, insert

from memory.access.listeners import is_kept
from memory.database.expressions import equal, param, params
from memory.database.session import Reader, Session
from memory.database.statements import Read, Write
from memory.database.tables import CLOCK, LISTINGS


@dataclass(frozen=True)
class Name:
    platform: str
    tenant: str
    name: str


@dataclass(frozen=True)
class Progress:
    # Of the pass under way, if there is one.
    started_at: datetime | None = None
    cursor: str | None = None
    pages: int = 0
    running_for: timedelta | None = None
    # Of the last complete pass.
    age: timedelta | None = None
    last_pages: int = 0
    is_kept: bool = False


_listing, _IS_IT = LISTINGS.c, equal(LISTINGS, "platform", "tenant", "name")
_GET = Read(
    select(
        *_listing["started_at", "cursor", "pages"],
        (CLOCK - _listing.started_at).label("running_for"),
        (CLOCK - _listing.completed_at).label("age"),
        _listing.last_pages,
        func.coalesce(is_kept(_listing.completed_at), false()).label("is_kept"),
    ).where(*_IS_IT),
    Progress,
)
_HAS_SEEN = Read[bool](select(param("external_id", Text) == any_(_listing.seen)).where(*_IS_IT))
_BEGIN = Write[None](
    insert(LISTINGS)
    .values(**params("platform", "tenant", "name"), started_at=CLOCK)
    .on_conflict_do_update(
        index_elements=["platform", "tenant", "name"],
        set_={"cursor": None, "pages": 0, "seen": _listing.seen[1:0], "started_at": CLOCK},
    )
)
_ADVANCE = Write[None](
    update(LISTINGS)
    .where(*_IS_IT, *equal(LISTINGS, "started_at"), _listing.pages == param("pages_before"))
    .values(cursor=param("cursor"), pages=_listing.pages + 1, seen=_listing.seen.concat(param("ids", ARRAY(Text))))
)
_COMPLETE = Write[list[str]](
    update(LISTINGS)
    .where(*_IS_IT)
    .values(completed_at=_listing.started_at, last_pages=_listing.pages, started_at=None, pages=0)
    .returning(_listing.seen)
)


async def progress(session: Reader, listing: Name) -> Progress:
    return await session.first(_GET, **vars(listing)) or Progress()


async def has_seen(session: Reader, listing: Name, external_id: str) -> bool:
    """Whether it is in the pass under way so far, or with none under way, in the last."""
    return bool(await session.first(_HAS_SEEN, **vars(listing), external_id=external_id))


async def begin(session: Session, listing: Name) -> None:
    await session.run(_BEGIN, **vars(listing))


async def advance(session: Session, listing: Name, before: Progress, ids: list[str], cursor: str | None) -> bool:
    """False if another replica has read that page meanwhile, or has begun again."""
    position = {"started_at": before.started_at, "pages_before": before.pages}
    return bool(await session.run(_ADVANCE, **vars(listing), **position, ids=ids, cursor=cursor))


async def complete(session: Session, listing: Name) -> list[str]:
    """Returns the ids that the whole pass has seen."""
    return (await session.returning(_COMPLETE, **vars(listing)))[0]
