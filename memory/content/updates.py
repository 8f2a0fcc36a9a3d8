"""A person's word on something that was said in passing, and seems to outdate an item."""

from contextlib import suppress

from memory.access import people, permissions
from memory.content import curation, erasure, links, read, write
from memory.database.session import Session
from memory.errors import InputError, NotAllowedError
from memory.provenance import origins
from memory.text.strings import is_fingerprint
from memory.values import kinds
from memory.values.entries import Item
from memory.values.records import Actor, Origin


async def _pair(session: Session, actor: Actor, new_id: int, old_version_id: int) -> tuple[Item, Item]:
    await session.lock((await read.item(session, actor.audience, new_id)).place_id)
    new = await read.item(session, actor.audience, new_id)
    then = await read.version(session, actor.audience, old_version_id)
    old = then and await read.item(session, actor.audience, then.id)
    if old is None or old.version_id != old_version_id or old.forgotten or old.replaced_by or new.forgotten:
        raise InputError("One of the two has changed since, so there is nothing to choose.")
    return new, old


async def accept(session: Session, actor: Actor, new_id: int, old_version_id: int) -> tuple[int, int]:
    """Returns the item that says what is true now, and the one that it outdates. They are one if a key names it."""
    new, old = await _pair(session, actor, new_id, old_version_id)
    keeps_address = old.context_type == kinds.RULE or not is_fingerprint(old.key)
    if not keeps_address or old.place_id != new.place_id or new.source is None:
        await links.choose(session, actor, new_id, old_version_id, "replaces")
        await curation.confirm(session, actor, new_id)
        return new.id, old.id
    permissions.check_change(actor, old)
    made_from = await origins.of(session, [new]) - {origins.itself(new)}
    if origins.itself(old) in made_from:
        # An item can't rest on itself, so the words that it keeps rest on where they were said.
        message_id = (old.source and old.source.message_id) or f"version/{old.version_id}"
        made_from.add(Origin(old.place_id, message_id=message_id, author_id=old.author_id))
    draft = write.Draft(
        old.address,
        new.data,
        await people.get(session, new.author_id),
        new.said_at,
        old.importance,
        write.SaidIn(new.place_id, new.source.message_id, new.source.thread_id, new.url),
        "inferred",
        frozenset(made_from),
        deadline=new.deadline,
    )
    await curation.keep(session, actor.person, draft)
    await curation.confirm(session, actor, old.id)
    await erasure.drop_versions(session, [new.version_id])
    return old.id, old.id


async def reject(session: Session, actor: Actor, new_id: int, old_version_id: int) -> int:
    """What was inferred is taken back. Returns the item that is still true."""
    new, old = await _pair(session, actor, new_id, old_version_id)
    await curation.undo(session, actor, new.id, new.version_id)
    # Taking an inference back needs no say in the older item, but vouching for it does.
    with suppress(NotAllowedError):
        await curation.confirm(session, actor, old.id)
    return old.id
