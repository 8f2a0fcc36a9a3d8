"""Reading items and archived messages. Fetching and authorising are one query."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from memory.access.places import ORGANISATION_ID
from memory.database import Row, Session
from memory.database.session import any_of
from memory.errors import NotFoundError
from memory.text.strings import readable
from memory.values import kinds
from memory.values.audience import Audience, current, sees, usable
from memory.values.records import Address, Entry, Source

_LARGEST_ID = 2**63 - 1
_LISTED = "(e.role IS NULL OR e.role IN ('chat', 'bot'))"


@dataclass(frozen=True)
class Filters:
    """Narrows a read within its audience."""

    context_type: str | None = None
    feature_name: str | None = None
    place_id: int | None = None
    # A platform's id for a person, or their name or a word of it.
    author: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    importance: int | None = None
    messages: bool = True

    @property
    def wants_items(self) -> bool:
        return self.context_type != kinds.MESSAGE

    @property
    def wants_messages(self) -> bool:
        if self.context_type is not None:
            return self.context_type == kinds.MESSAGE
        return self.messages and self.importance is None

    @property
    def bindings(self) -> dict[str, Any]:
        return {f"f_{name}": value for name, value in vars(self).items() if value is not None and name != "messages"}

    @property
    def sql(self) -> str:
        """A condition on `entries e`."""
        return " AND ".join(_CONDITIONS[name] for name in self.bindings) or "true"


_CONDITIONS = {
    "f_context_type": "e.context_type = :f_context_type",
    "f_feature_name": "lower(e.feature_name) = lower(:f_feature_name)",
    "f_place_id": "(e.place_id = :f_place_id OR (e.source_place_id = :f_place_id AND e.place_id = 1))",
    "f_author": """e.author_id IN (SELECT id FROM people WHERE external_id = :f_author
                   OR strpos(' ' || lower(name) || ' ', ' ' || lower(:f_author) || ' ') > 0)""",
    "f_since": "e.said_at >= :f_since",
    "f_until": "e.said_at < :f_until",
    "f_importance": "e.importance >= :f_importance",
}


def _select(said: str, version_join: str) -> str:
    """`said` is the alias that supplies author, time and source: the entry, or one of its versions."""
    return f"""
        SELECT e.id, e.place_id, e.feature_name, e.context_type, e.context_key, e.text, e.role, e.forgotten_at,
               e.closed_at,
               v.id AS version_id, v.context_data, v.method, {said}.importance, {said}.author_id, {said}.said_at,
               {said}.stored_at, {said}.message_id, {said}.thread_id, {said}.url, author.name AS author,
               s.id AS source_id, s.platform, s.external_id, s.name AS source_name
        FROM entries e {version_join}
        JOIN people author ON author.id = {said}.author_id
        LEFT JOIN places s ON s.id = {said}.source_place_id AND {sees("s")}"""


_CURRENT = _select("e", "LEFT JOIN versions v ON v.id = e.version_id")
_VERSIONS = _select("v", "JOIN versions v ON v.item_id = e.id")


def _entry(row: Row, *, past: bool = False) -> Entry:
    data = json.loads(row.context_data) if row.context_data else {"content": row.text}
    source = None
    if row.source_id is not None:
        source = Source(
            row.source_id,
            row.platform,
            row.external_id,
            row.source_name,
            row.message_id,
            row.thread_id,
            row.url,
        )
    return Entry(
        id=row.id,
        address=Address(row.place_id, row.feature_name, row.context_type, row.context_key),
        version_id=row.version_id,
        text=readable(data) if past else row.text,
        data=data,
        importance=row.importance,
        author_id=row.author_id,
        author=row.author,
        said_at=row.said_at,
        stored_at=row.stored_at,
        source=source,
        organisation_wide=row.place_id == ORGANISATION_ID,
        inferred=row.method == "inferred",
        role=row.role,
        closed_at=row.closed_at,
        forgotten=row.forgotten_at is not None,
    )


async def select(
    session: Session,
    audience: Audience,
    where: str,
    tail: str = "",
    /,
    *,
    retired: bool = False,
    **values: Any,
) -> list[Entry]:
    """Every read of entries comes through here. `retired` admits forgotten and replaced items."""
    allowed = usable("e") if retired else current("e")
    rows = await session.rows(f"{_CURRENT} WHERE {where} AND {allowed} {tail}", **values, **audience.bindings)
    return [_entry(row) for row in rows]


async def select_versions(session: Session, audience: Audience, where: str, /, **values: Any) -> list[Entry]:
    """Likewise for versions, newest first. The item itself must be usable as well."""
    rows = await session.rows(
        f"""{_VERSIONS} WHERE {where} AND {usable("e")} AND {usable("e", "v.id")} AND NOT v.undone
            ORDER BY v.said_at DESC, v.id DESC""",
        **values,
        **audience.bindings,
    )
    return [_entry(row, past=True) for row in rows]


async def get(session: Session, audience: Audience, entry_id: int) -> Entry:
    """An item, even a forgotten or replaced one, or a searchable message."""
    where = f"e.id = :id AND {_LISTED}"
    if 0 < entry_id <= _LARGEST_ID and (found := await select(session, audience, where, retired=True, id=entry_id)):
        return found[0]
    raise NotFoundError(entry_id)


async def among(session: Session, audience: Audience, ids: list[int]) -> list[Entry]:
    """Those of these items and searchable messages that are current for the audience."""
    return await select(session, audience, f"e.id = {any_of('ids', 'bigint')} AND {_LISTED}", ids=ids)


async def history(session: Session, audience: Audience, item_id: int) -> list[Entry]:
    entry = await get(session, audience, item_id)
    return await select_versions(session, audience, "e.id = :id", id=item_id) if entry.is_item else [entry]


async def version(session: Session, audience: Audience, version_id: int) -> Entry | None:
    return next(iter(await select_versions(session, audience, "v.id = :id", id=version_id)), None)


async def evidence(session: Session, audience: Audience, item: Entry) -> list[Entry]:
    """The archived messages that an inferred item was made from."""
    where = f"""e.context_type = 'message' AND {_LISTED} AND (e.place_id, e.message_id) IN
                (SELECT place_id, message_id FROM origins WHERE version_id = :version)"""
    return await select(session, audience, where, "ORDER BY e.said_at LIMIT 50", version=item.version_id)


async def latest(session: Session, audience: Audience, filters: Filters, limit: int, skip: int = 0) -> list[Entry]:
    """The newest items, or the newest messages if that is the kind asked for."""
    tier = "e.context_type <> 'message'" if filters.wants_items else "e.role IN ('chat', 'bot') AND e.text <> ''"
    tail = "ORDER BY e.said_at DESC, e.id DESC LIMIT :limit OFFSET :skip"
    return await select(
        session, audience, f"{tier} AND {filters.sql}", tail, limit=limit, skip=skip, **filters.bindings
    )


async def with_keys(session: Session, audience: Audience, keys: list[str], filters: Filters, limit: int) -> list[Entry]:
    """Items named by `key` or by `topic/key`."""
    where = f"""e.context_type <> 'message' AND lower(e.context_key) = ANY(:bare) AND {filters.sql}
        AND (lower(e.context_key) = ANY(:keys) OR lower(e.feature_name || '/' || e.context_key) = ANY(:keys))"""
    bare = [*keys, *(key.partition("/")[2] for key in keys if "/" in key)]
    tail = "ORDER BY length(e.context_key) DESC, e.said_at DESC LIMIT :limit"
    return await select(session, audience, where, tail, keys=keys, bare=bare, limit=limit, **filters.bindings)


async def at_address(session: Session, audience: Audience, feature_name: str, context_type: str, key: str) -> Entry:
    """Several places can hold the same three names. The organisation's item comes first, then the latest."""
    where = """lower(e.context_key) = lower(:key) AND e.context_type <> 'message'
               AND e.context_type = :type AND lower(e.feature_name) = lower(:topic)"""
    tail = "ORDER BY (e.context_key, e.feature_name) = (:key, :topic) DESC, e.place_id = 1 DESC, e.said_at DESC LIMIT 1"
    if found := await select(session, audience, where, tail, key=key, type=context_type, topic=feature_name):
        return found[0]
    raise NotFoundError("at that address")


