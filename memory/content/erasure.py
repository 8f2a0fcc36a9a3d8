"""Removing text from every table: erasing an entry, and following a message's deletion."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Text, delete, select, union, update

from memory.access import audit, permissions
from memory.content import archive, links, quotations, reactions, read, settling
from memory.database.expressions import Condition, any_of, equal, has_row, param
from memory.database.session import Session
from memory.database.statements import Read, Write
from memory.database.tables import ADDRESS, CLOCK, ENTRIES, IS_DOCUMENT, ORIGINS, QUOTATIONS, VERSIONS
from memory.provenance import tombstones
from memory.queue import briefs, inbox, offers, outbox, readings
from memory.values import kinds
from memory.values.entries import DocumentPart, Item
from memory.values.records import Actor, Address, Origin

_OF_ITS_ITEM = ENTRIES.c.id == VERSIONS.c.item_id


async def erase(session: Session, actor: Actor, entry_id: int) -> bool:
    """True if it was part of a document, which goes whole."""
    entry = await read.get(session, actor.audience, entry_id)
    await session.lock(entry.place_id)
    await permissions.check_erase(session, actor, entry)
    await audit.record(session, actor.person.id, "erased", entry.place_id, entry_id)
    if isinstance(entry, Item):
        await _erase_item(session, entry_id)
    elif isinstance(entry, DocumentPart):
        await _withhold_document(session, entry)
    else:
        await _withhold_message(session, entry.place_id, entry.message_id)
    return isinstance(entry, DocumentPart)


class _Version(NamedTuple):
    id: int
    source_place_id: int | None
    message_id: str | None


_own = select(VERSIONS.c.id, VERSIONS.c.copy_of).where(*equal(VERSIONS, "item_id")).cte("own")
_copy = VERSIONS.alias("published")
# A published copy and its original hold the same text, so erasing either erases both.
_IS_OWN_OR_TWIN = VERSIONS.c.id.in_(
    union(select(_own.c.id), select(_own.c.copy_of), select(_copy.c.id).where(_copy.c.copy_of.in_(select(_own.c.id))))
)
_VERSIONS_TO_ERASE = Read(select(*VERSIONS.c["id", "source_place_id", "message_id"]).where(_IS_OWN_OR_TWIN), _Version)
_ADDRESSES = Read(select(*ADDRESS).distinct().where(_OF_ITS_ITEM, VERSIONS.c.id == any_of("ids")), Address)
_named, _behind = ORIGINS.alias("named"), ORIGINS.alias("behind")
# Origins are flattened. Such a message gave its words to another item, which is not the one being erased.
_IS_BEHIND_ANOTHER = has_row(
    _named.join(_behind, _behind.c.entry_id == _named.c.item_id),
    _named.c.version_id == ORIGINS.c.version_id,
    _behind.c.place_id == ORIGINS.c.place_id,
    _behind.c.message_id == ORIGINS.c.message_id,
)
_INFERRED_FROM = Read[tuple[int, str]](
    select(ORIGINS.c.place_id, ORIGINS.c.message_id).where(
        VERSIONS.c.id == ORIGINS.c.version_id,
        ENTRIES.c.id == ORIGINS.c.entry_id,
        ORIGINS.c.entry_id == param("item_id"),
        ORIGINS.c.message_id.is_not(None),
        VERSIONS.c.method == "inferred",
        ENTRIES.c.context_type != kinds.HANDOFF,
        ~_IS_BEHIND_ANOTHER,
    )
)


async def _erase_item(session: Session, item_id: int) -> None:
    versions = await session.all(_VERSIONS_TO_ERASE, item_id=item_id)
    messages = {(one.source_place_id, one.message_id) for one in versions if one.source_place_id and one.message_id}
    messages.update(await session.all(_INFERRED_FROM, item_id=item_id))
    version_ids = [one.id for one in versions]
    for address in await session.all(_ADDRESSES, ids=version_ids):
        await session.lock(address.place_id)
        await tombstones.leave(session, address.place_id, "erased", tombstones.subject_of(address))
    await drop_versions(session, version_ids)
    await inbox.discard_answered(session)
    for place_id, message_id in messages:
        await _withhold_message(session, place_id, message_id)


async def _withhold_message(session: Session, place_id: int, message_id: str) -> None:
    """Takes a message out of the store. Other items that people saved from it stay."""
    await session.lock(place_id)
    await tombstones.leave(session, place_id, "withheld", message_id)
    await _drop_message(session, place_id, message_id)


IS_FROM_MESSAGE = (
    VERSIONS.c.source_place_id == param("place_id"),
    *equal(VERSIONS, "message_id"),
    VERSIONS.c.copy_of.is_(None),
)
_SAVED_FROM = Read[tuple[int, int]](
    select(VERSIONS.c.id, VERSIONS.c.item_id)
    .where(*IS_FROM_MESSAGE, VERSIONS.c.corrects.is_(None))
    .order_by(VERSIONS.c.id)
)


async def delete_message(session: Session, place_id: int, message_id: str, at: datetime | None = None) -> None:
    """The message was deleted on its platform: what came from it goes too. `at` is given where that can be undone."""
    await session.lock(place_id)
    edited_at = (await tombstones.on_message(session, place_id, message_id)).edited_at
    if at is not None and edited_at is not None and edited_at > at:
        return
    await tombstones.leave(session, place_id, "deleted", message_id, at)
    items = dict(await session.all(_SAVED_FROM, place_id=place_id, message_id=message_id))
    for item_id in items.values():
        await audit.record(session, None, "deleted its message", place_id, item_id)
    await drop_versions(session, list(items))
    await _drop_message(session, place_id, message_id)


async def _drop_message(session: Session, place_id: int, message_id: str) -> None:
    await archive.remove(session, place_id, message_id)
    await inbox.discard(session, place_id, message_id)
    await reactions.remove_all(session, place_id, message_id)
    for key in set(await session.returning(_DROP_SHARED_IN, place_id=place_id, message_id=message_id)):
        await document_changed(session, place_id, key, message_id)
    await purge_made_from(session, Origin(place_id, message_id=message_id))
    await drop_quotations(session, QUOTING_THE_MESSAGE, place_id=place_id, message_id=message_id)


QUOTING_THE_MESSAGE = quotations.repeating(*equal(QUOTATIONS, "place_id", "message_id"))


async def drop_quotations(session: Session, finding: Read[quotations.Repeating], **values: object) -> None:
    """Takes repeated words out of the messages that repeat them, and deletes the items that were kept of them."""
    for one in await session.all(finding, **values):
        await session.lock(one.place_id)
        if one.version_id is not None:
            await drop_versions(session, [one.version_id])
        elif one.message_id is not None:
            await quotations.cut(session, one)
            await changed(session, one.place_id, one.message_id)


async def changed(session: Session, place_id: int, subject: str) -> None:
    """A message or a document has lost some text, so what was made from it goes."""
    await tombstones.leave(session, place_id, "changed", subject)
    await purge_made_from(session, Origin(place_id, message_id=subject))


IS_THE_DOCUMENT = (
    IS_DOCUMENT,
    ENTRIES.c.context_key == param("key"),
    # Not `=`, or with stale statistics it is looked for by its place, among all the organisation's documents.
    ENTRIES.c.place_id.is_not_distinct_from(param("place_id", ENTRIES.c.place_id.type)),
    ENTRIES.c.message_id.is_not_distinct_from(param("message_id", Text)),
)
_DROP_DOCUMENT = Write[dict[str, Any] | None](
    delete(ENTRIES).where(*IS_THE_DOCUMENT).returning(ENTRIES.c.document["state"])
)
_DROP_SHARED_IN = Write[str](
    delete(ENTRIES).where(IS_DOCUMENT, *equal(ENTRIES, "place_id", "message_id")).returning(ENTRIES.c.context_key)
)


async def document_changed(session: Session, place_id: int, key: str, message_id: str | None) -> None:
    await changed(session, place_id, tombstones.subject_of_document(key, message_id))


async def drop_document(session: Session, place_id: int, key: str, message_id: str | None) -> dict[str, Any]:
    """Returns the state that its reader had kept with it."""
    await session.lock(place_id)
    states = await session.returning(_DROP_DOCUMENT, place_id=place_id, key=key, message_id=message_id)
    await document_changed(session, place_id, key, message_id)
    return next(filter(None, states), {})


async def _withhold_document(session: Session, part: DocumentPart) -> None:
    """All of it goes. An imported file stays out until it has other content."""
    state = await drop_document(session, part.place_id, part.key, part.message_id)
    if part.message_id is None:
        subject = tombstones.subject_of_content(state.get("digest", ""))
    else:
        subject = tombstones.subject_of_document(part.key, part.message_id)
    await tombstones.leave(session, part.place_id, "withheld", subject)


_REJECTED_INFERENCES = Read(
    select(*ADDRESS).where(
        _OF_ITS_ITEM,
        VERSIONS.c.id == any_of("ids"),
        VERSIONS.c.method == "inferred",
        VERSIONS.c.undone | ENTRIES.c.forgotten_at.is_not(None),
    ),
    Address,
)
_gone = (
    delete(VERSIONS)
    .where(VERSIONS.c.id.in_(links.with_dependants(any_of("ids"))))
    .returning(VERSIONS.c.item_id)
    .cte("gone")
)
# The organisation's lock is always taken last.
_DROP_VERSIONS = Write[tuple[int, int]](
    select(ENTRIES.c.place_id, ENTRIES.c.id)
    .where(ENTRIES.c.id.in_(select(_gone.c.item_id)))
    .order_by(ENTRIES.c.place_id.desc(), ENTRIES.c.id)
)
_SET_PURGED = Write[None](update(ENTRIES).where(ENTRIES.c.id == param("item_id")).values(purged_at=CLOCK))


async def drop_versions(session: Session, version_ids: list[int]) -> None:
    """Deletes versions, their corrections and their copies. In each item, the latest survivor becomes current."""
    if not version_ids:
        return
    # Once a forgotten inference is gone, only a tombstone keeps the next reading of its thread from reviving it.
    for address in await session.all(_REJECTED_INFERENCES, ids=version_ids):
        await tombstones.leave(session, address.place_id, "erased", tombstones.subject_of(address))
    for place_id, item_id in await session.returning(_DROP_VERSIONS, ids=version_ids):
        await session.lock(place_id)
        await after_purge(session, place_id, item_id)
        await settling.withdraw_stale_copies(session, item_id, None)


async def after_purge(session: Session, place_id: int, item_id: int) -> None:
    """Some of the item's text has gone, so what was made from the item goes too."""
    await session.run(_SET_PURGED, item_id=item_id)
    await settling.settle(session, item_id)
    await purge_made_from(session, Origin(place_id, item_id=item_id))


