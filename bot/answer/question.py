"""Replies to what someone asks: recall, then the model and its tools, then the outbox."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass

from bot.answer import acting, by_rules, catch_up, journal, lookups, recall, tools
from bot.answer import scope as scopes
from bot.answer.acting import Acting
from bot.answer.dialogue import Dialogue
from bot.answer.recall import Setting
from bot.answer.scope import NO_SUCH_CHANNEL, Scope
from bot.chat import attachments
from bot.chat.events import BOT_MENTION
from bot.chat.replies import Button, Card, Reply
from bot.english import requests
from bot.llm import citations
from bot.llm.client import LanguageModel
from bot.llm.completions import Completion, ModelError
from bot.remember import files
from bot.turn import cards, delivery
from bot.turn.evidence import Evidence, Transcript
from bot.turn.turn import PARTIAL, Turn
from memory.content import feedback, traces
from memory.errors import InputError
from memory.text import offloading
from memory.text.strings import one_line
from memory.values.entries import DocumentPart, Entry, Hit
from memory.values.filters import Filters
from memory.values.records import ORGANISATION_ID

PURPOSE = "answer"
_SHOWN_AS_RELATED, _SHOWN_WHOLE, _MOST_CITED, _MOST_UNREAD = 3, 5, 20, 3
_UNKNOWN = re.compile(r" ?\[unknown\]", re.IGNORECASE)
_LIMITED = (
    "I can't be sure that only full members see this, so I used only what was said here. "
    "/recall or a direct message can see more."
)
FILES_OFF = "I am not set up to read files, so I know only their names. Paste the part that matters."
_PART_OF_THREAD = "I could see only part of this thread."
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Asking:
    turn: Turn
    evidence: Evidence
    question: str
    scope: Scope
    setting: Setting
    acting: Acting


@dataclass(frozen=True)
class _Answer:
    reply: Reply
    # Memory didn't have it.
    is_unknown: bool = False


async def answer(turn: Turn, question: str, *, may_act: bool = True) -> None:
    """`may_act` is false if the words are not the asker's own."""
    if await turn.has_replied(PURPOSE):
        return
    async with turn.platform.working(turn.message):
        await files.until_read(turn.bot, turn.place)
        evidence = await turn.evidence(private=turn.message.unseen)
        question = question.replace(BOT_MENTION, "").strip() or question
        around, scope = await recall.setting(turn, evidence), await scopes.of(turn, evidence, question)
        # If this is a second try, what was asked for may have been done.
        done = int(await turn.has_replied(acting.PURPOSE))
        actions = Acting(turn, evidence, question if may_act else "", around, done)
        found = await _respond(_Asking(turn, evidence, question, scope, around, actions))
    if found is not None:
        await _send(turn, evidence, around, found)


async def answer_alone(turn: Turn, evidence: Evidence) -> Reply:
    """A question that stands in no conversation, as on the web page. It changes nothing, and is not kept."""
    question, around = turn.message.text, Setting(Transcript([]), [], [], [])
    scope = await scopes.of(turn, evidence, question)
    found = await _respond(_Asking(turn, evidence, question, scope, around, Acting(turn, evidence, "", around)))
    assert found is not None
    return found.reply


async def _respond(asking: _Asking) -> _Answer | None:
    """None if there is nothing more to say."""
    turn, scope, request = asking.turn, asking.scope, requests.find(asking.acting.said)
    if scope.is_catch_up and not (request or turn.message.files or turn.message.attachments):
        return _Answer(await _catch_up_as_asked(asking))
    found, why = None, "No language model is set"
    if (model := turn.bot.model) and (model.has_tools or not request):
        try:
            found = await _by_model(asking, model)
            # With no new value, "that's wrong" is a doubt for the model to answer.
            if not request or asking.acting.count or found is None or request == requests.Request("correct"):
                return found
        except ModelError as error:
            logger.warning("The language model %s.", error)
            why = f"The language model {error}"
    if request:
        # Explicit words are acted on, even by a model that only talks.
        if not asking.acting.count:
            await by_rules.act(asking.acting, request)
        return None
    reply = await by_rules.answer(turn, asking.evidence, asking.question, scope, asking.setting)
    if reply.text == by_rules.NOTHING and asking.acting.count:
        return None
    notes = (*reply.notes, f"{why}, so this is straight from memory.")
    return _Answer(reply.model_copy(update={"notes": notes}), reply.text == by_rules.NOTHING)


