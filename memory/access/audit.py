"""The record of who changed what. Each row shares a transaction with its change."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from memory.database import Session
from memory.values.audience import Audience, sees_id, usable


@dataclass(frozen=True)
class Change:
    at: datetime
    person: str | None
    action: str


async def record(session: Session, person_id: int | None, action: str, place_id: int, item_id: int | None) -> None:
    """The person is None when the platform doesn't say who it was."""
    await session.run(
        "INSERT INTO changes (person_id, action, place_id, item_id) VALUES (:person, :action, :place, :item)",
        person=person_id,
        action=action,
        place=place_id,
        item=item_id,
    )


async def of_item(session: Session, audience: Audience, item_id: int) -> list[Change]:
    rows = await session.rows(
        f"""SELECT c.at, p.name, c.action FROM changes c JOIN entries e ON e.id = c.item_id
            LEFT JOIN people p ON p.id = c.person_id WHERE c.item_id = :id AND {usable("e")}
            AND {sees_id("c.place_id")} ORDER BY c.id""",
        id=item_id,
        **audience.bindings,
    )
    return [Change(*row) for row in rows]


async def times(session: Session, action: str, place_id: int, item_id: int, within: timedelta) -> int:
    count: int = await session.value(
        """SELECT count(*) FROM changes WHERE item_id = :item AND place_id = :place AND action = :action
           AND at > now() - CAST(:within AS interval)""",
        item=item_id,
        place=place_id,
        action=action,
        within=within,
    )
    return count


async def trail(session: Session, since: datetime | None) -> AsyncIterator[dict[str, Any]]:
    """Every change, oldest first, for the operator. It needs a transaction."""
    async for row in session.stream(
        """SELECT c.at, who.name AS person, who.platform || ':' || who.tenant || ':' || who.external_id AS person_id,
                  c.action, c.item_id AS item, p.name AS place,
                  rtrim(p.platform || ':' || p.tenant || ':' || p.external_id, ':') AS place_id
           FROM changes c JOIN places p ON p.id = c.place_id LEFT JOIN people who ON who.id = c.person_id
           WHERE coalesce(c.at >= :since, true) ORDER BY c.id""",
        since=since,
    ):
        yield dict(row) | {"at": row.at.isoformat()}
