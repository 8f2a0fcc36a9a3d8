"""Words that a message repeats from another, as a forward does. They are kept no longer than their source is."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import BigInteger, delete, insert, select, update

from memory.database.expressions import Condition, equal, given_records, has_row, param, params
from memory.database.session import Reader, Session
from memory.database.statements import Read, Write
from memory.database.tables import ENTRIES, ORIGINS, QUOTATIONS
from memory.index import passages
from memory.provenance import gaps, origins, tombstones
from memory.text.masking import mask
from memory.text.strings import digest
from memory.values.records import Origin

_PARAGRAPH = "\n\n"


@dataclass(frozen=True)
class Quotation:
    # As it stands in the text, with a blank line on either side and none within.
    paragraph: str
    place_id: int | None
    message_id: str | None
    author_id: int | None
    # Nobody chose to pass it on, so it may be used only where its own place may.
    stays_with_its_place: bool = False


async def is_gone(
    session: Reader,
    place_id: int | None,
    message_id: str | None,
    author_id: int | None,
    said_at: datetime,
    at: datetime,
) -> bool:
    """Whether a message that was repeated `at` some time has since been deleted, erased or edited."""
    if place_id is not None and message_id is not None:
        fate = await tombstones.on_message(session, place_id, message_id)
        if fate.deleted or fate.withheld or (fate.edited_at is not None and fate.edited_at > at):
            return True
    return any(await gaps.barred(session, place_id or 0, [(author_id or 0, said_at)]))


_given = given_records("quotations", *QUOTATIONS.c["digest", "place_id", "message_id", "author_id"])
_RECORD = Write[None](
    insert(QUOTATIONS).from_select(
        list(QUOTATIONS.c), select(param("entry_id", BigInteger), param("version_id", BigInteger), _given)
    )
)
_FORGET = [Write[None](delete(table).where(*equal(table, "entry_id"))) for table in (QUOTATIONS, ORIGINS)]


async def record(session: Session, entry_id: int, version_id: int | None, quotations: Sequence[Quotation]) -> None:
    if not quotations:
        return
    records = [vars(one) | {"paragraph": None, "digest": digest(mask(one.paragraph))} for one in quotations]
    await session.run(_RECORD, entry_id=entry_id, version_id=version_id, quotations=records)
    if places := {one.place_id for one in quotations if one.stays_with_its_place and one.place_id}:
        await origins.record(session, entry_id, version_id, map(Origin, places))


_ANY_IN = Read[bool](select(has_row(QUOTATIONS, *equal(QUOTATIONS, "entry_id"))))


async def any_in(session: Reader, entry_id: int) -> bool:
    return await session.one(_ANY_IN, entry_id=entry_id)


async def forget(session: Session, entry_id: int) -> None:
    """For an archived message that is being given other text."""
    for statement in _FORGET:
        await session.run(statement, entry_id=entry_id)


class Repeating(NamedTuple):
    """An archived message, or a version of an item, that holds a quotation."""

    entry_id: int
    version_id: int | None
    digest: str
    place_id: int
    message_id: str | None


def repeating(*conditions: Condition) -> Read[Repeating]:
    columns = *QUOTATIONS.c["entry_id", "version_id", "digest"], ENTRIES.c.place_id, ENTRIES.c.message_id
    return Read(select(*columns).where(ENTRIES.c.id == QUOTATIONS.c.entry_id, *conditions), Repeating)


_IS_THE_ENTRY = ENTRIES.c.id == param("entry_id")
_TEXT = Read[str](select(ENTRIES.c.text).where(_IS_THE_ENTRY))
_REWRITE = Write[None](update(ENTRIES).where(_IS_THE_ENTRY).values(params("text")))
_REMOVE = Write[None](delete(ENTRIES).where(_IS_THE_ENTRY))
_UNRECORD = Write[None](delete(QUOTATIONS).where(*equal(QUOTATIONS, "entry_id", "digest")))
_still_quoted = select(QUOTATIONS.c.place_id).where(*equal(QUOTATIONS, "entry_id"), QUOTATIONS.c.place_id.is_not(None))
_RELEASE = Write[None](delete(ORIGINS).where(*equal(ORIGINS, "entry_id"), ORIGINS.c.place_id.not_in(_still_quoted)))


async def cut(session: Session, message: Repeating) -> None:
    await cut_paragraph(session, message.entry_id, message.digest)
    await session.run(_UNRECORD, entry_id=message.entry_id, digest=message.digest)
    await session.run(_RELEASE, entry_id=message.entry_id)


async def cut_paragraph(session: Session, entry_id: int, paragraph_digest: str) -> None:
    """Takes one paragraph out of an archived message. Its author's own words stay."""
    text = await session.first(_TEXT, entry_id=entry_id) or ""
    if rest := _PARAGRAPH.join(one for one in text.split(_PARAGRAPH) if digest(one) != paragraph_digest):
        await session.run(_REWRITE, entry_id=entry_id, text=rest)
        await passages.renew(session, entry_id)
    else:
        await session.run(_REMOVE, entry_id=entry_id)
