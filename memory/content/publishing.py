"""Publishing an item organisation-wide, as a copy that stands in for it."""

from dataclasses import replace
from datetime import datetime
from itertools import count
from typing import Any, NamedTuple

from sqlalchemy import func, literal, select, update
from sqlalchemy.dialects.postgresql import insert

from memory.access import people, permissions, places
from memory.content import links, read, settling, write
from memory.content.changing import changeable
from memory.database.expressions import param
from memory.database.session import Reader, Session
from memory.database.statements import Read, Write
from memory.database.tables import ADDRESS, ENTRIES, LINKS, VERSIONS
from memory.errors import InputError
from memory.provenance import tombstones
from memory.text.strings import digest
from memory.values import kinds
from memory.values.audience import Audience
from memory.values.entries import Item, Method
from memory.values.records import DEFAULT_TOPIC, LONGEST_NAME, ORGANISATION_ID, Actor, Address, Person


class _Copy(NamedTuple):
    id: int
    said_at: datetime
    forgotten: bool
    place_id: int
    feature_name: str
    context_type: str
    context_key: str


_source = VERSIONS.alias("published")
_COPIES = Read(
    select(
        ENTRIES.c.id,
        ENTRIES.c.said_at,
        ENTRIES.c.forgotten_at.is_not(None).label("forgotten"),
        *ADDRESS,
    ).where(
        _source.c.item_id == param("item_id"),
        VERSIONS.c.copy_of == _source.c.id,
        ENTRIES.c.id == VERSIONS.c.item_id,
        ENTRIES.c.version_id == VERSIONS.c.id,
    ),
    _Copy,
)
_ORIGINAL = Read[tuple[int, str]](
    select(_source.c.item_id, _source.c.context_data).where(
        VERSIONS.c.id == param("version_id"), _source.c.id == VERSIONS.c.copy_of
    )
)


def seal(item: Item) -> int:
    """A number that stands for an item's words, so that a button publishes only what was shown beside it."""
    return int(digest(item.text)[:14], 16)


async def standing_copies(session: Reader, item_id: int) -> list[int]:
    return [copy.id for copy in await session.all(_COPIES, item_id=item_id) if not copy.forgotten]


async def original_of(session: Reader, item: Item) -> int | None:
    """None unless it is a copy."""
    found = await session.first(_ORIGINAL, version_id=item.version_id) if item.organisation_wide else None
    return found[0] if found else None


async def share(session: Session, actor: Actor, item_id: int, *, seen: int | None = None) -> write.Saved:
    """`seen` is the `seal` of the words that the actor was looking at."""
    item = await changeable(session, actor, item_id)
    if item.organisation_wide and not item.forgotten:
        return write.Saved(item_id, None, "known")
    _check_shareable(item)
    if seen not in (None, seal(item)):
        raise InputError(f"#{item_id} has other words by now. Read it again, and share it if you still want to.")
    return await _publish(session, actor.person, item, "inferred" if item.inferred else "direct", ())


async def by_tag(session: Session, draft: write.Draft, saved: write.Saved) -> write.Saved:
    """For `--everyone`, in the transaction that saved it. A copy that this very save withdrew follows it instead."""
    item = await read.item(session, Audience.alone(draft.address.place_id), saved.item_id)
    return await _publish(session, draft.author, item, draft.method, saved.withdrawn)


async def check_restore(session: Session, actor: Actor, copy: Item) -> None:
    """Bringing a withdrawn copy back is publishing it again."""
    if (found := await session.first(_ORIGINAL, version_id=copy.version_id)) is None:
        return
    original = await read.item(session, actor.audience, found[0])
    permissions.check_change(actor, original)
    _check_shareable(original)
    if not settling.say_the_same(found[1], write.encode(original.data)) or await standing_copies(session, original.id):
        raise InputError(f"#{copy.id} is an earlier copy of #{original.id}. Share #{original.id} instead.")


def _check_shareable(item: Item) -> None:
    if item.forgotten:
        raise InputError(f"#{item.id} is forgotten. Restore it before you share it.")
    if item.replaced_by is not None:
        raise InputError(f"#{item.id} was replaced by #{item.replaced_by}. Share that one instead.")


