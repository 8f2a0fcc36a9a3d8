"""Places, and what is recorded about who can see them."""

import json
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any

from memory.database import Row, Session
from memory.errors import InputError
from memory.values.audience import Audience, sees
from memory.values.records import Place, PlaceKind, Ref

ORGANISATION_ID = 1
DEFAULT_TOPIC = "general"
# How long a platform's word on privacy and membership is trusted when it announces nothing.
TRUSTED_FOR = timedelta(minutes=2)

_IS_REF = "platform = :platform AND tenant = :tenant AND external_id = :id"


def _place(row: Row) -> Place:
    ref = Ref(row.platform, row.tenant, row.external_id)
    return Place(
        row.id,
        ref,
        row.kind,
        row.name,
        row.topic or DEFAULT_TOPIC,
        row.open_to,
        row.removed,
        row.paused,
        row.warnings,
        row.details,
    )


async def now(session: Session) -> datetime:
    """The database's clock, which every replica shares."""
    moment: datetime = await session.value("SELECT clock_timestamp()")
    return moment


async def get(session: Session, place_id: int) -> Place:
    return _place(await session.one("SELECT * FROM places WHERE id = :id", id=place_id))


async def find(session: Session, ref: Ref) -> Place | None:
    row = await session.row(
        f"SELECT * FROM places WHERE id = coalesce((SELECT place_id FROM former_ids WHERE {_IS_REF}),"
        f" (SELECT id FROM places WHERE {_IS_REF}))",
        **vars(ref),
    )
    return _place(row) if row else None


async def ensure(session: Session, ref: Ref, kind: PlaceKind = "channel") -> Place:
    """A place that is new to the store starts private."""
    if place := await find(session, ref):
        return place
    return _place(
        await session.one(
            """INSERT INTO places (platform, tenant, external_id, kind) VALUES (:platform, :tenant, :id, :kind)
               ON CONFLICT (platform, tenant, external_id) DO UPDATE SET kind = places.kind RETURNING *""",
            **vars(ref),
            kind=kind,
        )
    )


async def ids(session: Session, platform: str, tenant: str, external_ids: list[str]) -> frozenset[int]:
    return frozenset(
        await session.column(
            """SELECT id FROM places
               WHERE platform = :platform AND tenant = :tenant AND external_id = ANY(:ids) AND NOT removed""",
            platform=platform,
            tenant=tenant,
            ids=external_ids,
        )
    )


async def having(session: Session, platform: str, tenant: str, details: Mapping[str, Any]) -> list[Place]:
    """A tenant's places with these details. For adapters to work out an audience, and never to be shown."""
    rows = await session.rows(
        "SELECT * FROM places WHERE platform = :platform AND tenant = :tenant AND details @> CAST(:details AS jsonb)",
        platform=platform,
        tenant=tenant,
        details=json.dumps(dict(details)),
    )
    return [_place(row) for row in rows]


async def named(session: Session, audience: Audience, name: str) -> Place | None:
    """The one visible place with this platform id or name."""
    rows = await session.rows(
        f"""SELECT * FROM places p WHERE (external_id = :name OR lower(name) = lower(:name))
            AND kind <> 'organisation' AND {sees("p")}""",
        name=name.removeprefix("#"),
        **audience.bindings,
    )
    if len(rows) > 1:
        choices = ", ".join(sorted(row.external_id for row in rows))
        raise InputError(f"Several channels are called {name}. Name one by its id: {choices}.")
    return _place(rows[0]) if rows else None


async def called(session: Session, name: str) -> list[Place]:
    """By platform id or name, private ones too. For the operator, who can open the database anyway."""
    rows = await session.rows(
        "SELECT * FROM places WHERE (external_id = :name OR lower(name) = lower(:name)) AND kind <> 'organisation'",
        name=name.removeprefix("#"),
    )
    return [_place(row) for row in rows]


async def describe(
    session: Session,
    place_id: int,
    *,
    kind: PlaceKind | None = None,
    name: str | None = None,
    details: Mapping[str, Any] | None = None,
) -> Place:
    """Records a name and the like. The first name stays as the place's topic."""
    return _place(
        await session.one(
            """UPDATE places SET kind = coalesce(:kind, kind), name = coalesce(:name, name),
                   topic = coalesce(topic, lower(:name)), details = details || CAST(:details AS jsonb)
               WHERE id = :id RETURNING *""",
            id=place_id,
            kind=kind,
            name=name,
            details=json.dumps(dict(details or {})),
        )
    )


async def set_privacy(session: Session, place_id: int, open_to: str | None, read_at: datetime) -> None:
    """Closing always holds. Opening doesn't if a change was announced after the platform was asked."""
    await session.run(
        """UPDATE places SET open_to = :open_to,
               changed_at = CASE WHEN CAST(:open_to AS text) IS NULL THEN greatest(changed_at, :read_at)
                   ELSE changed_at END
           WHERE id = :id AND open_to IS DISTINCT FROM :open_to AND (CAST(:open_to AS text) IS NULL
               OR changed_at <= :read_at)""",
        id=place_id,
        open_to=open_to,
        read_at=read_at,
    )


async def announce_change(session: Session, place_id: int, *, close: bool = False) -> None:
    """Discards what was known of the place's members, and with `close` makes it private."""
    await session.run(
        """UPDATE places SET changed_at = clock_timestamp(), open_to = CASE WHEN NOT :close THEN open_to END
           WHERE id = :id""",
        id=place_id,
        close=close,
    )


async def members_only(session: Session, place_id: int) -> bool | None:
    """Whether only full members can see the place. None if that has to be asked again."""
    known: bool | None = await session.value(
        """SELECT members_only FROM places
           WHERE id = :id AND checked_at >= greatest(changed_at, clock_timestamp() - CAST(:trusted AS interval))""",
        id=place_id,
        trusted=TRUSTED_FOR,
    )
    return known


async def set_members_only(session: Session, place_id: int, value: bool, read_at: datetime) -> None:
    await session.run(
        """UPDATE places SET members_only = :value, checked_at = :read_at
           WHERE id = :id AND (checked_at IS NULL OR checked_at <= :read_at)""",
        id=place_id,
        value=value,
        read_at=read_at,
    )


async def set_removed(session: Session, place_id: int, removed: bool) -> None:
    await session.run("UPDATE places SET removed = :removed WHERE id = :id", id=place_id, removed=removed)


async def set_warnings(session: Session, place_id: int, warnings: bool) -> None:
    await session.run("UPDATE places SET warnings = :warnings WHERE id = :id", id=place_id, warnings=warnings)


async def claim_introduction(session: Session, place_id: int) -> bool:
    """True the first time only."""
    return bool(await session.run("UPDATE places SET introduced = true WHERE id = :id AND NOT introduced", id=place_id))


async def renumber(session: Session, old: Ref, new_id: str) -> None:
    """Follows a platform that gave a place a new id. Both ids lead to the same memory from then on."""
    place = await find(session, old)
    if place is None or place.ref.id == new_id:
        return
    # An event under the new id may have come first. That place keeps its own few entries, under a spare id.
    await session.run(
        f"UPDATE places SET external_id = external_id || '/' || id, open_to = NULL WHERE {_IS_REF}",
        **vars(Ref(old.platform, old.tenant, new_id)),
    )
    await session.run(
        "INSERT INTO former_ids VALUES (:platform, :tenant, :id, :place) ON CONFLICT DO NOTHING",
        **vars(place.ref),
        place=place.id,
    )
    await session.run("UPDATE places SET external_id = :new WHERE id = :id", new=new_id, id=place.id)
    await announce_change(session, place.id)
