"""Reads for looking around, as against asking: topics, channels, and how much happened each day."""

from datetime import date, datetime

from sqlalchemy import Date, cast, func, select, union_all

from memory.access.visibility import IS_CURRENT, sees, sees_id
from memory.content.filtering import per_filters
from memory.database.expressions import has_row, param
from memory.database.session import Reader
from memory.database.statements import Read
from memory.database.tables import ENTRIES, IS_ITEM, PLACES
from memory.values.audience import Audience
from memory.values.filters import Filters

IS_BY_PEOPLE = ENTRIES.c.role.in_(("chat", "question"))
_topic = func.lower(ENTRIES.c.feature_name)
_TOPICS = per_filters(
    lambda matches: Read[tuple[str, int]](
        select(_topic, func.count())
        .where(matches, IS_ITEM, IS_CURRENT)
        .group_by(_topic)
        .order_by(func.count().desc(), _topic)
    )
)
_CHANNELS = Read[tuple[int, str | None]](
    select(PLACES.c.id, PLACES.c.name)
    .where(PLACES.c.kind != "organisation", sees(PLACES), has_row(ENTRIES, ENTRIES.c.place_id == PLACES.c.id))
    .order_by(PLACES.c.name)
)
_since = select(
    cast(func.timezone(param("zone"), ENTRIES.c.said_at), Date).label("day"), IS_ITEM.label("is_item")
).where(ENTRIES.c.said_at >= param("since"))
_said = union_all(_since.where(IS_BY_PEOPLE, sees_id(ENTRIES.c.place_id)), _since.where(IS_ITEM, IS_CURRENT)).subquery()
_ACTIVITY = Read[tuple[date, int, int]](
    select(_said.c.day, func.count().filter(~_said.c.is_item), func.count().filter(_said.c.is_item)).group_by(
        _said.c.day
    )
)


async def topics(session: Reader, audience: Audience, filters: Filters) -> dict[str, int]:
    """How many items each topic has, whatever its case, the fullest first."""
    return dict(await session.all(_TOPICS(filters), **filters.bindings, **audience.bindings))


async def channels(session: Reader, audience: Audience) -> dict[int, str | None]:
    """The name of each visible place that holds anything, by id. A chat has none."""
    return dict(await session.all(_CHANNELS, **audience.bindings))


async def activity(session: Reader, audience: Audience, since: datetime) -> dict[date, tuple[int, int]]:
    """People's messages, and items, for each day that has any. Days are in the time zone of `since`."""
    days = await session.all(_ACTIVITY, since=since, zone=str(since.tzinfo), **audience.bindings)
    return {day: (messages, items) for day, messages, items in days}
