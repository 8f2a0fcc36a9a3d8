"""Changes that people make to an item that exists: forget, restore, undo and share."""

from dataclasses import replace

from memory.access import audit, people, permissions, places
from memory.content import read, write
from memory.database import Session
from memory.errors import InputError, NotFoundError
from memory.values.audience import Audience, sees_id
from memory.values.records import Actor, Address, Entry, Person


async def changeable(session: Session, actor: Actor, item_id: int) -> Entry:
    """The item, locked, if the actor can see it and may change it."""
    await session.lock((await read.get(session, actor.audience, item_id)).address.place_id)
    item = await read.get(session, actor.audience, item_id)
    permissions.check_change(actor, item)
    return item


async def forget(session: Session, actor: Actor, item_id: int) -> Entry:
    return await _set_forgotten(session, actor, item_id, forgotten=True)


async def restore(session: Session, actor: Actor, item_id: int) -> Entry:
    return await _set_forgotten(session, actor, item_id, forgotten=False)


async def _set_forgotten(session: Session, actor: Actor, item_id: int, *, forgotten: bool) -> Entry:
    """Returns the item as it was. Its published copy goes and comes back with it."""
    item = await changeable(session, actor, item_id)
    if item.forgotten == forgotten:
        return item
    # On restoring, only a copy that was hidden together with the item: one withdrawn by itself stays so.
    copies = await session.column(
        """SELECT copy.id FROM entries copy JOIN versions v ON v.id = copy.version_id
           JOIN versions original ON original.id = v.copy_of JOIN entries item ON item.id = original.item_id
           WHERE item.id = :id AND copy.forgotten_at IS NOT DISTINCT FROM item.forgotten_at""",
        id=item_id,
    )
    if copies:
        published = replace(item.address, place_id=places.ORGANISATION_ID)
        if actor.person.status == "member" or not forgotten:
            permissions.check_write(actor.person, published, needs_admin=actor.via != "local")
        await session.lock(places.ORGANISATION_ID)
    moment = await places.now(session) if forgotten else None
    for changed in (item_id, *copies):
        await session.run("UPDATE entries SET forgotten_at = :at WHERE id = :id", id=changed, at=moment)
        if not forgotten:
            await session.run(
                "UPDATE versions SET undone = false WHERE id = (SELECT version_id FROM entries WHERE id = :id)",
                id=changed,
            )
        row = await write.settle(session, changed)
        assert row is not None
        await audit.record(session, actor.person.id, "forgot" if forgotten else "restored", row.place_id, changed)
    return item


async def undo(session: Session, actor: Actor, item_id: int, version_id: int) -> Entry:
    """Takes one save back: the version before it stands again, or the item is forgotten. Returns the item."""
    item = await changeable(session, actor, item_id)
    rows = await session.rows(
        """SELECT v.id, v.item_id, v.author_id, e.place_id FROM versions v JOIN entries e ON e.id = v.item_id
           WHERE :version IN (v.id, v.copy_of) AND (SELECT item_id FROM versions WHERE id = :version) = :item
           ORDER BY v.id""",
        item=item_id,
        version=version_id,
    )
    if not rows:
        raise NotFoundError(item_id)
    permissions.check_replace(actor.person, rows[0].author_id)
    for row in rows:
        if actor.person.status == "member":
            permissions.check_write(actor.person, replace(item.address, place_id=row.place_id), needs_admin=True)
        await session.lock(row.place_id)
        await session.run("DELETE FROM links WHERE new_version_id = :id", id=row.id)
        await session.run("UPDATE versions SET undone = true WHERE id = :id", id=row.id)
        await write.settle(session, row.item_id)
        await audit.record(session, actor.person.id, "undid a save", row.place_id, row.item_id)
    return await read.get(session, actor.audience, item_id)


async def correct(session: Session, actor: Actor, item_id: int, text: str, said_in: write.SaidIn | None) -> write.Saved:
    """Writes a new version in place, in the actor's own words."""
    item = await changeable(session, actor, item_id)
    if not text.strip():
        raise InputError(f"The correction is empty. To drop #{item_id}, forget it instead.")
    # What was inferred goes with its sources, so none of it is carried over unseen.
    kept = {name: value for name, value in item.data.items() if not item.inferred or name in ("owner", "owner_id")}
    source = said_in if said_in and said_in.place_id == item.address.place_id else None
    data = kept | write.as_data(text.strip())
    draft = write.Draft(item.address, data, actor.person, await places.now(session), item.importance, source)
    if (saved := await write.save(session, draft)) is None:
        raise InputError(f"#{item_id} is in a place that is paused. Say `/teamlore resume` there first.")
    return saved


async def keep(session: Session, person: Person, draft: write.Draft) -> write.Saved:
    """Saves what someone else said, at its own date. Choosing it now overrides an earlier `forget`."""
    write.validate(draft.address, draft.data)
    saved = await write.write(session, draft, changed_by=person)
    if saved is None:
        raise InputError("That was erased from memory, or said during a pause. Save it anew with `remember: …`.")
    if saved.outcome == "outdated":
        before = await restore(session, Actor(person, Audience.alone(draft.address.place_id)), saved.item_id)
        return replace(saved, outcome="new" if before.forgotten else "known")
    return saved


async def share(session: Session, actor: Actor, item_id: int) -> write.Saved:
    """Publishes the current version's text and author organisation-wide, as an item of its own."""
    item = await changeable(session, actor, item_id)
    if item.organisation_wide:
        return write.Saved(item_id, None, "known")
    if item.forgotten:
        raise InputError(f"#{item_id} is forgotten. Restore it before you share it.")
    return await publish(session, actor.person, item)


async def publish(session: Session, person: Person, item: Entry) -> write.Saved:
    place = await places.get(session, item.address.place_id)
    topic = item.address.feature_name
    known_to_all = await session.value(f"SELECT {sees_id(':id')}", id=place.id, **Audience.shared().bindings)
    if topic == place.topic and not known_to_all:
        # The default topic is the channel's name, which is not being published.
        topic = places.DEFAULT_TOPIC
    address = replace(item.address, place_id=places.ORGANISATION_ID, feature_name=topic)
    permissions.check_write(person, address, needs_admin=True)
    await session.lock(places.ORGANISATION_ID)
    existing = await write.at(session, address)
    if existing is not None and existing.forgotten_at is None and existing.text == item.text:
        saved: write.Saved | None = write.Saved(existing.id, None, "known")
    else:
        saved = await write.write(
            session, await _as_draft(session, item, address), changed_by=person, copy_of=item.version_id
        )
    assert saved is not None
    await session.run(
        """INSERT INTO links SELECT id, version_id, :old, 'publishes' FROM entries WHERE id = :id
           ON CONFLICT (old_version_id, new_id) DO UPDATE SET new_version_id = excluded.new_version_id""",
        id=saved.item_id,
        old=item.version_id,
    )
    return saved


async def _as_draft(session: Session, item: Entry, address: Address) -> write.Draft:
    source = item.source
    return write.Draft(
        address,
        item.data,
        await people.get(session, item.author_id),
        # Publishing is said now, so it replaces whatever stood at the address.
        await places.now(session),
        item.importance,
        write.SaidIn(source.place_id, source.message_id, source.thread_id, source.url) if source else None,
        "inferred" if item.inferred else "direct",
    )
