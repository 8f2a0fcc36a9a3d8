"""How much of the language model has been used. It is counted in the database, so replicas share the limits."""

from memory.database import Session

_CALLS_LOCK = 0x746D
_TODAY = "CAST(now() AS date)"


async def take_call(session: Session, person_id: int, most: int) -> bool:
    """Counts a call, unless the person has had the most allowed in the last minute. It needs a transaction."""
    values = {"kind": _CALLS_LOCK, "person": person_id, "most": most}
    await session.run("SELECT pg_advisory_xact_lock(:kind, :person)", **values)
    await session.run(
        "DELETE FROM model_calls WHERE person_id = :person AND at < now() - interval '1 minute'", **values
    )
    return bool(
        await session.run(
            """INSERT INTO model_calls SELECT :person, now()
               WHERE (SELECT count(*) FROM model_calls WHERE person_id = :person) < :most""",
            **values,
        )
    )


async def tokens_today(session: Session) -> int:
    """A day runs from midnight UTC."""
    return await session.value(f"SELECT tokens FROM model_tokens WHERE day = {_TODAY}") or 0


async def add_tokens(session: Session, tokens: int) -> None:
    await session.run(
        f"""INSERT INTO model_tokens VALUES ({_TODAY}, :tokens)
            ON CONFLICT (day) DO UPDATE SET tokens = model_tokens.tokens + excluded.tokens""",
        tokens=tokens,
    )
