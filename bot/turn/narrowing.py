"""Turns the filters that someone typed into `Filters`, as far as their audience can see."""

from datetime import datetime

from bot.chat.filters import checked
from memory.access import places
from memory.errors import InputError
from memory.store import Store
from memory.text import periods
from memory.values.audience import Audience
from memory.values.filters import Filters


async def as_filters(store: Store, audience: Audience, given: dict[str, str], now: datetime) -> Filters:
    place, given = None, checked(given)
    if "in" in given:
        async with store.reading() as session:
            if (place := await places.named(session, audience, given["in"])) is None:
                raise InputError(
                    "I have nothing from a channel of that name that you can see. Check the name after `in:`."
                )
    return Filters(
        context_type=given.get("kind"),
        feature_name=given.get("topic"),
        place_id=place.id if place else None,
        author=given.get("from"),
        since=periods.parse(given["since"], now).start if "since" in given else None,
        until=periods.end_of(given["until"], now) if "until" in given else None,
        importance=int(given["importance"]) if "importance" in given else None,
        documents=True,
    )
