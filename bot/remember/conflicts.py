"""The model compares new items with the others, after their save. It marks a conflict, and a person settles it."""

import logging
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import groupby
from typing import NamedTuple

from pydantic import BaseModel

from bot.chat import events
from bot.chat.replies import Card, Envelope, Reply
from bot.llm import prompts
from bot.llm.client import LanguageModel, NoJsonError, PromptTooLongError, RequestRejectedError
from bot.llm.completions import DeclinedError, ModelError
from bot.llm.shapes import Several
from bot.remember import related
from bot.remember.confirmation import Confirmation
from bot.turn import audiences, delivery
from bot.turn.bot import Bot
from bot.turn.evidence import Evidence
from bot.turn.turn import Turn
from memory.access import people, places
from memory.database.session import Session
from memory.queue import unjudged
from memory.queue.unjudged import Held
from memory.text import periods
from memory.text.strings import one_line
from memory.values import kinds
from memory.values.audience import ORGANISATION, Audience
from memory.values.entries import Item
from memory.values.records import ORGANISATION_ID, Place

_ITEMS_AT_ONCE = 5
_MOST_COMPARED = 3
_WORTH_JUDGING = 0.35
_ASKS_WITHIN = timedelta(days=1)
logger = logging.getLogger(__name__)


class Verdict(BaseModel):
    n: int
    relation: str


class Verdicts(BaseModel):
    pairs: Several[Verdict]


class _Pair(NamedTuple):
    saved: Held
    item: Item
    other: Item


async def after_save(bot: Bot, place: Place, event: events.Compare, turn: Turn | None) -> None:
    """If the model fails, `judge_waiting` takes over."""
    async with bot.store.writing() as session:
        held = await unjudged.hold(session, list(event.item_ids))
    evidence = await turn.evidence(private=turn.message.unseen, waits=False) if turn else await _evidence(bot, place)
    try:
        await _judge(bot, place, evidence, held, turn)
    except ModelError as error:
        logger.warning("The language model %s, so new items wait to be compared with the others.", error)


async def judge_waiting(bot: Bot) -> None:
    """Raises ModelError. An import can bring many, so it leaves some of the day's tokens for questions."""
    if bot.reader is None:
        async with bot.store.writing() as session:
            return await unjudged.clear(session)
    while await bot.reader.has_room(1000):
        async with bot.store.writing() as session:
            held = await unjudged.hold_due(session, _ITEMS_AT_ONCE)
        if not held:
            break
        await judge(bot, held)
    return None


async def judge(bot: Bot, held: Sequence[Held]) -> None:
    for place_id, own in groupby(sorted(held, key=lambda one: one.place_id), lambda one: one.place_id):
        async with bot.store.reading() as session:
            place = await places.get(session, place_id)
        await _judge(bot, place, await _evidence(bot, place), list(own), None)


async def _evidence(bot: Bot, place: Place) -> Evidence:
    if place.ref.platform in bot.platforms:
        return Evidence(bot, await audiences.of_reply(bot, place, None, private=False))
    if place.id == ORGANISATION_ID:
        return Evidence(bot, Audience.shared())
    # Nothing can be posted there, and a link shows only to those who can see both its ends.
    circles = {ORGANISATION, place.open_to} if place.open_to else set()
    return Evidence(bot, Audience(frozenset({place.id}), frozenset(circles)))


async def _judge(bot: Bot, place: Place, evidence: Evidence, held: list[Held], turn: Turn | None) -> None:
    for start in range(0, len(held), _ITEMS_AT_ONCE):
        some = held[start : start + _ITEMS_AT_ONCE]
        async with bot.store.reading() as session:
            evidence.read_at = await places.now(session)
        pairs = await _pairs(bot, evidence, some)
        relations = await _relations(bot.reader, pairs) if pairs and bot.reader else {}
        async with bot.store.transaction() as session:
            await session.lock(place.id)
            for saved in some:
                judged = [(pair, relations.get(n)) for n, pair in enumerate(pairs, 1) if pair.saved == saved]
                await _mark(bot, session, place, evidence, judged, turn)
                await unjudged.finish(session, saved)


