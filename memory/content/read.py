"""Reading items, and entries by id, through an audience."""

from sqlalchemy import and_, func, select, tuple_

from memory.access import permissions
from memory.content import rows
from memory.content.filtering import per_filters
from memory.database.expressions import any_of, any_of_opaque, param
from memory.database.session import Reader
from memory.database.tables import ENTRIES, ORIGINS, PART_POSITION, VERSIONS
from memory.errors import NotFoundError
from memory.values import kinds
from memory.values.audience import Audience
from memory.values.entries import SEARCHED_ROLES, ArchivedMessage, DocumentPart, Entry, Item
from memory.values.filters import Filters
from memory.values.records import ORGANISATION_ID

_LARGEST_ID = 2**63 - 1
_entry = ENTRIES.c
NEWEST_FIRST = _entry.said_at.desc(), _entry.id.desc()
WEIGHTIEST_FIRST = _entry.importance.desc(), _entry.said_at.desc()

_GET = rows.entries(_entry.id == param("entry_id"), retired=True)
_AMONG = rows.entries(_entry.id == any_of_opaque("ids", _entry.id.type))
_ITEMS_AMONG = per_filters(lambda matches: rows.items(_entry.id == any_of("ids"), matches))
_EVEN_RETIRED = rows.items(_entry.id == any_of("ids"), order=[_entry.said_at], retired=True)


async def get(session: Reader, audience: Audience, entry_id: int) -> Entry:
    """An item, even a forgotten or replaced one, a part of a document or a searchable message."""
    if 0 < entry_id <= _LARGEST_ID and (found := await _GET.first(session, audience, entry_id=entry_id)):
        return found
    raise NotFoundError(entry_id)


async def item(session: Reader, audience: Audience, item_id: int) -> Item:
    """An item, even a forgotten or replaced one. A message's id is refused with the reason."""
    return permissions.as_item(await get(session, audience, item_id))


async def among(session: Reader, audience: Audience, ids: list[int]) -> list[Entry]:
    """Those of these entries that are current for the audience."""
    return await _AMONG.all(session, audience, ids=ids) if ids else []


async def items_among(session: Reader, audience: Audience, ids: list[int], filters: Filters = Filters()) -> list[Item]:
    """Those of these items that are current for the audience."""
    return await _ITEMS_AMONG(filters).all(session, audience, ids=ids, **filters.bindings) if ids else []


async def even_retired(session: Reader, audience: Audience, ids: list[int]) -> list[Item]:
    """Those of these items that the audience may use, forgotten and replaced ones too, oldest first."""
    return await _EVEN_RETIRED.all(session, audience, ids=ids) if ids else []


_HISTORY = rows.versions(_entry.id == param("item_id"))
_VERSION = rows.versions(VERSIONS.c.id == param("version_id"))
_MADE_FROM = rows.messages(
    _entry.role.in_(SEARCHED_ROLES),
    tuple_(_entry.place_id, _entry.message_id).in_(
        select(ORIGINS.c.place_id, ORIGINS.c.message_id).where(ORIGINS.c.version_id == param("version_id"))
    ),
    order=[_entry.said_at],
    paged=True,
)


async def history(session: Reader, audience: Audience, item_id: int) -> list[Entry]:
    """An item's versions, newest first. A message has only itself."""
    entry = await get(session, audience, item_id)
    return [*await _HISTORY.all(session, audience, item_id=item_id)] if isinstance(entry, Item) else [entry]


async def version(session: Reader, audience: Audience, version_id: int) -> Item | None:
    return await _VERSION.first(session, audience, version_id=version_id)


async def made_from(session: Reader, audience: Audience, inferred: Item) -> list[ArchivedMessage]:
    """The archived messages that an inferred item was made from."""
    return await _MADE_FROM.all(session, audience, version_id=inferred.version_id, limit=2000, skip=0)


_LATEST_ITEMS = per_filters(lambda matches: rows.items(matches, order=NEWEST_FIRST, paged=True))


