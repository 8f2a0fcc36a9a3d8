"""What a handoff covers: a thread, or a channel or topic since its last handoff."""

from dataclasses import dataclass, replace
from datetime import timedelta

from bot.capture import recorder
from bot.capture.reader import Conversation
from bot.turn import transcript
from bot.turn.turn import Turn
from memory.access import places
from memory.agents.shapes import PROGRESS_KEY
from memory.content import archive, read, tasks
from memory.content.read import Filters
from memory.values import kinds
from memory.values.audience import Audience
from memory.values.records import Address, Entry, Place

# How far back a first handoff of a channel or topic reads.
_FIRST_SPAN = timedelta(days=14)
_MOST_ITEMS = 60


@dataclass(frozen=True)
class Scope:
    name: str
    address: Address
    lines: list[Entry]
    conversations: list[Conversation]
    # Saved in it, and with them every task and question that is still open.
    items: list[Entry]
    previous: Entry | None = None
    whole: bool = True


def _spoken(lines: list[Entry]) -> list[Entry]:
    """Questions and commands to the bot, and its answers, are not the team's work."""

    def is_for_bot(line: Entry) -> bool:
        return (
            line.text.rstrip().endswith("?")
            or len(line.text.split()) < 3
            or line.text.lower().lstrip("/").startswith(("handoff", "recall"))
        )

    return [
        line for line in lines if not transcript.is_answer(line) and not (line.role == "question" and is_for_bot(line))
    ]


async def of_thread(turn: Turn, audience: Audience, thread_id: str) -> Scope:
    place = turn.place
    lines, whole = await transcript.read(turn.bot, place, thread_id, audience)
    async with turn.bot.store.reading() as session:
        saved = await read.saved_in_thread(session, audience, place.id, thread_id)
    address = Address(place.id, place.topic, kinds.HANDOFF, f"thread-{thread_id}")
    lines = _spoken(lines)
    previous = next((item for item in saved if item.address == address), None)
    return Scope("this thread", address, lines, [Conversation(place, lines, True)], saved, previous, whole)


async def of_topic(turn: Turn, audience: Audience, topic: str | None) -> Scope:
    """With no topic, this place. A topic's messages are its channel's, or else those that a search finds here."""
    store, place = turn.bot.store, turn.place
    filters = Filters(feature_name=topic) if topic else Filters(place_id=place.id)
    address = Address(place.id, topic or place.topic, kinds.HANDOFF, PROGRESS_KEY)
    async with store.reading() as session:
        same_topic = Filters(kinds.HANDOFF, address.feature_name)
        earlier = [
            one
            for one in await read.latest(session, audience, same_topic, _MOST_ITEMS)
            if one.address.context_key == PROGRESS_KEY
        ]
        previous = next(
            (one for one in earlier if topic or one.address.place_id in (place.id, places.ORGANISATION_ID)), None
        )
        since = previous.said_at if previous else None
        saved = (await read.latest(session, audience, replace(filters, since=since), _MOST_ITEMS))[::-1]
        for kind in (kinds.TASK, kinds.QUESTION):
            saved += await tasks.still_open(session, audience, kind, filters, _MOST_ITEMS)
        source = place if topic in (None, place.topic) else await places.named(session, audience, topic or "")
        start = since or turn.started_at - _FIRST_SPAN
        lines = (
            await archive.between(session, audience, source.id, start, turn.started_at, transcript.LONGEST)
            if source
            else []
        )
    if source is None and topic:
        hits = await store.search(audience, topic, Filters(kinds.MESSAGE, place_id=place.id, since=start), limit=100)
        lines = sorted((hit.entry for hit in hits), key=lambda line: line.said_at)
    lines = _spoken(lines)
    name = f"the topic {topic}" if topic else f"#{place.name}" if place.name else "this chat"
    items = list({item.id: item for item in saved}.values())
    return Scope(name, address, lines, _conversations(source or place, lines), items, previous)


def _conversations(place: Place, lines: list[Entry]) -> list[Conversation]:
    threads: dict[str, list[Entry]] = {}
    for line in lines:
        threads.setdefault((line.source and line.source.thread_id) or line.address.context_key, []).append(line)
    talk = [thread[0] for thread in threads.values() if len(thread) == 1]
    return [Conversation(place, thread, True) for thread in threads.values() if len(thread) > 1] + [
        Conversation(place, burst, place.kind != "channel") for burst in recorder.bursts(talk)
    ]