async def _catch_up_as_asked(asking: _Asking) -> Reply:
    reading, turn = asking.scope.reading, asking.turn
    if asking.scope.lacks_place:
        return Reply(text=NO_SUCH_CHANNEL)
    has_talk = turn.message.thread_id and any(line.role in ("chat", "bot") for line in asking.setting.thread.lines)
    means_thread = reading.where == "thread" or (has_talk and not (asking.scope.names_talk or reading.where))
    return await _catch_up(
        asking, asking.scope.talk, thread=bool(means_thread), everywhere=reading.where == "everywhere"
    )


async def _catch_up(asking: _Asking, filters: Filters, *, thread: bool, everywhere: bool) -> Reply:
    turn, evidence = asking.turn, asking.evidence
    if thread:
        return await catch_up.of_thread(turn, evidence, asking.question, asking.setting.lines)
    place_ids = [filters.place_id] if filters.place_id else journal.covered(turn, evidence)
    if (everywhere or turn.place.id == ORGANISATION_ID) and not filters.place_id:
        async with turn.bot.store.reading() as session:
            place_ids = await evidence.channel_ids(session)
    return await catch_up.of_period(turn, evidence, asking.question, place_ids, filters.since, filters.until)


async def _by_model(asking: _Asking, model: LanguageModel) -> _Answer | None:
    turn, evidence, message = asking.turn, asking.evidence, asking.turn.message
    whole = attachments.whole(asking.question, message.attachments, message.files)
    with evidence.sifting() as keep:
        recalled = await recall.recall(turn, evidence, asking.question, asking.scope, asking.setting)
        dialogue = Dialogue(turn, evidence, model, whole, recalled, asking.acting)
        outcome = await dialogue.run()
        if isinstance(outcome, Completion):
            shown = {one.id: one for one in dialogue.shown}
            close = [hit for hit in recalled.found.hits if hit.close and hit.entry.id in shown]
            keep(dialogue.shown)
    if outcome is None:
        return None
    if isinstance(outcome, Completion):
        is_for_others = not message.to_bot and "[silent]" in outcome.text.lower()
        return None if is_for_others else await _checked(asking, whole, outcome, dialogue, close)
    return _Answer(await _catch_up_as_called(asking, outcome))


async def _catch_up_as_called(asking: _Asking, tool: tools.CatchUp) -> Reply:
    try:
        filters = await lookups.narrowed(asking.turn, asking.evidence, tool)
    except InputError as error:
        return Reply(text=str(error))
    return await _catch_up(asking, filters, thread=tool.of == "this thread", everywhere=tool.of == "all channels")


