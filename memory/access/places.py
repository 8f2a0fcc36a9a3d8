"""Places, and what is recorded about who can see them."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Boolean, FromClause, Text, all_, case, cast, func, select, tuple_, update
from sqlalchemy.dialects.postgresql import JSONB, insert

from memory.access.visibility import sees, sees_id
from memory.database.expressions import (
    Condition,
    Expression,
    any_of,
    columns_for,
    equal,
    given_few,
    has_row,
    param,
    params,
)
from memory.database.session import Reader, Session
from memory.database.statements import Read, Write
from memory.database.tables import CLOCK, FORMER_IDS, PLACES
from memory.errors import InputError
from memory.text.masking import mask
from memory.values.audience import Audience
from memory.values.records import DEFAULT_TOPIC, Place, PlaceKind, Ref

# How long a platform's word on privacy and membership is trusted when it announces nothing.
TRUSTED_FOR = timedelta(minutes=2)
REF_PARAMS = {"platform": param("platform"), "tenant": param("tenant"), "external_id": param("id")}


def is_ref(table: FromClause) -> list[Condition]:
    """Their parameters are a `Ref`'s fields."""
    return [table.c[name] == value for name, value in REF_PARAMS.items()]


def _ref_of(table: FromClause) -> Expression:
    return tuple_(*(table.c[name] for name in REF_PARAMS))


def is_among_refs(table: FromClause) -> Condition:
    """Its parameters are `ref_arrays`."""
    return _ref_of(table).in_(select(given_few(*(table.c[name] for name in REF_PARAMS))))


def ref_arrays(refs: Iterable[Ref]) -> dict[str, tuple[str, ...]]:
    return dict(zip(REF_PARAMS, zip(*{(ref.platform, ref.tenant, ref.id) for ref in refs}, strict=True), strict=True))


def is_fresh(checked_at: Expression, changed_at: Expression, within: Expression | timedelta = TRUSTED_FOR) -> Condition:
    """True of what was read lately, and since the last change that was announced."""
    return checked_at >= func.greatest(changed_at, CLOCK - within)


def _place(
    id: int,
    platform: str,
    tenant: str,
    external_id: str,
    kind: PlaceKind,
    name: str | None,
    topic: str | None,
    open_to: str | None,
    removed: bool,
    paused: bool,
    warnings: bool,
    details: dict[str, Any],
    joined: bool,
    shared: bool | None,
) -> Place:
    ref = Ref(platform, tenant, external_id)
    return Place(
        id, ref, kind, name, topic or DEFAULT_TOPIC, open_to, removed, paused, warnings, details, joined, shared
    )


_COLUMNS = columns_for(_place, PLACES)
_SELECT = select(*_COLUMNS)
_UPDATE = update(PLACES).where(PLACES.c.id == param("place_id"))
_NOW = Read[datetime](select(CLOCK))
_GET = Read(_SELECT.where(PLACES.c.id == param("place_id")), _place)


async def now(session: Reader) -> datetime:
    """The database's clock, which every replica shares."""
    return await session.one(_NOW)


async def get(session: Reader, place_id: int) -> Place:
    return await session.one(_GET, place_id=place_id)


_present = PLACES.alias("present")
_FIND = Read(
    _SELECT.where(
        PLACES.c.id
        == func.coalesce(
            select(FORMER_IDS.c.place_id).where(*is_ref(FORMER_IDS)).scalar_subquery(),
            select(_present.c.id).where(*is_ref(_present)).scalar_subquery(),
        )
    ),
    _place,
)
_FIND_ALL = Read(
    _SELECT.where(is_among_refs(PLACES), ~has_row(FORMER_IDS, _ref_of(FORMER_IDS) == _ref_of(PLACES))), _place
)
_ADD = Write(
    insert(PLACES)
    .values(**REF_PARAMS, kind=param("kind"))
    .on_conflict_do_update(index_elements=list(REF_PARAMS), set_={"kind": PLACES.c.kind})
    .returning(*_COLUMNS),
    _place,
)


async def find(session: Reader, ref: Ref) -> Place | None:
    return await session.first(_FIND, **vars(ref))


async def find_all(session: Reader, refs: Iterable[Ref]) -> dict[Ref, Place]:
    """Unlike `find`, it finds none by an id that it no longer has."""
    return {place.ref: place for place in await session.all(_FIND_ALL, **ref_arrays(refs))}


async def ensure(session: Session, ref: Ref, kind: PlaceKind = "channel") -> Place:
    """A place that is new to the store starts private."""
    return await find(session, ref) or (await session.returning(_ADD, **vars(ref), kind=kind))[0]


