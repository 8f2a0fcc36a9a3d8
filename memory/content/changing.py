"""The first step of any change to an item that exists."""

from memory.access import permissions
from memory.content import read
from memory.database.session import Session
from memory.values.entries import Item
from memory.values.records import Actor


async def changeable(session: Session, actor: Actor, item_id: int) -> Item:
    """The item, locked, if the actor can see it and may change it."""
    await session.lock((await read.get(session, actor.audience, item_id)).place_id)
    item = await read.item(session, actor.audience, item_id)
    permissions.check_change(actor, item)
    return item
