"""Workspaces that a server has connected to, and which of their channels are public."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from memory.database import Session

_IS_TENANT = "platform = :platform AND tenant = :tenant"


async def connect(session: Session, platform: str, tenant: str, bot_ids: list[str]) -> None:
    await session.run(
        """INSERT INTO tenants VALUES (:platform, :tenant, :bot_ids, NULL) ON CONFLICT (platform, tenant)
           DO UPDATE SET listed_at = NULL,
               bot_ids = ARRAY(SELECT DISTINCT unnest(tenants.bot_ids || excluded.bot_ids))""",
        platform=platform,
        tenant=tenant,
        bot_ids=bot_ids,
    )


async def connected(session: Session, platform: str) -> dict[str, list[str]]:
    """Each connected workspace, with the ids that Teamlore has posted under there."""
    rows = await session.rows("SELECT tenant, bot_ids FROM tenants WHERE platform = :platform", platform=platform)
    return {row.tenant: row.bot_ids for row in rows}


async def listed_within(session: Session, platform: str, tenant: str, age: timedelta) -> bool:
    return bool(
        await session.value(
            f"SELECT listed_at > clock_timestamp() - CAST(:age AS interval) FROM tenants WHERE {_IS_TENANT}",
            platform=platform,
            tenant=tenant,
            age=age,
        )
    )


async def record_listing(
    session: Session, platform: str, tenant: str, circle: str, public: Mapping[str, str], read_at: datetime
) -> None:
    """Opens the places in `public`, which maps ids to names, and closes every other."""
    values = {"platform": platform, "tenant": tenant, "ids": list(public), "read_at": read_at}
    await session.run(
        f"""UPDATE places SET open_to = NULL, changed_at = greatest(changed_at, :read_at)
            WHERE {_IS_TENANT} AND open_to IS NOT NULL AND external_id <> ALL(:ids)""",
        **values,
    )
    await session.run(
        f"""UPDATE places SET open_to = :circle, name = listed.name, topic = coalesce(topic, listed.name)
            FROM unnest(CAST(:ids AS text[]), CAST(:names AS text[])) listed(external_id, name)
            WHERE {_IS_TENANT} AND places.external_id = listed.external_id AND changed_at <= :read_at
              AND (open_to IS NULL OR places.name IS DISTINCT FROM listed.name)""",
        **values,
        circle=circle,
        names=list(public.values()),
    )
    await session.run(f"UPDATE tenants SET listed_at = :read_at WHERE {_IS_TENANT}", **values)


async def expire_listing(session: Session, platform: str, tenant: str) -> None:
    await session.run(f"UPDATE tenants SET listed_at = NULL WHERE {_IS_TENANT}", platform=platform, tenant=tenant)


async def announce_change(session: Session, platform: str, tenant: str) -> None:
    """Someone's standing changed, so every place's members have to be looked at again."""
    await session.run(
        f"UPDATE places SET changed_at = clock_timestamp() WHERE {_IS_TENANT}",
        platform=platform,
        tenant=tenant,
    )


async def last_change(session: Session, platform: str, tenant: str) -> object:
    """A value that differs whenever a place has been added or a change announced."""
    row = await session.one(
        f"SELECT max(changed_at), count(*) FROM places WHERE {_IS_TENANT}", platform=platform, tenant=tenant
    )
    return tuple(row)
