"""Builds every statement that returns items or messages. Fetching and authorising are one query."""

import json
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import FromClause, and_, case, cast, func, or_, select
from sqlalchemy.dialects.postgresql import JSON

from memory.access.visibility import IS_CURRENT, IS_USABLE, sees, usable
from memory.database.expressions import AnySelect, Condition, Expression, param
from memory.database.statements import Read
from memory.database.tables import ENTRIES, IS_ITEM, IS_MESSAGE, PEOPLE, PLACES, VERSIONS
from memory.index.passages import IS_SEARCHED
from memory.text.strings import readable
from memory.values import kinds
from memory.values.entries import ArchivedMessage, Entry, Item, Method, Role, Source, Tier
from memory.values.records import Address

Found = TypeVar("Found")
_DONE_WORDS = ("done", "closed", "complete", "completed", "cancelled", "canceled", "resolved")
_WITH_VERSION = ENTRIES.outerjoin(VERSIONS, VERSIONS.c.id == ENTRIES.c.version_id)


def data_field(name: str) -> Expression:
    """A field of the version's data as text, or the empty string."""
    return func.coalesce(cast(VERSIONS.c.context_data, JSON)[name].astext, "")


# The one definition of closed: by a person, or by an agent in the task's own data.
_SAYS_DONE = or_(func.lower(data_field("status")).in_(_DONE_WORDS), data_field("done").in_(("true", "1", "1.0")))
IS_CLOSED = ENTRIES.c.closed_at.is_not(None) | case((ENTRIES.c.context_type.in_(kinds.TO_DO), _SAYS_DONE), else_=False)


class _Row(NamedTuple):
    id: int
    tier: Tier
    place_id: int
    feature_name: str
    context_type: str
    context_key: str
    text: str
    role: Role | None
    forgotten: bool
    closed: bool
    version_id: int | None
    context_data: str | None
    method: Method | None
    importance: int
    author_id: int
    said_at: datetime
    stored_at: datetime
    message_id: str | None
    thread_id: str | None
    url: str | None
    author: str
    source_id: int | None
    platform: str
    channel: str
    channel_name: str | None


def _authored(row: _Row) -> dict[str, Any]:
    source = None
    if row.source_id is not None:
        source = Source(
            row.source_id, row.platform, row.channel, row.channel_name, row.message_id, row.thread_id, row.url
        )
    dates = {"said_at": row.said_at, "stored_at": row.stored_at}
    return {"id": row.id, "author_id": row.author_id, "author": row.author, **dates, "source": source}


def _item(row: _Row, *, past: bool = False) -> Item:
    # Only a damaged store has an item with no version.
    data = json.loads(row.context_data) if row.context_data else {"content": row.text}
    return Item(
        **_authored(row),
        text=readable(data) if past else row.text,
        address=Address(row.place_id, row.feature_name, row.context_type, row.context_key),
        version_id=row.version_id or 0,
        data=data,
        importance=row.importance,
        inferred=row.method == "inferred",
        forgotten=row.forgotten,
        closed=row.closed,
    )


def _message(row: _Row) -> ArchivedMessage:
    return ArchivedMessage(
        **_authored(row),
        text=row.text,
        place_id=row.place_id,
        topic=row.feature_name,
        message_id=row.context_key,
        thread_id=row.thread_id,
        role=row.role or "chat",
    )


def _select(joined: FromClause, said: FromClause) -> AnySelect:
    """`said` supplies the author, time and source: the entry, or one of its versions."""
    author, source = PEOPLE.alias("author"), PLACES.alias("source")
    return select(
        *ENTRIES.c["id", "tier", "place_id", "feature_name", "context_type", "context_key", "text", "role"],
        ENTRIES.c.forgotten_at.is_not(None).label("forgotten"),
        IS_CLOSED.label("closed"),
        VERSIONS.c.id.label("version_id"),
        *VERSIONS.c["context_data", "method"],
        *said.c["importance", "author_id", "said_at", "stored_at", "message_id", "thread_id", "url"],
        author.c.name.label("author"),
        source.c.id.label("source_id"),
        source.c.platform,
        source.c.external_id.label("channel"),
        source.c.name.label("channel_name"),
    ).select_from(
        joined.join(author, author.c.id == said.c.author_id).outerjoin(
            source, and_(source.c.id == said.c.source_place_id, sees(source))
        )
    )


_AS_THEY_STAND = _select(_WITH_VERSION, ENTRIES)
_BY_VERSION = _select(ENTRIES.join(VERSIONS, VERSIONS.c.item_id == ENTRIES.c.id), VERSIONS).where(
    IS_USABLE, usable(ENTRIES, VERSIONS.c.id), ~VERSIONS.c.undone
)


def _read(
    build: Callable[[_Row], Found], where: Sequence[Condition], order: Sequence[Expression], retired: bool, paged: bool
) -> Read[Found]:
    statement = _AS_THEY_STAND.where(*where, IS_USABLE if retired else IS_CURRENT).order_by(*order)
    if paged:
        statement = statement.limit(param("limit")).offset(param("skip"))
    return Read(statement, _Row).map(build)


def items(
    *where: Condition, order: Sequence[Expression] = (), retired: bool = False, paged: bool = False
) -> Read[Item]:
    """`retired` admits forgotten and replaced ones. `paged` adds the parameters `limit` and `skip`."""
    return _read(_item, (IS_ITEM, *where), order, retired, paged)


def count_items(*where: Condition) -> Read[int]:
    return Read[int](select(func.count()).select_from(_WITH_VERSION).where(IS_ITEM, *where, IS_CURRENT))


def messages(*where: Condition, order: Sequence[Expression] = (), paged: bool = False) -> Read[ArchivedMessage]:
    return _read(_message, (IS_MESSAGE, *where), order, False, paged)


def entries(*where: Condition, retired: bool = False) -> Read[Entry]:
    """Items and searchable messages."""
    return _read(
        lambda row: _item(row) if row.tier == "item" else _message(row), (IS_SEARCHED, *where), (), retired, False
    )


def versions(*where: Condition) -> Read[Item]:
    """Newest first. The item itself must be usable as well."""
    statement = _BY_VERSION.where(*where).order_by(VERSIONS.c.said_at.desc(), VERSIONS.c.id.desc())
    return Read(statement, _Row).map(lambda row: _item(row, past=True))
