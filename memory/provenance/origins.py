"""What replies and inferred items were made from."""

from collections.abc import Iterable
from datetime import datetime

from sqlalchemy import BigInteger, and_, insert, or_, select

from memory.access.visibility import sees_id
from memory.database.expressions import any_of, columns_for, given_records, has_row, param
from memory.database.session import Reader, Session
from memory.database.statements import Read, Write
from memory.database.tables import ENTRIES, GAPS, ORIGINS, PEOPLE, TOMBSTONES
from memory.provenance import tombstones
from memory.values.audience import Audience
from memory.values.entries import DocumentPart, Entry, Item
from memory.values.records import Origin

_COLUMNS = columns_for(Origin, ORIGINS)
_given = given_records("origins", *_COLUMNS)
_OF_ENTRIES = Read(
    select(*_COLUMNS).where(
        ORIGINS.c.entry_id == any_of("ids"),
        ORIGINS.c.version_id.is_(None) | (ORIGINS.c.version_id == any_of("version_ids")),
    ),
    Origin,
)
_entry_id = param("entry_id", BigInteger)
_RECORD = Write[None](
    insert(ORIGINS).from_select(
        ["entry_id", "version_id", *_given.c.keys()],
        select(_entry_id, param("version_id", BigInteger), _given).where(_given.c.item_id.is_distinct_from(_entry_id)),
    )
)
_ANY_HIDDEN = Read[bool](select(has_row(_given, ~sees_id(_given.c.place_id))))
_ANY_FORGOTTEN = Read[bool](
    select(has_row(_given.join(ENTRIES, ENTRIES.c.id == _given.c.item_id), ENTRIES.c.forgotten_at.is_not(None)))
)
_HOLD_ITEMS = Write[None](
    select(ENTRIES.c.id).where(ENTRIES.c.id == any_of("ids")).with_for_update(read=True, key_share=True)
)
_read_at = param("read_at")
_ANY_CHANGED = Read[bool](
    select(
        has_row(
            _given.outerjoin(ENTRIES, ENTRIES.c.id == _given.c.item_id),
            or_(
                and_(_given.c.item_id.is_not(None), ENTRIES.c.id.is_(None) | (ENTRIES.c.purged_at > _read_at)),
                has_row(
                    TOMBSTONES,
                    TOMBSTONES.c.place_id == _given.c.place_id,
                    TOMBSTONES.c.subject == _given.c.message_id,
                    TOMBSTONES.c.stored_at > _read_at,
                ),
                has_row(PEOPLE, PEOPLE.c.id == _given.c.author_id, PEOPLE.c.erased_at > _read_at),
                has_row(GAPS, GAPS.c.place_id == _given.c.place_id, GAPS.c.starts.is_(None), GAPS.c.ends > _read_at),
            ),
        )
    )
)


def as_records(origins: Iterable[Origin]) -> list[dict[str, object]]:
    return [vars(origin) for origin in origins]


def itself(entry: Entry) -> Origin:
    if isinstance(entry, Item):
        return Origin(entry.place_id, item_id=entry.id)
    if isinstance(entry, DocumentPart):
        subject = tombstones.subject_of_document(entry.key, entry.message_id)
        return Origin(entry.place_id, message_id=subject, author_id=entry.author_id)
    return Origin(entry.place_id, message_id=entry.message_id, author_id=entry.author_id)


async def of(session: Reader, entries: Iterable[Entry]) -> set[Origin]:
    """The entries, the places that their sources name, and all that they were made from in turn."""
    entries = list(entries)
    found = set(map(itself, entries))
    found.update(Origin(one.source.place_id) for one in entries if one.source and one.source.place_id != one.place_id)
    if entries:
        version_ids = [entry.version_id for entry in entries if isinstance(entry, Item)]
        found.update(await session.all(_OF_ENTRIES, ids=[entry.id for entry in entries], version_ids=version_ids))
    return found


async def record(session: Session, entry_id: int, version_id: int | None, origins: Iterable[Origin]) -> None:
    await session.run(_RECORD, entry_id=entry_id, version_id=version_id, origins=as_records(origins))


async def visible(session: Reader, audience: Audience, origins: Iterable[Origin]) -> bool:
    places = {Origin(origin.place_id) for origin in origins}
    return not await session.one(_ANY_HIDDEN, origins=as_records(places), **audience.bindings)


async def any_forgotten(session: Reader, origins: Iterable[Origin]) -> bool:
    return await session.one(_ANY_FORGOTTEN, origins=as_records(origins))


async def intact(session: Session, origins: Iterable[Origin], read_at: datetime) -> bool:
    """Whether none of them has been erased or rewritten since it was read. Locks the items against that."""
    origins = list(origins)
    if items := [origin.item_id for origin in origins if origin.item_id is not None]:
        await session.run(_HOLD_ITEMS, ids=items)
    return not await session.one(_ANY_CHANGED, origins=as_records(origins), read_at=read_at)
