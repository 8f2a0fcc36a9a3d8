"""Notes that the bot offers with a Keep button, and saves only on a click."""

from collections.abc import Sequence
from datetime import datetime

from pydantic import BaseModel

from bot.capture import findings
from bot.capture.findings import Note
from bot.capture.recorder import Prepared
from bot.chat.replies import Button, Envelope, Line, Reply, Section
from bot.english import proposals
from bot.remember.confirmation import Confirmation
from bot.remember.drafts import Written
from bot.turn import cards, delivery
from bot.turn.bot import Bot
from bot.turn.evidence import Evidence
from bot.turn.turn import Turn
from memory.content import curation, feedback, write
from memory.database.session import Session
from memory.errors import InputError
from memory.queue import offers, outbox
from memory.text import periods
from memory.text.strings import clip
from memory.values import kinds
from memory.values.entries import ArchivedMessage
from memory.values.records import Actor, Place

GONE = "That offer has been taken, is over a week old, or rests on something that was changed or can't be seen here."
_MOST_CANDIDATES = 5


class _Offered(BaseModel):
    draft: write.Draft
    # The unanswered question that it answers.
    question_id: int | None = None


async def _keep_button(session: Session, offered: _Offered, read_at: datetime) -> Button:
    draft = offered.draft
    offer_id = await offers.add(
        session, draft.address.place_id, None, offered.model_dump_json(), draft.origins, read_at
    )
    return Button(label="Keep", action="keep", arguments=(offer_id,))


async def offer_answer(
    bot: Bot, session: Session, place: Place, evidence: Evidence, answer: Prepared, read_at: datetime
) -> bool:
    note, draft, question = answer.note, answer.draft, answer.note.answers
    assert question is not None
    if await outbox.has(session, place.id, str(question.id), "answered"):
        return False
    zone = periods.zone(draft.author.timezone)
    reply = Reply(
        text="I had no answer to this question. Shall I keep this one?",
        sections=(
            Section(title="Asked", lines=(Line(text=cards.quote(question, zone), url=question.url),)),
            Section(
                title="Answer", lines=(Line(text=f"{draft.data['content']} ({note.line.author})", url=note.line.url),)
            ),
        ),
        buttons=(await _keep_button(session, _Offered(draft=draft, question_id=question.id), read_at),),
    )
    envelope = Envelope(reply=reply, place=place.ref, thread_id=note.line.thread)
    shown = evidence.only([question, *note.sources])
    await delivery.add(bot, session, place, str(question.id), "answered", envelope, shown)
    return True


async def offer_candidates(turn: Turn, evidence: Evidence, lines: Sequence[ArchivedMessage]) -> bool:
    """With no model: the latest messages that propose something or report an attempt, in their own words."""
    async with turn.bot.store.transaction() as session:
        saved = {
            one for earlier in await evidence.saved_from(session, turn.place, lines) for one in earlier.message_ids
        }
        said = [line for line in lines if not line.from_bot and line.message_id not in saved]
        found = [(line, kind) for line in said if (kind := proposals.kind_of(line.text))]
        shown = []
        for line, kind in found[-_MOST_CANDIDATES:]:
            note = Note(kind, clip(line.text.strip(), 600), line, [line])
            offered = _Offered(draft=await findings.as_draft(session, evidence, turn.place, note))
            keep = await _keep_button(session, offered, turn.started_at)
            shown.append(cards.card(line, turn.zone, notes=[f"As a {kinds.name(kind)}."], buttons=[keep]))
        if shown:
            text = "With no language model, I can't tell what was settled. Keep any of these, or write `decision: …`."
            cut = [f"These are the latest {len(shown)} of {len(found)}."] if len(found) > len(shown) else []
            reply = Reply(text=text, cards=tuple(shown), notes=tuple(cut))
            await turn.reply(session, "command", reply, evidence, private=turn.message.private_route)
    return bool(shown)


async def keep(turn: Turn, offer_id: int) -> None:
    """The Keep button. The item is for the place, so the place must be able to see all that it rests on."""
    evidence = await turn.evidence(private=False)
    async with turn.bot.store.reading() as session:
        if (offer := await evidence.offer(session, offer_id, turn.place, None)) is None:
            raise InputError(f"{GONE} Save it with `remember: …`.")
    offered = _Offered.model_validate_json(offer.payload)
    confirmation = await Confirmation.prepare(turn, [offered.draft])
    async with turn.bot.store.transaction() as session:
        await session.lock(turn.place.id)
        if not await offers.take(session, offer_id):
            raise InputError(f"{GONE} Save it with `remember: …`.")
        saved = await curation.keep(session, turn.person, offered.draft)
        if turn.person.is_member or turn.person.id == offered.draft.author.id:
            await curation.confirm(session, Actor(turn.person, evidence.audience), saved.item_id)
        if offered.question_id is not None:
            await feedback.dismiss(session, offered.question_id)
        await confirmation.send(turn, session, Written([saved]), "command")
