"""How much of the language model has been used. It is counted in the database, so replicas share the limits."""

from datetime import timedelta

from sqlalchemy import Date, Integer, cast, delete, func, select
from sqlalchemy.dialects.postgresql import insert

from memory.database.expressions import NOW, WITHOUT_FLUSH, count_of, equal, param
from memory.database.session import Reader, Session
from memory.database.statements import Read, Write
from memory.database.tables import MODEL_CALLS, MODEL_TOKENS

_CALLS_LOCK = 0x746D
_IS_THEIRS = equal(MODEL_CALLS, "person_id")
_LOCK_CALLS = Write[None](select(func.pg_advisory_xact_lock(_CALLS_LOCK, param("person_id"))))
_IS_OLD = MODEL_CALLS.c.at < NOW - timedelta(minutes=1)
_ADD_CALL = Write[None](
    insert(MODEL_CALLS)
    .from_select(
        ["person_id", "at"],
        select(param("person_id", Integer), NOW).where(
            WITHOUT_FLUSH, count_of(MODEL_CALLS, *_IS_THEIRS, ~_IS_OLD) < param("most")
        ),
    )
    .add_cte(delete(MODEL_CALLS).where(*_IS_THEIRS, _IS_OLD).cte("dropped"))
)
_TODAY = cast(NOW, Date)
_TOKENS_TODAY = Read[int](select(MODEL_TOKENS.c.tokens).where(MODEL_TOKENS.c.day == _TODAY))
_ADD_TOKENS = Write[None](
    insert(MODEL_TOKENS)
    .values(day=_TODAY, tokens=param("tokens"))
    .on_conflict_do_update(index_elements=["day"], set_={"tokens": MODEL_TOKENS.c.tokens + param("tokens")})
)


async def take_call(session: Session, person_id: int, most: int) -> bool:
    """Counts a call, unless the person has had the most allowed in the last minute. It needs its own transaction."""
    await session.run(_LOCK_CALLS, person_id=person_id)
    return bool(await session.run(_ADD_CALL, person_id=person_id, most=most))


async def tokens_today(session: Reader) -> int:
    """A day runs from midnight UTC."""
    return await session.first(_TOKENS_TODAY) or 0


async def add_tokens(session: Session, tokens: int) -> None:
    await session.run(_ADD_TOKENS, tokens=tokens)
