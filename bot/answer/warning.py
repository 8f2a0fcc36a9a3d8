"""Warns, once in a thread, when someone proposes what is recorded as a failure."""

import logging
from datetime import datetime, timedelta, tzinfo

from pydantic import BaseModel

from bot.chat.events import Message, Proposed
from bot.chat.replies import Button, Envelope, Line, Reply, Section
from bot.english import failures, proposals
from bot.llm import prompts
from bot.llm.client import LanguageModel
from bot.llm.completions import ModelError
from bot.turn import cards, delivery
from bot.turn.bot import Bot
from bot.turn.evidence import Evidence
from bot.turn.turn import Turn
from memory.access import audit
from memory.content import write
from memory.database.session import Reader, Session
from memory.queue import outbox
from memory.store import Store
from memory.text import periods, words
from memory.text.strings import clip, one_line
from memory.values import caveats, kinds
from memory.values.entries import ArchivedMessage, Item
from memory.values.filters import Filters
from memory.values.records import Place

DISMISSED = "found a warning not relevant"
_PURPOSE = "warning/"
# A place that has waved one failure away this often lately is not warned of it again.
_ENOUGH_DISMISSALS, _DISMISSALS_WITHIN = 3, timedelta(days=30)
_CANDIDATES = 3
_LONGEST = 2000
# The model judges a message at once if it is this near, or less so but worded as a proposal. The rest is left to the
# reading, which costs less.
_NEAR, _NEAR_FOR_A_PROPOSAL = 0.46, 0.32
_NEAR_WITHOUT_A_MODEL = 0.44
logger = logging.getLogger(__name__)


class Verdict(BaseModel):
    retries: int | None


async def consider_later(turn: Turn, text: str) -> None:
    """In a job of its own, so that no answer waits for it."""
    text = clip(text, _LONGEST)
    may_propose = len(words.of_text(text)) > 1 if turn.bot.reader else proposals.find(text)
    if turn.place.warnings and may_propose and await turn.bot.batches.call(_has_failures, None):
        await turn.bot.receive(Proposed(message=turn.message.reduced_to(text)), turn.place)


async def _has_failures(store: Store, calls: list[None]) -> list[bool]:
    async with store.reading() as session:
        return [await write.any_exists(session, kinds.FAILURE)] * len(calls)


async def consider(turn: Turn) -> None:
    bot, place, message = turn.bot, turn.place, turn.message
    proposed = message.text if bot.reader else proposals.find(message.text)
    if not proposed or place.paused or not place.warnings:
        return
    await bot.store.vectors.keep_at_hand(proposed)
    evidence = await turn.evidence(private=False, waits=False)
    found = await evidence.search_items(proposed, Filters(kinds.FAILURE), limit=_CANDIDATES, now=turn.now)
    measured = sorted([(await _measure(bot.store, proposed, one), one) for one in found], key=lambda one: -one[0][0])
    if bot.reader is not None:
        enough = _NEAR_FOR_A_PROPOSAL if proposals.find(message.text) else _NEAR
        near = [item for (nearness, _), item in measured if nearness >= enough]
    else:
        near = [
            item for (nearness, is_remedy), item in measured[:1] if nearness >= _NEAR_WITHOUT_A_MODEL and not is_remedy
        ]
    async with bot.store.reading() as session:
        near = [item for item in near if not await _is_known(session, place, message, item)]
    if not near:
        return
    failure = await _ask_model(bot.reader, message.text, near) if bot.reader else near[0]
    if failure is not None:
        async with bot.store.transaction() as session:
            await warn(bot, session, place, message, failure, evidence, turn.zone)


async def warn(
    bot: Bot,
    session: Session,
    place: Place,
    message: Message | ArchivedMessage,
    failure: Item,
    evidence: Evidence,
    zone: tzinfo,
) -> None:
    if not place.warnings or await _is_known(session, place, message, failure):
        return
    shown = evidence.only([failure])
    reply = _reply(failure, (await shown.past(session, failure)).times, zone)
    envelope = Envelope(reply=reply, place=place.ref, thread_id=message.thread)
    await delivery.add(bot, session, place, _conversation(place, message), f"{_PURPOSE}{failure.id}", envelope, shown)


