"""Linking items at different addresses that bear on each other. `relations` reads the links.

A statement can have twins: its corrections, and their published copies. A link holds for them all.
"""

from typing import Literal

from sqlalchemy import Select, Text, func, or_, select, true, union, update
from sqlalchemy.dialects.postgresql import insert

from memory.access import audit, permissions
from memory.content import read
from memory.database.expressions import Expression, param, params
from memory.database.session import Session
from memory.database.statements import Read, Write
from memory.database.tables import LINKS, VERSIONS
from memory.errors import InputError, NotAllowedError
from memory.values.entries import Item
from memory.values.records import Actor

Relation = Literal["contradicts", "replaces", "coexists", "absorbs", "publishes"]


def with_dependants(version_ids: Expression) -> Select[int]:
    """The ids of these versions, of their corrections, and of the published copies of either."""
    own, copy = VERSIONS.alias(), VERSIONS.alias()
    said = select(own.c.id).where(or_(own.c.id == version_ids, own.c.corrects == version_ids))
    return select(union(said, select(copy.c.id).where(copy.c.copy_of.in_(said))).subquery().c.id)


def _twins(name: str) -> Select[int]:
    given, original = VERSIONS.alias(), VERSIONS.alias()
    first = select(func.coalesce(original.c.corrects, original.c.id)).where(
        given.c.id == param(name), original.c.id == func.coalesce(given.c.copy_of, given.c.id)
    )
    return with_dependants(first.scalar_subquery())


_new, _old = VERSIONS.alias("newer"), VERSIONS.alias("older")
_ADD = Write[None](
    insert(LINKS)
    .from_select(
        list(LINKS.c),
        select(_new.c.item_id, _new.c.id, _old.c.id, param("relation", Text))
        .select_from(_new.join(_old, true()))
        .where(_new.c.id.in_(_twins("new")), _old.c.id.in_(_twins("old")), _new.c.item_id != _old.c.item_id)
        # So that the link is bound to the statement, and outlasts the undoing of a correction.
        .order_by(_new.c.id)
        .with_for_update(read=True, key_share=True),
    )
    .on_conflict_do_nothing()
)
_IS_CHOSEN = LINKS.c.relation != "publishes"
_TOUCHING = Read[tuple[int, int, Relation]](
    select(LINKS.c.new_version_id, LINKS.c.old_version_id, LINKS.c.relation).where(
        or_(LINKS.c.old_version_id == param("version_id"), LINKS.c.new_version_id.in_(_twins("version_id"))), _IS_CHOSEN
    )
)
_CHOOSE = Write[None](
    update(LINKS)
    .where(
        LINKS.c.old_version_id.in_(_twins("old")),
        (LINKS.c.new_id == param("item_id")) | LINKS.c.new_version_id.in_(_twins("new")),
        _IS_CHOSEN,
    )
    .values(params("relation"))
)


async def add(session: Session, new: Item, old: Item, relation: Relation) -> bool:
    """False, and does nothing, if either has just been erased or they are linked already."""
    return bool(await session.run(_ADD, new=new.version_id, old=old.version_id, relation=relation))


async def extend_to_twins(session: Session, item: Item) -> None:
    """Gives a new copy of the item the links that the item has."""
    for new, old, relation in await session.all(_TOUCHING, version_id=item.version_id):
        await session.run(_ADD, new=new, old=old, relation=relation)


async def choose(session: Session, actor: Actor, new_id: int, old_version_id: int, relation: Relation) -> int:
    """A person's word on two items that the bot linked. Returns the older one's id."""
    new = await read.item(session, actor.audience, new_id)
    old = await read.version(session, actor.audience, old_version_id)
    if old is None:
        raise InputError("The other item is gone, or can't be seen from here, so there is nothing to choose.")
    for item in (new, old):
        permissions.check_replace(actor.person, item.author_id)
        permissions.check_write(actor.person, item.address, needs_admin=True)
    try:
        permissions.check_change(actor, old)
    except NotAllowedError:
        # Letting both stand takes nothing away, so it is enough to have a say in the newer one.
        if relation == "replaces":
            raise
        permissions.check_change(actor, new)
    if not await session.run(_CHOOSE, relation=relation, item_id=new_id, new=new.version_id, old=old_version_id):
        raise InputError(f"#{new_id} has changed since, so there is nothing to choose.")
    action = {"replaces": "replaced it", "contradicts": "took a choice back"}.get(relation, "kept it beside another")
    # Recorded in the newer one's place, since it tells that the newer one exists.
    await audit.record(session, actor.person.id, action, new.place_id, old.id)
    return old.id
