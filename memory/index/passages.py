"""Keeps the word index in step with entries. Vectors follow in `vectors`."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import and_, delete, func, insert, select

from memory.database.expressions import any_of_opaque, equal, given_records, has_row, param
from memory.database.session import Session
from memory.database.statements import Read, Write
from memory.database.tables import ENTRIES, IS_ITEM, PASSAGES, PEOPLE, PLACES, UNEMBEDDED, VERSIONS
from memory.index import glossary, traits
from memory.text import offloading, words
from memory.text.strings import is_fingerprint, split
from memory.values.entries import SEARCHED_ROLES
from memory.values.records import DEFAULT_TOPIC

# About 150 tokens: the embedding model reads little of anything longer.
PASSAGE_LENGTH = 700
IS_SEARCHED = ENTRIES.c.role.is_(None) | ENTRIES.c.role.in_(SEARCHED_ROLES)
# A message that was saved whole is found as its item instead.
_SAVED_WHOLE = has_row(
    VERSIONS,
    VERSIONS.c.source_place_id == ENTRIES.c.place_id,
    VERSIONS.c.message_id == ENTRIES.c.message_id,
    VERSIONS.c.method == "message",
)
IS_MISSING = and_(
    ENTRIES.c.forgotten_at.is_(None),
    IS_SEARCHED,
    ~has_row(PASSAGES, PASSAGES.c.entry_id == ENTRIES.c.id),
    ENTRIES.c.role.is_(None) | ~_SAVED_WHOLE,
)


class Indexable(NamedTuple):
    id: int
    place_id: int
    text: str
    context_key: str
    is_item: bool
    # A document's name and the part's heading. None for the other tiers.
    titles: str | None
    author: str
    # None if it is only the place's own.
    topic: str | None


_INDEXABLE = Read(
    select(
        *ENTRIES.c["id", "place_id", "text", "context_key"],
        IS_ITEM.label("is_item"),
        (ENTRIES.c.document["name"].astext + " " + ENTRIES.c.document["heading"].astext).label("titles"),
        PEOPLE.c.name.label("author"),
        func.nullif(ENTRIES.c.feature_name, func.coalesce(PLACES.c.topic, DEFAULT_TOPIC)).label("topic"),
    )
    .where(PEOPLE.c.id == ENTRIES.c.author_id, PLACES.c.id == ENTRIES.c.place_id)
    .where(ENTRIES.c.id == any_of_opaque("ids", ENTRIES.c.id.type), IS_SEARCHED)
    .order_by(ENTRIES.c.id),
    Indexable,
)
_given = given_records("passages", *PASSAGES.c[1:])
_added = insert(PASSAGES).from_select(_given.c.keys(), select(_given)).returning(PASSAGES.c.id).cte("added")
_ADD = Write[int](insert(UNEMBEDDED).from_select(["passage_id"], select(_added)).returning(UNEMBEDDED.c.passage_id))
_MISSING = Read[int](
    select(ENTRIES.c.id).where(ENTRIES.c.id > param("after"), IS_MISSING).order_by(ENTRIES.c.id).limit(1000)
)
_IF_MISSING = Read[int](select(ENTRIES.c.id).where(ENTRIES.c.id == param("entry_id"), IS_MISSING))
_REMOVE = Write[None](delete(PASSAGES).where(*equal(PASSAGES, "entry_id")))


def _passages(entry: Indexable) -> Iterator[dict[str, object]]:
    labels = words.of_author(entry.author)
    if entry.is_item:
        labels += words.of_text(entry.topic or "")
        labels += [] if is_fingerprint(entry.context_key) else words.of_text(entry.context_key)
    if entry.titles is not None:
        labels += [*dict.fromkeys(words.of_text(entry.titles)), words.IN_A_DOCUMENT]
    for start, stop in split(entry.text, PASSAGE_LENGTH):
        found = words.of_text(glossary.spell_out(entry.text[start:stop]))
        codes = [words.code(word) for word in (*found, *(label for label in labels if label not in found))]
        whose = {"entry_id": entry.id, "place_id": entry.place_id, "is_item": entry.is_item}
        whose["is_document"] = entry.titles is not None
        yield whose | {"start": start, "stop": stop, "words": codes, "traits": traits.of(entry.text[start:stop])}


async def of_entries(session: Session, entry_ids: list[int]) -> list[dict[str, object]]:
    return await _cut(await session.all(_INDEXABLE, ids=entry_ids))


async def _cut(entries: list[Indexable]) -> list[dict[str, object]]:
    size = sum(len(entry.text) for entry in entries)
    return await offloading.by_size(size, lambda: [one for entry in entries for one in _passages(entry)])


async def add(session: Session, entry_ids: list[int]) -> None:
    await add_given(session, await session.all(_INDEXABLE, ids=entry_ids))


async def add_given(session: Session, entries: list[Indexable]) -> None:
    if passages := await _cut(entries):
        session.new_passages += await session.returning(_ADD, passages=passages)


async def add_missing(session: Session) -> None:
    after = 0
    while ids := await session.all(_MISSING, after=after):
        await add(session, ids)
        session.new_passages.clear()
        after = ids[-1]


async def renew(session: Session, entry_id: int) -> None:
    """For a message that has other text."""
    await remove(session, entry_id)
    await add(session, await session.all(_IF_MISSING, entry_id=entry_id))


async def remove(session: Session, entry_id: int) -> None:
    await session.run(_REMOVE, entry_id=entry_id)