async def latest_items(session: Reader, audience: Audience, filters: Filters, limit: int, skip: int = 0) -> list[Item]:
    return await _LATEST_ITEMS(filters).all(session, audience, limit=limit, skip=skip, **filters.bindings)


_LATEST_DOCUMENTS = per_filters(
    lambda matches: rows.documents(PART_POSITION == 0, matches, order=NEWEST_FIRST, paged=True)
)
_SHARED_IN = rows.documents(
    _entry.place_id == param("place_id"),
    _entry.message_id == any_of("message_ids"),
    order=[PART_POSITION, *NEWEST_FIRST],
    paged=True,
)


async def latest_documents(session: Reader, audience: Audience, filters: Filters, limit: int) -> list[DocumentPart]:
    """The first part of each."""
    return await _LATEST_DOCUMENTS(filters).all(session, audience, limit=limit, skip=0, **filters.bindings)


async def shared_in(
    session: Reader, audience: Audience, place_id: int, message_ids: list[str], limit: int
) -> list[DocumentPart]:
    """The files of these messages: the first part of each, the newest first, then the second, and so on."""
    return await _SHARED_IN.all(session, audience, place_id=place_id, message_ids=message_ids, limit=limit, skip=0)


_key = func.lower(_entry.context_key)
_WITH_KEYS = per_filters(
    lambda matches: rows.items(
        _key == any_of("bare"),
        (_key == any_of("keys")) | (func.lower(_entry.feature_name + "/" + _entry.context_key) == any_of("keys")),
        matches,
        order=[func.length(_entry.context_key).desc(), _entry.said_at.desc()],
        paged=True,
    )
)
_AT_ADDRESS = rows.items(
    _key == func.lower(param("key")),
    _entry.context_type == param("context_type"),
    func.lower(_entry.feature_name) == func.lower(param("topic")),
    order=[
        and_(_entry.context_key == param("key"), _entry.feature_name == param("topic")).desc(),
        (_entry.place_id == ORGANISATION_ID).desc(),
        _entry.said_at.desc(),
    ],
    paged=True,
)


async def with_keys(session: Reader, audience: Audience, keys: list[str], filters: Filters, limit: int) -> list[Item]:
    """Items named by `key` or by `topic/key`."""
    bare = [*keys, *(key.partition("/")[2] for key in keys if "/" in key)]
    return await _WITH_KEYS(filters).all(
        session, audience, keys=keys, bare=bare, limit=limit, skip=0, **filters.bindings
    )


async def at_address(session: Reader, audience: Audience, topic: str, context_type: str, key: str) -> Item:
    """Several places can hold the same three names. The organisation's item comes first, then the latest."""
    names = {"key": key, "context_type": context_type, "topic": topic}
    if found := await _AT_ADDRESS.first(session, audience, **names, limit=1, skip=0):
        return found
    raise NotFoundError("at that address")


_RULES = rows.items(
    _entry.context_type == kinds.RULE,
    ~rows.IS_EXPIRED,
    _entry.place_id.in_([param("place_id"), ORGANISATION_ID]),
    order=[_entry.place_id.desc(), *WEIGHTIEST_FIRST],
)
_saved = VERSIONS.alias("saved")
_SAVED_IN_THREAD = rows.items(
    _entry.id.in_(
        select(_saved.c.item_id).where(
            _saved.c.source_place_id == param("place_id"),
            (_saved.c.thread_id == param("thread_id")) | (_saved.c.message_id == param("thread_id")),
        )
    ),
    order=[_entry.context_type.in_((kinds.DECISION, kinds.HANDOFF)).desc(), *WEIGHTIEST_FIRST],
)


async def rules(session: Reader, audience: Audience, place_id: int) -> list[Item]:
    """The place's own rules, then the organisation's."""
    return await _RULES.all(session, audience, place_id=place_id)


async def saved_in_thread(session: Reader, audience: Audience, place_id: int, thread_id: str) -> list[Item]:
    """Items saved from a thread, its decisions and handoffs first."""
    return await _SAVED_IN_THREAD.all(session, audience, place_id=place_id, thread_id=thread_id)