_IN_TENANT = equal(PLACES, "platform", "tenant")
_IDS = Read[int](select(PLACES.c.id).where(*_IN_TENANT, PLACES.c.external_id == any_of("ids"), ~PLACES.c.removed))
_HAVING = Read(_SELECT.where(*_IN_TENANT, PLACES.c.details.contains(param("details", JSONB))), _place)


async def ids(session: Reader, platform: str, tenant: str, external_ids: list[str]) -> frozenset[int]:
    return frozenset(await session.all(_IDS, platform=platform, tenant=tenant, ids=external_ids))


_AMONG = Read(_SELECT.where(*_IN_TENANT, PLACES.c.external_id == any_of("ids")), _place)
_JOINED_BESIDES = Read[int](
    select(PLACES.c.id).where(
        *_IN_TENANT,
        PLACES.c.joined | PLACES.c.introduced,
        PLACES.c.kind != "direct",
        ~PLACES.c.removed,
        PLACES.c.external_id != all_(param("ids")),
    )
)
_ANY_ON = Read[bool](select(has_row(PLACES, *equal(PLACES, "platform"), PLACES.c.joined | PLACES.c.introduced)))


async def among(session: Reader, platform: str, tenant: str, external_ids: list[str]) -> list[Place]:
    return await session.all(_AMONG, platform=platform, tenant=tenant, ids=external_ids)


async def joined_besides(session: Reader, platform: str, tenant: str, external_ids: list[str]) -> list[int]:
    """The channels and groups that the bot is thought to be in, other than these."""
    return await session.all(_JOINED_BESIDES, platform=platform, tenant=tenant, ids=external_ids)


async def any_on(session: Reader, platform: str) -> bool:
    """Whether the bot has ever been in a place there."""
    return await session.one(_ANY_ON, platform=platform)


async def having(session: Reader, platform: str, tenant: str, details: Mapping[str, Any]) -> list[Place]:
    """A tenant's places with these details. For adapters to work out an audience, and never to be shown."""
    return await session.all(_HAVING, platform=platform, tenant=tenant, details=dict(details))


_WITH_NAME = _SELECT.where(
    (PLACES.c.external_id == param("name")) | (func.lower(PLACES.c.name) == func.lower(param("name"))),
    PLACES.c.kind != "organisation",
)
_NAMED, _CALLED = Read(_WITH_NAME.where(sees(PLACES)), _place), Read(_WITH_NAME, _place)
_EVERY = Read(_SELECT.where(PLACES.c.kind != "organisation").order_by(PLACES.c.id), _place)
_IS_VISIBLE = Read[bool](select(sees_id(param("place_id"))))


async def named(session: Reader, audience: Audience, name: str) -> Place | None:
    """The one visible place with this platform id or name."""
    found = await session.all(_NAMED, name=name.removeprefix("#"), **audience.bindings)
    if len(found) > 1:
        choices = ", ".join(sorted(place.ref.id for place in found))
        raise InputError(f"Several channels are called {name}. Name one by its id: {choices}.")
    return found[0] if found else None


async def called(session: Reader, name: str) -> list[Place]:
    """By platform id or name, private ones too. For the operator, who can open the database anyway."""
    return await session.all(_CALLED, name=name.removeprefix("#"))


async def every(session: Reader) -> list[Place]:
    """For the operator, as `called` is."""
    return await session.all(_EVERY)


async def is_visible(session: Reader, audience: Audience, place_id: int) -> bool:
    return await session.one(_IS_VISIBLE, place_id=place_id, **audience.bindings)


_DESCRIBE = Write(
    _UPDATE.values(
        kind=func.coalesce(param("kind"), PLACES.c.kind),
        name=func.coalesce(param("name"), PLACES.c.name),
        topic=func.coalesce(PLACES.c.topic, func.lower(param("name"))),
        details=PLACES.c.details.concat(param("details", JSONB)),
    ).returning(*_COLUMNS),
    _place,
)


async def describe(
    session: Session,
    place_id: int,
    *,
    kind: PlaceKind | None = None,
    name: str | None = None,
    details: Mapping[str, Any] | None = None,
) -> Place:
    """Records a name and the like. The first name stays as the place's topic."""
    values = {"kind": kind, "name": name and mask(name), "details": dict(details or {})}
    return (await session.returning(_DESCRIBE, place_id=place_id, **values))[0]


