"""Writing items. The same address makes a new version, and the one said last is current."""

import json
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import BigInteger, Boolean, and_, case, func, or_, select, update
from sqlalchemy.dialects.postgresql import insert

from memory.access import audit, permissions
from memory.content import dating, settling
from memory.database.expressions import equal, has_row, param, params
from memory.database.session import Reader, Session
from memory.database.statements import Read, Write
from memory.database.tables import ADDRESS, CLOCK, ENTRIES, IS_ITEM, LINKS, VERSIONS
from memory.errors import InputError
from memory.provenance import gaps, origins, tombstones
from memory.queue import unjudged
from memory.text import offloading
from memory.text.deadlines import Deadline
from memory.text.masking import MASK, mask, mask_within
from memory.text.strings import fingerprint, readable
from memory.values import kinds
from memory.values.entries import Method
from memory.values.records import LONGEST_NAME, Address, Origin, Person

LONGEST_TEXT = 200_000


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
    # Its tag says `--everyone`.
    everyone: bool = False
    deadline: Deadline | None = None

    @property
    def weight(self) -> int:
        return self.importance or kinds.default_importance(self.address.context_type)

    def masked(self) -> "Draft":
        """As it is stored."""
        place_id, *names = vars(self.address).values()
        return replace(self, address=Address(place_id, *map(mask, names)), data=mask_within(self.data))


@dataclass(frozen=True)
class Saved:
    item_id: int
    # None when nothing was written.
    version_id: int | None
    # `known`: it said that already. `outdated`: something said later, or a later `forget`, stands.
    outcome: Literal["new", "replaced", "known", "outdated"]
    replaced_version_id: int | None = None
    # It holds a secret, which is stored masked.
    masked: bool = False
    # The published copies that were withdrawn, since they hold its earlier words.
    withdrawn: tuple[int, ...] = ()

    @property
    def is_fresh(self) -> bool:
        return self.outcome in ("new", "replaced")


class _Stored(NamedTuple):
    """An item's row, for writers. It has been through no audience, so it is never shown."""

    id: int
    version_id: int
    text: str
    author_id: int
    forgotten_at: datetime | None
    is_copy: bool
    deadline: datetime | None


def validate(address: Address, data: dict[str, Any]) -> None:
    if address.context_type == kinds.MESSAGE:
        raise InputError("The context_type `message` is reserved for the archive. Use `reference` for a fact.")
    for name in ("feature_name", "context_type", "context_key"):
        value = getattr(address, name)
        if not value.strip() or len(value) > LONGEST_NAME:
            raise InputError(f"The {name} must have 1 to {LONGEST_NAME} characters.")
    if len(readable(data)) > LONGEST_TEXT:
        raise InputError(f"An item holds at most {LONGEST_TEXT:,} characters. Split it into several.")


def encode(data: dict[str, Any]) -> str:
    return json.dumps(data, ensure_ascii=False, allow_nan=False)


ADDRESS_NAMES = [column.key for column in ADDRESS]
_IS_THE_ITEM = ENTRIES.c.id == param("item_id")
_IS_COPY = has_row(VERSIONS, VERSIONS.c.id == ENTRIES.c.version_id, VERSIONS.c.copy_of.is_not(None))
_DEADLINE = select(VERSIONS.c.deadline).where(VERSIONS.c.id == ENTRIES.c.version_id).scalar_subquery().label("deadline")
_AT = Read(
    select(
        *ENTRIES.c["id", "version_id", "text", "author_id", "forgotten_at"], _IS_COPY.label("is_copy"), _DEADLINE
    ).where(*equal(ENTRIES, *ADDRESS_NAMES), IS_ITEM),
    _Stored,
)
_ANY_OF_KIND = Read[bool](select(has_row(ENTRIES, IS_ITEM, *equal(ENTRIES, "context_type"))))
_MOVE_ASIDE = Write[None](
    update(ENTRIES).where(_IS_THE_ITEM).values(context_key=func.concat(ENTRIES.c.context_key, "~#", ENTRIES.c.id))
)
_ADD_ITEM = Write[int](
    insert(ENTRIES)
    .values(**params(*ADDRESS_NAMES, "author_id", "said_at"), tier="item", text="")
    .returning(ENTRIES.c.id)
)
# What was forgotten or closed before this was said, stands again.
_REVIVE = Write[None](
    update(ENTRIES)
    .where(_IS_THE_ITEM)
    .values({one: case((one >= param("said_at"), one)) for one in ENTRIES.c["forgotten_at", "closed_at"]})
)


