"""Changes that people make to an item that exists: forget, restore, undo and confirm."""

from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import delete, func, select, update

from memory.access import audit, permissions, places
from memory.content import dating, links, publishing, settling, write
from memory.content.changing import changeable
from memory.database.expressions import param, params
from memory.database.session import Session
from memory.database.statements import Read, Write
from memory.database.tables import CLOCK, ENTRIES, LINKS, VERSIONS
from memory.errors import InputError, NotFoundError
from memory.values.audience import Audience
from memory.values.records import ORGANISATION_ID, Actor, Person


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
    item = await changeable(session, actor, item_id)
    if item.forgotten == forgotten:
        return False
    if not forgotten:
        await publishing.check_restore(session, actor, item)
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
        await settling.settle(session, changed)
        await audit.record(session, actor.person.id, "forgot" if forgotten else "restored", place_id, changed)
    return True


class _Save(NamedTuple):
    id: int
    item_id: int
    # Whoever wrote these words.
    by: int
    place_id: int


_SAVE_AND_DEPENDANTS = Read(
    select(
        *VERSIONS.c["id", "item_id"],
        func.coalesce(VERSIONS.c.corrected_by, VERSIONS.c.author_id).label("by"),
        ENTRIES.c.place_id,
    )
    .where(ENTRIES.c.id == VERSIONS.c.item_id, VERSIONS.c.id.in_(links.with_dependants(param("version_id"))))
    .order_by(VERSIONS.c.id),
    _Save,
)
_UNLINK = Write[None](delete(LINKS).where(LINKS.c.new_version_id == param("version_id")))


async def undo(session: Session, actor: Actor, item_id: int, version_id: int) -> bool:
    """Takes one save back: the version before it stands again, or the item is forgotten. True in the second case."""
    item = await changeable(session, actor, item_id)
    saves = await session.all(_SAVE_AND_DEPENDANTS, version_id=version_id)
    if not saves or saves[0].item_id != item_id:
        raise NotFoundError(item_id)
    permissions.check_replace(actor.person, saves[0].by)
    for save in saves:
        if actor.person.is_member:
            permissions.check_write(actor.person, replace(item.address, place_id=save.place_id), needs_admin=True)
        await session.lock(save.place_id)
        await session.run(_UNLINK, version_id=save.id)
        await session.run(_SET_UNDONE, version_id=save.id, undone=True)
    settled = {}
    for changed, place_id in {save.item_id: save.place_id for save in saves}.items():
        settled[changed] = await settling.settle(session, changed)
        await audit.record(session, actor.person.id, "undid a save", place_id, changed)
    await settling.withdraw_stale_copies(session, item_id, actor.person.id)
    return (after := settled[item_id]) is None or after.forgotten_at is not None


async def confirm(session: Session, actor: Actor, item_id: int) -> None:
    item = await changeable(session, actor, item_id)
    await session.run(_CONFIRM, version_id=item.version_id)
    await audit.record(session, actor.person.id, "said it is still true", item.place_id, item.id)


async def remove_deadline(session: Session, actor: Actor, item_id: int) -> None:
    item = await changeable(session, actor, item_id)
    await dating.set_on_version(session, item.version_id, None)
    await dating.set_on_copies(session, item_id, None)
    await settling.settle(session, item_id)
    await audit.record(session, actor.person.id, "removed its date", item.place_id, item.id)


async def keep(session: Session, person: Person, draft: write.Draft) -> write.Saved:
    """Saves what someone else said, at its own date. Choosing it now overrides an earlier `forget`."""
    write.validate(draft.address, draft.data)
    permissions.check_write(person, draft.address, needs_admin=True)
    saved = await write.put(session, draft, changed_by=person)
    if saved is None:
        raise InputError("That was erased from memory, or said during a pause. Save it anew with `remember: …`.")
    if saved.outcome == "outdated":
        restored = await restore(session, Actor(person, Audience.alone(draft.address.place_id)), saved.item_id)
        return replace(saved, outcome="new" if restored else "known")
    return saved
