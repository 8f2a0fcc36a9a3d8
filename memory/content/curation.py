"""Changes that people make to an item that exists: forget, restore, undo, correct, confirm and share."""

from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import delete, literal, select, update
from sqlalchemy.dialects.postgresql import insert

from memory.access import audit, people, permissions, places
from memory.content import read, write
from memory.database.expressions import param, params
from memory.database.session import Session
from memory.database.statements import Read, Write
from memory.database.tables import CLOCK, ENTRIES, LINKS, VERSIONS
from memory.errors import InputError, NotFoundError
from memory.values.audience import Audience
from memory.values.details import Owner
from memory.values.entries import Item, as_data
from memory.values.records import DEFAULT_TOPIC, ORGANISATION_ID, Actor, Address, Person


async def _changeable(session: Session, actor: Actor, item_id: int) -> Item:
    """The item, locked, if the actor can see it and may change it."""
    await session.lock((await read.get(session, actor.audience, item_id)).place_id)
    item = await read.item(session, actor.audience, item_id)
    permissions.check_change(actor, item)
    return item


async def forget(session: Session, actor: Actor, item_id: int) -> bool:
    """False if it was forgotten already."""
    return await _set_forgotten(session, actor, item_id, forgotten=True)


async def restore(session: Session, actor: Actor, item_id: int) -> bool:
    """False if it was not forgotten."""
    return await _set_forgotten(session, actor, item_id, forgotten=False)


_copy, _original = ENTRIES.alias("published"), VERSIONS.alias("original")
# On restoring, only a copy that was hidden together with the item: one withdrawn by itself stays so.
_COPIES_ALIKE = Read[int](
    select(_copy.c.id).where(
        VERSIONS.c.id == _copy.c.version_id,
        _original.c.id == VERSIONS.c.copy_of,
        ENTRIES.c.id == _original.c.item_id,
        ENTRIES.c.id == param("item_id"),
        _copy.c.forgotten_at.is_not_distinct_from(ENTRIES.c.forgotten_at),
    )
)
_SET_FORGOTTEN = Write[int](
    update(ENTRIES)
    .where(ENTRIES.c.id == param("item_id"))
    .values(params("forgotten_at"))
    .returning(ENTRIES.c.version_id)
)
_UPDATE_VERSION = update(VERSIONS).where(VERSIONS.c.id == param("version_id"))
_SET_UNDONE = Write[None](_UPDATE_VERSION.values(params("undone")))
_CONFIRM = Write[None](_UPDATE_VERSION.values(confirmed_at=CLOCK))


async def _set_forgotten(session: Session, actor: Actor, item_id: int, *, forgotten: bool) -> bool:
    """Its published copy goes and comes back with it."""
    item = await _changeable(session, actor, item_id)
    if item.forgotten == forgotten:
        return False
    if copies := await session.all(_COPIES_ALIKE, item_id=item_id):
        published = replace(item.address, place_id=ORGANISATION_ID)
        if actor.person.is_member or not forgotten:
            permissions.check_write(actor.person, published, needs_admin=actor.via != "local")
        await session.lock(ORGANISATION_ID)
    moment = await places.now(session) if forgotten else None
    for changed, place_id in ((item_id, item.place_id), *((copy, ORGANISATION_ID) for copy in copies)):
        (version_id,) = await session.returning(_SET_FORGOTTEN, item_id=changed, forgotten_at=moment)
        if not forgotten:
            await session.run(_SET_UNDONE, version_id=version_id, undone=False)
        await write.settle(session, changed)
        await audit.record(session, actor.person.id, "forgot" if forgotten else "restored", place_id, changed)
    return True


class _Save(NamedTuple):
    id: int
    item_id: int
    author_id: int
    place_id: int


_SAVE_AND_COPIES = Read(
    select(*VERSIONS.c["id", "item_id", "author_id"], ENTRIES.c.place_id)
    .where(
        ENTRIES.c.id == VERSIONS.c.item_id,
        (VERSIONS.c.id == _original.c.id) | (VERSIONS.c.copy_of == _original.c.id),
        _original.c.id == param("version_id"),
        _original.c.item_id == param("item_id"),
    )
    .order_by(VERSIONS.c.id),
    _Save,
)
_UNLINK = Write[None](delete(LINKS).where(LINKS.c.new_version_id == param("version_id")))


