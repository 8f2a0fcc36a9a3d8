"""Warns, once in a thread, when someone proposes what is recorded as a failure."""

import logging
import re
from datetime import timedelta

from pydantic import BaseModel

from bot.chat.replies import Button, Line, Reply, Section
from bot.english import failures, speech
from bot.llm import prompts
from bot.llm.client import ModelError
from bot.turn import cards, delivery
from bot.turn.turn import Turn
from memory.access import audit
from memory.content import links
from memory.content.read import Filters
from memory.provenance import origins
from memory.queue import outbox
from memory.store import Store
from memory.text import periods, words
from memory.text.strings import one_line
from memory.values import kinds
from memory.values.records import Entry

DISMISSED = "found a warning not relevant"
# A place that has waved one failure away this often lately is not warned of it again.
_ENOUGH_DISMISSALS, _DISMISSALS_WITHIN = 3, timedelta(days=30)
_CANDIDATES = 3
_WORTH_JUDGING = 0.3
_SURE = 0.44
_INTENDS = re.compile(
    r"\b(?:gonna|going to|about to|plan(?:ning)? (?:to|on|is)|i'll|i will|i'd|we'll|we will|want to|tempted|considering"
    r"|(?:can|could|may) (?:i|someone|somebody|you)|would it|wouldn't it|how bad|any reason|is it (?:ok|fine|safe)"
    r"|(?:easy|easiest|quick|quickest|simple|simplest|cheap|cheapest) (?:\w+ )?(?:fix|way|option|win|solution|is|would)"
    r"|(?:we|i) (?:can|could|might|may|need to)|should (?:be (?:fine|enough|ok|close|quick|safe|easy)|do|work)"
    r"|just (?:run|use|do|set|put|add|turn|bump|copy|drop|delete|skip|disable|store)|objections?|thoughts)\b"
    # What would follow if it were done.
    r"|\b(?:would (?:give|get|be|save|fix|solve|cut|let|make|work)|(?:\w+er|less|more) (?:\w+ )?if|will do"
    r"|problem solved"
    r"|(?:can|could) (?:the )?\w+ (?:\w+ )?(?:just|directly|simply))\b"
    r"|^(?:\w+[ ,]+)?just (?!\w+ed\b)\w+|\bno\?$"
)
# What follows these is what the writer means to avoid.
_AVOIDED = re.compile(
    r"\b(?:instead of|rather than|let's not|(?:should|must|will|do|can) ?(?:not|n't)|won't|never|avoid|stop"
    r"|away from|get rid of)\b[^,.;]*"
)
_ADVISING = set(words.of_text("use keep stay stick put go instead only always"))
logger = logging.getLogger(__name__)


class Verdict(BaseModel):
    proposes_it_again: bool


def proposal(text: str) -> str | None:
    """What a message proposes or plans, if it does, without what it argues against."""
    said = speech.normal(text)
    proposes = speech.PROPOSES.search(said) or _INTENDS.search(said) or speech.DECLARES.search(said)
    if not proposes or speech.JOKES.search(said) or speech.TRIED.search(said):
        return None
    rest = _AVOIDED.sub("", text.lower().replace("’", "'")[:1000])
    return rest if len(words.of_text(rest)) >= 2 else None


async def consider(turn: Turn, text: str) -> None:
    store, place = turn.bot.store, turn.place
    if not place.warnings or (proposed := proposal(text)) is None:
        return
    audience = await turn.audience(private=False)
    hits = await store.search(audience, proposed, Filters(context_type=kinds.FAILURE), limit=_CANDIDATES, now=turn.now)
    measured = [(await _measure(store, proposed, hit.entry), hit.entry) for hit in hits]
    (nearness, is_remedy), failure = max(measured, key=lambda pair: pair[0][0], default=((0, False), None))
    if failure is None or nearness < _WORTH_JUDGING or await _is_known_here(turn, failure):
        return
    verdict = await _ask_model(turn, text, failure)
    if not (nearness >= _SURE and not is_remedy if verdict is None else verdict):
        return
    async with store.transaction() as session:
        past = (await links.past(session, audience, [failure]))[failure.id]
        envelope = turn.envelope(_reply(turn, failure, past.times), private=False).model_copy(update={"answers": None})
        made_from = await origins.of(session, [failure, *past.repeats])
        purpose = f"warning/{failure.id}"
        await delivery.add(turn.bot, session, place, _conversation(turn), purpose, envelope, made_from, turn.started_at)


def _conversation(turn: Turn) -> str:
    """A chat has no threads, so there it is once a day."""
    in_thread = turn.place.kind == "channel" or turn.message.thread_id
    return turn.message.thread if in_thread else str(turn.message.said_at.date())


async def _is_known_here(turn: Turn, failure: Entry) -> bool:
    source = failure.source
    if source and source.place_id == turn.place.id and source.message_id == turn.message.id:
        return True
    async with turn.bot.store.reading() as session:
        dismissals = await audit.times(session, DISMISSED, turn.place.id, failure.id, _DISMISSALS_WITHIN)
        warned = await outbox.has(session, turn.place.id, _conversation(turn), f"warning/{failure.id}")
    return warned or dismissals >= _ENOUGH_DISMISSALS


async def _measure(store: Store, proposed: str, failure: Entry) -> tuple[float, bool]:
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


async def _ask_model(turn: Turn, text: str, failure: Entry) -> bool | None:
    if turn.bot.model is None:
        return None
    parts = [("RECORD", failure.text), ("MESSAGE", text)]
    prompt = "\n\n".join(prompts.section(title, [{"text": one_line(part, 2000)}]) for title, part in parts)
    try:
        return (await turn.bot.model.structured(prompts.load("warning"), prompt, Verdict)).proposes_it_again
    except ModelError as error:
        logger.warning("The language model %s, so a warning was judged by rules alone.", error)
        return None


def _reply(turn: Turn, failure: Entry, times: int) -> Reply:
    told, said_at = failures.of(failure), failure.said_at.astimezone(turn.zone)
    period = periods.find(failure.text, said_at)
    day = (
        period.start
        if period and period.end - period.start <= timedelta(hours=25) and period.start <= said_at
        else said_at
    )
    lines = [
        Line(text=one_line(f"Tried on {day.date()}: {told.tried}", 400), url=failure.url),
        *[Line(text=one_line(f"Failed because: {told.why}", 400))] * bool(told.why),
        *[Line(text=one_line(f"Instead: {told.instead}", 400))] * bool(told.instead),
    ]
    about = [*cards.label(failure), *cards.byline(failure, turn.zone), *[f"failed {times} times"] * (times > 1)]
    return Reply(
        sections=(Section(title="This looks like something that failed before", lines=tuple(lines)),),
        notes=(" · ".join(about),),
        buttons=(
            Button(label="Not relevant", action="dismiss", arguments=(failure.id,)),
            Button(label="No warnings here", action="quiet"),
        ),
    )
