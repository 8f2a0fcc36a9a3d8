"""Writing documents. Each is a run of entries under one key, in the place where its file was shared."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import islice
from typing import Any, NamedTuple

from sqlalchemy import Integer, Text, case, delete, func, insert, literal, select, update
from sqlalchemy.dialects.postgresql import JSONB

from memory.content import erasure
from memory.database.expressions import NOW, any_of, columns_for, equal, given_records, has_row, param, params
from memory.database.session import Reader, Session
from memory.database.statements import Read, Write
from memory.database.tables import ENTRIES, IS_DOCUMENT, MOMENT, PART_POSITION, PLACES
from memory.formats.parts import Parsed, Part
from memory.index import passages, vectors
from memory.provenance import tombstones
from memory.text.masking import mask
from memory.text.strings import one_line, storable
from memory.values import kinds
from memory.values.records import DEFAULT_TOPIC, LONGEST_NAME

# Parts are indexed this many at a time, so that no one step holds the event loop.
_BATCH = 100


@dataclass(frozen=True)
class Document:
    place_id: int
    # The platform's id of the file, or a digest of its path.
    key: str
    name: str
    author_id: int
    said_at: datetime
    # The message that it was shared in.
    message_id: str | None = None
    thread_id: str | None = None
    url: str | None = None
    # What its reader needs in order to tell, later, whether it is to be read again. It is never shown.
    state: dict[str, Any] | None = None
    # As it is stored. `put` goes by the content that it is given.
    is_read: bool = False


@dataclass(frozen=True)
class Unread:
    why: str


_about = ENTRIES.c.document


def _document(
    place_id: int,
    context_key: str,
    author_id: int,
    said_at: datetime,
    message_id: str | None,
    thread_id: str | None,
    url: str | None,
    document: dict[str, Any],
) -> Document:
    name, state, is_read = document["name"], document["state"], document["is_read"]
    return Document(place_id, context_key, name, author_id, said_at, message_id, thread_id, url, state, is_read)


_FIRST_PARTS = select(*columns_for(_document, ENTRIES)).where(IS_DOCUMENT, PART_POSITION == 0)
_SHARED_IN = Read(_FIRST_PARTS.where(*equal(ENTRIES, "place_id"), ENTRIES.c.message_id == any_of("ids")), _document)
_IMPORTED = Read(_FIRST_PARTS.where(ENTRIES.c.message_id.is_(None)), _document)
_OF_FILE = Read(
    _FIRST_PARTS.where(*equal(ENTRIES, "context_key"), PLACES.c.id == ENTRIES.c.place_id, *equal(PLACES, "platform")),
    _document,
)


_ANY_RECENT = Read[bool](
    select(
        has_row(
            ENTRIES,
            *equal(ENTRIES, "place_id"),
            ENTRIES.c.said_at > NOW - timedelta(minutes=2),
            _about["state"] == param("state", JSONB),
        )
    )
)


async def any_recent(session: Reader, place_id: int, state: dict[str, Any] | None) -> bool:
    """Whether a file that was shared there just now is in this state."""
    return await session.one(_ANY_RECENT, place_id=place_id, state=state)


async def shared_in(session: Reader, place_id: int, message_ids: list[str]) -> list[Document]:
    return await session.all(_SHARED_IN, place_id=place_id, ids=message_ids)


async def imported(session: Reader) -> list[Document]:
    return await session.all(_IMPORTED)


async def of_file(session: Reader, platform: str, file_id: str) -> list[Document]:
    """One for each time that it was shared."""
    return await session.all(_OF_FILE, platform=platform, context_key=file_id)


class _Stored(NamedTuple):
    id: int
    text: str
    document: dict[str, Any]


_PARTS = Read(
    select(*ENTRIES.c["id", "text", "document"]).where(*erasure.IS_THE_DOCUMENT).order_by(ENTRIES.c.id), _Stored
)
_given, _place_id, _message_id = (
    given_records("parts", *ENTRIES.c["id", "text", "document"]),
    param("place_id", Integer),
    param("message_id", Text),
)
_new = {
    "tier": literal("document"),
    "context_type": literal(kinds.DOCUMENT),
    "place_id": _place_id,
    "source_place_id": case((_message_id.is_not(None), _place_id)),
    "feature_name": select(func.coalesce(PLACES.c.topic, DEFAULT_TOPIC))
    .where(PLACES.c.id == _place_id)
    .scalar_subquery(),
    "context_key": param("key", Text),
    "author_id": param("author_id", Integer),
    "said_at": param("said_at", MOMENT),
    **{name: param(name, Text) for name in ("message_id", "thread_id", "url")},
    **{name: _given.c[name] for name in ("text", "document")},
}
_ADD = Write[int](
    insert(ENTRIES)
    .from_select(list(_new), select(*(value.label(name) for name, value in _new.items())))
    .returning(ENTRIES.c.id)
)
_KEEP = Write[None](
    update(ENTRIES).where(ENTRIES.c.id == _given.c.id).values(document=_given.c.document, **params("said_at", "url"))
)


_DROP = Write[None](delete(ENTRIES).where(ENTRIES.c.id == any_of("ids")))


async def texts(session: Reader, document: Document) -> list[str]:
    return [stored.text for stored in await session.all(_PARTS, **vars(document))]


async def is_withheld(session: Reader, place_id: int, digest: str) -> bool:
    """Whether an imported file with this content was erased."""
    return (await tombstones.on_message(session, place_id, tombstones.subject_of_content(digest))).withheld


def shown(name: str) -> str:
    """A file's name as it is stored."""
    return one_line(mask(storable(name)), LONGEST_NAME) or "A file"


