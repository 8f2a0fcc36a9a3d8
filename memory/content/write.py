"""Writing items. The same address makes a new version, and the one said last is current."""

import json
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from memory.access import audit, permissions
from memory.database import Row, Session
from memory.errors import InputError
from memory.index import passages
from memory.provenance import gaps, origins, tombstones
from memory.text.strings import fingerprint, one_line, readable
from memory.values import kinds
from memory.values.records import Address, Origin, Person

LONGEST_NAME = 200
LONGEST_TEXT = 200_000
Method = Literal["tag", "message", "direct", "inferred"]
_IS_ADDRESS = """place_id = :place_id AND context_type = :context_type AND feature_name = :feature_name
                 AND context_key = :context_key AND context_type <> 'message'"""


@dataclass(frozen=True)
class SaidIn:
    place_id: int
    message_id: str | None = None
    thread_id: str | None = None
    url: str | None = None


@dataclass(frozen=True)
class Draft:
    address: Address
    data: dict[str, Any]
    author: Person
    said_at: datetime
    importance: int | None = None
    source: SaidIn | None = None
    method: Method = "direct"
    origins: frozenset[Origin] = field(default_factory=frozenset)

    @property
    def weight(self) -> int:
        return self.importance or kinds.default_importance(self.address.context_type)


@dataclass(frozen=True)
class Saved:
    item_id: int
    # None when nothing was written.
    version_id: int | None
    # `known`: it said that already. `outdated`: something said later, or a later `forget`, stands.
    outcome: Literal["new", "replaced", "known", "outdated"]
    replaced_version_id: int | None = None


def as_data(text: str, **more: Any) -> dict[str, Any]:
    return {"title": one_line(text, 80), "content": text, **more}


def validate(address: Address, data: dict[str, Any]) -> None:
    if address.context_type == kinds.MESSAGE:
        raise InputError("The context_type `message` is reserved for the archive. Use `reference` for a fact.")
    for name in ("feature_name", "context_type", "context_key"):
        value = getattr(address, name)
        if not value.strip() or len(value) > LONGEST_NAME:
            raise InputError(f"The {name} must have 1 to {LONGEST_NAME} characters.")
    if len(readable(data)) > LONGEST_TEXT:
        raise InputError(f"An item holds at most {LONGEST_TEXT:,} characters. Split it into several.")


async def at(session: Session, address: Address) -> Row | None:
    return await session.row(f"SELECT * FROM entries WHERE {_IS_ADDRESS}", **vars(address))


async def save(session: Session, draft: Draft, *, needs_admin: bool = True) -> Saved | None:
    """Returns None if it was said during a pause, or before its address, place or author was erased."""
    validate(draft.address, draft.data)
    permissions.check_write(draft.author, draft.address, needs_admin=needs_admin)
    return await write(session, draft, changed_by=draft.author)


async def write(session: Session, draft: Draft, *, changed_by: Person, copy_of: int | None = None) -> Saved | None:
    """`save`, for a caller that has checked the draft."""
    address = draft.address
    await session.lock(address.place_id)
    if await tombstones.erased_since(session, address, draft.said_at):
        return None
    if any(await gaps.barred(session, address.place_id, [(draft.author.id, draft.said_at)])):
        return None
    before = await at(session, address)
    if before is None:
        item_id = await session.value(
            """INSERT INTO entries (place_id, feature_name, context_type, context_key, text, author_id, said_at)
               VALUES (:place_id, :feature_name, :context_type, :context_key, '', :author, :said_at) RETURNING id""",
            **vars(address),
            author=draft.author.id,
            said_at=draft.said_at,
        )
        repeats = False
    else:
        item_id = before.id
        repeats = fingerprint(before.text) == fingerprint(readable(draft.data))
        if copy_of is None and await _is_written(session, draft, before, repeats):
            stands = repeats and before.forgotten_at is None
            return Saved(item_id, None, "known" if stands else "outdated")
        permissions.check_replace(changed_by, before.author_id)
    version_id = await _add_version(session, item_id, draft, copy_of)
    await session.run(
        """UPDATE entries SET forgotten_at = CASE WHEN forgotten_at >= :said_at THEN forgotten_at END,
           closed_at = CASE WHEN closed_at >= :said_at THEN closed_at END WHERE id = :id""",
        id=item_id,
        said_at=draft.said_at,
    )
    after = await settle(session, item_id)
    assert after is not None
    await audit.record(session, changed_by.id, "shared" if copy_of else "saved", address.place_id, item_id)
    if after.version_id != version_id or after.forgotten_at is not None:
        return Saved(item_id, version_id, "outdated")
    if before is None or before.forgotten_at is not None:
        return Saved(item_id, version_id, "new")
    if repeats:
        await _keep_published(session, before.version_id, version_id)
        return Saved(item_id, version_id, "known")
    return Saved(item_id, version_id, "replaced", before.version_id)