async def count(session: Session, audience: Audience, where: str, /, **values: Any) -> int:
    total: int = await session.value(
        f"""SELECT count(*) FROM entries e LEFT JOIN versions v ON v.id = e.version_id
            WHERE {where} AND {current("e")}""",
        **values,
        **audience.bindings,
    )
    return total


async def rules(session: Session, audience: Audience, place_id: int) -> list[Entry]:
    """The place's own rules, then the organisation's."""
    where = "e.context_type = 'rule' AND e.place_id IN (:place, :organisation)"
    tail = "ORDER BY e.place_id DESC, e.importance DESC, e.said_at DESC"
    return await select(session, audience, where, tail, place=place_id, organisation=ORGANISATION_ID)


async def saved_in_thread(session: Session, audience: Audience, place_id: int, thread_id: str) -> list[Entry]:
    """Items saved from a thread, its decisions and handoffs first."""
    where = """e.id IN (SELECT item_id FROM versions
                        WHERE source_place_id = :place AND (thread_id = :thread OR message_id = :thread))"""
    tail = "ORDER BY e.context_type IN (:decision, :handoff) DESC, e.importance DESC, e.said_at DESC"
    return await select(
        session,
        audience,
        where,
        tail,
        place=place_id,
        thread=thread_id,
        decision=kinds.DECISION,
        handoff=kinds.HANDOFF,
    )
