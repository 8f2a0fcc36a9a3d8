"""Finds what new talk may bear on: items, open tasks, and questions that the bot could not answer."""

from collections.abc import Sequence
from datetime import timedelta

from bot.capture.conversations import Conversation
from bot.turn.bot import Bot
from bot.turn.evidence import Evidence
from memory.text import words
from memory.text.strings import clip
from memory.values import kinds
from memory.values.entries import ArchivedMessage, Item
from memory.values.filters import Filters
from memory.values.records import Place

_NEAR = 0.2
_MOST_NEAR, _MOST_OWN, _MOST_QUESTIONS = 12, 15, 3
_QUESTIONS_LOOKED_AT = 100
_LATELY = timedelta(days=1)


async def find(
    bot: Bot, evidence: Evidence, place: Place, batch: Sequence[Conversation]
) -> list[Item | ArchivedMessage]:
    said = [line for one in batch for line in one.new if not line.from_bot]
    if not said:
        return []
    async with bot.store.reading() as session:
        own: list[Item] = []
        for thread_id in (one.thread_id for one in batch):
            if thread_id is not None:
                own += await evidence.saved_in_thread(session, place, thread_id)
                continue
            # Unthreaded, a bare "done" can only be about something recent.
            lately = Filters(place_id=place.id, since=said[0].said_at - _LATELY)
            for kind in kinds.TO_DO:
                own += await evidence.open_items(session, kind, lately, _MOST_OWN)
        has_items = bool(await evidence.latest_items(session, Filters(), 1))
        questions = await evidence.unanswered(session, _QUESTIONS_LOOKED_AT)
    own = sorted(filter(_is_open, own), key=lambda item: item.said_at)[-_MOST_OWN:]
    items = {item.id: item for item in (*own, *(await _near(evidence, said) if has_items else ()))}
    return [*items.values(), *[one for one in questions if _may_be_answered(one, said)][:_MOST_QUESTIONS]]


def _is_open(item: Item) -> bool:
    return item.context_type != kinds.HANDOFF and not (item.closed or item.expired)


async def _near(evidence: Evidence, said: Sequence[ArchivedMessage]) -> list[Item]:
    """Each message is searched for by itself, as one remark is lost in a conversation's other words."""
    hits = []
    for text in dict.fromkeys(clip(line.text, 1000) for line in said):
        if len(words.of_text(text)) > 1:
            hits += await evidence.search(text, Filters(messages=False), limit=3)
    best = [hit.entry for hit in sorted(hits, key=lambda hit: -hit.score) if hit.score >= _NEAR]
    return list({one.id: one for one in best if isinstance(one, Item) and _is_open(one)}.values())[:_MOST_NEAR]


def _may_be_answered(question: ArchivedMessage, said: Sequence[ArchivedMessage]) -> bool:
    def follows(line: ArchivedMessage) -> bool:
        is_soon = line.thread_id is None and line.said_at - question.said_at < timedelta(hours=1)
        return line.place_id == question.place_id and (line.thread == question.thread or is_soon)

    later = [line for line in said if line.said_at > question.said_at]
    return any(follows(line) or words.overlap(question.text, line.text) >= 0.4 for line in later)
