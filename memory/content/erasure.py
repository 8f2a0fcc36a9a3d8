"""Removing text from every table: erasing an item, and following a message's deletion or edit."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from memory.access import audit, permissions, places
from memory.content import read, write
from memory.database import Row, Session
from memory.errors import NotAllowedError
from memory.provenance import tombstones
from memory.queue import inbox, outbox
from memory.text.strings import fingerprint
from memory.values.records import Actor, Address, Origin, Person


async def erase(session: Session, actor: Actor, entry_id: int) -> None:
    entry = await read.get(session, actor.audience, entry_id)
    place_id = entry.address.place_id
    await session.lock(place_id)
    await permissions.check_erase(session, actor, entry)
    await audit.record(session, actor.person.id, "erased", place_id, entry_id)
    if entry.is_item:
        await erase_item(session, entry_id)
    else:
        await withhold_message(session, place_id, entry.address.context_key)


async def erase_item(session: Session, item_id: int) -> None:
    # A published copy and its original hold the same text, so erasing either erases both.
    versions = await session.rows(
        """WITH own AS (SELECT id, copy_of FROM versions WHERE item_id = :id)
           SELECT v.id, v.source_place_id, v.message_id, e.place_id, e.feature_name, e.context_type, e.context_key
           FROM versions v JOIN entries e ON e.id = v.item_id
           WHERE v.id IN (SELECT id FROM own UNION SELECT copy_of FROM own
                          UNION SELECT id FROM versions WHERE copy_of IN (SELECT id FROM own))""",
        id=item_id,
    )
    evidence = await session.rows(
        """SELECT o.place_id, o.message_id FROM origins o JOIN versions v ON v.id = o.version_id
           JOIN entries e ON e.id = o.entry_id
           WHERE o.entry_id = :id AND o.message_id IS NOT NULL AND v.method = 'inferred'
               AND e.context_type <> 'handoff'""",
        id=item_id,
    )
    for address in {Address(*row[3:]) for row in versions}:
        await session.lock(address.place_id)
        await tombstones.leave(session, address.place_id, "erased", tombstones.subject_of(address))
    await drop_versions(session, [row.id for row in versions])
    await inbox.discard_answered(session)
    sources = {(row.source_place_id, row.message_id) for row in versions if row.message_id}
    for place_id, message_id in sources | {(row.place_id, row.message_id) for row in evidence}:
        await withhold_message(session, place_id, message_id)


async def withhold_message(session: Session, place_id: int, message_id: str) -> None:
    """Takes a message out of the store. Other items that people saved from it stay."""
    await session.lock(place_id)
    await tombstones.leave(session, place_id, "withheld", message_id)
    await _drop_message(session, place_id, message_id)


async def delete_message(session: Session, place_id: int, message_id: str, at: datetime | None = None) -> None:
    """The message was deleted on its platform: what came from it goes too. `at` is given where that can be undone."""
    await session.lock(place_id)
    edited_at = (await tombstones.on_message(session, place_id, message_id)).edited_at
    if at is not None and edited_at is not None and edited_at > at:
        return
    await tombstones.leave(session, place_id, "deleted", message_id, at)
    versions = await _versions_from(session, place_id, message_id)
    for version in versions:
        await audit.record(session, None, "deleted its message", place_id, version.item_id)
    await drop_versions(session, [version.id for version in versions])
    await _drop_message(session, place_id, message_id)


async def edit_message(
    session: Session,
    source: write.SaidIn,
    editor: Person,
    edited_at: datetime,
    text: str,
    tags: list[write.Draft],
) -> list[write.Draft]:
    """Rewrites what was saved from a message, keeping ids but no old text. Returns the tags that are new."""
    place_id, message_id = source.place_id, source.message_id
    assert message_id is not None
    await tombstones.leave(session, place_id, "edited", message_id, edited_at)
    await purge_made_from(session, Origin(place_id, message_id=message_id))
    unmatched = {tag.address: tag for tag in tags}
    orphans = []
    for version in await _versions_from(session, place_id, message_id):
        address = Address(place_id, version.feature_name, version.context_type, version.context_key)
        if version.method == "message" and text:
            whole = replace(address, context_key=fingerprint(text))
            draft = write.Draft(whole, write.as_data(text), editor, version.said_at, None, source, "message")
            await _rewrite(session, version, draft)
        elif version.method == "tag" and address in unmatched:
            await _rewrite(session, version, unmatched.pop(address))
        else:
            orphans.append(version)
    for version in orphans:
        if version.method == "tag" and unmatched:
            await _rewrite(session, version, unmatched.pop(next(iter(unmatched))))
        else:
            await drop_versions(session, [version.id])
    return list(unmatched.values())


async def _versions_from(session: Session, place_id: int, message_id: str) -> Sequence[Row]:
    return await session.rows(
        """SELECT v.*, e.feature_name, e.context_type, e.context_key, e.forgotten_at,
                  (SELECT count(*) FROM versions sibling WHERE sibling.item_id = v.item_id) AS siblings
           FROM versions v JOIN entries e ON e.id = v.item_id
           WHERE v.source_place_id = :place AND v.message_id = :message AND v.copy_of IS NULL ORDER BY v.id""",
        place=place_id,
        message=message_id,
    )


async def _rewrite(session: Session, version: Row, draft: write.Draft) -> None:
    moved = (version.feature_name, version.context_type, version.context_key) != tuple(vars(draft.address).values())[1:]
    if not moved and version.context_data == write.encode(draft.data) and version.importance == draft.weight:
        return
    taken = moved and (
        await write.at(session, draft.address) or await tombstones.erased_since(session, draft.address, draft.said_at)
    )
    if moved and (taken or version.siblings > 1):
        # Other messages keep the old address alive, or the new one is in use: the version changes item.
        await drop_versions(session, [version.id])
        if version.forgotten_at is None and not version.undone:
            try:
                await write.save(session, draft)
            except NotAllowedError:
                return
        return
    await _overwrite(session, version.id, version.item_id, draft.address, draft)
    for copy in await session.rows(
        """SELECT v.id, v.item_id, e.feature_name, e.context_type, e.context_key,
                  (SELECT count(*) FROM versions sibling WHERE sibling.item_id = v.item_id) AS siblings
           FROM versions v JOIN entries e ON e.id = v.item_id WHERE v.copy_of = :id""",
        id=version.id,
    ):
        await session.lock(places.ORGANISATION_ID)
        address = replace(draft.address, place_id=places.ORGANISATION_ID, feature_name=copy.feature_name)
        follows = not moved or (copy.siblings == 1 and await write.at(session, address) is None)
        try:
            # An edit must not publish what its author couldn't have.
            permissions.check_write(draft.author, address, needs_admin=True)
        except NotAllowedError:
            follows = False
        if follows:
            await _overwrite(session, copy.id, copy.item_id, address, draft)
        else:
            await drop_versions(session, [copy.id])


async def _overwrite(session: Session, version_id: int, item_id: int, address: Address, draft: write.Draft) -> None:
    await session.run(
        "UPDATE versions SET context_data = :data, importance = :weight, stored_at = clock_timestamp() WHERE id = :id",
        id=version_id,
        data=write.encode(draft.data),
        weight=draft.weight,
    )
    await session.run(
        """UPDATE entries SET feature_name = :feature_name, context_type = :context_type, context_key = :context_key
           WHERE id = :id AND place_id = :place_id""",
        id=item_id,
        **vars(address),
    )
    await audit.record(session, draft.author.id, "edited its message", address.place_id, item_id)
    await _after_purge(session, address.place_id, item_id)


async def drop_versions(session: Session, version_ids: list[int]) -> None:
    """Deletes versions and their published copies. In each item, the latest survivor becomes current."""
    if not version_ids:
        return
    # Once a forgotten inference is gone, only a mark keeps the next reading of its thread from reviving it.
    for row in await session.rows(
        """SELECT e.place_id, e.feature_name, e.context_type, e.context_key FROM versions v
           JOIN entries e ON e.id = v.item_id
           WHERE v.id = ANY(:ids) AND v.method = 'inferred' AND (v.undone OR e.forgotten_at IS NOT NULL)""",
        ids=version_ids,
    ):
        await tombstones.leave(session, row.place_id, "erased", tombstones.subject_of(Address(*row)))
    affected = await session.rows(
        """WITH gone AS (DELETE FROM versions WHERE id = ANY(:ids) OR copy_of = ANY(:ids) RETURNING item_id)
           SELECT place_id, id FROM entries WHERE id IN (SELECT item_id FROM gone) ORDER BY place_id DESC, id""",
        ids=version_ids,
    )
    for place_id, item_id in affected:
        await session.lock(place_id)
        await _after_purge(session, place_id, item_id)


async def _after_purge(session: Session, place_id: int, item_id: int) -> None:
    await session.run("UPDATE entries SET purged_at = clock_timestamp() WHERE id = :id", id=item_id)
    await write.settle(session, item_id)
    await purge_made_from(session, Origin(place_id, item_id=item_id))


async def _drop_message(session: Session, place_id: int, message_id: str) -> None:
    await session.run(
        "DELETE FROM entries WHERE place_id = :place AND message_id = :message AND context_type = 'message'",
        place=place_id,
        message=message_id,
    )
    await inbox.discard(session, place_id, message_id)
    await purge_made_from(session, Origin(place_id, message_id=message_id))


async def purge_made_from(session: Session, origin: Origin) -> None:
    """Deletes the answers, inferred items and unsent replies that were made from something."""
    where = "item_id = :item_id" if origin.item_id else "place_id = :place_id AND message_id = :message_id"
    await drop_made(session, where, **vars(origin))
    await outbox.discard(session, origin)


async def drop_made(session: Session, where: str, **values: object) -> None:
    """`where` is a condition on `origins`."""
    made = await session.rows(f"SELECT DISTINCT entry_id, version_id FROM origins WHERE {where}", **values)
    if answers := [row.entry_id for row in made if row.version_id is None]:
        await session.run("DELETE FROM entries WHERE id = ANY(:ids)", ids=answers)
    await drop_versions(session, [row.version_id for row in made if row.version_id is not None])
