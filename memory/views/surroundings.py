"""What was said around a message, or around the one that an item came from."""

from datetime import timedelta

from memory.content import conversations
from memory.database.session import Reader
from memory.values.audience import Audience
from memory.values.entries import ArchivedMessage, Item
from memory.values.filters import Filters
from memory.views import listing

# What is read before and after a message that has no thread.
_BEFORE, _AFTER = timedelta(minutes=30), timedelta(hours=2)
_LINES_BEFORE, _MOST_LINES = 8, 2000


async def around(session: Reader, audience: Audience, entry: Item | ArchivedMessage) -> list[ArchivedMessage]:
    """Oldest first."""
    if (source := entry.source) is None or source.message_id is None:
        return []
    thread_id = source.thread_id or source.message_id
    thread = await conversations.thread(session, audience, source.place_id, thread_id, _MOST_LINES)
    if not any(line.thread_id for line in thread):
        span = Filters(place_id=source.place_id, since=entry.said_at - _BEFORE, until=entry.said_at + _AFTER)
        near = (await listing.latest_messages(session, audience, span, _MOST_LINES))[::-1]
        near = [line for line in near if line.thread_id is None]
        thread = near[max(sum(line.said_at < entry.said_at for line in near) - _LINES_BEFORE, 0) :]
    return [line for line in thread if line.is_citable]
