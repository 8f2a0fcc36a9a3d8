"""Reads for looking around, as against asking: topics, channels, and how much happened each day."""

from datetime import date, datetime

from memory.database import Session
from memory.values.audience import Audience, current, sees, sees_id


async def topics(session: Session, audience: Audience, context_type: str) -> dict[str, int]:
    """How many items of a kind each topic has, the fullest first."""
    rows = await session.rows(
        f"""SELECT e.feature_name, count(*) FROM entries e
            WHERE e.context_type = :type AND e.context_type <> 'message' AND {current("e")}
            GROUP BY 1 ORDER BY 2 DESC, 1""",
        type=context_type,
        **audience.bindings,
    )
    return dict(rows)


async def channels(session: Session, audience: Audience) -> dict[int, str | None]:
    """The name of each visible place that holds anything, by id. A chat has none."""
    rows = await session.rows(
        f"""SELECT p.id, p.name FROM places p WHERE p.kind <> 'organisation' AND {sees("p")}
            AND EXISTS (SELECT FROM entries WHERE place_id = p.id) ORDER BY p.name""",
        **audience.bindings,
    )
    return dict(rows)


async def activity(session: Session, audience: Audience, since: datetime) -> dict[date, tuple[int, int]]:
    """People's messages, and items, for each day that has any. Days are in the time zone of `since`."""
    rows = await session.rows(
        f"""SELECT CAST(said_at AT TIME ZONE :zone AS date), count(*) FILTER (WHERE NOT is_item),
                   count(*) FILTER (WHERE is_item) FROM (
                SELECT said_at, false AS is_item FROM entries e
                WHERE said_at >= :since AND role IN ('chat', 'question') AND {sees_id("e.place_id")}
                UNION ALL SELECT said_at, true FROM entries e
                WHERE said_at >= :since AND context_type <> 'message' AND {current("e")}) said GROUP BY 1""",
        since=since,
        zone=str(since.tzinfo),
        **audience.bindings,
    )
    return {row[0]: (row[1], row[2]) for row in rows}