async def warned_of(session: Reader, place: Place, lines: list[ArchivedMessage]) -> list[int]:
    """The failures that these messages' conversations were warned of."""
    purposes = await outbox.purposes(session, place.id, list({_conversation(place, line) for line in lines}))
    return sorted({int(one.removeprefix(_PURPOSE)) for one in purposes if one.startswith(_PURPOSE)})


def _conversation(place: Place, message: Message | ArchivedMessage) -> str:
    """A chat has no threads, so there it is once a day."""
    return message.thread if place.kind == "channel" or message.thread_id else str(message.said_at.date())


async def _is_known(session: Reader, place: Place, message: Message | ArchivedMessage, failure: Item) -> bool:
    source, message_id = failure.source, message.id if isinstance(message, Message) else message.message_id
    if source and source.place_id == place.id and source.message_id == message_id:
        return True
    dismissals = await audit.times(session, DISMISSED, place.id, failure.id, _DISMISSALS_WITHIN)
    warned = await outbox.has(session, place.id, _conversation(place, message), f"{_PURPOSE}{failure.id}")
    return warned or dismissals >= _ENOUGH_DISMISSALS


async def _measure(store: Store, proposed: str, failure: Item) -> tuple[float, bool]:
    """How near a proposal is to what was tried, and whether it is the remedy instead.

    Similarity to the whole record can't tell the two apart.
    """
    told = failures.of(failure)
    story = f"{told.tried}. {told.why}"
    measured = await store.vectors.similarities(proposed, [told.attempt, story, told.instead or "."])
    if measured is None:
        return 0, False
    attempt, remedy = max(measured[:2]), measured[2] if told.instead else 0
    said, tried, instead = (set(words.of_text(part)) for part in (proposed, story, told.instead))
    only_in_remedy, only_in_attempt = said & (instead - tried), said & (set(words.of_text(told.attempt)) - instead)
    spells_remedy = 2 * len(only_in_remedy) >= len(instead - tried) > 0
    is_remedy = spells_remedy or remedy > attempt + 0.05 or len(only_in_remedy) > len(only_in_attempt)
    return attempt + 0.04 * min(len(said & tried), 3), is_remedy or (bool(only_in_remedy) and remedy > attempt - 0.08)


async def _ask_model(model: LanguageModel, text: str, near: list[Item]) -> Item | None:
    records = ({"n": n, "text": one_line(item.text, 600)} for n, item in enumerate(near, 1))
    prompt = f"{prompts.section('FAILED', records)}\n\n{prompts.titled('MESSAGE', [prompts.quoted(text)])}"
    try:
        verdict = await model.structured(prompts.load("warning"), prompt, Verdict, described=True)
    except ModelError as error:
        logger.warning("The language model %s, so a warning waits for its conversation to be read.", error)
        return None
    return dict(enumerate(near, 1)).get(verdict.retries or 0)


def _day(failure: Item, zone: tzinfo) -> datetime:
    said_at = failure.said_at.astimezone(zone)
    period = periods.find(failure.text, said_at)
    names_a_day = period and period.end - period.start <= timedelta(hours=25) and period.start <= said_at
    return period.start if period and names_a_day else said_at


def _reply(failure: Item, times: int, zone: tzinfo) -> Reply:
    told = failures.of(failure)
    lines = [Line(text=one_line(f"Tried on {_day(failure, zone).date()}: {told.tried}", 600), url=failure.url)]
    if told.why:
        lines.append(Line(text=one_line(f"Failed because: {told.why}", 400)))
    if told.instead:
        lines.append(Line(text=one_line(f"Instead: {told.instead}", 400)))
    about = [*cards.label(failure), *cards.byline(failure, zone)]
    if times > 1:
        about.append(f"failed {times} times")
    return Reply(
        sections=(Section(title="This looks like something that failed before", lines=tuple(lines)),),
        notes=(" · ".join(about), *caveats.of(failure)),
        buttons=(
            Button(label="Not relevant", action="dismiss", arguments=(failure.id,)),
            Button(label="No warnings here", action="quiet"),
        ),
    )
