"""Who is in each place, as last read and as changed by events since. It serves when the platform can't be asked."""

from datetime import datetime, timedelta

from sqlalchemy import Boolean, Text, case, false, func, or_, select, update
from sqlalchemy.dialects.postgresql import array, insert

from memory.access.listeners import is_kept
from memory.database.expressions import equal, has_row, param, params
from memory.database.session import Reader, Session
from memory.database.statements import Read, Write
from memory.database.tables import CLOCK, ENTRIES, PLACES, ROSTERS

# Nobody waits while a roster of more than a page is read.
LARGE = 1000
# How often one is read again. A private place's decides who may see what is in it.
_PRIVATE_EVERY, _PUBLIC_EVERY, _RETRY_AFTER = timedelta(minutes=4), timedelta(minutes=20), timedelta(seconds=20)

_roster, _place = ROSTERS.c, PLACES.c
# Nobody joins or leaves a direct chat.
_IS_KEPT = func.coalesce(
    case((_place.kind == "direct", _roster.read_at.is_not(None)), else_=is_kept(_roster.read_at)), false()
)
_member = array([param("member", Text)])
_IN_TENANT = *equal(PLACES, "platform", "tenant"), ~_place.removed
_HOLDS_ANYTHING = has_row(ENTRIES, ENTRIES.c.place_id == _place.id)
_KEPT = Read[list[str]](select(_roster.members).join(PLACES).where(*equal(ROSTERS, "place_id"), _IS_KEPT))
_PLACES_OF = Read[int](select(_place.id).join(ROSTERS).where(*_IN_TENANT, _roster.members.contains(_member), _IS_KEPT))
_ANY_UNKNOWN = Read[bool](
    select(
        has_row(
            PLACES.outerjoin(ROSTERS),
            *_IN_TENANT,
            _place.kind != "direct",
            _place.open_to.is_(None) | param("public_too", Boolean),
            _HOLDS_ANYTHING,
            ~_IS_KEPT,
        )
    )
)
_every = case((_place.open_to.is_(None), _PRIVATE_EVERY), else_=_PUBLIC_EVERY)
_DUE = Read[tuple[int, str]](
    select(_place.id, _place.external_id)
    .select_from(PLACES.outerjoin(ROSTERS))
    .where(
        *_IN_TENANT,
        _HOLDS_ANYTHING,
        ~_IS_KEPT | ((_place.kind != "direct") & (_roster.read_at < CLOCK - _every)),
        or_(_roster.tried_at.is_(None), _roster.tried_at < CLOCK - _RETRY_AFTER),
    )
    # What is unknown first, and of that the private. Then by how overdue it is, so that none starves.
    .order_by(_IS_KEPT, ~_IS_KEPT & _place.open_to.is_not(None), _place.kind == "direct", _roster.read_at + _every)
    .limit(param("limit"))
)


async def kept(session: Reader, platform: str, place_id: int) -> list[str] | None:
    return await session.first(_KEPT, platform=platform, place_id=place_id)


async def places_of(session: Reader, platform: str, tenant: str, member: str, *, public_too: bool) -> list[int] | None:
    """None if the roster of a private place that holds anything is unknown, or with `public_too`, of any such place."""
    if await session.one(_ANY_UNKNOWN, platform=platform, tenant=tenant, public_too=public_too):
        return None
    return await session.all(_PLACES_OF, platform=platform, tenant=tenant, member=member)


async def due(session: Reader, platform: str, tenant: str, limit: int) -> list[tuple[int, str]]:
    """The places whose rosters most need reading, by our id and the platform's."""
    return await session.all(_DUE, platform=platform, tenant=tenant, limit=limit)


_TRY = Write[None](
    insert(ROSTERS)
    .values(**params("place_id"), tried_at=CLOCK)
    .on_conflict_do_update(index_elements=["place_id"], set_={"tried_at": CLOCK})
)
_UPDATE = update(ROSTERS).where(*equal(ROSTERS, "place_id"))
_RECORD = Write[None](_UPDATE.where(_roster.changed_at <= param("read_at")).values(params("members", "read_at")))
_is_in, _joined = _roster.members.contains(_member), param("joined", Boolean)
_is_late = param("at") < func.greatest(_roster.read_at, _roster.moved_at)
_moving = insert(ROSTERS).values(**params("place_id"), changed_at=CLOCK, moved_at=param("at"))
_MOVE = Write[None](
    _moving.on_conflict_do_update(
        index_elements=["place_id"],
        set_={
            "members": case(
                (_is_in == _joined, _roster.members),
                (_joined, _roster.members.concat(_member)),
                else_=func.array_remove(_roster.members, param("member", Text)),
            ),
            "read_at": case(((_is_in != _joined) & _is_late, None), else_=_roster.read_at),
            "changed_at": CLOCK,
            "moved_at": func.greatest(_roster.moved_at, param("at")),
        },
    )
)
_VOID = Write[None](_UPDATE.values(read_at=None, changed_at=CLOCK, tried_at=None))


async def record(session: Session, place_id: int, members: list[str], read_at: datetime) -> None:
    """It is dropped if someone came or went while it was being read."""
    await session.run(_TRY, place_id=place_id)
    await session.run(_RECORD, place_id=place_id, members=members, read_at=read_at)


async def move(session: Session, place_id: int, member: str, *, joined: bool, at: datetime) -> None:
    """Applies an event. One that comes out of order, and would change something, makes the roster void instead."""
    await session.run(_MOVE, place_id=place_id, member=member, joined=joined, at=at)


async def void(session: Session, place_id: int) -> None:
    await session.run(_VOID, place_id=place_id)