async def exists(session: Reader, address: Address) -> bool:
    return await session.first(_AT, **vars(address)) is not None


async def any_exists(session: Reader, context_type: str) -> bool:
    """In the whole store. It tells whether a search for that kind is worth making."""
    return await session.one(_ANY_OF_KIND, context_type=context_type)


async def _occupant(session: Session, address: Address) -> _Stored | None:
    """A withdrawn copy gives its address up, so that what is written there next can't bring its history back."""
    found = await session.first(_AT, **vars(address))
    if found and found.is_copy and found.forgotten_at is not None:
        await session.run(_MOVE_ASIDE, item_id=found.id)
        return None
    return found


async def make_room(session: Session, address: Address) -> bool:
    """False if the address is in use."""
    return await _occupant(session, address) is None


async def save(session: Session, draft: Draft, *, needs_admin: bool = True) -> Saved | None:
    """Returns None if it was said during a pause, or before its address, place or author was erased."""
    validate(draft.address, draft.data)
    permissions.check_write(draft.author, draft.address, needs_admin=needs_admin)
    return await put(session, draft, changed_by=draft.author)


async def put(session: Session, draft: Draft, *, changed_by: Person, copy_of: int | None = None) -> Saved | None:
    """Saves a draft that its caller has checked. Every new version comes through here, and is masked here."""
    draft = await offloading.by_size(len(encode(draft.data)), draft.masked)
    await session.lock(draft.address.place_id)
    if await tombstones.erased_since(session, draft.address, draft.said_at):
        return None
    if any(await gaps.barred(session, draft.address.place_id, [(draft.author.id, draft.said_at)])):
        return None
    return replace(await _put(session, draft, changed_by, copy_of), masked=MASK in encode(draft.data))


