"""Writing the archive: messages of the places that the bot was invited to."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import delete, literal, select, update
from sqlalchemy.dialects.postgresql import insert

from memory.content import quotations, traces
from memory.content.quotations import Quotation
from memory.content.traces import FROM_THE_MESSAGE, IS_THE_MESSAGE
from memory.database.expressions import (
    NOW,
    any_of,
    as_arrays,
    equal,
    given_few,
    has_row,
    has_row_by_index,
    interval,
    params,
)
from memory.database.session import Reader, Session
from memory.database.statements import Read, Write
from memory.database.tables import (
    CLOCK,
    ENTRIES,
    IS_ITEM,
    IS_MESSAGE,
    PASSAGES,
    PEOPLE,
    PLACES,
    REACTIONS,
    VERSIONS,
)
from memory.index import passages
from memory.provenance import gaps, origins, tombstones
from memory.text import offloading
from memory.text.masking import mask
from memory.text.strings import digest
from memory.values import kinds
from memory.values.entries import SEARCHED_ROLES, Role
from memory.values.records import Origin, Place


@dataclass(frozen=True)
class Line:
    """A message to archive. Its tags are not in `text`: they live as items, where `forget` reaches them."""

    message_id: str
    thread_id: str | None
    author_id: int
    text: str
    said_at: datetime
    role: Role = "chat"
    url: str | None = None
    edited_at: datetime | None = None
    quotations: tuple[Quotation, ...] = ()


_GIVEN = ("message_id", "thread_id", "author_id", "text", "said_at", "role", "url")
_line = given_few(*ENTRIES.c["place_id", "feature_name", *_GIVEN]).c
_new = {
    "tier": literal("message"),
    "source_place_id": _line.place_id,
    "context_type": literal(kinds.MESSAGE),
    "context_key": _line.message_id,
    **dict(_line.items()),
}
_wanted = select(*(value.label(name) for name, value in _new.items())).where(
    # Looked for first, as a conflict would use up an id.
    ~has_row_by_index(
        ENTRIES, ENTRIES.c.place_id == _line.place_id, ENTRIES.c.message_id == _line.message_id, IS_MESSAGE
    ),
    ~gaps.bars(_line.place_id, _line.author_id, _line.said_at),
)
_adding = insert(ENTRIES).from_select(list(_new), _wanted).on_conflict_do_nothing()
_added = _adding.returning(*ENTRIES.c["place_id", "message_id", "id", "author_id"]).cte("added")
_author = select(PEOPLE.c.name).where(PEOPLE.c.id == _added.c.author_id).scalar_subquery()
_ADD = Write[tuple[int, str, int, str]](
    select(*_added.c["place_id", "message_id", "id"], _author).order_by(_added.c.id)
)


async def add(session: Session, place: Place, lines: Sequence[Line]) -> list[int]:
    """Archives those that are neither here already nor barred by a tombstone or a gap, and returns their ids."""
    await session.lock(place.id)
    fates = await tombstones.on_messages(session, place.id, [line.message_id for line in lines])
    return await add_checked(session, [(place, one) for one in lines if not fates[one.message_id].bars(one.edited_at)])


async def add_checked(session: Session, said: Sequence[tuple[Place, Line]]) -> list[int]:
    """`add`, for lines whose places are locked, and whose tombstones have been looked at since."""
    if not (said := [(place, line) for place, line in said if line.text]):
        return []
    columns = as_arrays([line for _, line in said], _GIVEN)
    columns |= {"place_id": [place.id for place, _ in said], "feature_name": [place.topic for place, _ in said]}
    texts = columns["text"]
    columns["text"] = await offloading.by_size(sum(map(len, texts)), lambda: list(map(mask, texts)))
    # Of two lines with one id, the first is kept.
    masked = reversed([*zip(said, columns["text"], strict=True)])
    by_id = {(place.id, line.message_id): (line, text) for (place, line), text in masked}
    added, searched = await session.returning(_ADD, **columns), []
    for place_id, message_id, entry_id, author in added:
        line, text = by_id[place_id, message_id]
        await quotations.record(session, entry_id, None, line.quotations)
        if line.role in SEARCHED_ROLES:
            searched.append(passages.Indexable(entry_id, place_id, text, message_id, False, None, author, None))
    await passages.add_given(session, searched)
    return [entry_id for _, _, entry_id, _ in added]


_IS_PARTIAL = *equal(ENTRIES, "place_id"), IS_MESSAGE, ENTRIES.c.message_id == any_of("ids"), ENTRIES.c.is_partial
_PARTIAL = Read[str](select(ENTRIES.c.message_id).where(*_IS_PARTIAL))
_TAKE_PARTIAL = Write[tuple[str, str]](
    update(ENTRIES).where(*_IS_PARTIAL).values(is_partial=False).returning(ENTRIES.c.message_id, ENTRIES.c.text)
)


async def partial(session: Reader, place_id: int, message_ids: list[str]) -> set[str]:
    return set(await session.all(_PARTIAL, place_id=place_id, ids=message_ids))


async def fill_in(session: Session, place: Place, lines: Sequence[Line]) -> int:
    """Gives the rest of their text to those that were archived with only some. Returns how many had more."""
    before = dict(await session.returning(_TAKE_PARTIAL, place_id=place.id, ids=[one.message_id for one in lines]))
    fuller = [line for line in lines if line.text and before.get(line.message_id, line.text) != line.text]
    for line in fuller:
        await rewrite(session, place, line)
    return len(fuller)


async def add_answer(session: Session, place: Place, line: Line, made_from: Iterable[Origin]) -> None:
    for entry_id in await add(session, place, [line]):
        await origins.record(session, entry_id, None, made_from)


_REWRITE = Write[int](
    update(ENTRIES)
    .where(*IS_THE_MESSAGE)
    .values(**params("text", "role"), stored_at=CLOCK, is_partial=False)
    .returning(ENTRIES.c.id)
)
_REMOVE = Write[None](delete(ENTRIES).where(*IS_THE_MESSAGE))
_UNLIST = Write[None](
    delete(PASSAGES).where(
        PASSAGES.c.entry_id == select(ENTRIES.c.id).where(*IS_THE_MESSAGE).scalar_subquery(),
        has_row(VERSIONS, *FROM_THE_MESSAGE, VERSIONS.c.method == "message"),
    )
)


async def rewrite(session: Session, place: Place, line: Line) -> None:
    """Follows an edit, keeping the message's id."""
    if not line.text:
        await remove(session, place.id, line.message_id)
        return
    given = {"message_id": line.message_id, "text": mask(line.text), "role": line.role}
    for entry_id in await session.returning(_REWRITE, place_id=place.id, **given):
        await passages.renew(session, entry_id)
        await quotations.forget(session, entry_id)
        await quotations.record(session, entry_id, None, line.quotations)


