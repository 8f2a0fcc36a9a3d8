"""Tombstones hold no text, and keep a retry, a thread read or an old export from bringing text back."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from sqlalchemy import delete, func, select
from sqlalchemy.dialects.postgresql import insert

from memory.database.expressions import any_of, equal, given_few, has_row, has_row_by_index, param, params
from memory.database.session import Reader, Session
from memory.database.statements import Read, Write
from memory.database.tables import CLOCK, TOMBSTONES
from memory.text.strings import digest
from memory.values.records import Address

# A message is `deleted` or `edited` on its platform, or `withheld` because an item from it was erased.
# An address is `erased`. A message or a document that lost some text in another way has `changed`, which bars nothing
# and holds back replies that were made from it.
Kind = Literal["deleted", "edited", "withheld", "erased", "changed"]
# A platform dates an edit a little earlier on the message than in the event that announces it.
ANNOUNCING = timedelta(seconds=3)


@dataclass(frozen=True)
class MessageFate:
    """What the tombstones of one message say."""

    deleted: bool = False
    withheld: bool = False
    edited_at: datetime | None = None

    def outdates(self, edited_at: datetime | None) -> bool:
        """Whether a copy of the message, last edited then, holds text that has since been removed."""
        return self.deleted or (self.edited_at is not None and (edited_at is None or edited_at < self.edited_at))

    def bars(self, edited_at: datetime | None) -> bool:
        """Whether such a copy must stay out of the archive and of prompts."""
        return self.withheld or self.outdates(edited_at and edited_at + ANNOUNCING)


def subject_of(address: Address) -> str:
    return digest(address.feature_name, address.context_type, address.context_key)


def subject_of_document(key: str, message_id: str | None) -> str:
    """In tombstones and origins, it stands where a message's id would."""
    return f"document/{digest(key, message_id or '')[:32]}"


def subject_of_content(file_digest: str) -> str:
    """Of an imported file, which is the same under any name."""
    return subject_of_document("", file_digest)


_leaving = insert(TOMBSTONES).values(**params("place_id", "kind", "subject"), at=func.coalesce(param("at"), CLOCK))
_LEAVE = Write[None](
    _leaving.on_conflict_do_update(
        index_elements=["place_id", "subject", "kind"],
        set_={"at": func.greatest(TOMBSTONES.c.at, _leaving.excluded.at), "stored_at": CLOCK},
    )
)
_kind, _IS_SUBJECT = TOMBSTONES.c.kind, equal(TOMBSTONES, "place_id", "subject")
_UNDELETE = Write[None](delete(TOMBSTONES).where(*_IS_SUBJECT, _kind == "deleted", TOMBSTONES.c.at < param("at")))
_ON_MESSAGES = Read[tuple[str, bool, bool, datetime | None]](
    select(
        TOMBSTONES.c.subject,
        func.bool_or(_kind == "deleted"),
        func.bool_or(_kind == "withheld"),
        func.max(TOMBSTONES.c.at).filter(_kind == "edited"),
    )
    .where(*equal(TOMBSTONES, "place_id"), TOMBSTONES.c.subject == any_of("ids"))
    .group_by(TOMBSTONES.c.subject)
)
_asked = given_few(*TOMBSTONES.c["place_id", "subject"])
_AMONG = Read[tuple[int, str]](
    select(_asked).where(has_row_by_index(TOMBSTONES, *(TOMBSTONES.c[one.name] == one for one in _asked.c)))
)
_ERASED_SINCE = Read[bool](
    select(has_row(TOMBSTONES, *_IS_SUBJECT, _kind == "erased", TOMBSTONES.c.at >= param("said_at")))
)


async def leave(session: Session, place_id: int, kind: Kind, subject: str, at: datetime | None = None) -> None:
    await session.run(_LEAVE, place_id=place_id, kind=kind, subject=subject, at=at)


async def undelete(session: Session, place_id: int, message_id: str, at: datetime) -> None:
    """Its author took the deletion back."""
    await session.run(_UNDELETE, place_id=place_id, subject=message_id, at=at)


async def on_messages(session: Reader, place_id: int, message_ids: list[str]) -> dict[str, MessageFate]:
    rows = await session.all(_ON_MESSAGES, place_id=place_id, ids=message_ids)
    found = {subject: MessageFate(deleted, withheld, edited_at) for subject, deleted, withheld, edited_at in rows}
    return dict.fromkeys(message_ids, MessageFate()) | found


async def on_message(session: Reader, place_id: int, message_id: str) -> MessageFate:
    return (await on_messages(session, place_id, [message_id]))[message_id]


async def among(session: Reader, messages: list[tuple[int, str]]) -> set[tuple[int, str]]:
    """Those of these places' messages that have any."""
    place_ids, message_ids = zip(*messages, strict=True)
    return set(await session.all(_AMONG, place_id=place_ids, subject=message_ids))


async def erased_since(session: Reader, address: Address, said_at: datetime) -> bool:
    """Whether the address was erased after this was said. Saying it anew is allowed."""
    return await session.one(_ERASED_SINCE, place_id=address.place_id, subject=subject_of(address), said_at=said_at)