async def undo(session: Session, actor: Actor, item_id: int, version_id: int) -> bool:
    """Takes one save back: the version before it stands again, or the item is forgotten. True in the second case."""
    item = await _changeable(session, actor, item_id)
    if not (saves := await session.all(_SAVE_AND_COPIES, item_id=item_id, version_id=version_id)):
        raise NotFoundError(item_id)
    permissions.check_replace(actor.person, saves[0].author_id)
    for save in saves:
        if actor.person.is_member:
            permissions.check_write(actor.person, replace(item.address, place_id=save.place_id), needs_admin=True)
        await session.lock(save.place_id)
        await session.run(_UNLINK, version_id=save.id)
        await session.run(_SET_UNDONE, version_id=save.id, undone=True)
        await write.settle(session, save.item_id)
        await audit.record(session, actor.person.id, "undid a save", save.place_id, save.item_id)
    return (await read.item(session, actor.audience, item_id)).forgotten


async def correct(
    session: Session,
    actor: Actor,
    item_id: int,
    text: str,
    said_in: write.SaidIn | None,
    *,
    of_version: int | None = None,
) -> write.Saved:
    """Writes a new version in place, in the actor's own words. `of_version` is the one that they were looking at."""
    item = await _changeable(session, actor, item_id)
    if of_version not in (None, item.version_id):
        raise InputError("Someone changed this item meanwhile. Go back, copy your text, and reload the page.")
    if not text.strip():
        raise InputError(f"The correction is empty. To drop #{item_id}, forget it instead.")
    # What was inferred goes with its sources, so none of it is carried over unseen.
    data = (Owner.of(item).as_data() if item.inferred else item.data) | as_data(text.strip())
    source = said_in if said_in and said_in.place_id == item.place_id else None
    draft = write.Draft(item.address, data, actor.person, await places.now(session), item.importance, source)
    if (saved := await write.save(session, draft)) is None:
        raise InputError(f"#{item_id} is in a place that is paused. Say `/teamlore resume` there first.")
    return saved


async def confirm(session: Session, actor: Actor, item_id: int) -> None:
    item = await _changeable(session, actor, item_id)
    await session.run(_CONFIRM, version_id=item.version_id)
    await audit.record(session, actor.person.id, "said it is still true", item.place_id, item.id)


async def keep(session: Session, person: Person, draft: write.Draft) -> write.Saved:
    """Saves what someone else said, at its own date. Choosing it now overrides an earlier `forget`."""
    write.validate(draft.address, draft.data)
    saved = await write.put(session, draft, changed_by=person)
    if saved is None:
        raise InputError("That was erased from memory, or said during a pause. Save it anew with `remember: …`.")
    if saved.outcome == "outdated":
        restored = await restore(session, Actor(person, Audience.alone(draft.address.place_id)), saved.item_id)
        return replace(saved, outcome="new" if restored else "known")
    return saved


async def share(session: Session, actor: Actor, item_id: int) -> write.Saved:
    """Publishes the current version's text and author organisation-wide, as an item of its own."""
    item = await _changeable(session, actor, item_id)
    if item.organisation_wide:
        return write.Saved(item_id, None, "known")
    if item.forgotten:
        raise InputError(f"#{item_id} is forgotten. Restore it before you share it.")
    return await _publish(session, actor.person, item)


async def publish(session: Session, actor: Actor, item_id: int) -> write.Saved:
    """Shares what the actor has just saved, in the transaction that saved it."""
    return await _publish(session, actor.person, await read.item(session, actor.audience, item_id))


_linking = insert(LINKS).from_select(
    list(LINKS.c),
    select(ENTRIES.c.id, ENTRIES.c.version_id, param("original", VERSIONS.c.id.type), literal("publishes")).where(
        ENTRIES.c.id == param("copy_id")
    ),
)
_LINK_COPY = Write[None](
    _linking.on_conflict_do_update(
        index_elements=["old_version_id", "new_id"], set_={"new_version_id": _linking.excluded.new_version_id}
    )
)


async def _publish(session: Session, person: Person, item: Item) -> write.Saved:
    place = await places.get(session, item.place_id)
    topic = item.topic
    if topic == place.topic and not await places.is_visible(session, Audience.shared(), place.id):
        # The default topic is the channel's name, which is not being published.
        topic = DEFAULT_TOPIC
    address = replace(item.address, place_id=ORGANISATION_ID, feature_name=topic)
    permissions.check_write(person, address, needs_admin=True)
    await session.lock(ORGANISATION_ID)
    if (existing := await write.id_if_it_says(session, address, item.text)) is not None:
        saved: write.Saved | None = write.Saved(existing, None, "known")
    else:
        draft = await _as_draft(session, item, address)
        saved = await write.put(session, draft, changed_by=person, copy_of=item.version_id)
    assert saved is not None
    await session.run(_LINK_COPY, copy_id=saved.item_id, original=item.version_id)
    return saved


async def _as_draft(session: Session, item: Item, address: Address) -> write.Draft:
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