MadeFrom = Read[tuple[int, int | None]]


def made_from(*conditions: Condition) -> MadeFrom:
    """Finds each answer or version that has such an origin."""
    return MadeFrom(select(ORIGINS.c.entry_id, ORIGINS.c.version_id).distinct().where(*conditions))


_FROM_ITEM, _FROM_MESSAGE = made_from(*equal(ORIGINS, "item_id")), made_from(*equal(ORIGINS, "place_id", "message_id"))
_DROP_ANSWERS = Write[None](delete(ENTRIES).where(ENTRIES.c.id == any_of("ids")))


async def purge_made_from(session: Session, origin: Origin) -> None:
    """Deletes the answers, inferred items and unsent replies that were made from something."""
    await drop_made(session, _FROM_ITEM if origin.item_id else _FROM_MESSAGE, **vars(origin))
    await drop_unsent(session, {name: value for name, value in vars(origin).items() if name != "author_id"})


async def drop_unsent(session: Session, origin: Mapping[str, object]) -> None:
    """Drops the replies, offers and briefs that were made from something with these fields."""
    await outbox.discard_matching(session, origin)
    await offers.discard_matching(session, origin)
    await briefs.discard_matching(session, origin)


async def drop_made(session: Session, finding: MadeFrom, **values: object) -> None:
    made = await session.all(finding, **values)
    if answers := [entry_id for entry_id, version_id in made if version_id is None]:
        await session.run(_DROP_ANSWERS, ids=answers)
    if version_ids := [version_id for _, version_id in made if version_id is not None]:
        await readings.again_behind(session, version_ids)
        await drop_versions(session, version_ids)
