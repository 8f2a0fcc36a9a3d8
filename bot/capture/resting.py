"""When a reading happens: once a place has rested, or when someone asks."""

import logging
from datetime import datetime, timedelta
from itertools import pairwise

from bot.capture import conversations, offering
from bot.capture.conversations import Conversation
from bot.capture.reading import Reading
from bot.chat.events import Reread
from bot.chat.replies import Reply
from bot.llm.client import NoJsonError, RequestRejectedError
from bot.llm.completions import ModelError
from bot.turn import audiences
from bot.turn.bot import LONGEST_UNREAD, Bot
from bot.turn.evidence import Evidence
from bot.turn.turn import Turn
from memory.access import places
from memory.errors import InputError
from memory.queue import readings
from memory.queue.readings import Mark
from memory.values.entries import ArchivedMessage
from memory.values.records import Place

_AT_ONCE = 500
_AFTER_A_FAILURE = timedelta(minutes=5)
# How long messages are tried again that get an answer of no use, and how long they wait to share their context.
_PATIENCE = timedelta(hours=2)
_MOST_CALLS_ON_REQUEST = 6
_RECENT_TALK, _MOST_TALK = timedelta(days=1), 300
logger = logging.getLogger(__name__)


async def read_due(bot: Bot, place: Place, thread_id: str | None = None) -> None:
    """`thread_id` names a thread to read even if none of it is due."""
    async with bot.store.reading() as session:
        now, due = await places.now(session), await readings.due(session, place.id, _AT_ONCE)
    if not (due or thread_id):
        return
    evidence = Evidence(bot, await audiences.of_reply(bot, place, None, private=False), read_at=now)
    reading, marks = Reading(bot, place, evidence, now), {mark.message_id: mark for mark in due}
    groups = conversations.grouped(due)
    if thread_id is not None:
        groups.setdefault(thread_id, [])
    found, is_put_off = [], False
    for thread, ids in groups.items():
        own = [marks[one] for one in ids]
        conversation = None if _is_lively(bot, own, due, now) else await _conversation(reading, thread, own)
        if conversation is None or (conversation.is_overdrawn and not _have_waited(own, now)):
            is_put_off = True
        else:
            found.append(conversation)
    is_put_off |= not await _read(reading, found, marks)
    async with bot.store.writing() as session:
        if is_put_off:
            await bot.after_rest(session, place, _AFTER_A_FAILURE)
        elif len(due) == _AT_ONCE:
            await bot.schedule(session, place, Reread(place=place.ref), timedelta(), timedelta())


def _is_lively(bot: Bot, own: list[Mark], due: list[Mark], now: datetime) -> bool:
    """In a place that never rests, a conversation that has just begun is left for the next reading."""
    if not own or now - min(mark.marked_at for mark in due) < LONGEST_UNREAD:
        return False
    times = [mark.marked_at for mark in own]
    return now - max(times) < timedelta(seconds=bot.settings.quiet_seconds) and now - min(times) < LONGEST_UNREAD


def _have_waited(own: list[Mark], now: datetime) -> bool:
    return all(now - mark.marked_at >= _PATIENCE for mark in own[:1])


async def _conversation(reading: Reading, thread_id: str | None, due: list[Mark]) -> Conversation | None:
    """None if its platform can't be asked for it just now, and the archive doesn't have it."""
    bot, place, evidence, ids = reading.bot, reading.place, reading.evidence, [mark.message_id for mark in due]
    if thread_id is None:
        found = await conversations.of_talk(bot, evidence, place, ids)
    else:
        lines, is_whole = await evidence.thread(place, thread_id)
        if not (is_whole or lines or _have_waited(due, reading.read_at)):
            return None
        found = await conversations.of_thread(bot, place, thread_id, lines)
    if gone := set(ids) - {line.message_id for line in found.new}:
        async with bot.store.writing() as session:
            await readings.drop(session, place.id, list(gone), reading.read_at)
    return found


async def _read(reading: Reading, found: list[Conversation], marks: dict[str, Mark]) -> bool:
    """False if some of it has to wait."""
    is_whole = True
    for batch in reading.batches(found):
        try:
            await reading.read(batch)
        except (NoJsonError, RequestRejectedError) as error:
            own = [marks[line.message_id] for one in batch for line in one.new if line.message_id in marks]
            spent = [mark.message_id for mark in own if _have_waited([mark], reading.read_at)]
            logger.warning("The language model %s. %s messages are left to `teamlore learn`.", error, len(spent))
            async with reading.bot.store.writing() as session:
                await readings.drop(session, reading.place.id, spent, reading.read_at)
            is_whole = False
        except ModelError as error:
            logger.warning("The language model %s, so new messages wait to be read.", error)
            return False
    return is_whole


async def read_now(turn: Turn) -> None:
    """The thread, or the last stretch of unthreaded talk, whether or not it has been read before."""
    thread_id, evidence = turn.message.thread_id, await turn.evidence(private=False)
    lines = (await evidence.thread(turn.place, thread_id)).lines if thread_id else await _last_talk(turn, evidence)
    lines = [line for line in lines if not line.is_answer and line.message_id != turn.message.id]
    reading = Reading(turn.bot, turn.place, evidence, turn.started_at)
    batches = reading.batches([Conversation(thread_id, lines)])
    read = batches[-_MOST_CALLS_ON_REQUEST:] if turn.bot.reader else batches
    try:
        for batch in read:
            await reading.read(batch)
    except ModelError as error:
        raise InputError(f"The language model {error}. Ask again later, or write `decision: …`.") from None
    if reading.has_acted or (turn.bot.reader is None and await offering.offer_candidates(turn, evidence, lines)):
        return
    where = "this thread" if thread_id else "the recent talk here"
    if len(read) < len(batches):
        where = f"the last {sum(len(batch[0].new) for batch in read)} of {len(lines)} messages"
    text = f"I found no new decision or failure in {where}. To record one yourself, write `decision: …`."
    await turn.tell("command", Reply(text=text))


async def _last_talk(turn: Turn, evidence: Evidence) -> list[ArchivedMessage]:
    async with turn.bot.store.reading() as session:
        until = turn.message.said_at
        lines = await evidence.top_level(session, turn.place, until - _RECENT_TALK, until, _MOST_TALK)
    pauses = (
        n for n, (one, other) in enumerate(pairwise(lines), 1) if other.said_at - one.said_at > conversations.PAUSE
    )
    return lines[max(pauses, default=0) :]
