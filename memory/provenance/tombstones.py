"""Marks without text, which keep a retry, a thread read or an old export from bringing text back."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from memory.database import Session
from memory.text.strings import digest
from memory.values.records import Address

# A message is `deleted` or `edited` on its platform, or `withheld` because an item from it was erased.
# An address is `erased`.
Kind = Literal["deleted", "edited", "withheld", "erased"]
# A platform dates an edit a little earlier on the message than in the event that announces it.
_ANNOUNCING = timedelta(seconds=3)


@dataclass(frozen=True)
class MessageMarks:
    deleted: bool = False
    withheld: bool = False
    edited_at: datetime | None = None

    def outdates(self, edited_at: datetime | None) -> bool:
        """Whether a copy of the message, last edited then, holds text that has since been removed."""
        return self.deleted or (self.edited_at is not None and (edited_at is None or edited_at < self.edited_at))

    def bars(self, edited_at: datetime | None) -> bool:
        """Whether such a copy must stay out of the archive and of prompts."""
        return self.withheld or self.outdates(edited_at and edited_at + _ANNOUNCING)


def subject_of(address: Address) -> str:
    return digest(address.feature_name, address.context_type, address.context_key)


async def leave(session: Session, place_id: int, kind: Kind, subject: str, at: datetime | None = None) -> None:
    await session.run(
        """INSERT INTO marks (place_id, kind, subject, at)
            VALUES (:place, :kind, :subject, coalesce(:at, clock_timestamp()))
           ON CONFLICT (place_id, subject, kind)
           DO UPDATE SET at = greatest(marks.at, excluded.at), stored_at = clock_timestamp()""",
        place=place_id,
        kind=kind,
        subject=subject,
        at=at,
    )


async def undelete(session: Session, place_id: int, message_id: str, at: datetime) -> None:
    """Its author took the deletion back."""
    await session.run(
        "DELETE FROM marks WHERE place_id = :place AND subject = :subject AND kind = 'deleted' AND at < :at",
        place=place_id,
        subject=message_id,
        at=at,
    )


async def on_messages(session: Session, place_id: int, message_ids: list[str]) -> dict[str, MessageMarks]:
    rows = await session.rows(
        """SELECT subject, bool_or(kind = 'deleted') AS deleted, bool_or(kind = 'withheld') AS withheld,
                  max(at) FILTER (WHERE kind = 'edited') AS edited_at
           FROM marks WHERE place_id = :place AND subject = ANY(:ids) GROUP BY subject""",
        place=place_id,
        ids=message_ids,
    )
    found = {row.subject: MessageMarks(row.deleted, row.withheld, row.edited_at) for row in rows}
    return dict.fromkeys(message_ids, MessageMarks()) | found


async def on_message(session: Session, place_id: int, message_id: str) -> MessageMarks:
    return (await on_messages(session, place_id, [message_id]))[message_id]


async def erased_since(session: Session, address: Address, said_at: datetime) -> bool:
    """Whether the address was erased after this was said. Saying it anew is allowed."""
    return bool(
        await session.value(
            "SELECT at >= :said_at FROM marks WHERE place_id = :place AND subject = :subject AND kind = 'erased'",
            place=address.place_id,
            subject=subject_of(address),
            said_at=said_at,
        )
    )
