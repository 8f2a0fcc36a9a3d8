"""Linking items at different addresses that bear on each other. `relations` reads the links."""

from typing import Literal

from sqlalchemy import Text, select, true, update
from sqlalchemy.dialects.postgresql import insert

from memory.access import audit, permissions
from memory.content import read
from memory.database.expressions import equal, param, params
from memory.database.session import Session
from memory.database.statements import Write
from memory.database.tables import LINKS, VERSIONS
from memory.errors import InputError
from memory.values.entries import Item
from memory.values.records import Actor

Relation = Literal["contradicts", "replaces", "coexists", "absorbs", "publishes"]

_new, _old = VERSIONS.alias("newer"), VERSIONS.alias("older")
_ADD = Write[None](
    insert(LINKS)
    .from_select(
        list(LINKS.c),
        select(_new.c.item_id, _new.c.id, _old.c.id, param("relation", Text))
        .select_from(_new.join(_old, true()))
        .where(_new.c.id == param("new"), _old.c.id == param("old"))
        .with_for_update(read=True, key_share=True),
    )
    .on_conflict_do_nothing()
)
_CHOOSE = Write[None](
    update(LINKS)
    .where(*equal(LINKS, "new_id", "old_version_id"), LINKS.c.relation != "publishes")
    .values(params("relation"))
)


async def add(session: Session, new: Item, old: Item, relation: Relation) -> None:
    """Does nothing if either has just been erased, or a person has chosen already."""
    await session.run(_ADD, new=new.version_id, old=old.version_id, relation=relation)


async def choose(session: Session, actor: Actor, new_id: int, old_version_id: int, relation: Relation) -> int:
    """A person's word on two items that the bot linked. Returns the older one's id."""
    new = await read.item(session, actor.audience, new_id)
    old = await read.version(session, actor.audience, old_version_id)
    if old is None:
        raise InputError("The other item is gone, or can't be seen from here, so there is nothing to choose.")
    for item in (new, old):
        permissions.check_replace(actor.person, item.author_id)
        permissions.check_write(actor.person, item.address, needs_admin=True)
    if not await session.run(_CHOOSE, relation=relation, new_id=new_id, old_version_id=old_version_id):
        raise InputError(f"#{new_id} has changed since, so there is nothing to choose.")
    action = "replaced it" if relation == "replaces" else "kept it beside another"
    # Recorded in the newer one's place, since it tells that the newer one exists.
    await audit.record(session, actor.person.id, action, new.place_id, old.id)
    return old.id
