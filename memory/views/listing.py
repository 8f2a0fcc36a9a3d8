"""Reading in order, and not by likeness: items of a kind, the talk of a period, or a document. Each has its total."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from sqlalchemy import Boolean, Text, and_, false, func, or_, select

from memory.access.visibility import IS_CURRENT, sees
from memory.content import read, rows
from memory.content.filtering import per_filters
from memory.database.expressions import Condition, Expression, equal, has_word, param
from memory.database.session import Reader
from memory.database.statements import Read
from memory.database.tables import ENTRIES, IS_DOCUMENT, IS_ITEM, IS_MESSAGE, PART_POSITION, PLACES
from memory.values import kinds
from memory.values.audience import Audience
from memory.values.details import Owner
from memory.values.entries import SEARCHED_ROLES, ArchivedMessage, DocumentPart, Entry, Item
from memory.values.filters import Filters

Listed = TypeVar("Listed", bound=Entry, covariant=True)
State = Literal["open", "done", "all"]
# Messages are counted no further than this.
MOST_COUNTED = 20_000


@dataclass(frozen=True)
class Listing(Generic[Listed]):
    entries: list[Listed]
    total: int


class Counted(Generic[Listed]):
    """A statement that takes `limit` and `skip`, and one that counts all that it could return."""

    def __init__(self, found: rows.Listing[Listed], count: Read[int]) -> None:
        self._found, self._count = found, count

    @staticmethod
    def items(*where: Condition, order: Sequence[Expression], retired: bool = False) -> "Counted[Item]":
        found = rows.items(*where, order=[*order, ENTRIES.c.id], retired=retired, paged=True)
        return Counted(found, rows.count(IS_ITEM, *where, retired=retired))

    async def page(
        self, session: Reader, audience: Audience, limit: int, skip: int, **values: object
    ) -> Listing[Listed]:
        found = await self._found.all(session, audience, limit=limit, skip=skip, **values)
        if len(found) < limit and not skip:
            return Listing(found, len(found))
        return Listing(found, await session.one(self._count, **values, **audience.bindings))


_owner, _owner_id = rows.data_field("owner"), rows.data_field("owner_id")
_name, _id, _state = param("owner", Text), param("owner_id", Text), param("state", Text)
IS_THEIRS = func.coalesce(
    or_(
        _owner_id == _id,
        _id.is_(None) & _name.is_not(None) & has_word(_owner, _name),
        # An owner who was read from talk has a name, perhaps only the first, and no id.
        (_owner_id == "") & (_owner != "") & has_word(_name, _owner),
    ),
    false(),
)
_IS_WANTED = and_(
    (_state == "all") | ENTRIES.c.context_type.not_in(kinds.TO_DO) | ((_state == "done") == rows.IS_CLOSED),
    _name.is_(None) | IS_THEIRS,
)
_ITEMS = per_filters(lambda matches: Counted.items(matches, _IS_WANTED, order=read.NEWEST_FIRST))


async def items(
    session: Reader, audience: Audience, filters: Filters, state: State, owner: Owner, limit: int, skip: int = 0
) -> Listing[Item]:
    """Newest first. `state` is of tasks and questions."""
    values = {"state": state, "owner": owner.name, "owner_id": owner.id, **filters.bindings}
    return await _ITEMS(filters).page(session, audience, limit, skip, **values)


_IS_SAID = ENTRIES.c.role.in_(SEARCHED_ROLES) & (ENTRIES.c.text != "")
# With the places named, the index by place and time can be used.
_IS_TALK = ENTRIES.c.place_id.in_(select(PLACES.c.id).where(sees(PLACES))), _IS_SAID
_MESSAGES = per_filters(lambda matches: rows.messages(*_IS_TALK, matches, order=read.NEWEST_FIRST, paged=True))
_COUNT_MESSAGES = per_filters(
    lambda matches: Read[int](
        select(func.count()).select_from(
            select(ENTRIES.c.id).where(IS_MESSAGE, *_IS_TALK, matches, IS_CURRENT).limit(MOST_COUNTED).subquery()
        )
    )
)


async def latest_messages(session: Reader, audience: Audience, filters: Filters, limit: int) -> list[ArchivedMessage]:
    return await _MESSAGES(filters).all(session, audience, limit=limit, skip=0, **filters.bindings)


async def messages(
    session: Reader, audience: Audience, filters: Filters, limit: int, skip: int = 0
) -> Listing[ArchivedMessage]:
    """Newest first."""
    return await Counted(_MESSAGES(filters), _COUNT_MESSAGES(filters)).page(
        session, audience, limit, skip, **filters.bindings
    )


_IN_ORDER = per_filters(
    lambda matches: Counted(
        rows.messages(*_IS_TALK, matches, order=[ENTRIES.c.said_at, ENTRIES.c.id], paged=True),
        rows.count(IS_MESSAGE, *_IS_TALK, matches),
    )
)


async def in_order(
    session: Reader, audience: Audience, filters: Filters, limit: int, skip: int
) -> Listing[ArchivedMessage]:
    return await _IN_ORDER(filters).page(session, audience, limit, skip, **filters.bindings)


_OF_THE_DOCUMENT = (
    *equal(ENTRIES, "place_id", "context_key"),
    ENTRIES.c.message_id.is_not_distinct_from(param("message_id", Text)),
)
_COUNT_DOCUMENTS = per_filters(
    lambda matches: Read[int](select(func.count()).where(IS_DOCUMENT, PART_POSITION == 0, matches, IS_CURRENT))
)
_PARTS = rows.documents(*_OF_THE_DOCUMENT, order=[PART_POSITION], paged=True)
_COUNT_PARTS = Read[int](select(func.count()).where(IS_DOCUMENT, *_OF_THE_DOCUMENT, IS_CURRENT))
_POSITION_OF = Read[int](select(PART_POSITION).where(ENTRIES.c.id == param("entry_id")))


_IS_LISTED = or_(
    IS_ITEM & param("items", Boolean),
    _IS_SAID & param("messages", Boolean),
    IS_DOCUMENT & (PART_POSITION == 0) & param("documents", Boolean),
)
_EVERYTHING = per_filters(
    lambda matches: Counted(
        rows.entries(_IS_LISTED, matches, order=read.NEWEST_FIRST, paged=True), rows.count(_IS_LISTED, matches)
    )
)


async def everything(
    session: Reader, audience: Audience, filters: Filters, limit: int, skip: int = 0
) -> Listing[Entry]:
    """Newest first, of every tier that the filters want. A document is listed by its first part."""
    tiers = {"items": filters.wants_items, "messages": filters.wants_messages, "documents": filters.wants_documents}
    return await _EVERYTHING(filters).page(session, audience, limit, skip, **tiers, **filters.bindings)


async def documents(session: Reader, audience: Audience, filters: Filters, limit: int) -> Listing[DocumentPart]:
    """The first part of each, newest first."""
    found = await read.latest_documents(session, audience, filters, limit)
    if len(found) < limit:
        return Listing(found, len(found))
    return Listing(found, await session.one(_COUNT_DOCUMENTS(filters), **filters.bindings, **audience.bindings))


async def document(
    session: Reader, audience: Audience, part: DocumentPart, limit: int, skip: int | None
) -> tuple[Listing[DocumentPart], int]:
    """The file that a part is of, and how many of its parts were skipped. By default, those before that one."""
    values = {"place_id": part.place_id, "context_key": part.key, "message_id": part.message_id}
    skip = (await session.first(_POSITION_OF, entry_id=part.id) or 0) if skip is None else skip
    found = await _PARTS.all(session, audience, limit=limit, skip=skip, **values)
    return Listing(found, await session.one(_COUNT_PARTS, **values, **audience.bindings)), skip
