"""Builds every statement that returns entries. Fetching and authorising are one query."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, Generic, NamedTuple, TypeVar

from sqlalchemy import FromClause, Text, and_, case, cast, false, func, null, or_, select, union_all
from sqlalchemy.dialects.postgresql import ARRAY, JSON, aggregate_order_by, array

from memory.access.visibility import IS_CURRENT, IS_USABLE, IS_WITHDRAWN, sees, sees_id, usable
from memory.database.expressions import NOW, AnySelect, Condition, Expression, any_of, has_row, param
from memory.database.session import Reader
from memory.database.statements import Read
from memory.database.tables import ENTRIES, IS_DOCUMENT, IS_ITEM, IS_MESSAGE, LINKS, PEOPLE, PLACES, REACTIONS, VERSIONS
from memory.index.passages import IS_SEARCHED
from memory.text.deadlines import Deadline
from memory.text.strings import readable
from memory.values import kinds
from memory.values.audience import Audience
from memory.values.entries import ArchivedMessage, DocumentPart, Entry, Item, Method, Role, Source, Tier
from memory.values.records import Address

Found = TypeVar("Found", bound=Entry, covariant=True)
_DONE_WORDS = ("done", "closed", "complete", "completed", "cancelled", "canceled", "resolved")
_WITH_VERSION = ENTRIES.outerjoin(VERSIONS, VERSIONS.c.id == ENTRIES.c.version_id)


def data_field(name: str) -> Expression:
    """A field of the version's data as text, or the empty string."""
    return func.coalesce(cast(VERSIONS.c.context_data, JSON)[name].astext, "")


# The one definition of closed: by a person, or by an agent in the task's own data.
_SAYS_DONE = or_(func.lower(data_field("status")).in_(_DONE_WORDS), data_field("done").in_(("true", "1", "1.0")))
IS_CLOSED = ENTRIES.c.closed_at.is_not(None) | case((ENTRIES.c.context_type.in_(kinds.TO_DO), _SAYS_DONE), else_=False)

IS_PAST = func.coalesce(VERSIONS.c.deadline < NOW, false())
IS_EXPIRED = IS_PAST & ENTRIES.c.context_type.not_in(kinds.TO_DO)

_CHALLENGES = LINKS.c.relation.in_(("contradicts", "replaces"))
_made, _made_item, _replacing = VERSIONS.alias("made"), ENTRIES.alias("made_item"), ENTRIES.alias("replacing")
_IS_REPLACED = has_row(
    LINKS.join(_replacing, _replacing.c.id == LINKS.c.new_id),
    LINKS.c.old_version_id == _made.c.id,
    LINKS.c.relation == "replaces",
    _replacing.c.forgotten_at.is_(None),
    sees_id(_replacing.c.place_id),
)
_IS_RETIRED = or_(_made_item.c.forgotten_at.is_not(None), _made_item.c.version_id != _made.c.id, _IS_REPLACED)
# Tags are not in the archive, so this is about messages that were read or kept whole. Undoing a correction or a
# "Remember this" says nothing against the message.
_IS_SUPERSEDED = has_row(
    _made.join(_made_item, _made_item.c.id == _made.c.item_id),
    _made.c.source_place_id == ENTRIES.c.place_id,
    _made.c.message_id == ENTRIES.c.message_id,
    _made.c.method.in_(("inferred", "message")),
    ~_made.c.undone | ((_made.c.method == "inferred") & _made.c.corrects.is_(None)),
    _made.c.corrects.is_not(None) | (_made.c.copy_of.is_(None) & _IS_RETIRED),
)


_reactor = PEOPLE.alias("reactor")
_REACTIONS = (
    select(
        func.array_agg(
            aggregate_order_by(
                array([REACTIONS.c.emoji, _reactor.c.name]), REACTIONS.c.at, _reactor.c.id, REACTIONS.c.emoji
            )
        )
    )
    .where(REACTIONS.c.place_id == ENTRIES.c.place_id, REACTIONS.c.message_id == ENTRIES.c.message_id, IS_MESSAGE)
    .where(_reactor.c.id == REACTIONS.c.person_id)
    .correlate(ENTRIES)
    .scalar_subquery()
)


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
    is_challenged: bool
    superseded: bool
    reactions: list[list[str]] | None
    document: dict[str, Any] | None
    corrected_by: str | None
    version_id: int | None
    context_data: str | None
    method: Method | None
    confirmed_at: datetime | None
    deadline: datetime | None
    deadline_zone: str | None
    is_past: bool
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
        inferred=row.method == "inferred" and row.corrected_by is None and row.confirmed_at is None,
        corrected_by=row.corrected_by,
        forgotten=row.forgotten,
        closed=row.closed,
        deadline=Deadline(row.deadline, row.deadline_zone) if row.deadline else None,
        is_past=row.is_past,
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
        superseded=row.superseded,
        reactions=tuple((emoji, name) for emoji, name in row.reactions or ()),
    )


def _document(row: _Row) -> DocumentPart:
    about = row.document or {}
    return DocumentPart(
        **_authored(row),
        text=row.text,
        place_id=row.place_id,
        topic=row.feature_name,
        key=row.context_key,
        message_id=row.message_id,
        **{name: about[name] for name in ("name", "heading", "page", "is_read", "remark")},
    )


def _entry(row: _Row) -> Entry:
    return _item(row) if row.tier == "item" else _document(row) if row.tier == "document" else _message(row)