async def _is_written(session: Session, draft: Draft, item: Row, repeats: bool) -> bool:
    """Whether there is nothing to add. Another message that says the same does add a version,
    so that deleting either message leaves the item standing."""
    if repeats and draft.author.status != "member" and draft.author.id != item.author_id:
        return True
    if draft.source and draft.source.message_id:
        return bool(
            await session.value(
                """SELECT count(*) FROM versions WHERE item_id = :item AND source_place_id = :place
                   AND message_id = :message AND method = :method
                   AND (method = 'tag' OR (context_data = :data AND (method = 'inferred' OR NOT (undone
                       OR :forgotten))))""",
                item=item.id,
                place=draft.source.place_id,
                message=draft.source.message_id,
                method=draft.method,
                data=encode(draft.data),
                forgotten=item.forgotten_at is not None,
            )
        )
    # Either this very version is here from an earlier try, or the current one says exactly the same.
    return bool(
        await session.value(
            """SELECT count(*) FROM versions WHERE item_id = :item AND context_data = :data AND importance = :weight
               AND (said_at = :said_at OR (id = :current AND NOT :forgotten))""",
            item=item.id,
            data=encode(draft.data),
            weight=draft.weight,
            said_at=draft.said_at,
            current=item.version_id,
            forgotten=item.forgotten_at is not None,
        )
    )


def encode(data: dict[str, Any]) -> str:
    return json.dumps(data, ensure_ascii=False, allow_nan=False)


async def _add_version(session: Session, item_id: int, draft: Draft, copy_of: int | None) -> int:
    source = vars(draft.source) if draft.source else dict.fromkeys(("place_id", "message_id", "thread_id", "url"))
    version_id: int = await session.value(
        """INSERT INTO versions (item_id, context_data, importance, author_id, said_at, method,
                                 source_place_id, message_id, thread_id, url, copy_of)
           VALUES (:item, :data, :weight, :author, :said_at, :method,
                   :place_id, :message_id, :thread_id, :url, :copy_of)
           RETURNING id""",
        item=item_id,
        data=encode(draft.data),
        weight=draft.weight,
        author=draft.author.id,
        said_at=draft.said_at,
        method=draft.method,
        copy_of=copy_of,
        **source,
    )
    if draft.origins:
        await origins.record(session, item_id, version_id, draft.origins)
    return version_id


async def _keep_published(session: Session, old_version_id: int, new_version_id: int) -> None:
    """Saying a published fact or a repeated failure again must not make it show twice."""
    await session.run(
        """INSERT INTO links SELECT new_id, new_version_id, :new, relation FROM links
           WHERE old_version_id = :old AND relation IN ('publishes', 'absorbs')""",
        old=old_version_id,
        new=new_version_id,
    )


async def settle(session: Session, item_id: int) -> Row | None:
    """Makes the item's row and its index follow its versions. An item with none left is deleted."""
    version = await session.row(
        "SELECT * FROM versions WHERE item_id = :id ORDER BY undone, said_at DESC, id DESC LIMIT 1",
        id=item_id,
    )
    if version is None:
        await session.run("DELETE FROM entries WHERE id = :id", id=item_id)
        return None
    item = await session.one(
        """UPDATE entries e SET text = :text, version_id = v.id, importance = v.importance, author_id = v.author_id,
               said_at = v.said_at, stored_at = v.stored_at, source_place_id = v.source_place_id,
               message_id = v.message_id, thread_id = v.thread_id, url = v.url,
               forgotten_at = coalesce(forgotten_at, CASE WHEN v.undone THEN clock_timestamp() END)
           FROM versions v WHERE v.id = :version AND e.id = v.item_id RETURNING e.*""",
        text=readable(json.loads(version.context_data)),
        version=version.id,
    )
    await passages.remove(session, item_id)
    if item.forgotten_at is None:
        await passages.add(session, [item_id])
    return item
