"""Reads a place's archive for what was decided and tried before the model was reading along."""

import logging
from dataclasses import dataclass
from datetime import UTC, datetime

from bot.capture import conversations
from bot.capture.conversations import Conversation
from bot.capture.reading import Reading, room_for_messages
from bot.llm import excerpts, prompts
from bot.llm.client import NoJsonError, RequestRejectedError
from bot.llm.completions import ModelError
from bot.turn.bot import Bot
from bot.turn.evidence import Evidence
from memory.access import places
from memory.queue import readings
from memory.values.audience import Audience
from memory.values.entries import ArchivedMessage
from memory.values.records import Place
from memory.views import budget

BEGINNING = datetime(1970, 1, 1, tzinfo=UTC)
NO_ROOM = "has used up the share of today's tokens that is for reading the past"
_AT_ONCE = 400
# Beside the messages: their context, the model's answers, and comparing what it finds with other items.
_EXTRA = 1.35
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Estimate:
    messages: int
    tokens: int


async def estimate(bot: Bot, place: Place, since: datetime) -> Estimate:
    async with bot.store.reading() as session:
        size = await readings.unread(session, place.id, since, excerpts.LONGEST_LINE * 7 // 2)
    if bot.reader is None or not size.messages:
        return Estimate(size.messages, 0)
    return Estimate(size.messages, _tokens(bot, size.utf8_bytes * 2 // 7 + size.messages * (excerpts.LABEL + 1)))


def _tokens(bot: Bot, of_messages: int) -> int:
    calls = of_messages // room_for_messages(bot) + 1
    return int((of_messages + calls * budget.tokens(prompts.load("capture"))) * _EXTRA)


@dataclass
class Learner:
    """What has been read is marked so, and is never read again. So it can be stopped at any moment."""

    bot: Bot
    place: Place
    # It has got as far as this time and entry.
    since: datetime
    after_id: int = 0
    # People's messages.
    read: int = 0
    skipped: int = 0
    found: tuple[int, ...] = ()

    async def step(self) -> bool:
        """False at the end. Raises ModelError if it has to wait, and can then be called again."""
        bot, place, evidence = self.bot, self.place, Evidence(self.bot, Audience.alone(self.place.id))
        async with bot.store.reading() as session:
            reading = Reading(bot, place, evidence, await places.now(session), is_live=False)
            lines = await evidence.unread(session, place, self.since, self.after_id, _AT_ONCE)
        if not lines:
            return False
        try:
            for batch in reading.batches(await self._conversations(evidence, lines)):
                await self._read(reading, batch)
        finally:
            self.found += tuple(reading.saved_ids)
        self.since, self.after_id = lines[-1].said_at, lines[-1].id
        return True

    async def _conversations(self, evidence: Evidence, lines: list[ArchivedMessage]) -> list[Conversation]:
        bot, place, found = self.bot, self.place, []
        spoken = {line.message_id for line in lines if not line.from_bot}
        for thread_id, ids in conversations.grouped(lines).items():
            if not (said := [one for one in ids if one in spoken]):
                continue
            if thread_id is None:
                found.append(await conversations.of_talk(bot, evidence, place, said))
                continue
            async with bot.store.reading() as session:
                thread = await evidence.archived_thread(session, place.id, thread_id)
            found.append(await conversations.of_thread(bot, place, thread_id, thread, only=ids))
        return found

    async def _read(self, reading: Reading, batch: list[Conversation]) -> None:
        bot, count = self.bot, sum(not line.from_bot for one in batch for line in one.new)
        needed = _tokens(bot, sum(excerpts.cost(one.lines, room_for_messages(bot)) for one in batch))
        if bot.reader is not None and not await bot.reader.has_room(needed):
            raise ModelError(NO_ROOM)
        try:
            await reading.read(batch)
        except (NoJsonError, RequestRejectedError) as error:
            logger.warning("The language model %s, so %s messages are passed over.", error, count)
            self.skipped += count
        else:
            self.read += count