def _select(joined: FromClause, said: FromClause, *, of_messages: bool = False) -> AnySelect:
    """`said` supplies the author, time and source: the entry, or one of its versions."""
    author, corrector, source = PEOPLE.alias("author"), PEOPLE.alias("corrector"), PLACES.alias("source")
    return select(
        *ENTRIES.c["id", "tier", "place_id", "feature_name", "context_type", "context_key", "text", "role"],
        ENTRIES.c.forgotten_at.is_not(None).label("forgotten"),
        IS_CLOSED.label("closed"),
        has_row(LINKS, LINKS.c.old_version_id == VERSIONS.c.id, _CHALLENGES).label("is_challenged"),
        (case((IS_MESSAGE, _IS_SUPERSEDED), else_=False) if of_messages else false()).label("superseded"),
        (_REACTIONS if of_messages else cast(null(), ARRAY(Text))).label("reactions"),
        ENTRIES.c.document,
        select(corrector.c.name)
        .where(corrector.c.id == VERSIONS.c.corrected_by)
        .scalar_subquery()
        .label("corrected_by"),
        VERSIONS.c.id.label("version_id"),
        *VERSIONS.c["context_data", "method", "confirmed_at", "deadline", "deadline_zone"],
        IS_PAST.label("is_past"),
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


_ITEMS, _ENTRIES = _select(_WITH_VERSION, ENTRIES), _select(_WITH_VERSION, ENTRIES, of_messages=True)
_BY_VERSION = _select(ENTRIES.join(VERSIONS, VERSIONS.c.item_id == ENTRIES.c.id), VERSIONS).where(
    IS_USABLE, usable(ENTRIES, VERSIONS.c.id), ~VERSIONS.c.undone, ~IS_WITHDRAWN
)
_challenges = select(LINKS.c.old_version_id, LINKS.c.relation).where(
    LINKS.c.old_version_id == any_of("ids"), _CHALLENGES
)
_publishing = LINKS.alias("publishing")
_challenger = union_all(
    _challenges.add_columns(LINKS.c.new_id),
    # A published copy stands in for its original.
    _challenges.add_columns(_publishing.c.new_id).where(
        _publishing.c.old_version_id == LINKS.c.new_version_id, _publishing.c.relation == "publishes"
    ),
).subquery("challenger")
_CHALLENGERS = Read[tuple[int, str, int]](
    select(_challenger)
    .where(
        ENTRIES.c.id == _challenger.c.new_id,
        ENTRIES.c.forgotten_at.is_(None),
        case((_challenger.c.relation == "contradicts", IS_CURRENT), else_=IS_USABLE),
    )
    .order_by(ENTRIES.c.said_at, ENTRIES.c.id)
)


class Listing(Generic[Found]):
    """A statement that can be run only with an audience, and whose items come with their caveats."""

    def __init__(self, statement: AnySelect, build: Callable[[_Row], Found]) -> None:
        self.statement = Read(statement, _Row)
        self._build = build

    async def all(self, session: Reader, audience: Audience, /, **values: object) -> list[Found]:
        found = await session.all(self.statement, **values, **audience.bindings)
        newest: dict[tuple[int | None, str], int] = {}
        if ids := [row.version_id for row in found if row.is_challenged]:
            challengers = await session.all(_CHALLENGERS, ids=ids, **audience.bindings)
            newest = {(version_id, relation): new_id for version_id, relation, new_id in challengers}
        return [self._with_caveats(row, newest) if row.is_challenged else self._build(row) for row in found]

    async def first(self, session: Reader, audience: Audience, /, **values: object) -> Found | None:
        return next(iter(await self.all(session, audience, **values)), None)

    def _with_caveats(self, row: _Row, newest: dict[tuple[int | None, str], int]) -> Found:
        item: Any = self._build(row)
        doubted_by, replaced_by = (newest.get((row.version_id, one)) for one in ("contradicts", "replaces"))
        marked: Found = replace(item, doubted_by=doubted_by, replaced_by=replaced_by)
        return marked


def _narrowed(
    statement: AnySelect, where: Sequence[Condition], order: Sequence[Expression], retired: bool, paged: bool
) -> AnySelect:
    statement = statement.where(*where, (IS_USABLE & ~IS_WITHDRAWN) if retired else IS_CURRENT).order_by(*order)
    return statement.limit(param("limit")).offset(param("skip")) if paged else statement


def items(
    *where: Condition, order: Sequence[Expression] = (), retired: bool = False, paged: bool = False
) -> Listing[Item]:
    """`retired` admits forgotten and replaced ones. `paged` adds the parameters `limit` and `skip`."""
    return Listing(_narrowed(_ITEMS, (IS_ITEM, *where), order, retired, paged), _item)


def count(*where: Condition, retired: bool = False) -> Read[int]:
    return Read[int](_narrowed(select(func.count()).select_from(_WITH_VERSION), where, (), retired, False))


def count_items(*where: Condition) -> Read[int]:
    return count(IS_ITEM, *where)


def messages(*where: Condition, order: Sequence[Expression] = (), paged: bool = False) -> Listing[ArchivedMessage]:
    return Listing(_narrowed(_ENTRIES, (IS_MESSAGE, *where), order, False, paged), _message)


def documents(*where: Condition, order: Sequence[Expression] = (), paged: bool = False) -> Listing[DocumentPart]:
    return Listing(_narrowed(_ITEMS, (IS_DOCUMENT, *where), order, False, paged), _document)


def entries(
    *where: Condition, order: Sequence[Expression] = (), retired: bool = False, paged: bool = False
) -> Listing[Entry]:
    """Items, parts of documents and searchable messages."""
    statement = _narrowed(_ENTRIES, (IS_SEARCHED, *where), order, retired, paged)
    return Listing(statement, _entry)


def versions(*where: Condition) -> Listing[Item]:
    """Newest first. The item itself must be usable as well."""
    statement = _BY_VERSION.where(*where).order_by(VERSIONS.c.said_at.desc(), VERSIONS.c.id.desc())
    return Listing(statement, lambda row: _item(row, past=True))
