"""Warns, once in a thread, when someone proposes what is recorded as a failure."""

import logging
from datetime import timedelta

from pydantic import BaseModel

from bot.chat.replies import Button, Line, Reply, Section
from bot.english import failures
from bot.llm import prompts
from bot.llm.completions import ModelError
from bot.turn import cards, delivery
from bot.turn.intents import Proposal
from bot.turn.turn import Turn
from memory.access import audit
from memory.queue import outbox
from memory.store import Store
from memory.text import periods, words
from memory.text.strings import one_line
from memory.values import caveats, kinds
from memory.values.entries import Item
from memory.values.filters import Filters

DISMISSED = "found a warning not relevant"
# A place that has waved one failure away this often lately is not warned of it again.
_ENOUGH_DISMISSALS, _DISMISSALS_WITHIN = 3, timedelta(days=30)
_CANDIDATES = 3
_WORTH_JUDGING = 0.3
_SURE = 0.44
_ADVISING = set(words.of_text("use keep stay stick put go instead only always"))
logger = logging.getLogger(__name__)


class Verdict(BaseModel):
    proposes_it_again: bool


async def consider(turn: Turn, proposal: Proposal) -> None:
    store, place = turn.bot.store, turn.place
    if not place.warnings:
        return
    evidence = await turn.evidence(private=False, waits=False)
    with evidence.sifting() as keep:
        near = await evidence.search_items(proposal.proposed, Filters(kinds.FAILURE), limit=_CANDIDATES, now=turn.now)
        measured = [(await _measure(store, proposal.proposed, item), item) for item in near]
        (nearness, is_remedy), failure = max(measured, key=lambda pair: pair[0][0], default=((0, False), None))
        if failure is None or nearness < _WORTH_JUDGING or await _is_known_here(turn, failure):
            return
        keep([failure])
    verdict = await _ask_model(turn, proposal.text, failure)
    if not (nearness >= _SURE and not is_remedy if verdict is None else verdict):
        return
    async with store.transaction() as session:
        reply = _reply(turn, failure, (await evidence.past(session, failure)).times)
        envelope = turn.envelope(reply, private=False).model_copy(update={"answers": None})
        await delivery.add(turn.bot, session, place, _conversation(turn), f"warning/{failure.id}", envelope, evidence)


def _conversation(turn: Turn) -> str:
    """A chat has no threads, so there it is once a day."""
    in_thread = turn.place.kind == "channel" or turn.message.thread_id
    return turn.message.thread if in_thread else str(turn.message.said_at.date())


async def _is_known_here(turn: Turn, failure: Item) -> bool:
    source = failure.source
    if source and source.place_id == turn.place.id and source.message_id == turn.message.id:
        return True
    async with turn.bot.store.reading() as session:
        dismissals = await audit.times(session, DISMISSED, turn.place.id, failure.id, _DISMISSALS_WITHIN)
        warned = await outbox.has(session, turn.place.id, _conversation(turn), f"warning/{failure.id}")
    return warned or dismissals >= _ENOUGH_DISMISSALS


async def _measure(store: Store, proposed: str, failure: Item) -> tuple[float, bool]:
    """How near a proposal is to what was tried, and whether it is the remedy instead.

    Similarity to the whole record can't tell the two apart.
    """
    told = failures.of(failure)
    story = f"{told.tried}. {told.why}"
    measured = await store.vectors.similarities(proposed, [told.tried, story, told.instead or "."])
    if measured is None:
        return 0, False
    attempt, remedy = max(measured[:2]), measured[2] if told.instead else 0
    said, tried, instead = (set(words.of_text(part)) for part in (proposed, story, told.instead))
    only_in_remedy, only_in_attempt = said & (instead - tried), said & (set(words.of_text(told.tried)) - instead)
    spells_remedy = 2 * len(only_in_remedy - _ADVISING) >= len(instead - tried - _ADVISING) > 0
    is_remedy = spells_remedy or remedy > attempt + 0.05 or len(only_in_remedy) > len(only_in_attempt)
    return attempt + 0.04 * min(len(said & tried), 3), is_remedy or (bool(only_in_remedy) and remedy > attempt - 0.08)


async def _ask_model(turn: Turn, text: str, failure: Item) -> bool | None:
    if turn.bot.model is None:
        return None
    parts = [("RECORD", failure.text), ("MESSAGE", text)]
    prompt = "\n\n".join(prompts.section(title, [{"text": one_line(part, 2000)}]) for title, part in parts)
    try:
        return (await turn.bot.model.structured(prompts.load("warning"), prompt, Verdict)).proposes_it_again
    except ModelError as error:
        logger.warning("The language model %s, so a warning was judged by rules alone.", error)
        return None


def _reply(turn: Turn, failure: Item, times: int) -> Reply:
    told, said_at = failures.of(failure), failure.said_at.astimezone(turn.zone)
    period = periods.find(failure.text, said_at)
    day = (
        period.start
        if period and period.end - period.start <= timedelta(hours=25) and period.start <= said_at
        else said_at
    )
    lines = [Line(text=one_line(f"Tried on {day.date()}: {told.tried}", 400), url=failure.url)]
    if told.why:
        lines.append(Line(text=one_line(f"Failed because: {told.why}", 400)))
    if told.instead:
        lines.append(Line(text=one_line(f"Instead: {told.instead}", 400)))
    about = [*cards.label(failure), *cards.byline(failure, turn.zone)]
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
