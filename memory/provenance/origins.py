"""What replies and inferred items were made from."""

import json
from collections.abc import Iterable
from datetime import datetime

from memory.database import Session
from memory.values.audience import Audience, sees_id
from memory.values.records import Entry, Origin

_GIVEN = """jsonb_to_recordset(CAST(:origins AS jsonb))
            AS given(place_id integer, item_id bigint, message_id text, author_id integer)"""


def as_json(origins: Iterable[Origin]) -> str:
    return json.dumps([vars(origin) for origin in origins])


async def of(session: Session, entries: Iterable[Entry]) -> set[Origin]:
    """The entries, the places that their sources name, and all that they were made from in turn."""
    entries = list(entries)
    found = set()
    for entry in entries:
        if entry.is_item:
            found.add(Origin(entry.address.place_id, item_id=entry.id))
        else:
            found.add(Origin(entry.address.place_id, message_id=entry.address.context_key, author_id=entry.author_id))
        if entry.source and entry.source.place_id != entry.address.place_id:
            found.add(Origin(entry.source.place_id))
    if entries:
        rows = await session.rows(
            """SELECT place_id, item_id, message_id, author_id FROM origins
               WHERE entry_id = ANY(:ids) AND (version_id IS NULL OR version_id = ANY(:versions))""",
            ids=[entry.id for entry in entries],
            versions=[entry.version_id for entry in entries],
        )
        found.update(Origin(*row) for row in rows)
    return found


async def record(session: Session, entry_id: int, version_id: int | None, origins: Iterable[Origin]) -> None:
    await session.run(
        f"INSERT INTO origins SELECT :entry, :version, given.* FROM {_GIVEN} WHERE item_id IS DISTINCT FROM :entry",
        entry=entry_id,
        version=version_id,
        origins=as_json(origins),
    )


async def visible(session: Session, audience: Audience, origins: Iterable[Origin]) -> bool:
    return not await session.value(
        f"SELECT count(*) FROM {_GIVEN} WHERE NOT {sees_id('given.place_id')}",
        origins=as_json(origins),
        **audience.bindings,
    )


async def intact(session: Session, origins: Iterable[Origin], read_at: datetime) -> bool:
    """Whether none of them has been erased or rewritten since it was read. Locks the items against that."""
    values = {"origins": as_json(origins), "read_at": read_at}
    await session.run(f"SELECT FROM entries WHERE id IN (SELECT item_id FROM {_GIVEN}) FOR KEY SHARE", **values)
    return not await session.value(
        f"""SELECT count(*) FROM {_GIVEN} LEFT JOIN entries e ON e.id = given.item_id
            WHERE (given.item_id IS NOT NULL AND (e.id IS NULL OR e.purged_at > :read_at))
               OR EXISTS (SELECT FROM marks m WHERE m.place_id = given.place_id AND m.subject = given.message_id
                          AND m.stored_at > :read_at)
               OR EXISTS (SELECT FROM people WHERE id = given.author_id AND erased_at > :read_at)
               OR EXISTS (SELECT FROM gaps WHERE place_id = given.place_id AND starts IS NULL AND ends > :read_at)""",
        **values,
    )