async def _pairs(bot: Bot, evidence: Evidence, held: list[Held]) -> list[_Pair]:
    async with bot.store.reading() as session:
        items = {item.id: item for item in await evidence.even_retired(session, [one.item_id for one in held])}
    pairs: dict[frozenset[int], _Pair] = {}
    for saved in held:
        if (item := items.get(saved.item_id)) is None or item.forgotten or item.replaced_by:
            continue
        near = await related.candidates(bot.store, evidence, item.address, item.content)
        alike = [other for other, similarity in sorted(near, key=lambda one: -one[1]) if similarity >= _WORTH_JUDGING]
        for other in alike[:_MOST_COMPARED]:
            if other.doubted_by != item.id and item.doubted_by != other.id:
                pairs[frozenset({item.id, other.id})] = _Pair(saved, item, other)
    return list(pairs.values())


async def _relations(model: LanguageModel, pairs: list[_Pair], first: int = 1) -> dict[int, str]:
    """By each pair's number. An answer that is of no use is not asked for again."""
    records = []
    for n, pair in enumerate(pairs, first):
        older, newer = sorted((pair.other, pair.item), key=lambda one: one.said_at)
        records.append({"n": n, "older": _shown(older), "newer": _shown(newer)})
    try:
        answer = await model.structured(
            prompts.load("conflicts"), prompts.section("PAIRS", records), Verdicts, described=True
        )
    except (NoJsonError, DeclinedError, PromptTooLongError, RequestRejectedError) as error:
        if isinstance(error, PromptTooLongError) and (half := len(pairs) // 2):
            return await _relations(model, pairs[:half], first) | await _relations(model, pairs[half:], first + half)
        logger.warning("The language model %s, so some items were not compared.", error)
        return {}
    return {one.n: one.relation.lower() for one in answer.pairs}


def _shown(item: Item) -> str:
    return f"({item.kind}, on {item.topic}) {one_line(item.content, 500)}"


async def _mark(
    bot: Bot,
    session: Session,
    place: Place,
    evidence: Evidence,
    judged: list[tuple[_Pair, str | None]],
    turn: Turn | None,
) -> None:
    """For one item."""
    if not judged:
        return
    saved, item, _ = judged[0][0]
    is_failure, asks = item.context_type == kinds.FAILURE, turn is not None or _can_ask(bot, place, saved, item)
    others = [pair.other for pair, relation in judged if relation == ("same" if is_failure else "replaces")]
    if not others:
        return
    zone = turn.zone if turn else periods.zone((await people.get(session, item.author_id)).timezone)
    shown = evidence.only([item, *others])
    confirmation = Confirmation(shown, zone)
    drawn: list[Card | None]
    if is_failure:
        # Counting it with the first report hides it, so that is done only where someone can object.
        drawn = [await confirmation.repetition(session, item, others[0])] if asks else []
    else:
        drawn = [await confirmation.conflict(session, item, other) for other in others[: related.MOST_CONFLICTS]]
    reply, purpose = Reply(cards=tuple(filter(None, drawn))), f"compared/{item.version_id}"
    if not (reply.cards and asks):
        return
    if turn is not None:
        await turn.reply(session, purpose, reply, shown, private=turn.message.unseen)
    elif item.source and item.source.message_id:
        envelope = Envelope(reply=reply, place=place.ref, thread_id=item.source.thread_id or item.source.message_id)
        await delivery.add(bot, session, place, item.source.message_id, purpose, envelope, shown)


def _can_ask(bot: Bot, place: Place, saved: Held, item: Item) -> bool:
    is_fresh = item.stored_at > datetime.now(UTC) - _ASKS_WITHIN
    has_thread = bool(item.source and item.source.message_id) and place.ref.platform in bot.platforms
    return saved.asks and is_fresh and has_thread and not place.paused
