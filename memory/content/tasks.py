"""Closing and reopening tasks and questions, and accepting handoffs."""

from dataclasses import dataclass

from sqlalchemy import update

from memory.access import audit, permissions
from memory.content import publishing, read, settling, write
from memory.database.expressions import any_of, param, params
from memory.database.session import Session
from memory.database.statements import Write
from memory.database.tables import CLOCK, ENTRIES, VERSIONS
from memory.errors import InputError, NotAllowedError
from memory.text.masking import mask_within
from memory.values import kinds
from memory.values.details import Owner
from memory.values.entries import Item
from memory.values.records import Actor, Person

REOPENED = "reopened"
_UPDATE = update(ENTRIES).where(ENTRIES.c.id == any_of("ids"))
_CLOSE, _REOPEN = Write[None](_UPDATE.values(closed_at=CLOCK)), Write[None](_UPDATE.values(closed_at=None))
_SET_DATA = Write[None](update(VERSIONS).where(VERSIONS.c.id == param("version_id")).values(params("context_data")))


@dataclass(frozen=True)
class Closing:
    # As it was before.
    item: Item

    @property
    def is_handoff(self) -> bool:
        return self.item.context_type == kinds.HANDOFF

    @property
    def was_closed(self) -> bool:
        return self.item.closed


def check_close(actor: Actor, item: Item) -> None:
    """Its owner always may. A handoff that is for someone is for them alone."""
    owner = Owner.of(item)
    if owner.id == actor.person.ref.id:
        return
    if item.context_type == kinds.HANDOFF and owner.id is not None:
        raise NotAllowedError(f"That handoff is for {owner.name}, so only they can accept it.")
    permissions.check_change(actor, item)


async def close(session: Session, actor: Actor, item_id: int, *, handoff_version: int | None = None) -> Closing:
    """Closes a task or question, or accepts that version of a handoff."""
    item = await read.get(session, actor.audience, item_id)
    if not isinstance(item, Item) or item.context_type not in (*kinds.TO_DO, kinds.HANDOFF):
        raise InputError(f"#{item_id} is a {item.kind}, not a task. `forget {item_id}` hides it.")
    await session.lock(item.place_id)
    is_handoff = item.context_type == kinds.HANDOFF
    if is_handoff and handoff_version not in (None, item.version_id):
        raise InputError(f"There is a newer handoff than that one. `history {item_id}` shows it.")
    check_close(actor, item)
    if not item.closed:
        await mark_closed(session, item, actor.person.id)
    return Closing(item)


async def _with_twins(session: Session, item: Item) -> list[int]:
    """A task and its published copy are one task."""
    original = await publishing.original_of(session, item) or item.id
    return [item.id, original, *await publishing.standing_copies(session, original)]


async def mark_closed(session: Session, item: Item, person_id: int) -> None:
    await session.run(_CLOSE, ids=await _with_twins(session, item))
    action = "accepted" if item.context_type == kinds.HANDOFF else "closed"
    await audit.record(session, person_id, action, item.place_id, item.id)


async def give_to(session: Session, person: Person, item: Item, owner: Owner) -> None:
    """It is the same statement with another owner, so no version is added."""
    data = {name: value for name, value in item.data.items() if name not in ("owner", "owner_id")} | owner.as_data()
    await session.run(_SET_DATA, version_id=item.version_id, context_data=write.encode(mask_within(data)))
    await settling.settle(session, item.id)
    await settling.withdraw_stale_copies(session, item.id, person.id)
    await audit.record(session, person.id, "gave it another owner", item.place_id, item.id)


async def reopen(session: Session, actor: Actor, item_id: int) -> None:
    item = await read.item(session, actor.audience, item_id)
    if item.context_type not in (*kinds.TO_DO, kinds.HANDOFF):
        raise InputError(f"#{item_id} is a {item.kind}, not a task. `restore {item_id}` brings a forgotten item back.")
    if Owner.of(item).id != actor.person.ref.id:
        permissions.check_change(actor, item)
    await session.run(_REOPEN, ids=await _with_twins(session, item))
    await audit.record(session, actor.person.id, REOPENED, item.place_id, item_id)
