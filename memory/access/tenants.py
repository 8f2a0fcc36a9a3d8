"""Workspaces that a server has connected to, and which of their channels are public."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from sqlalchemy import all_, func, select, update
from sqlalchemy.dialects.postgresql import insert

from memory.database.expressions import equal, given_arrays, interval, param, params
from memory.database.session import Reader, Session
from memory.database.statements import Read, Write
from memory.database.tables import CLOCK, PLACES, TENANTS

_IS_TENANT, _IN_TENANT = equal(TENANTS, "platform", "tenant"), equal(PLACES, "platform", "tenant")
_connecting = insert(TENANTS).values(params("platform", "tenant", "bot_ids"))
_CONNECT = Write[None](
    _connecting.on_conflict_do_update(
        index_elements=["platform", "tenant"], set_={"listed_at": None, "bot_ids": _connecting.excluded.bot_ids}
    )
)
_CONNECTED = Read[tuple[str, list[str]]](select(TENANTS.c.tenant, TENANTS.c.bot_ids).where(*equal(TENANTS, "platform")))


async def connect(session: Session, platform: str, tenant: str, bot_ids: list[str]) -> None:
    """The ids of earlier installations are kept, so that their posts are still known as Teamlore's."""
    earlier = (await connected(session, platform)).get(tenant, [])
    await session.run(_CONNECT, platform=platform, tenant=tenant, bot_ids=list(dict.fromkeys([*earlier, *bot_ids])))


async def connected(session: Reader, platform: str) -> dict[str, list[str]]:
    """Each connected workspace, with the ids that Teamlore has posted under there."""
    return dict(await session.all(_CONNECTED, platform=platform))


_LISTED_WITHIN = Read[bool | None](select(TENANTS.c.listed_at > CLOCK - interval("age")).where(*_IS_TENANT))
_SET_LISTED = Write[None](update(TENANTS).where(*_IS_TENANT).values(params("listed_at")))
_CLOSE_UNLISTED = Write[None](
    update(PLACES)
    .where(*_IN_TENANT, PLACES.c.open_to.is_not(None), PLACES.c.external_id != all_(param("external_id")))
    .where(PLACES.c.opened_at.is_(None) | (PLACES.c.opened_at < param("listed_at")))
    .values(open_to=None, changed_at=func.greatest(PLACES.c.changed_at, param("listed_at")))
)
_listed = given_arrays(PLACES.c.external_id, PLACES.c.name)
_OPEN_LISTED = Write[None](
    update(PLACES)
    .where(
        *_IN_TENANT,
        PLACES.c.external_id == _listed.c.external_id,
        PLACES.c.changed_at <= param("listed_at"),
        PLACES.c.open_to.is_(None) | PLACES.c.name.is_distinct_from(_listed.c.name),
    )
    .values(open_to=param("circle"), name=_listed.c.name, topic=func.coalesce(PLACES.c.topic, _listed.c.name))
)


async def listed_within(session: Reader, platform: str, tenant: str, age: timedelta) -> bool:
    return bool(await session.first(_LISTED_WITHIN, platform=platform, tenant=tenant, age=age))


async def open_listed(
    session: Session, platform: str, tenant: str, circle: str, public: Mapping[str, str], read_at: datetime
) -> None:
    """`public` maps ids to names."""
    listed = {"external_id": list(public), "name": list(public.values()), "listed_at": read_at}
    await session.run(_OPEN_LISTED, platform=platform, tenant=tenant, circle=circle, **listed)


async def close_unlisted(session: Session, platform: str, tenant: str, public: list[str], read_at: datetime) -> None:
    """After a whole listing, which began at `read_at`. It says nothing of a channel that was opened since."""
    values = {"platform": platform, "tenant": tenant, "external_id": public, "listed_at": read_at}
    await session.run(_CLOSE_UNLISTED, **values)
    await session.run(_SET_LISTED, **values)


async def expire_listing(session: Session, platform: str, tenant: str) -> None:
    await session.run(_SET_LISTED, platform=platform, tenant=tenant, listed_at=None)


_ANNOUNCE = Write[None](update(PLACES).where(*_IN_TENANT).values(changed_at=CLOCK))
_LAST_CHANGE = Read[tuple[datetime | None, int]](select(func.max(PLACES.c.changed_at), func.count()).where(*_IN_TENANT))


async def announce_change(session: Session, platform: str, tenant: str) -> None:
    """Someone's membership status changed, so every place's members have to be looked at again."""
    await session.run(_ANNOUNCE, platform=platform, tenant=tenant)


async def last_change(session: Reader, platform: str, tenant: str) -> object:
    """A value that differs whenever a place has been added or a change announced."""
    return await session.one(_LAST_CHANGE, platform=platform, tenant=tenant)