async def _put(session: Session, draft: Draft, changed_by: Person, copy_of: int | None) -> Saved:
    address = draft.address
    before = await _occupant(session, address)
    if before is None:
        (item_id,) = await session.returning(
            _ADD_ITEM, **vars(address), author_id=draft.author.id, said_at=draft.said_at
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
    await session.run(_REVIVE, item_id=item_id, said_at=draft.said_at)
    after = await settling.settle(session, item_id)
    assert after is not None
    await audit.record(session, changed_by.id, "shared" if copy_of else "saved", address.place_id, item_id)
    if after.version_id != version_id or after.forgotten_at is not None:
        return Saved(item_id, version_id, "outdated")
    if before is None or before.forgotten_at is not None:
        return Saved(item_id, version_id, "new")
    if repeats:
        await keep_hidden(session, before.version_id, version_id)
        if before.deadline == (draft.deadline and draft.deadline.at):
            return Saved(item_id, version_id, "known")
        # The same words, said of another day.
        await dating.set_on_copies(session, item_id, draft.deadline)
        return Saved(item_id, version_id, "new")
    withdrawn = await settling.withdraw_stale_copies(session, item_id, changed_by.id)
    return Saved(item_id, version_id, "replaced", before.version_id, withdrawn=withdrawn)


_version, _forgotten = VERSIONS.c, param("forgotten", Boolean)
_HAS_FROM_MESSAGE = Read[bool](
    select(
        has_row(
            VERSIONS,
            *equal(VERSIONS, "item_id", "source_place_id", "message_id", "method"),
            or_(
                _version.method == "tag",
                and_(
                    *equal(VERSIONS, "context_data"), (_version.method == "inferred") | ~(_version.undone | _forgotten)
                ),
            ),
        )
    )
)
# Either this very version is here from an earlier try, or the current one says exactly the same.
_HAS_THE_SAME = Read[bool](
    select(
        has_row(
            VERSIONS,
            *equal(VERSIONS, "item_id", "context_data", "importance"),
            or_(
                *equal(VERSIONS, "said_at"),
                (_version.id == param("current"))
                & ~_forgotten
                & _version.deadline.is_not_distinct_from(param("deadline")),
            ),
        )
    )
)


async def _is_written(session: Reader, draft: Draft, item: _Stored, repeats: bool) -> bool:
    """Whether there is nothing to add. Another message that says the same does add a version,
    so that deleting either message leaves the item standing."""
    if repeats and not draft.author.is_member and draft.author.id != item.author_id:
        return True
    statement = _HAS_FROM_MESSAGE if draft.source and draft.source.message_id else _HAS_THE_SAME
    state = {"current": item.version_id, "forgotten": item.forgotten_at is not None}
    return await session.one(statement, item_id=item.id, **_as_version(draft), **state)


def _as_version(draft: Draft) -> dict[str, object]:
    source = draft.source
    return {
        "context_data": encode(draft.data),
        "importance": draft.weight,
        "author_id": draft.author.id,
        "said_at": draft.said_at,
        "method": draft.method,
        "source_place_id": source and source.place_id,
        "message_id": source and source.message_id,
        "thread_id": source and source.thread_id,
        "url": source and source.url,
        **dating.as_columns(draft.deadline),
    }


_ADD_VERSION = Write[int](
    insert(VERSIONS)
    .values(params("item_id", "context_data", "method", "copy_of", *dating.COLUMNS, *settling.REPEATED))
    .returning(_version.id)
)
# Saying a published fact or a repeated failure again must not make it show twice.
_KEEP_HIDDEN = Write[None](
    insert(LINKS)
    .from_select(
        list(LINKS.c),
        select(LINKS.c.new_id, LINKS.c.new_version_id, param("new", BigInteger), LINKS.c.relation).where(
            LINKS.c.old_version_id == param("old"), LINKS.c.relation.in_(("publishes", "absorbs"))
        ),
    )
    .on_conflict_do_nothing()
)


async def keep_hidden(session: Session, old_version_id: int, new_version_id: int) -> None:
    await session.run(_KEEP_HIDDEN, old=old_version_id, new=new_version_id)


async def _add_version(session: Session, item_id: int, draft: Draft, copy_of: int | None) -> int:
    (version_id,) = await session.returning(_ADD_VERSION, item_id=item_id, copy_of=copy_of, **_as_version(draft))
    if draft.origins:
        await origins.record(session, item_id, version_id, draft.origins)
    if copy_of is None:
        await unjudged.add(session, item_id, draft.address.context_type)
    return version_id


_OVERWRITE = Write[None](
    update(VERSIONS)
    .where(_version.id == param("version_id"))
    .values(**params("context_data", "importance", *dating.COLUMNS), stored_at=CLOCK)
)
_MOVE = Write[None](update(ENTRIES).where(_IS_THE_ITEM, *equal(ENTRIES, "place_id")).values(params(*ADDRESS_NAMES[1:])))


async def overwrite(session: Session, item_id: int, version_id: int, draft: Draft) -> None:
    """Gives a version other words and its item the draft's address, keeping no old text. It must be settled next."""
    draft = draft.masked()
    await session.run(_OVERWRITE, version_id=version_id, **_as_version(draft))
    await session.run(_MOVE, item_id=item_id, **vars(draft.address))
    await unjudged.add(session, item_id, draft.address.context_type)
