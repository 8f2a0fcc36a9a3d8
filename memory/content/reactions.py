"""Reactions, which are kept with their message: they are how people agree."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Integer, delete, select, tuple_
from sqlalchemy.dialects.postgresql import insert

from memory.database.expressions import any_of, equal, given_arrays, has_row, param
from memory.database.session import Session
from memory.database.statements import Write
from memory.database.tables import REACTIONS, TOMBSTONES
from memory.provenance import gaps


class Reaction(NamedTuple):
    message_id: str
    emoji: str
    person_id: int
    # History doesn't tell, so there it is the message's own time.
    at: datetime


_given, _place_id = given_arrays(*REACTIONS.c[Reaction._fields]), param("place_id", Integer)
_message_is_gone = has_row(
    TOMBSTONES,
    TOMBSTONES.c.place_id == _place_id,
    TOMBSTONES.c.subject == _given.c.message_id,
    TOMBSTONES.c.kind.in_(("deleted", "withheld")),
)
_ADD = Write[None](
    insert(REACTIONS)
    .from_select(
        list(REACTIONS.c),
        select(_place_id, _given).where(~gaps.bars(_place_id, _given.c.person_id, _given.c.at), ~_message_is_gone),
    )
    .on_conflict_do_nothing()
)
_REMOVE = Write[None](
    delete(REACTIONS).where(
        *equal(REACTIONS, "place_id", "message_id", "emoji", "person_id"), REACTIONS.c.at <= param("at")
    )
)
_WHICH = "message_id", "emoji", "person_id"
_listed = given_arrays(*REACTIONS.c[_WHICH])
_REMOVE_OTHERS = Write[None](
    delete(REACTIONS).where(
        *equal(REACTIONS, "place_id"),
        REACTIONS.c.message_id == any_of("message_ids"),
        REACTIONS.c.at < param("read_at"),
        tuple_(*REACTIONS.c[_WHICH]).not_in(select(_listed)),
    )
)
_REMOVE_ALL = Write[None](delete(REACTIONS).where(*equal(REACTIONS, "place_id", "message_id")))


def _columns(reactions: Sequence[Reaction]) -> dict[str, list[object]]:
    return {name: [getattr(one, name) for one in reactions] for name in Reaction._fields}


async def add(session: Session, place_id: int, reactions: Sequence[Reaction]) -> None:
    if reactions:
        await session.run(_ADD, place_id=place_id, **_columns(reactions))


async def remove(session: Session, place_id: int, reaction: Reaction) -> None:
    await session.run(_REMOVE, place_id=place_id, **reaction._asdict())


async def match(
    session: Session, place_id: int, message_ids: list[str], reactions: Sequence[Reaction], read_at: datetime
) -> None:
    """These are all that these messages had when they were read."""
    await session.run(
        _REMOVE_OTHERS, place_id=place_id, message_ids=message_ids, read_at=read_at, **_columns(reactions)
    )
    await add(session, place_id, reactions)


async def remove_all(session: Session, place_id: int, message_id: str) -> None:
    await session.run(_REMOVE_ALL, place_id=place_id, message_id=message_id)
