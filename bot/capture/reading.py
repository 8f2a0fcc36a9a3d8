"""Reads conversations once, and acts on all that it finds in one commit."""

import asyncio
import logging
from dataclasses import dataclass, field
from datetime import datetime

from bot.answer import warning
from bot.capture import bearing, by_model, changes, conversations, findings, offering, recorder
from bot.capture.conversations import Conversation
from bot.capture.findings import Findings, Note, Remark
from bot.english import outright
from bot.llm.client import LanguageModel, PromptTooLongError, TooSlowError
from bot.llm.completions import DeclinedError
from bot.turn.bot import Bot
from bot.turn.evidence import Evidence
from memory.access import people
from memory.database.session import Session
from memory.errors import UnavailableError
from memory.provenance import origins
from memory.queue import readings
from memory.text import words
from memory.values.entries import ArchivedMessage
from memory.values.records import Person, Place

_FEW = 10
logger = logging.getLogger(__name__)


def room_for_messages(bot: Bot) -> int:
    """In tokens. The rest of a prompt is for items."""
    tokens = bot.settings.context_tokens * 3 // 4
    return bot.reader.window.room(tokens) if bot.reader else tokens


@dataclass
class Reading:
    bot: Bot
    place: Place
    evidence: Evidence
    # From before the messages were fetched.
    read_at: datetime
    # The past is read for notes alone, and in silence.
    is_live: bool = True
    saved_ids: list[int] = field(default_factory=list)
    # Whether anything was saved, closed or asked.
    has_acted: bool = False

    def batches(self, found: list[Conversation]) -> list[list[Conversation]]:
        return conversations.batches(found, room_for_messages(self.bot))

    async def read(self, batch: list[Conversation]) -> None:
        """Raises ModelError, and then its messages are as due as they were."""
        if (model := self.bot.reader) is None:
            return await self._act(batch, await asyncio.to_thread(_said_outright, batch))
        try:
            found = await self._ask(model, batch)
        except (PromptTooLongError, DeclinedError, TooSlowError) as error:
            # A slow model may manage less, but one that can't manage a little is down.
            if isinstance(error, TooSlowError) and sum(len(one.new) for one in batch) < _FEW:
                raise
            if halves := conversations.halves(batch):
                for half in halves:
                    await self.read(half)
                return None
            logger.warning("The language model %s, so a message in place %s is passed over.", error, self.place.id)
            found = Findings()
        return await self._act(batch, found)

    async def _ask(self, model: LanguageModel, batch: list[Conversation]) -> Findings:
        known = await bearing.find(self.bot, self.evidence, self.place, batch) if self.is_live else []
        lines = [line for one in batch for line in one.lines]
        # A lone "thanks" is not worth a call.
        if not known and sum(len(words.of_text(line.text[:200])) for line in lines if not line.from_bot) < 2:
            return Findings()
        async with self.bot.store.reading() as session:
            zone = await findings.zone_of(session, next((line for line in lines if not line.from_bot), lines[0]))
        return await by_model.read(model, batch, known, room_for_messages(self.bot), zone)

    async def _act(self, batch: list[Conversation], found: Findings) -> None:
        bot, place, evidence = self.bot, self.place, self.evidence
        lines = [line for one in batch for line in one.lines]
        notes, updates, answers = [
            await recorder.prepare(bot, evidence, place, some, lines)
            for some in (found.notes, found.updates, found.answers)
        ]
        finished: dict[str, list[tuple[Remark, Person]]] = {}
        for remark in found.finished:
            finished.setdefault(remark.line.thread, []).append((remark, await self._speaker(remark.line)))
        used = {origin for one in (*notes, *updates, *answers) for origin in one.draft.origins}
        used |= {
            origins.itself(one) for remark in (*found.finished, *found.retries) for one in (remark.line, remark.item)
        }
        about = [one for new in (*notes, *updates, *answers) for one in (new.note.outdates, new.note.answers) if one]
        used |= set(map(origins.itself, about))
        async with bot.store.transaction() as session:
            await session.lock(place.id)
            if used and not await origins.intact(session, used, self.read_at):
                raise UnavailableError("A message changed while its conversation was read.")
            fresh = [(one, saved) for one in notes if (saved := await recorder.save(session, one))]
            if self.is_live:
                await recorder.announce(bot, session, place, evidence, fresh)
            acts = [await changes.doubt(bot, session, place, evidence, one) for one in updates]
            acts += [await offering.offer_answer(bot, session, place, evidence, one, self.read_at) for one in answers]
            acts += [await changes.finish(bot, session, place, evidence, said) for said in finished.values()]
            for retry in found.retries:
                zone = await findings.zone_of(session, retry.line)
                await warning.warn(bot, session, place, retry.line, retry.item, evidence, zone)
            await self._mark(session, lines, found.waiting)
        self.saved_ids += [saved.item_id for _, saved in fresh]
        self.has_acted |= bool(fresh) or any(acts)

    async def _speaker(self, line: ArchivedMessage) -> Person:
        """With their status as it is now."""
        async with self.bot.store.reading() as session:
            known = await people.get(session, line.author_id)
        return await self.bot.platforms[self.place.ref.platform].person(known.ref, self.place)

    async def _mark(self, session: Session, lines: list[ArchivedMessage], waiting: list[ArchivedMessage]) -> None:
        if self.bot.reader is None:
            # So that `learn` reads them, once there is a model.
            await readings.drop(session, self.place.id, [line.message_id for line in lines], self.read_at)
        else:
            once = {line.message_id: line for line in lines}.values()
            states: dict[ArchivedMessage, readings.State] = {
                one: "waiting" if one in waiting else "done" for one in once
            }
            await readings.record(session, self.place.id, states, self.read_at)


def _said_outright(batch: list[Conversation]) -> Findings:
    said = [line for one in batch for line in one.new if not line.from_bot]
    return Findings([Note(kind, text, line, [line]) for line in said for kind, text in outright.find(line.text)])