_CLOSE = Write[None](
    _UPDATE.where(PLACES.c.open_to.is_not(None)).values(
        open_to=None, changed_at=func.greatest(PLACES.c.changed_at, param("read_at"))
    )
)
_OPEN = Write[None](
    _UPDATE.where(PLACES.c.open_to.is_distinct_from(param("open_to")), PLACES.c.changed_at <= param("read_at")).values(
        **params("open_to"), opened_at=param("read_at")
    )
)
_ANNOUNCE = Write[None](_UPDATE.values(changed_at=CLOCK, open_to=case((~param("close", Boolean), PLACES.c.open_to))))


async def set_privacy(session: Session, place_id: int, open_to: str | None, read_at: datetime) -> None:
    """Closing always holds. Opening doesn't if a change was announced after the platform was asked."""
    await session.run(_CLOSE if open_to is None else _OPEN, place_id=place_id, open_to=open_to, read_at=read_at)


async def announce_change(session: Session, place_id: int, *, close: bool = False) -> None:
    """Discards what was known of the place's members, and with `close` makes it private."""
    await session.run(_ANNOUNCE, place_id=place_id, close=close)


_MEMBERS_ONLY = Read[bool](
    select(PLACES.c.members_only).where(
        PLACES.c.id == param("place_id"), is_fresh(PLACES.c.checked_at, PLACES.c.changed_at)
    )
)
_SET_MEMBERS_ONLY = Write[None](
    _UPDATE.where(PLACES.c.checked_at.is_(None) | (PLACES.c.checked_at <= param("checked_at"))).values(
        params("members_only", "checked_at")
    )
)


async def members_only(session: Reader, place_id: int) -> bool | None:
    """Whether only full members can see the place. None if that has to be asked again."""
    return await session.first(_MEMBERS_ONLY, place_id=place_id)


async def set_members_only(session: Session, place_id: int, value: bool, read_at: datetime) -> None:
    await session.run(_SET_MEMBERS_ONLY, place_id=place_id, members_only=value, checked_at=read_at)


_SET_REMOVED = Write[None](_UPDATE.values(params("removed")))
_SET_WARNINGS = Write[None](_UPDATE.values(params("warnings")))
_INTRODUCE = Write[None](_UPDATE.where(~PLACES.c.introduced).values(introduced=True))


async def set_removed(session: Session, place_id: int, removed: bool) -> None:
    await session.run(_SET_REMOVED, place_id=place_id, removed=removed)


_is_current = PLACES.c.changed_at <= param("read_at")
_SET_JOINED = Write[None](_UPDATE.values(joined=True))
_SET_PRESENCE = Write[None](_UPDATE.where(_is_current).values(**params("removed"), joined=True))
_SET_SHARED = Write[None](_UPDATE.where(_is_current | param("shared", Boolean)).values(shared=param("shared", Boolean)))


async def set_joined(session: Session, place_id: int) -> None:
    await session.run(_SET_JOINED, place_id=place_id)


async def set_presence(session: Session, place_id: int, *, present: bool, read_at: datetime) -> None:
    """Records whether the bot is in the place, unless a change was announced after the platform was asked."""
    await session.run(_SET_PRESENCE, place_id=place_id, removed=not present, read_at=read_at)


async def set_shared(session: Session, place_id: int, shared: bool, read_at: datetime) -> None:
    """Shared always holds. Not shared doesn't if a change was announced after the platform was asked."""
    await session.run(_SET_SHARED, place_id=place_id, shared=shared, read_at=read_at)


async def set_warnings(session: Session, place_id: int, warnings: bool) -> None:
    await session.run(_SET_WARNINGS, place_id=place_id, warnings=warnings)


async def claim_introduction(session: Session, place_id: int) -> bool:
    """True the first time only."""
    return bool(await session.run(_INTRODUCE, place_id=place_id))


_VACATE_ID = Write[None](
    update(PLACES)
    .where(*is_ref(PLACES))
    .values(external_id=PLACES.c.external_id + "/" + cast(PLACES.c.id, Text), open_to=None)
)
_KEEP_ID = Write[None](insert(FORMER_IDS).values(REF_PARAMS | params("place_id")).on_conflict_do_nothing())
_SET_ID = Write[None](_UPDATE.values(params("external_id")))


async def renumber(session: Session, old: Ref, new_id: str) -> None:
    """Follows a platform that gave a place a new id. Both ids lead to the same memory from then on."""
    place = await find(session, old)
    if place is None or place.ref.id == new_id:
        return
    # An event under the new id may have come first. That place keeps its own few entries, under a spare id.
    await session.run(_VACATE_ID, **vars(Ref(old.platform, old.tenant, new_id)))
    await session.run(_KEEP_ID, **vars(place.ref), place_id=place.id)
    await session.run(_SET_ID, place_id=place.id, external_id=new_id)
    await announce_change(session, place.id)