async def remove(session: Session, place_id: int, message_id: str) -> None:
    await session.run(_REMOVE, place_id=place_id, message_id=message_id)


async def unlist(session: Session, place_id: int, message_id: str) -> None:
    """A message that was saved whole is found as its item from then on."""
    await session.run(_UNLIST, place_id=place_id, message_id=message_id)


async def cut_paragraph(session: Session, place_id: int, message_id: str, paragraph: str) -> None:
    if entry_id := await traces.number_of(session, place_id, message_id):
        await quotations.cut_paragraph(session, entry_id, digest(paragraph))


# A file is kept for as long as the message that it was shared in.
_IS_OLD = ~IS_ITEM, ENTRIES.c.message_id.is_not(None), ENTRIES.c.said_at < NOW - interval("age")
_PLACE_WITH_OLD = Read[int](
    select(PLACES.c.id).where(has_row(ENTRIES, ENTRIES.c.place_id == PLACES.c.id, *_IS_OLD)).limit(1)
)
_old = select(ENTRIES.c.id).where(*equal(ENTRIES, "place_id"), *_IS_OLD).limit(2000).correlate(None)
_EXPIRE = Write[None](delete(ENTRIES).where(ENTRIES.c.id.in_(_old)))


_EXPIRE_REACTIONS = Write[None](
    delete(REACTIONS).where(*equal(REACTIONS, "place_id"), REACTIONS.c.at < NOW - interval("age"))
)


async def expire(session: Session, days: int) -> int:
    """Deletes one place's batch of messages past their keeping time. Items saved from them stay."""
    age = timedelta(days=days)
    if (place_id := await session.first(_PLACE_WITH_OLD, age=age)) is None:
        return 0
    await session.lock(place_id)
    await session.run(_EXPIRE_REACTIONS, place_id=place_id, age=age)
    return await session.run(_EXPIRE, place_id=place_id, age=age)
