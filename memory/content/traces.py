"""What the store knows of a message, without its text: whether it came, what it is, and what was saved from it."""

from datetime import datetime

from sqlalchemy import case, func, or_, select, union

from memory.database.expressions import any_of, equal, has_row, param
from memory.database.session import Reader
from memory.database.statements import Read
from memory.database.tables import (
    ENTRIES,
    IS_MESSAGE,
    OUTBOX,
    TOMBSTONES,
    VERSIONS,
)
from memory.text.masking import mask
from memory.values import kinds
from memory.values.entries import Role

IS_THE_MESSAGE = *equal(ENTRIES, "place_id", "message_id"), IS_MESSAGE
FROM_THE_MESSAGE = VERSIONS.c.source_place_id == param("place_id"), *equal(VERSIONS, "message_id")
_HAS_SEEN = Read[bool](
    select(
        or_(
            has_row(ENTRIES, *IS_THE_MESSAGE),
            has_row(VERSIONS, *FROM_THE_MESSAGE),
            has_row(TOMBSTONES, *equal(TOMBSTONES, "place_id"), TOMBSTONES.c.subject == param("message_id")),
            has_row(OUTBOX, *equal(OUTBOX, "place_id"), OUTBOX.c.first_post_id == param("message_id")),
        )
    )
)


async def has_seen(session: Reader, place_id: int, message_id: str) -> bool:
    """Whether a message ever arrived here, even if it was all tags or has been erased."""
    return await session.one(_HAS_SEEN, place_id=place_id, message_id=message_id)


_archived = select(ENTRIES.c.message_id, ENTRIES.c.thread_id).where(
    *equal(ENTRIES, "place_id"), IS_MESSAGE, ENTRIES.c.role != "answer"
)
_saved_from = select(VERSIONS.c.message_id, VERSIONS.c.thread_id).where(
    VERSIONS.c.source_place_id == param("place_id"), VERSIONS.c.message_id.is_not(None), VERSIONS.c.copy_of.is_(None)
)
_STORED_BETWEEN = Read[tuple[str, str | None]](
    union(
        _archived.where(ENTRIES.c.said_at.between(param("since"), param("until"))),
        _saved_from.where(VERSIONS.c.said_at.between(param("since"), param("until"))),
    )
)
_KNOWN = Read[str](
    union(
        _archived.with_only_columns(ENTRIES.c.message_id).where(ENTRIES.c.message_id == any_of("ids")),
        _saved_from.with_only_columns(VERSIONS.c.message_id).where(VERSIONS.c.message_id == any_of("ids")),
        select(TOMBSTONES.c.subject).where(*equal(TOMBSTONES, "place_id"), TOMBSTONES.c.subject == any_of("ids")),
    )
)
_SAYS = Read[bool](
    select(ENTRIES.c.text == case((ENTRIES.c.is_partial, param("own_text")), else_=param("text"))).where(
        *IS_THE_MESSAGE
    )
)
_ROLE = Read[Role](select(ENTRIES.c.role).where(*IS_THE_MESSAGE))
_ID = Read[int](select(ENTRIES.c.id).where(*IS_THE_MESSAGE))
_TAGGED = Read[str](
    _saved_from.with_only_columns(VERSIONS.c.message_id).where(
        VERSIONS.c.message_id == any_of("ids"), VERSIONS.c.method == "tag"
    )
)


async def stored_between(
    session: Reader, place_id: int, since: datetime, until: datetime
) -> list[tuple[str, str | None]]:
    """The id and thread of each message of that time whose words are held, in the archive or as an item."""
    return await session.all(_STORED_BETWEEN, place_id=place_id, since=since, until=until)


async def known(session: Reader, place_id: int, message_ids: list[str]) -> set[str]:
    """Those of these messages that have left a trace."""
    return set(await session.all(_KNOWN, place_id=place_id, ids=message_ids))


async def says(session: Reader, place_id: int, message_id: str, text: str, own_text: str) -> bool | None:
    """Whether that is its archived text. None if it is not in the archive."""
    return await session.first(
        _SAYS, place_id=place_id, message_id=message_id, text=mask(text), own_text=mask(own_text)
    )


async def role(session: Reader, place_id: int, message_id: str) -> Role | None:
    return await session.first(_ROLE, place_id=place_id, message_id=message_id)


async def tagged(session: Reader, place_id: int, message_ids: list[str]) -> set[str]:
    """Those of these messages whose tags have been saved."""
    return set(await session.all(_TAGGED, place_id=place_id, ids=message_ids))


_SAID_BEFORE = Read[tuple[str, int]](
    select(ENTRIES.c.message_id, ENTRIES.c.author_id)
    .where(
        *equal(ENTRIES, "place_id"),
        IS_MESSAGE,
        (func.coalesce(ENTRIES.c.thread_id, "") == param("thread_id")) | (ENTRIES.c.message_id == param("thread_id")),
        ENTRIES.c.said_at < param("at"),
        ENTRIES.c.role != "answer",
    )
    .order_by(ENTRIES.c.said_at.desc())
    .limit(1)
)


async def said_before(session: Reader, place_id: int, thread_id: str, at: datetime) -> tuple[str, int] | None:
    """The id and the author of a thread's last message before then, leaving out Teamlore's."""
    return await session.first(_SAID_BEFORE, place_id=place_id, thread_id=thread_id, at=at)


async def number_of(session: Reader, place_id: int, message_id: str) -> int | None:
    """A message's id as an entry. None if it is not in the archive."""
    return await session.first(_ID, place_id=place_id, message_id=message_id)


_WAS_READ_AS_DECISION = Read[bool](
    select(
        has_row(
            VERSIONS.join(ENTRIES, ENTRIES.c.id == VERSIONS.c.item_id),
            *FROM_THE_MESSAGE,
            VERSIONS.c.method == "inferred",
            ENTRIES.c.context_type == kinds.DECISION,
        )
    )
)


async def was_read_as_decision(session: Reader, place_id: int, message_id: str) -> bool:
    return await session.one(_WAS_READ_AS_DECISION, place_id=place_id, message_id=message_id)
