"""What a handoff covers: a thread, or a channel or topic since its last handoff."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from bot.answer import warning
from bot.chat.platform import LONGEST_THREAD
from bot.turn.evidence import Evidence
from bot.turn.turn import Turn
from memory.access import places
from memory.values import kinds
from memory.values.details import PROGRESS_KEY
from memory.values.entries import ArchivedMessage, Item
from memory.values.filters import Filters
from memory.values.records import ORGANISATION_ID, Address

# How far back a first handoff of a channel or topic reads.
_FIRST_SPAN = timedelta(days=14)
_MOST_ITEMS = 60


@dataclass(frozen=True)
class Scope:
    name: str
    address: Address
    lines: list[ArchivedMessage]
    # Saved in it, every task and question that is still open, and the failures that it was warned of.
    items: list[Item]
    previous: Item | None = None
    whole: bool = True
    # Where its messages begin, if that is at the last handoff.
    since: datetime | None = None


def _spoken(lines: list[ArchivedMessage]) -> list[ArchivedMessage]:
    """Questions and commands to the bot, and its answers, are not the team's work. Nor is what was taken back."""

    def is_for_bot(line: ArchivedMessage) -> bool:
        return (
            line.text.rstrip().endswith("?")
            or len(line.text.split()) < 3
            or line.text.lower().lstrip("/").startswith(("handoff", "recall"))
        )

    return [
        line
        for line in lines
        if not (line.is_answer or line.superseded) and not (line.role == "question" and is_for_bot(line))
    ]


async def of_thread(turn: Turn, evidence: Evidence, thread_id: str) -> Scope:
    place = turn.place
    lines, whole = await evidence.thread(place, thread_id)
    async with turn.bot.store.reading() as session:
        saved = await evidence.saved_in_thread(session, place, thread_id)
    address = Address(place.id, place.topic, kinds.HANDOFF, f"thread-{thread_id}")
    previous = next((item for item in saved if item.address == address), None)
    items = await _with_warnings(turn, evidence, saved, lines)
    return Scope("this thread", address, _spoken(lines), items, previous, whole)


async def _with_warnings(turn: Turn, evidence: Evidence, saved: list[Item], lines: list[ArchivedMessage]) -> list[Item]:
    """So that an approach that the thread was warned against is not handed on without that warning."""
    async with turn.bot.store.reading() as session:
        warned_of = await evidence.items_among(session, await warning.warned_of(session, turn.place, lines))
    items = {item.id: item for item in (*saved, *warned_of) if item.context_type != kinds.HANDOFF}
    return sorted(items.values(), key=lambda item: item.said_at)


async def of_topic(turn: Turn, evidence: Evidence, topic: str | None) -> Scope:
    """With no topic, this place. A topic's messages are its channel's, or else those that a search finds here."""
    store, place = turn.bot.store, turn.place
    filters = Filters(feature_name=topic) if topic else Filters(place_id=place.id)
    address = Address(place.id, topic or place.topic, kinds.HANDOFF, PROGRESS_KEY)
    async with store.reading() as session:
        same_topic = Filters(kinds.HANDOFF, address.feature_name)
        earlier = [
            one for one in await evidence.latest_items(session, same_topic, _MOST_ITEMS) if one.key == PROGRESS_KEY
        ]
        previous = next((one for one in earlier if topic or one.place_id in (place.id, ORGANISATION_ID)), None)
        since = previous.said_at if previous else None
        lists = [await evidence.latest_items(session, replace(filters, since=since), _MOST_ITEMS + 1)]
        lists += [await evidence.open_items(session, kind, filters, _MOST_ITEMS + 1) for kind in kinds.TO_DO]
        saved = [*lists[0][:_MOST_ITEMS][::-1], *(item for found in lists[1:] for item in found[:_MOST_ITEMS])]
        source = place if topic in (None, place.topic) else await places.named(session, evidence.audience, topic or "")
        start = since or turn.started_at - _FIRST_SPAN
        lines = await evidence.between(session, source, start, turn.started_at) if source else []
    if source is None and topic:
        hits = await evidence.search(topic, Filters(kinds.MESSAGE, place_id=place.id, since=start), limit=100)
        lines = sorted(
            (hit.entry for hit in hits if isinstance(hit.entry, ArchivedMessage)), key=lambda line: line.said_at
        )
    name = f"the topic {topic}" if topic else f"#{place.name}" if place.name else "this chat"
    items = await _with_warnings(turn, evidence, saved, lines)
    whole = len(lines) < LONGEST_THREAD and all(len(found) <= _MOST_ITEMS for found in lists)
    return Scope(name, address, _spoken(lines), items, previous, whole, since)
