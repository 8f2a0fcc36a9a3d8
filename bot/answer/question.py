"""Answers a question: recall, then the model, then the outbox."""

import logging

from bot.chat import attachments
from bot.chat.events import Reread
from bot.chat.replies import Button, Card, Reply
from bot.llm import citations, excerpts, prompts
from bot.llm.client import Completion, LanguageModel, ModelError, PromptTooLongError
from bot.remember import files
from bot.turn import cards, delivery
from bot.turn.evidence import Context, Evidence, Recollection, is_citable
from bot.turn.turn import PARTIAL, Turn
from memory.text import offloading
from memory.values import caveats, kinds
from memory.values.entries import ArchivedMessage, DocumentPart, Entry, Item
from memory.views import budget

_PURPOSE = "answer"
_SHOWN_WITHOUT_MODEL, _SHOWN_AS_RELATED = 5, 3
_MOST_CITED = 20
_SHRINKINGS = 3
_NOTHING = "I found nothing about that in the team's memory. Teach me with `remember: …`."
_LIMITED = (
    "I can't be sure that only full members see this, so I used only what was said here. "
    "/recall or a direct message can see more."
)
_FILES_OFF = "I am not set up to read files, so I know only their names. Paste the part that matters."
_PART_OF_THREAD = "I could see only part of this thread."
logger = logging.getLogger(__name__)


async def answer(turn: Turn, question: str) -> None:
    message = turn.message
    if await turn.has_replied(_PURPOSE):
        return
    async with turn.platform.working(message):
        await files.until_read(turn.bot, turn.place)
        evidence = await turn.evidence(private=message.unseen)
        recalled = await evidence.recall(turn.place, message, question, turn.now)
        reply = await _compose(turn, question, evidence, recalled)
    # Code says why a file was not read, whether or not the model did.
    unread = [cards.card(one, turn.zone) for one in recalled.unread() if all(one.id != card.id for card in reply.cards)]
    notes = (*reply.notes, *_shortcomings(turn, evidence, recalled))
    reply = reply.model_copy(update={"cards": (*reply.cards, *unread), "notes": notes})
    said = reply.markdown or "\n".join([reply.text, *(f"[#{card.id}] {card.text}" for card in reply.cards)])
    envelope = turn.envelope(reply, private=message.unseen).model_copy(
        update={"transcript": "" if message.unseen else said}
    )
    async with turn.bot.store.transaction() as session:
        await delivery.add(turn.bot, session, turn.place, message.id, _PURPOSE, envelope, evidence)
        if not message.unseen:
            await turn.bot.enqueue(session, Reread(place=turn.place.ref, thread_id=message.thread_id, after=message.id))


async def acknowledge(turn: Turn) -> None:
    """For a file or a forward that comes without a question."""
    message = turn.message
    if await turn.has_replied("saved"):
        return
    evidence = await turn.evidence(private=False)
    async with turn.platform.working(message):
        await files.until_read(turn.bot, turn.place)
    async with turn.bot.store.reading() as session:
        parts = await evidence.shared_in(session, turn.place, message.id, len(message.files))
    firsts = list({part.key: part for part in reversed(parts)}.values())
    if any(part.is_read for part in firsts) or message.role == "chat":
        text = "I have read it. Ask me about it."
    else:
        text = _FILES_OFF if message.files and not firsts else "" if firsts else "What would you like to know about it?"
    shown = tuple(cards.card(part, turn.zone) for part in firsts if caveats.of(part))
    await turn.tell("saved", Reply(text=text, cards=shown), evidence, private=False)


def _shortcomings(turn: Turn, evidence: Evidence, recalled: Recollection) -> list[str]:
    notes = [] if recalled.thread_is_whole else [_PART_OF_THREAD]
    if turn.message.files and not (turn.bot.settings.files and turn.bot.settings.archive_days != 0):
        notes.append(_FILES_OFF)
    if not evidence.audience.organisation and turn.person.is_member and turn.place.kind != "direct":
        notes.append(_LIMITED)
    elif evidence.audience.is_partial:
        notes.append(PARTIAL)
    return notes


