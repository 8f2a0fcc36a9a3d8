"""Answers a question: recall, then the model, then the outbox."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bot import cards, citations, outgoing, prompts, transcript
from bot.events import BOT_MENTION
from bot.model import Completion, LanguageModel, ModelError, PromptTooLongError
from bot.replies import Card, Reply
from bot.turn import Turn
from memory import budget, context, origins, outbox
from memory.audience import Audience
from memory.records import Entry, Hit

_PURPOSE = "answer"
_SHOWN_WITHOUT_MODEL = 5
_MOST_CITED = 20
_SHRINKINGS = 3
_NOTHING = "I found nothing about that in the team's memory. Teach me with `remember: …`."
_LIMITED = (
    "I can't be sure that only full members see this, so I used only what was said here. "
    "/recall or a direct message can see more."
)
_PARTIAL = "I could see only part of this thread."
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Answer:
    reply: Reply
    # Everything that went into it, cited or not.
    used: list[Entry]


async def answer(turn: Turn, question: str) -> None:
    store, message = turn.bot.store, turn.message
    async with store.reading() as session:
        if await outbox.has(session, turn.place.id, message.id, _PURPOSE):
            return
    async with turn.platform.working(message):
        audience = await turn.audience(private=message.unseen)
        thread, whole = await transcript.before(turn, audience)
        recalled = await _recall(turn, audience, question, thread)
        written = await _compose(turn, question, recalled, thread)
    notes = [*written.reply.notes, *([] if whole else [_PARTIAL]), *_limits(turn, audience)]
    reply = written.reply.model_copy(update={"notes": tuple(notes)})
    said = reply.markdown or "\n".join([reply.text, *(f"[#{card.id}] {card.text}" for card in reply.cards)])
    envelope = turn.envelope(reply, private=message.unseen).model_copy(
        update={"transcript": "" if message.unseen else said}
    )
    async with store.transaction() as session:
        made_from = await origins.of(session, written.used)
        await outgoing.add(turn.bot, session, turn.place, message.id, _PURPOSE, envelope, made_from, turn.started_at)


async def _recall(turn: Turn, audience: Audience, question: str, thread: Sequence[Entry]) -> context.Recalled:
    previous = next((line.text for line in reversed(thread) if not transcript.is_answer(line)), "")
    asked = question.replace(BOT_MENTION, "").strip() or question
    return await context.recall(
        turn.bot.store,
        audience,
        turn.place.id,
        turn.message.thread,
        asked,
        previous if turn.bot.model else "",
        turn.now,
    )


def _limits(turn: Turn, audience: Audience) -> list[str]:
    limited = not audience.organisation and turn.person.standing == "member" and turn.place.kind != "direct"
    return [_LIMITED] if limited else []


async def _compose(turn: Turn, question: str, recalled: context.Recalled, thread: Sequence[Entry]) -> Answer:
    if turn.bot.model is None:
        return _from_memory(turn, recalled, "No language model is set, so this is straight from memory.")
    try:
        completion, fitted = await _ask(turn, turn.bot.model, question, recalled, thread)
    except ModelError as error:
        logger.warning("The language model %s.", error)
        return _from_memory(turn, recalled, f"The language model {error}, so this is straight from memory.")
    used = [*fitted.rules, *fitted.recalled, *fitted.thread]
    citable = {entry.id: entry for entry in used if entry.id and entry.role not in ("question", "answer")}
    text, cited = citations.check(completion.text, citable)
    if not text:
        return _from_memory(turn, recalled, "The language model gave an empty answer, so this is straight from memory.")
    notes = ["The model stopped before it had finished."] if completion.cut_off else []
    shown = [cards.card(citable[entry_id], turn.zone) for entry_id in cited[:_MOST_CITED]]
    if not cited:
        related = _best(recalled)[:3]
        shown, used = _cards(turn, related), used + [hit.entry for hit in related]
        notes.append(
            "The answer cites nothing. The above is related, from memory."
            if related
            else "Nothing in the team's memory bears on this, so the answer has no source."
        )
    links = {url for said in (question, *(entry.text for entry in used)) for url in citations.addresses(said)}
    known = frozenset(url for url in links if url in text)
    return Answer(Reply(markdown=text, links=known, cards=tuple(shown), notes=tuple(notes)), used)


async def _ask(
    turn: Turn, model: LanguageModel, question: str, recalled: context.Recalled, thread: Sequence[Entry]
) -> tuple[Completion, context.Context]:
    """A prompt that the server finds too long is built again in half the room."""
    deadline = model.deadline()
    tokens = turn.bot.settings.context_tokens
    for _ in range(_SHRINKINGS + 1):
        asked = budget.shorten(question, tokens // 2)
        fitted = recalled.fit(thread, tokens - budget.tokens(asked))
        try:
            return await model.complete(prompts.load("answer"), _prompt(turn, asked, fitted), deadline), fitted
        except PromptTooLongError as error:
            failure, tokens = error, tokens // 2
    raise failure


def _prompt(turn: Turn, question: str, fitted: context.Context) -> str:
    def record(entry: Entry) -> dict[str, Any]:
        about = {"id": entry.id, "kind": entry.kind} if entry.id and entry.role not in ("question", "answer") else {}
        marks = {"inferred": True} if entry.inferred else {"bot": True} if entry.from_bot else {}
        return {
            **about,
            "author": entry.author,
            "date": cards.day(entry, turn.zone),
            **marks,
            "text": entry.text,
        }

    asked = {"author": turn.person.name, "date": turn.now.date().isoformat(), "text": question}
    return "\n\n".join(
        [
            prompts.section("RULES", map(record, fitted.rules)),
            prompts.section("MEMORY", map(record, fitted.recalled)),
            prompts.section(
                "THREAD (older messages left out)" if fitted.thread_is_cut else "THREAD",
                map(record, fitted.thread),
            ),
            prompts.section("QUESTION", [asked]),
        ]
    )


def _best(recalled: context.Recalled) -> list[Hit]:
    """A reply lists only what is close to its best match: a search's long tail is no answer."""
    hits = recalled.hits
    if not hits:
        return [Hit(entry, 1.0, entry.text) for entry in recalled.named]
    return [hit for hit in hits if hit.close][:_SHOWN_WITHOUT_MODEL]


def _cards(turn: Turn, hits: Sequence[Hit]) -> list[Card]:
    return [cards.card(hit.entry, turn.zone, passage=hit.passage) for hit in hits]


def _from_memory(turn: Turn, recalled: context.Recalled, why: str) -> Answer:
    hits = _best(recalled)
    text = "Here is what I have on that." if hits else _NOTHING
    return Answer(Reply(text=text, cards=tuple(_cards(turn, hits)), notes=(why,)), [hit.entry for hit in hits])
