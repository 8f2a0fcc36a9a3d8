"""What needs a person's eye: open conflicts, inferences that nobody has confirmed, stale items, and unmet questions."""

from datetime import timedelta

from sqlalchemy import func, select, true

from memory.access import people, places
from memory.access.visibility import IS_CURRENT, current
from memory.content import read, rows
from memory.content.feedback import Verdict
from memory.database.expressions import NOW, any_of, param
from memory.database.session import Reader
from memory.database.statements import Read
from memory.database.tables import ENTRIES, FEEDBACK, IS_ITEM, LINKS, PEOPLE, VERSIONS
from memory.values import kinds
from memory.values.audience import Audience
from memory.values.entries import ArchivedMessage, Item
from memory.values.records import Person, Place

OLD = timedelta(days=180)
# Tasks, questions and handoffs are closed, not confirmed.
_IS_LASTING = ENTRIES.c.context_type.not_in((*kinds.TO_DO, kinds.HANDOFF))
_IS_UNCONFIRMED = (
    (VERSIONS.c.method == "inferred") & VERSIONS.c.confirmed_at.is_(None) & VERSIONS.c.corrected_by.is_(None)
)

_older = ENTRIES.alias("older")
_CONFLICTS = Read[tuple[int, int]](
    select(ENTRIES.c.id, _older.c.id)
    .where(
        LINKS.c.relation == "contradicts",
        ENTRIES.c.id == LINKS.c.new_id,
        VERSIONS.c.id == LINKS.c.old_version_id,
        _older.c.id == VERSIONS.c.item_id,
        _older.c.version_id == VERSIONS.c.id,
        IS_CURRENT,
        current(_older),
    )
    .order_by(ENTRIES.c.said_at.desc())
    .limit(param("limit"))
)
_UNCONFIRMED = rows.items(_IS_LASTING, _IS_UNCONFIRMED, order=[ENTRIES.c.said_at.desc()], paged=True)
_STALE = rows.items(
    _IS_LASTING,
    ~_IS_UNCONFIRMED,
    func.coalesce(VERSIONS.c.confirmed_at < NOW - OLD, true()),
    (ENTRIES.c.said_at < NOW - OLD) | (ENTRIES.c.author_id == any_of("left")),
    order=[ENTRIES.c.importance.desc(), ENTRIES.c.said_at],
    paged=True,
)
_AUTHORS = Read[tuple[int, int]](
    select(ENTRIES.c.author_id, func.max(func.coalesce(ENTRIES.c.source_place_id, ENTRIES.c.place_id)))
    .where(PEOPLE.c.id == ENTRIES.c.author_id, IS_ITEM, _IS_LASTING, IS_CURRENT)
    .group_by(ENTRIES.c.author_id, PEOPLE.c.checked_at)
    .order_by(PEOPLE.c.checked_at.nulls_first())
)


async def conflicts(session: Reader, audience: Audience, limit: int) -> list[tuple[Item, Item]]:
    """The newer and the older of each pair, where the audience can see both and both are current."""
    pairs = await session.all(_CONFLICTS, limit=limit, **audience.bindings)
    found = {one.id: one for one in await read.items_among(session, audience, [one for pair in pairs for one in pair])}
    return [(found[new], found[old]) for new, old in pairs if new in found and old in found]


async def unconfirmed(session: Reader, audience: Audience, limit: int) -> list[Item]:
    return await _UNCONFIRMED.all(session, audience, limit=limit, skip=0)


async def stale(session: Reader, audience: Audience, left: list[int], limit: int) -> list[Item]:
    """Old items, and those whose author is one of `left`. Confirming one sets it aside until it is old again."""
    return await _STALE.all(session, audience, left=left, limit=limit, skip=0)


_QUESTIONS = rows.messages(
    ENTRIES.c.id.in_(select(FEEDBACK.c.entry_id).where(FEEDBACK.c.verdict == param("verdict"))),
    order=read.NEWEST_FIRST,
    paged=True,
)


async def questions(session: Reader, audience: Audience, verdict: Verdict, limit: int) -> list[ArchivedMessage]:
    """Those asked of the bot that fared so, newest first."""
    return await _QUESTIONS.all(session, audience, verdict=verdict, limit=limit, skip=0)


_QUESTION = rows.messages(ENTRIES.c.id == param("entry_id"))


async def sees_question(session: Reader, audience: Audience, entry_id: int) -> bool:
    return bool(await _QUESTION.all(session, audience, entry_id=entry_id))


async def authors(session: Reader, audience: Audience) -> list[tuple[Person, Place]]:
    """Each with a place that they wrote an item in. Those whose status was checked longest ago come first."""
    found = await session.all(_AUTHORS, **audience.bindings)
    return [(await people.get(session, author), await places.get(session, place)) for author, place in found]
