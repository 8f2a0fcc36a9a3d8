"""Correcting an item. It keeps its date, author, source and state, and records who corrected it."""

from sqlalchemy import BigInteger, Integer, Text, func, insert, select

from memory.access import audit, places
from memory.content import dating, settling, write
from memory.content.changing import changeable
from memory.database.expressions import param
from memory.database.session import Session
from memory.database.statements import Write
from memory.database.tables import LINKS, ORIGINS, VERSIONS
from memory.errors import InputError
from memory.queue import unjudged
from memory.text import deadlines, periods
from memory.text.masking import MASK, mask_within
from memory.values import editing, kinds
from memory.values.entries import Item, deadline_in
from memory.values.records import Actor

_KEPT = ("item_id", "method", "copy_of", "confirmed_at", *dating.COLUMNS, *settling.REPEATED)
_new = param("new", BigInteger)
_ADD = Write[int](
    insert(VERSIONS)
    .from_select(
        [*_KEPT, "context_data", "corrects", "corrected_by"],
        select(
            *VERSIONS.c[_KEPT],
            param("context_data", Text),
            func.coalesce(VERSIONS.c.corrects, VERSIONS.c.id),
            param("person_id", Integer),
        ).where(VERSIONS.c.id == param("old")),
    )
    .returning(VERSIONS.c.id)
)
_CARRY_OVER = (
    # Its new words have not been published, so that link stays behind.
    Write[None](
        insert(LINKS).from_select(
            list(LINKS.c),
            select(LINKS.c.new_id, LINKS.c.new_version_id, _new, LINKS.c.relation).where(
                LINKS.c.old_version_id == param("old"), LINKS.c.relation != "publishes"
            ),
        )
    ),
    Write[None](
        insert(ORIGINS).from_select(
            list(ORIGINS.c),
            select(ORIGINS.c.entry_id, _new, *ORIGINS.c[2:]).where(ORIGINS.c.version_id == param("old")),
        )
    ),
)


async def correct(
    session: Session, actor: Actor, item_id: int, text: str, *, of_version: int | None = None
) -> write.Saved:
    """`text` is `editing.as_text`, as edited. `of_version` is the version that they were looking at."""
    item = await changeable(session, actor, item_id)
    if of_version not in (None, item.version_id):
        raise InputError("Someone changed this item meanwhile. Go back, copy your text, and reload the page.")
    if not text.strip():
        raise InputError(f"The correction is empty. To drop #{item_id}, forget it instead.")
    if item.forgotten:
        raise InputError(f"#{item_id} is forgotten. Restore it before you correct it.")
    if (await places.get(session, item.place_id)).paused:
        raise InputError(f"#{item_id} is in a place that is paused. Say `/teamlore resume` there first.")
    data = mask_within(editing.from_text(item, text))
    write.validate(item.address, data)
    if data == item.data and not item.inferred:
        return write.Saved(item_id, None, "known")
    encoded, by = write.encode(data), actor.person.id
    (version_id,) = await session.returning(_ADD, old=item.version_id, context_data=encoded, person_id=by)
    for statement in _CARRY_OVER:
        await session.run(statement, old=item.version_id, new=version_id)
    await _follow_date(session, actor, item, version_id, str(data.get("content", "")))
    await settling.settle(session, item_id)
    await unjudged.add(session, item_id, item.context_type)
    await audit.record(session, by, "corrected it", item.place_id, item_id)
    if not (withdrawn := await settling.withdraw_stale_copies(session, item_id, by)):
        await write.keep_hidden(session, item.version_id, version_id)
    return write.Saved(item_id, version_id, "replaced", item.version_id, MASK in encoded, withdrawn)


async def _follow_date(session: Session, actor: Actor, item: Item, version_id: int, text: str) -> None:
    """It keeps its deadline unless the words for that have changed. New ones are read as of now."""
    zone = periods.zone(actor.person.timezone)
    said_at, of_task = item.said_at.astimezone(zone), item.context_type in kinds.TO_DO
    if deadlines.wording(text, said_at, of_task=of_task) != deadlines.wording(item.content, said_at, of_task=of_task):
        now = (await places.now(session)).astimezone(zone)
        deadline = deadline_in(text, item.context_type, now) or deadline_in(text, item.context_type, said_at)
        await dating.set_on_version(session, version_id, deadline)