def _rows(document: Document, content: Parsed | Unread) -> list[dict[str, Any]]:
    name = shown(document.name)
    parts, remark = (content.parts, content.remark) if isinstance(content, Parsed) else ([Part(name)], content.why)
    common = {"name": name, "is_read": isinstance(content, Parsed), "remark": remark}
    return [
        {
            "text": part.text,
            "document": common
            | {"heading": part.heading, "page": part.page, "position": position}
            | {"state": None if position else document.state},
        }
        for position, part in enumerate(parts)
    ]


def _indexed_as(text: str, about: dict[str, Any]) -> tuple[str, ...]:
    return text, about["name"], about["heading"]


class _Sources:
    """The old parts that a new one may have passages in common with."""

    def __init__(self, parts: list[_Stored], edited: list[_Stored]) -> None:
        self._by_text = {stored.text: stored.id for stored in parts}
        self._by_heading = defaultdict(list)
        for stored in edited:
            self._by_heading[stored.document["heading"]].append(stored.id)

    def of(self, rows: list[dict[str, Any]]) -> list[int]:
        same = [self._by_text[row["text"]] for row in rows if row["text"] in self._by_text]
        headings = dict.fromkeys(row["document"]["heading"] for row in rows if row["text"] not in self._by_text)
        alike = (part_id for heading in headings for part_id in self._by_heading.get(heading, ()))
        # Bounded, so that a long file without headings isn't compared with the whole of itself for each batch.
        return [*same, *islice(alike, _BATCH)]


async def put(session: Session, document: Document, content: Parsed | Unread, *, was: Document | None = None) -> None:
    """Parts that are as they were keep their numbers, and no text is embedded again. `was` is its former self."""
    await session.lock(document.place_id)
    before = await session.all(_PARTS, **vars(document))
    unused: defaultdict[tuple[str, ...], list[_Stored]] = defaultdict(list)
    for stored in reversed(before):
        unused[_indexed_as(stored.text, stored.document)].append(stored)
    kept, new = [], []
    for row in _rows(document, content):
        if same := unused.get(_indexed_as(row["text"], row["document"])):
            kept.append({"id": same.pop().id, "document": row["document"]})
        else:
            new.append(row)
    if kept:
        await session.run(_KEEP, parts=kept, **vars(document))
    gone = [stored for same in unused.values() for stored in same]
    former = await session.all(_PARTS, **vars(was)) if was else []
    sources = _Sources([*before, *former], edited=[*gone, *former])
    for start in range(0, len(new), _BATCH):
        batch = new[start : start + _BATCH]
        added = await session.returning(_ADD, parts=batch, **vars(document))
        await passages.add(session, added)
        if old_ids := sources.of(batch):
            await vectors.reuse(session, added, old_ids)
    if gone:
        await session.run(_DROP, ids=[stored.id for stored in gone])
        if any(stored.document["is_read"] for stored in gone):
            await erasure.document_changed(session, document.place_id, document.key, document.message_id)
