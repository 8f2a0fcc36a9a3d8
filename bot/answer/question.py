"""Answers a question: recall, then the model, then the outbox."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bot.chat.events import BOT_MENTION, Reread
from bot.chat.replies import Button, Card, Reply
from bot.llm import citations, prompts
from bot.llm.client import Completion, LanguageModel, ModelError, PromptTooLongError
from bot.turn import cards, delivery, transcript
from bot.turn.turn import Turn
from memory.provenance import origins
from memory.queue import outbox
from memory.values import kinds
from memory.values.audience import Audience
from memory.values.records import Entry, Hit
from memory.views import budget, prompt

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
        made_from = await origins.of(session, [*written.used, *recalled.behind(written.used)])
        await delivery.add(turn.bot, session, turn.place, message.id, _PURPOSE, envelope, made_from, turn.started_at)
        if not message.unseen:
            reread = Reread(place=turn.place.ref, thread_id=message.thread_id, after=message.id)
            await turn.bot.enqueue(session, reread)


async def _recall(turn: Turn, audience: Audience, question: str, thread: Sequence[Entry]) -> prompt.Recalled:
    previous = next((line.text for line in reversed(thread) if not transcript.is_answer(line)), "")
    asked = question.replace(BOT_MENTION, "").strip() or question
    return await prompt.recall(
        turn.bot.store,
        audience,
        turn.place.id,
        turn.message.thread,
        asked,
        previous if turn.bot.model else "",
        turn.now,
    )


def _limits(turn: Turn, audience: Audience) -> list[str]:
    limited = not audience.organisation and turn.person.status == "member" and turn.place.kind != "direct"
    return [_LIMITED] if limited else []


async def _compose(turn: Turn, question: str, recalled: prompt.Recalled, thread: Sequence[Entry]) -> Answer:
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
    shown = [_card(turn, recalled, citable[entry_id]) for entry_id in cited[:_MOST_CITED]]
    if not cited:
        related = _best(recalled)[:3]
        shown, used = _cards(turn, recalled, related), used + [hit.entry for hit in related]
        notes.append(
            "The answer cites nothing. The above is related, from memory."
            if related
            else "Nothing in the team's memory bears on this, so the answer has no source."
        )
    links = {url for said in (question, *(entry.text for entry in used)) for url in citations.addresses(said)}
    known = frozenset(url for url in links if url in text)
    return Answer(Reply(markdown=text, links=known, cards=tuple(shown), notes=tuple(notes)), used)


async def _ask(
    turn: Turn, model: LanguageModel, question: str, recalled: prompt.Recalled, thread: Sequence[Entry]
) -> tuple[Completion, prompt.Context]:
    """A prompt that the server finds too long is built again in half the room."""
    deadline = model.deadline()
    tokens = turn.bot.settings.context_tokens
    for _ in range(_SHRINKINGS + 1):
        asked = budget.shorten(question, tokens // 2)
        fitted = recalled.fit(thread, tokens - budget.tokens(asked))
        try:
            return await model.complete(
                prompts.load("answer"), _prompt(turn, asked, fitted, recalled), deadline
            ), fitted
        except PromptTooLongError as error:
            failure, tokens = error, tokens // 2
    raise failure


def _prompt(turn: Turn, question: str, fitted: prompt.Context, recalled: prompt.Recalled) -> str:
    def record(entry: Entry) -> dict[str, Any]:
        about = {"id": entry.id, "kind": entry.kind} if entry.id and entry.role not in ("question", "answer") else {}
        marks = {"inferred": True} if entry.inferred else {"bot": True} if entry.from_bot else {}
        notes = {"notes": found} if (found := _history(turn, recalled, entry) + cards.caveats(entry)) else {}
        return {
            **about,
            "author": entry.author,
            "date": cards.day(entry, turn.zone),
            **marks,
            "text": entry.text,
            **notes,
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


def _best(recalled: prompt.Recalled) -> list[Hit]:
    """A reply lists only what is close to its best match: a search's long tail is no answer."""
    hits = recalled.hits
    if not hits:
        return [Hit(entry, 1.0, entry.text) for entry in recalled.named]
    return [hit for hit in hits if hit.close][:_SHOWN_WITHOUT_MODEL]


def _history(turn: Turn, recalled: prompt.Recalled, entry: Entry) -> list[str]:
    past = recalled.pasts.get(entry.id) if entry.is_item else None
    if past is None:
        return []
    recurs = past.times > 1 and entry.address.context_type == kinds.FAILURE
    replaced = [f"Replaces {cards.quote(old, turn.zone)}" for old in past.replaced[:2]]
    return replaced + [f"Failed {past.times} times."] * recurs


def _card(turn: Turn, recalled: prompt.Recalled, entry: Entry, passage: str | None = None) -> Card:
    correctable = entry.is_item and entry.address.context_type != kinds.HANDOFF
    buttons = [Button(label="Wrong", action="edit", arguments=(entry.id,))] * correctable
    return cards.card(entry, turn.zone, passage=passage, notes=_history(turn, recalled, entry), buttons=buttons)


def _cards(turn: Turn, recalled: prompt.Recalled, hits: Sequence[Hit]) -> list[Card]:
    return [_card(turn, recalled, hit.entry, hit.passage) for hit in hits]


def _from_memory(turn: Turn, recalled: prompt.Recalled, why: str) -> Answer:
    hits = _best(recalled)
    text = "Here is what I have on that." if hits else _NOTHING
    return Answer(
        Reply(text=text, cards=tuple(_cards(turn, recalled, hits)), notes=(why,)), [hit.entry for hit in hits]
    )