async def public_address(session: Reader, address: Address) -> Address:
    """Where a copy would go. The default topic is the channel's name, which is not being published."""
    place = await places.get(session, address.place_id)
    is_its_name = address.feature_name.casefold() in (place.topic.casefold(), (place.name or "").casefold())
    hides_name = is_its_name and not await places.is_visible(session, Audience.shared(), place.id)
    return replace(
        address, place_id=ORGANISATION_ID, feature_name=DEFAULT_TOPIC if hides_name else address.feature_name
    )


async def free_address(session: Session, wanted: Address, said_at: datetime) -> Address:
    """A copy never goes on top of another item. If its key is taken, it gets a number."""
    address, numbers = wanted, count(2)
    while not await write.make_room(session, address) or await tombstones.erased_since(session, address, said_at):
        address = replace(wanted, context_key=f"{wanted.context_key[: LONGEST_NAME - 10]}~{next(numbers)}")
    return address


def _public_data(item: Item, topic: str) -> dict[str, Any]:
    """A handoff names its channel in its title, and in its pointers to items that stay behind."""
    if item.context_type != kinds.HANDOFF or topic == item.topic:
        return item.data
    data = {name: value for name, value in item.data.items() if name != "context_pointers"}
    return data | {"title": "Handoff"} if data.get("title") == f"Handoff: {item.topic}" else data


_original = ENTRIES.alias("original")
_TAKE_STATE = (
    Write[None](
        update(VERSIONS)
        .where(VERSIONS.c.id == param("version_id"), _source.c.id == VERSIONS.c.copy_of)
        .values({name: _source.c[name] for name in ("corrected_by", "confirmed_at")})
    ),
    Write[None](
        update(ENTRIES)
        .where(ENTRIES.c.id == param("copy_id"), _original.c.id == param("item_id"))
        .values(closed_at=_original.c.closed_at)
    ),
)
_REVIVE = Write[None](update(ENTRIES).where(ENTRIES.c.id == param("copy_id")).values(forgotten_at=None))
_linking = insert(LINKS).from_select(
    list(LINKS.c),
    select(
        ENTRIES.c.id,
        func.coalesce(VERSIONS.c.corrects, VERSIONS.c.id),
        param("original", VERSIONS.c.id.type),
        literal("publishes"),
    ).where(ENTRIES.c.id == param("copy_id"), VERSIONS.c.id == ENTRIES.c.version_id),
)
_LINK_COPY = Write[None](
    _linking.on_conflict_do_update(
        index_elements=["old_version_id", "new_id"], set_={"new_version_id": _linking.excluded.new_version_id}
    )
)


async def _publish(
    session: Session, person: Person, item: Item, method: Method, following: tuple[int, ...]
) -> write.Saved:
    wanted = await public_address(session, item.address)
    permissions.check_write(person, wanted, needs_admin=True)
    await session.lock(ORGANISATION_ID)
    await settling.withdraw_stale_copies(session, item.id, person.id)
    copies = await session.all(_COPIES, item_id=item.id)
    if standing := next((copy for copy in copies if not copy.forgotten), None):
        await session.run(_LINK_COPY, copy_id=standing.id, original=item.version_id)
        return write.Saved(standing.id, None, "known")
    if earlier := next((copy for copy in copies if copy.id in following and copy.said_at <= item.said_at), None):
        await session.run(_REVIVE, copy_id=earlier.id)
        address = Address(earlier.place_id, earlier.feature_name, earlier.context_type, earlier.context_key)
    else:
        address = await free_address(session, wanted, item.said_at)
    said = item.source
    source = write.SaidIn(said.place_id, said.message_id, said.thread_id, said.url) if said else None
    author = await people.get(session, item.author_id)
    draft = write.Draft(
        address, _public_data(item, wanted.feature_name), author, item.said_at, item.importance, source, method
    )
    saved = await write.put(session, replace(draft, deadline=item.deadline), changed_by=person, copy_of=item.version_id)
    if saved is None:
        raise InputError(f"#{item.id} is being erased, so it can't be shared.")
    for statement in _TAKE_STATE:
        await session.run(statement, item_id=item.id, copy_id=saved.item_id, version_id=saved.version_id)
    await session.run(_LINK_COPY, copy_id=saved.item_id, original=item.version_id)
    await links.extend_to_twins(session, item)
    return saved
