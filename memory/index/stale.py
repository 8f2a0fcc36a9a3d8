"""Works out passages' words again, after an upgrade or a change of name. They keep their vectors."""

from sqlalchemy import delete, or_, select, update
from sqlalchemy.dialects.postgresql import insert

from memory.database.connection import Database
from memory.database.expressions import any_of, equal, given_records, has_row
from memory.database.statements import Read, Write
from memory.database.tables import ENTRIES, PASSAGES, PEOPLE, STALE_WORDS
from memory.index import passages

_BATCH = 500
_IS_DUE = Read[bool](select(or_(has_row(STALE_WORDS), has_row(PEOPLE, PEOPLE.c.renamed))))
# Whoever is adding an entry holds its author's row, and may have read the old name. That author waits for the next run.
_renamed = select(PEOPLE.c.id).where(PEOPLE.c.renamed).with_for_update(skip_locked=True)
_TAKE_RENAMED = Write[int](update(PEOPLE).where(PEOPLE.c.id.in_(_renamed)).values(renamed=False).returning(PEOPLE.c.id))
_written = select(*ENTRIES.c["place_id", "id"]).where(ENTRIES.c.author_id == any_of("authors"))
_MARK = Write[None](insert(STALE_WORDS).from_select(["place_id", "entry_id"], _written).on_conflict_do_nothing())
_NEXT_PLACE = Read[int](select(STALE_WORDS.c.place_id).order_by(STALE_WORDS.c.place_id).limit(1))
_in_place = equal(STALE_WORDS, "place_id")
_batch = select(STALE_WORDS.c.entry_id).where(*_in_place).order_by(STALE_WORDS.c.entry_id).limit(_BATCH).correlate(None)
_TAKE = Write[int](
    delete(STALE_WORDS).where(*_in_place, STALE_WORDS.c.entry_id.in_(_batch)).returning(STALE_WORDS.c.entry_id)
)
_given = given_records("passages", *PASSAGES.c["entry_id", "start", "words"])
_REWORD = Write[None](
    update(PASSAGES)
    .where(PASSAGES.c.entry_id == any_of("ids"), PASSAGES.c.entry_id == _given.c.entry_id)
    .where(PASSAGES.c.start == _given.c.start, PASSAGES.c.words != _given.c.words)
    .values(words=_given.c.words)
)


async def refresh(database: Database) -> None:
    """Each batch commits, so it resumes where it stopped."""
    async with database.reading() as reader:
        if not await reader.one(_IS_DUE):
            return
    async with database.transaction() as session:
        if authors := await session.returning(_TAKE_RENAMED):
            await session.run(_MARK, authors=authors)
    while True:
        async with database.transaction() as session:
            if (place_id := await session.first(_NEXT_PLACE)) is None:
                return
            await session.lock(place_id)
            ids = await session.returning(_TAKE, place_id=place_id)
            await session.run(_REWORD, ids=ids, passages=await passages.of_entries(session, ids))
