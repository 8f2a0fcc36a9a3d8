"""People: their names, and their standing as the platform last gave it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from memory.access.places import TRUSTED_FOR
from memory.database import Row, Session
from memory.text.strings import storable
from memory.values.records import MembershipStatus, Person, Ref

_IS_REF = "platform = :platform AND tenant = :tenant AND external_id = :id"


@dataclass(frozen=True)
class Profile:
    """What a platform says about someone."""

    ref: Ref
    name: str
    status: MembershipStatus
    admin: bool = False
    timezone: str | None = None


def _person(row: Row) -> Person:
    ref = Ref(row.platform, row.tenant, row.external_id)
    return Person(row.id, ref, row.name, row.standing, row.admin, row.timezone)


async def get(session: Session, person_id: int) -> Person:
    return _person(await session.one("SELECT * FROM people WHERE id = :id", id=person_id))


async def with_id(session: Session, person_id: int) -> Person | None:
    row = await session.row("SELECT * FROM people WHERE id = CAST(:id AS bigint)", id=person_id)
    return _person(row) if row else None


async def called(session: Session, name: str) -> list[Person]:
    """By name, by platform id, or by `platform:tenant:id`."""
    rows = await session.rows(
        """SELECT * FROM people WHERE lower(name) = lower(:name)
           OR :name IN (external_id, platform || ':' || tenant || ':' || external_id)""",
        name=name.removeprefix("@"),
    )
    return [_person(row) for row in rows]


async def find(session: Session, ref: Ref) -> Person | None:
    row = await session.row(f"SELECT * FROM people WHERE {_IS_REF}", **vars(ref))
    return _person(row) if row else None


async def trusted(session: Session, platform: str, tenant: str, external_ids: list[str]) -> dict[str, Person]:
    """Those of these people whose standing is recent enough to act on."""
    rows = await session.rows(
        """SELECT * FROM people WHERE platform = :platform AND tenant = :tenant AND external_id = ANY(:ids)
           AND checked_at >= greatest(changed_at, clock_timestamp() - CAST(:trusted AS interval))""",
        platform=platform,
        tenant=tenant,
        ids=external_ids,
        trusted=TRUSTED_FOR,
    )
    return {row.external_id: _person(row) for row in rows}


async def ensure(session: Session, ref: Ref, name: str) -> Person:
    """Someone known by name only. They count as a guest until their platform says otherwise."""
    if person := await find(session, ref):
        return person
    return _person(
        await session.one(
            """INSERT INTO people (platform, tenant, external_id, name) VALUES (:platform, :tenant, :id, :name)
               ON CONFLICT (platform, tenant, external_id) DO UPDATE SET name = people.name RETURNING *""",
            **vars(ref),
            name=storable(name),
        )
    )


async def record(session: Session, profiles: Sequence[Profile], read_at: datetime | None = None) -> list[Person]:
    """`read_at` is when the platform was asked. Without it, the standing is not trusted later."""
    rows = await session.rows(
        """INSERT INTO people (platform, tenant, external_id, name, standing, admin, timezone, checked_at)
           SELECT platform, tenant, external_id, name, standing, admin, timezone, :read_at
           FROM json_populate_recordset(NULL::people, CAST(:people AS json)) ORDER BY external_id
           ON CONFLICT (platform, tenant, external_id) DO UPDATE SET name = excluded.name, standing = excluded.standing,
               admin = excluded.admin, timezone = coalesce(excluded.timezone, people.timezone), checked_at = :read_at
           RETURNING *""",
        people=json.dumps([_columns(profile) for profile in {one.ref: one for one in profiles}.values()]),
        read_at=read_at,
    )
    return [_person(row) for row in rows]


def _columns(profile: Profile) -> dict[str, Any]:
    ref = {"platform": profile.ref.platform, "tenant": profile.ref.tenant, "external_id": profile.ref.id}
    return vars(profile) | ref | {"ref": None, "standing": profile.status, "name": storable(profile.name)}


async def set_timezone(session: Session, person_id: int, timezone: str) -> None:
    await session.run("UPDATE people SET timezone = :zone WHERE id = :id", id=person_id, zone=storable(timezone)[:60])


async def announce_change(session: Session, ref: Ref) -> None:
    await session.run(f"UPDATE people SET changed_at = clock_timestamp() WHERE {_IS_REF}", **vars(ref))


async def memberships(session: Session, person_id: int) -> dict[int, bool]:
    """Whether they are in each place, where that is recent enough to act on."""
    rows = await session.rows(
        """SELECT m.place_id, m.present FROM memberships m JOIN places p ON p.id = m.place_id WHERE m.person_id = :id
           AND m.checked_at >= greatest(p.changed_at, clock_timestamp() - CAST(:trusted AS interval))""",
        id=person_id,
        trusted=TRUSTED_FOR,
    )
    return dict(rows)


async def record_memberships(session: Session, person_id: int, present: dict[int, bool], read_at: datetime) -> None:
    await session.run(
        """INSERT INTO memberships
           SELECT :id, *, :read_at FROM unnest(CAST(:places AS integer[]), CAST(:present AS boolean[])) ORDER BY 2
           ON CONFLICT (person_id, place_id) DO UPDATE SET present = excluded.present, checked_at = :read_at""",
        id=person_id,
        places=list(present),
        present=list(present.values()),
        read_at=read_at,
    )