async def _checked(
    asking: _Asking, question: str, completion: Completion, dialogue: Dialogue, close: list[Hit]
) -> _Answer:
    turn, evidence, shown = asking.turn, asking.evidence, dialogue.shown
    recorded = evidence.citable
    citable = {one.id: one for one in shown if one.id in recorded}
    recalled = "\n".join([question, *(one.text for one in shown)])

    def check() -> tuple[str, list[int], frozenset[str]]:
        text, cited = citations.check(_UNKNOWN.sub("", completion.text), citable, recalled)
        return text, cited, frozenset(url for url in citations.addresses(recalled) if url in text)

    text, cited, links = await offloading.by_size(len(completion.text) + len(recalled) // 10, check)
    is_unknown = _UNKNOWN.search(completion.text) is not None
    if not text and not is_unknown:
        raise ModelError("gave an empty answer")
    notes = ["The model stopped before it had finished."] if completion.cut_off else []
    passages = {hit.entry.id: hit.passage for hit in dialogue.recalled.found.hits}
    sources = [Hit(citable[one], 1.0, passages.get(one, "")) for one in cited[:_MOST_CITED]]
    if len(cited) > _MOST_CITED:
        notes.append(f"Those are {_MOST_CITED} of its {len(cited)} sources.")
    if not (cited or is_unknown) and requests.is_question(asking.question):
        sources = close[:_SHOWN_AS_RELATED]
        notes.append(
            "The answer cites nothing. The above is related, from memory."
            if sources
            else "Nothing in the team's memory bears on this, so the answer has no source."
        )
    drawn = await by_rules.cited_cards(turn, evidence, sources)
    drawn = [*(map(_brief, drawn) if len(drawn) > _SHOWN_WHOLE else drawn), *_unread(turn, close, drawn)]
    reply = Reply(
        text="" if text else by_rules.NOTHING,
        markdown=text,
        links=links,
        cards=tuple(drawn),
        notes=(*notes, *dialogue.notes),
        cites=tuple(cited),
    )
    return _Answer(reply, is_unknown)


def _brief(card: Card) -> Card:
    """Under a long list, whole cards would bury the answer."""
    return card.model_copy(update={"text": one_line(card.text, 100), "buttons": ()})


def _unread(turn: Turn, about: Sequence[Hit | Entry], drawn: Sequence[Card]) -> list[Card]:
    """Code says why a file was not read, whether or not the model did."""
    entries = [one.entry if isinstance(one, Hit) else one for one in about]
    parts = [one for one in entries if isinstance(one, DocumentPart) and not one.is_read]
    return [cards.card(one, turn.zone) for one in parts if all(one.id != card.id for card in drawn)][:_MOST_UNREAD]


async def _send(turn: Turn, evidence: Evidence, around: Setting, found: _Answer) -> None:
    message, reply = turn.message, found.reply
    shown = (*reply.cards, *_unread(turn, around.shared, reply.cards))
    reply = reply.model_copy(update={"cards": shown, "notes": (*reply.notes, *_shortcomings(turn, evidence, around))})
    async with turn.bot.store.transaction() as session:
        if (question_id := await traces.number_of(session, turn.place.id, message.id)) is not None:
            if found.is_unknown:
                await feedback.give(session, turn.place.id, question_id, turn.person.id, "unanswered")
            else:
                reply = reply.model_copy(update={"buttons": _ratings(question_id)})
        envelope = turn.envelope(reply, private=message.unseen)
        envelope = envelope.model_copy(update={"transcript": "" if message.unseen else _as_said(reply)})
        await delivery.add(turn.bot, session, turn.place, message.id, PURPOSE, envelope, evidence)
        if not (message.unseen or requests.is_question(message.text)):
            # What the bot is told may be a decision too.
            await turn.bot.read_later(session, turn.place, message)


def _ratings(question_id: int) -> tuple[Button, ...]:
    return (
        Button(label="Helpful", action="helpful", arguments=(question_id,)),
        Button(label="Not helpful", action="unhelpful", arguments=(question_id,)),
    )


def _as_said(reply: Reply) -> str:
    listed = [
        text for section in reply.sections for text in (section.title, *(f"- {one.text}" for one in section.lines))
    ]
    return reply.markdown or "\n".join([reply.text, *listed, *(f"[#{card.id}] {card.text}" for card in reply.cards)])


def _shortcomings(turn: Turn, evidence: Evidence, around: Setting) -> list[str]:
    notes = [] if around.thread.is_whole else [_PART_OF_THREAD]
    if turn.message.files and not (turn.bot.settings.files and turn.bot.settings.archive_days != 0):
        notes.append(FILES_OFF)
    if not evidence.audience.organisation and turn.person.is_member and turn.place.kind != "direct":
        notes.append(_LIMITED)
    elif evidence.audience.is_partial:
        notes.append(PARTIAL)
    return notes
