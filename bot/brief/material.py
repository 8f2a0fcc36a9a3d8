"""Gathers a topic: its items and its channel's talk, and what is about it elsewhere."""

from dataclasses import dataclass

from bot.turn.bot import Bot
from bot.turn.evidence import Evidence, Past
from memory.values import kinds
from memory.values.details import Owner
from memory.values.entries import ArchivedMessage, DocumentPart, Item
from memory.values.filters import Filters

_MOST_ITEMS, _MOST_ELSEWHERE, _MOST_TALK, _MOST_FOUND, _MOST_THREADS, _MOST_PARTS = 300, 30, 150, 40, 12, 20
_MOST_CHECKED, _SINCE_EACH = 30, 4


@dataclass(frozen=True)
class Material:
    # Each oldest first, so that the same material makes the same prompt.
    items: list[Item]
    pasts: dict[int, Past]
    talk: list[ArchivedMessage]
    # The best first.
    parts: list[DocumentPart]
    # Items of the topic that are too old to have been read.
    unread: int
    # The messages that are in the topic's channel or match it, without the rest of their threads.
    on_topic: list[ArchivedMessage]


async def _said_since(evidence: Evidence, items: list[Item]) -> list[ArchivedMessage]:
    """An item may have been overtaken in a place that never names its topic."""
    standing = [one for one in items if one.context_type not in kinds.TIMELESS and not (one.closed or one.expired)]
    found = []
    for item in sorted(standing, key=lambda one: (one.importance, one.said_at), reverse=True)[:_MOST_CHECKED]:
        hits = await evidence.search(item.content[:300], Filters(kinds.MESSAGE, since=item.said_at), limit=_SINCE_EACH)
        found += [hit.entry for hit in hits if hit.close and isinstance(hit.entry, ArchivedMessage)]
    return found


async def gather(bot: Bot, evidence: Evidence, topic: str) -> Material:
    own = Filters(feature_name=topic)
    with evidence.sifting() as keep:
        found = await evidence.search(topic, Filters(messages=False), limit=_MOST_ELSEWHERE)
        near = [hit.entry for hit in found if hit.is_a_leading_item and isinstance(hit.entry, Item)]
        said = [
            hit.entry for hit in await evidence.search(topic, Filters(kinds.MESSAGE), limit=_MOST_FOUND) if hit.close
        ]
        read = await evidence.search(topic, Filters(kinds.DOCUMENT, documents=True), limit=_MOST_PARTS)
        matching = [one for one in said if isinstance(one, ArchivedMessage)]
        async with bot.store.reading() as session:
            listed = await evidence.list_items(session, own, "all", Owner(), _MOST_ITEMS)
            on_topic = [*await evidence.latest_messages(session, own, _MOST_TALK), *matching]
            shared = (await evidence.list_documents(session, own, _MOST_PARTS)).entries
            # What became of a remark is in its thread.
            threads = list(dict.fromkeys((one.place_id, one.thread) for one in matching))[:_MOST_THREADS]
            around = [
                line
                for place_id, thread in threads
                for line in await evidence.archived_thread(session, place_id, thread)
            ]
        items = sorted(
            {one.id: one for one in (*listed.entries, *near)}.values(), key=lambda one: (one.said_at, one.id)
        )
        around += await _said_since(evidence, items) if bot.model else []
        lines = {one.id: one for one in (*on_topic, *around) if one.is_citable and not one.superseded}
        parts = [hit.entry for hit in read if hit.close and isinstance(hit.entry, DocumentPart)]
        parts = list({one.id: one for one in (*parts, *shared) if one.is_read}.values())
        keep([*items, *lines.values(), *parts])
    async with bot.store.reading() as session:
        pasts = await evidence.pasts(session, items)
    talk = sorted(lines.values(), key=lambda one: (one.said_at, one.id))
    own_ids = {one.id for one in on_topic}
    return Material(
        items, pasts, talk, parts, listed.total - len(listed.entries), [one for one in talk if one.id in own_ids]
    )