async def _compose(turn: Turn, question: str, evidence: Evidence, recalled: Recollection) -> Reply:
    if turn.bot.model is None:
        return _from_memory(turn, recalled, "No language model is set, so this is straight from memory.")
    question = attachments.whole(question, turn.message.attachments, turn.message.files)
    try:
        completion = await _ask(turn, turn.bot.model, question, recalled)
    except ModelError as error:
        logger.warning("The language model %s.", error)
        return _from_memory(turn, recalled, f"The language model {error}, so this is straight from memory.")
    citable = evidence.citable
    text, cited = await offloading.by_size(len(completion.text), lambda: citations.check(completion.text, citable))
    if not text:
        return _from_memory(turn, recalled, "The language model gave an empty answer, so this is straight from memory.")
    notes = ["The model stopped before it had finished."] if completion.cut_off else []
    shown = [_card(turn, recalled, citable[entry_id]) for entry_id in cited[:_MOST_CITED]]
    if not cited:
        shown = _best_cards(turn, recalled, _SHOWN_AS_RELATED)
        notes.append(
            "The answer cites nothing. The above is related, from memory."
            if shown
            else "Nothing in the team's memory bears on this, so the answer has no source."
        )
    links = {url for said in (question, *(one.text for one in evidence.returned)) for url in citations.addresses(said)}
    known = frozenset(url for url in links if url in text)
    return Reply(markdown=text, links=known, cards=tuple(shown), notes=tuple(notes))


async def _ask(turn: Turn, model: LanguageModel, question: str, recalled: Recollection) -> Completion:
    """A prompt that the server finds too long is built again in half the room."""
    deadline = model.deadline()
    tokens = turn.bot.settings.context_tokens
    for _ in range(_SHRINKINGS + 1):
        asked = budget.shorten(question, tokens // 2)
        fitted = recalled.for_prompt(tokens - budget.tokens(asked))
        try:
            return await model.complete(prompts.load("answer"), _prompt(turn, asked, fitted, recalled), deadline)
        except PromptTooLongError as error:
            failure, tokens = error, tokens // 2
    raise failure


def _prompt(turn: Turn, question: str, fitted: Context, recalled: Recollection) -> str:
    def record(entry: Entry) -> dict[str, object]:
        fields: dict[str, object] = {"id": entry.id, "kind": entry.kind} if is_citable(entry) else {}
        fields |= {"author": entry.author, "date": cards.day(entry, turn.zone)}
        if isinstance(entry, Item) and entry.inferred:
            fields["inferred"] = True
        if isinstance(entry, ArchivedMessage) and entry.from_bot:
            fields["bot"] = True
        if isinstance(entry, DocumentPart):
            fields["file"] = " · ".join(entry.citation)
        fields["text"] = entry.text
        if isinstance(entry, ArchivedMessage) and entry.reactions:
            fields["reactions"] = excerpts.reactions(entry)
        if notes := _history(turn, recalled, entry) + caveats.of(entry):
            fields["notes"] = notes
        return fields

    asked = {"author": turn.person.name, "date": turn.now.date().isoformat(), "text": question}
    thread_title = "THREAD (older messages left out)" if fitted.thread_is_cut else "THREAD"
    return "\n\n".join(
        [
            prompts.section("RULES", map(record, fitted.rules)),
            prompts.section("MEMORY", map(record, fitted.recalled)),
            prompts.section(thread_title, map(record, fitted.thread)),
            prompts.section("QUESTION", [asked]),
        ]
    )


def _history(turn: Turn, recalled: Recollection, entry: Entry) -> list[str]:
    if not isinstance(entry, Item):
        return []
    past = recalled.past(entry)
    notes = [f"Replaces {cards.quote(old, turn.zone)}" for old in past.replaced[:2]]
    if past.times > 1 and entry.context_type == kinds.FAILURE:
        notes.append(f"Failed {past.times} times.")
    return notes


def _card(turn: Turn, recalled: Recollection, entry: Entry, passage: str | None = None) -> Card:
    correctable = isinstance(entry, Item) and entry.context_type != kinds.HANDOFF
    buttons = [Button(label="Wrong", action="edit", arguments=(entry.id,))] if correctable else []
    return cards.card(entry, turn.zone, passage=passage, notes=_history(turn, recalled, entry), buttons=buttons)


def _best_cards(turn: Turn, recalled: Recollection, limit: int) -> list[Card]:
    return [_card(turn, recalled, hit.entry, hit.passage) for hit in recalled.best(limit)]


def _from_memory(turn: Turn, recalled: Recollection, why: str) -> Reply:
    shown = _best_cards(turn, recalled, _SHOWN_WITHOUT_MODEL)
    return Reply(text="Here is what I have on that." if shown else _NOTHING, cards=tuple(shown), notes=(why,))
