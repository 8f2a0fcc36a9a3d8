"""What needs a person's eye: open conflicts, inferences that nobody has confirmed, stale items, and unmet questions."""

from datetime import datetime, timedelta

from sqlalchemy import FromClause, and_, func, select, true

from memory.access import people, places
from memory.access.visibility import IS_CURRENT, current, sees_id
from memory.content import read, rows
from memory.content.feedback import Verdict
from memory.database.expressions import NOW, Expression, any_of, count_of, param
from memory.database.session import Reader
from memory.database.statements import Read
from memory.database.tables import ENTRIES, FEEDBACK, IS_ITEM, IS_MESSAGE, LINKS, PEOPLE, VERSIONS
from memory.values import kinds
from memory.values.audience import Audience
from memory.values.entries import ArchivedMessage, Item
from memory.values.records import ORGANISATION_ID, Actor, Person, Place
from memory.views.listing import Counted, Listing

OLD = timedelta(days=180)
# Tasks, questions and handoffs are closed, not confirmed.
_IS_LASTING = ENTRIES.c.context_type.not_in((*kinds.TO_DO, kinds.HANDOFF))
_IS_UNCONFIRMED = (
    (VERSIONS.c.method == "inferred") & VERSIONS.c.confirmed_at.is_(None) & VERSIONS.c.corrected_by.is_(None)
)

_older = ENTRIES.alias("older")


def _theirs_first(entries: FromClause) -> list[Expression]:
    """Their own, and then what else they may change."""
    return [(entries.c.author_id == param("person_id")).desc(), (entries.c.place_id == any_of("changeable")).desc()]


def _of(actor: Actor) -> dict[str, object]:
    changeable = [ORGANISATION_ID, *actor.audience.places] if actor.person.is_member else []
    return {"person_id": actor.person.id, "changeable": changeable}


_IS_OPEN_CONFLICT = (
    LINKS.c.relation == "contradicts",
    ENTRIES.c.id == LINKS.c.new_id,
    _older.c.version_id == LINKS.c.old_version_id,
    IS_CURRENT,
    current(_older),
)
_CONFLICTS = Read[tuple[int, int]](
    select(ENTRIES.c.id, _older.c.id)
    .where(*_IS_OPEN_CONFLICT)
    .order_by(*_theirs_first(_older), ENTRIES.c.said_at.desc(), _older.c.id)
    .limit(param("limit"))
    .offset(param("skip"))
)
_COUNT_CONFLICTS = Read[int](select(func.count()).where(*_IS_OPEN_CONFLICT))
_IS_STALE = (
    ~_IS_UNCONFIRMED,
    func.coalesce(VERSIONS.c.confirmed_at < NOW - OLD, true()),
    (ENTRIES.c.said_at < NOW - OLD) | (ENTRIES.c.author_id == any_of("left")),
)
_UNCONFIRMED = Counted.items(_IS_LASTING, _IS_UNCONFIRMED, order=[*_theirs_first(ENTRIES), ENTRIES.c.said_at.desc()])
_STALE = Counted.items(
    _IS_LASTING, *_IS_STALE, order=[*_theirs_first(ENTRIES), ENTRIES.c.importance.desc(), ENTRIES.c.said_at]
)
_FORGOTTEN = Counted.items(ENTRIES.c.forgotten_at.is_not(None), order=[ENTRIES.c.forgotten_at.desc()], retired=True)
_COUNT_OWN = rows.count_items(
    _IS_LASTING, ENTRIES.c.author_id == param("person_id"), _IS_UNCONFIRMED | and_(*_IS_STALE)
)
_AUTHORS = Read[tuple[int, int]](
    select(ENTRIES.c.author_id, func.max(func.coalesce(ENTRIES.c.source_place_id, ENTRIES.c.place_id)))
    .where(PEOPLE.c.id == ENTRIES.c.author_id, IS_ITEM, _IS_LASTING, IS_CURRENT)
    .group_by(ENTRIES.c.author_id, PEOPLE.c.checked_at)
    .order_by(PEOPLE.c.checked_at.nulls_first())
)


async def conflicts(session: Reader, actor: Actor, limit: int, skip: int) -> tuple[list[tuple[Item, Item]], int]:
    """The newer and the older of each pair, where they can see both and both are current. And how many there are."""
    audience = actor.audience
    pairs = await session.all(_CONFLICTS, limit=limit, skip=skip, **_of(actor), **audience.bindings)
    found = {one.id: one for one in await read.items_among(session, audience, [one for pair in pairs for one in pair])}
    total = await session.one(_COUNT_CONFLICTS, **audience.bindings)
    return [(found[new], found[old]) for new, old in pairs if new in found and old in found], total


async def unconfirmed(session: Reader, actor: Actor, limit: int, skip: int) -> Listing[Item]:
    return await _UNCONFIRMED.page(session, actor.audience, limit, skip, **_of(actor))


async def stale(session: Reader, actor: Actor, left: list[int], limit: int, skip: int) -> Listing[Item]:
    """Old items, and those whose author is one of `left`. Confirming one sets it aside until it is old again."""
    return await _STALE.page(session, actor.audience, limit, skip, left=left, **_of(actor))


async def forgotten(session: Reader, audience: Audience, limit: int, skip: int) -> Listing[Item]:
    return await _FORGOTTEN.page(session, audience, limit, skip)


async def own_to_check(session: Reader, actor: Actor) -> int:
    return await session.one(_COUNT_OWN, person_id=actor.person.id, left=[], **actor.audience.bindings)


_FARED = ENTRIES.c.id.in_(select(FEEDBACK.c.entry_id).where(FEEDBACK.c.verdict == param("verdict")))
_QUESTIONS = Counted(rows.messages(_FARED, order=read.NEWEST_FIRST, paged=True), rows.count(IS_MESSAGE, _FARED))
_lately = sees_id(ENTRIES.c.place_id), ENTRIES.c.said_at >= param("since")
_UNMET = ENTRIES.c.id.in_(select(FEEDBACK.c.entry_id).where(FEEDBACK.c.verdict != "helpful"))
_ANSWERS = Read[tuple[int, int]](
    select(count_of(ENTRIES, ENTRIES.c.role == "answer", *_lately), count_of(ENTRIES, _UNMET, *_lately))
)


async def questions(
    session: Reader, audience: Audience, verdict: Verdict, limit: int, skip: int = 0
) -> Listing[ArchivedMessage]:
    """Those asked of the bot that fared so, newest first."""
    return await _QUESTIONS.page(session, audience, limit, skip, verdict=verdict)


async def answered(session: Reader, audience: Audience, since: datetime) -> tuple[int, int]:
    """How many questions in chat were answered, and how many got no answer or a poor one."""
    replies, unmet = await session.one(_ANSWERS, since=since, **audience.bindings)
    return max(replies - unmet, 0), unmet


_QUESTION = rows.messages(ENTRIES.c.id == param("entry_id"))


async def sees_question(session: Reader, audience: Audience, entry_id: int) -> bool:
    return bool(await _QUESTION.all(session, audience, entry_id=entry_id))


async def authors(session: Reader, audience: Audience) -> list[tuple[Person, Place]]:
    """Each with a place that they wrote an item in. Those whose status was checked longest ago come first."""
    found = await session.all(_AUTHORS, **audience.bindings)
    return [(await people.get(session, author), await places.get(session, place)) for author, place in found]
