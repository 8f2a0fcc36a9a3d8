"""Works out what a reading is given: the new messages of each conversation, and a little of what came before."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import pairwise

from bot.llm import excerpts
from bot.turn.bot import Bot
from bot.turn.evidence import Evidence
from memory.queue import readings
from memory.queue.readings import Mark
from memory.values.entries import SEARCHED_ROLES, ArchivedMessage
from memory.values.records import Place

# A pause this long ends a stretch of unthreaded talk.
PAUSE = timedelta(minutes=45)
# Each message read earns a share of one more reading, to be spent on context. What waits to be settled gets more.
_SHARE_FOR_WAITING, _SHARE_FOR_ANY, _ADVANCE = 0.2, 0.15, 2
_MOST_WAITING, _MOST_BEFORE = 2, 4
_WAITS_FOR = timedelta(days=3)
_LOOKED_BACK = 60


@dataclass(frozen=True)
class Conversation:
    # None for a place's unthreaded talk.
    thread_id: str | None
    new: list[ArchivedMessage]
    earlier: list[ArchivedMessage] = field(default_factory=list)
    # Its context is more than it has earned.
    is_overdrawn: bool = False

    @property
    def lines(self) -> list[ArchivedMessage]:
        return sorted([*self.earlier, *self.new], key=lambda line: line.said_at)


def grouped(said: Iterable[Mark | ArchivedMessage]) -> dict[str | None, list[str]]:
    """Message ids by thread. A first message goes with its replies, or else with the unthreaded talk."""
    said = list(said)
    threads = {one.thread_id for one in said}
    found: dict[str | None, list[str]] = {}
    for one in said:
        found.setdefault(one.message_id if one.message_id in threads else one.thread_id, []).append(one.message_id)
    return found


async def of_thread(
    bot: Bot, place: Place, thread_id: str, lines: Sequence[ArchivedMessage], only: Sequence[str] | None = None
) -> Conversation:
    """Unless `only` names what is new, that is what is due, and what is recent and was never read."""
    lines = [line for line in lines if not line.is_answer]
    marks = await _marks(bot, place, lines)

    def is_new(line: ArchivedMessage) -> bool:
        mark = marks.get(line.message_id)
        return (
            mark.state == "due"
            if mark
            else line.role in SEARCHED_ROLES and lines[-1].said_at - line.said_at < _WAITS_FOR
        )

    new = [line for line in lines if (is_new(line) if only is None else line.message_id in only)]
    found = _with_context(thread_id, new, lines, marks)
    # The rest of an old thread is left to `learn`, but its first message says what it is about.
    unseen = [line for line in lines[:1] if new and line.message_id not in marks and line not in new]
    return replace(found, earlier=[*unseen, *found.earlier])


async def of_talk(bot: Bot, evidence: Evidence, place: Place, message_ids: list[str]) -> Conversation:
    async with bot.store.reading() as session:
        if not (new := await evidence.messages(session, place, message_ids)):
            return Conversation(None, [])
        first, last = new[0].said_at, new[-1].said_at
        lines = await evidence.top_level(session, place, first - _WAITS_FOR, last, len(new) + _LOOKED_BACK)
    lines = sorted({*lines, *new}, key=lambda line: (line.said_at, line.id))
    marks = await _marks(bot, place, lines)
    # A bot's post is read only if a person speaks straight after it.
    alerts = [
        line
        for line, following in pairwise(lines)
        if line.role == "bot" and line.message_id not in marks
        if following.message_id in message_ids and following.said_at - line.said_at < PAUSE
    ]
    return _with_context(None, sorted({*new, *alerts}, key=lines.index), lines, marks)


async def _marks(bot: Bot, place: Place, lines: Sequence[ArchivedMessage]) -> dict[str, Mark]:
    async with bot.store.reading() as session:
        return await readings.among(session, place.id, [line.message_id for line in lines])


def _with_context(
    thread_id: str | None, new: list[ArchivedMessage], lines: Sequence[ArchivedMessage], marks: Mapping[str, Mark]
) -> Conversation:
    if not new:
        return Conversation(thread_id, [])
    ids = {line.message_id for line in new}
    before = [line for line in lines if line.message_id not in ids and line.message_id in marks]
    before = [line for line in before if line.said_at <= new[-1].said_at]
    read = len(new) + len(before)
    spent = sum(max(mark.times - (mark.message_id not in ids), 0) for mark in marks.values())
    waiting = [line for line in before if marks[line.message_id].state == "waiting"][-_MOST_WAITING:]
    room = min(int(_SHARE_FOR_ANY * read - spent) - len(waiting), _MOST_BEFORE)
    recent = [line for line in before if line not in waiting and (thread_id or _is_recent(line, new[0].said_at))]
    # A thread's first message says what it is about.
    likeliest = sorted(recent, key=lambda line: (line.message_id == thread_id, line.said_at), reverse=True)[
        : max(room, 0)
    ]
    is_overdrawn = bool(waiting) and spent + len(waiting) > _SHARE_FOR_WAITING * read + _ADVANCE
    return Conversation(thread_id, new, [*waiting, *likeliest], is_overdrawn)


def _is_recent(line: ArchivedMessage, at: datetime) -> bool:
    return at - line.said_at < PAUSE


def batches(conversations: Iterable[Conversation], tokens: int) -> list[list[Conversation]]:
    """Each is one call: several short conversations, or a piece of a long one."""
    found: list[list[Conversation]] = []
    left = 0
    for whole in sorted((one for one in conversations if one.new), key=lambda one: one.new[0].said_at):
        earlier = whole.earlier
        for lines in excerpts.pieces(whole.new, tokens):
            piece = Conversation(whole.thread_id, lines, earlier)
            if (needed := excerpts.cost(piece.lines, tokens)) > left:
                found.append([])
                left = tokens
            found[-1].append(piece)
            left -= needed
            # So that an exchange isn't cut in two.
            earlier = lines[len(lines) - min(len(lines) // 10, _MOST_BEFORE) :]
    return found


def halves(batch: list[Conversation]) -> list[list[Conversation]]:
    """None, if it is a single message."""
    if len(batch) > 1:
        return [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
    thread_id, new = batch[0].thread_id, batch[0].new
    parts = [new[: len(new) // 2], new[len(new) // 2 :]] if len(new) > 1 else []
    return [[Conversation(thread_id, part)] for part in parts]
