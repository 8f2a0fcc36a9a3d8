"""`/teamlore learn`: says what reading the past here would take, and does it in the background."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

from bot.capture import learning
from bot.capture.learning import Learner
from bot.chat.events import Learn
from bot.chat.replies import Button, Card, Envelope, Reply
from bot.commands import control
from bot.llm.completions import ModelError
from bot.remember import confirmation, conflicts
from bot.turn import audiences, cards, delivery
from bot.turn.bot import Bot
from bot.turn.evidence import Evidence
from bot.turn.turn import Turn
from memory.access import audit
from memory.errors import InputError, NotAllowedError
from memory.queue import inbox, unjudged
from memory.text import periods
from memory.text.strings import counted
from memory.values.entries import Item
from memory.values.records import Place

_WAIT = timedelta(minutes=10)
_MOST_SHOWN = 10
NO_MODEL = "With no language model, only what was said outright is found, such as “we decided to…”."


async def offer(turn: Turn, arguments: str) -> None:
    since = periods.parse(arguments.removeprefix("since "), turn.now).start if arguments else learning.BEGINNING
    if (size := await _to_do(turn, since)) is None:
        return
    text = f"There are {counted(size.messages, 'unread message')} here to go through for decisions and failures. "
    text += f"That takes about {size.tokens:,} tokens." if turn.bot.reader else NO_MODEL
    if (cap := turn.bot.settings.daily_tokens) is not None and turn.bot.reader:
        text += f" It keeps within the daily cap of {cap:,}, and goes on the next day if need be."
    start = Button(label="Start", action="learn", arguments=(max(int(since.timestamp()), 0),))
    await turn.tell("command", Reply(text=text, buttons=(start,)))


async def start(turn: Turn, timestamp: int) -> None:
    since, place = datetime.fromtimestamp(min(timestamp, turn.started_at.timestamp()), UTC), turn.place
    if (size := await _to_do(turn, since)) is None:
        return
    event = Learn(
        place=place.ref, run=turn.message.id, thread_id=turn.message.thread_id, since=since, total=size.messages
    )
    async with turn.bot.store.transaction() as session:
        await turn.bot.schedule(session, place, event, timedelta(), timedelta())
        await audit.record(session, turn.person.id, "had the past read", place.id, None)
        text = "Started. I post one summary at the end. `/teamlore learn` shows how far I am."
        await turn.reply(session, "command", Reply(text=text), private=True, amends=True)


async def _to_do(turn: Turn, since: datetime) -> learning.Estimate | None:
    """None if it is under way, which they are told."""
    control.check_listening(turn)
    if not turn.person.is_member:
        raise NotAllowedError("Guests can't have the past read. Ask a full member.")
    async with turn.bot.store.reading() as session:
        running = await inbox.pending(session, turn.bot.schedule_key(turn.place, Learn))
    if running:
        await turn.tell("command", Reply(text=_progress(Learn.model_validate_json(running))))
        return None
    if not (size := await learning.estimate(turn.bot, turn.place, since)).messages:
        raise InputError(
            "The archive holds no unread messages from here for that time. `teamlore import` adds older ones."
        )
    return size


def _progress(event: Learn) -> str:
    text = f"I have read {event.read:,} of {counted(event.total, 'message')} here, and noted {len(event.found):,}."
    return f"{text} The language model {event.held_up}, so I am waiting to go on." if event.held_up else text


async def step(bot: Bot, place: Place, event: Learn) -> None:
    """A stretch at a time, each a job of its own. Pausing the place ends it."""
    learner = Learner(bot, place, event.since, event.after_id, event.read, event.skipped, event.found)
    try:
        goes_on, held_up = await learner.step(), ""
    except ModelError as error:
        goes_on, held_up = True, str(error)
    if not goes_on:
        return await _sum_up(bot, place, event)
    progress = {name: getattr(learner, name) for name in ("since", "after_id", "read", "skipped", "found")}
    async with bot.store.writing() as session:
        wait = _WAIT if held_up else timedelta()
        return await bot.schedule(session, place, event.model_copy(update=progress | {"held_up": held_up}), wait, wait)


async def _sum_up(bot: Bot, place: Place, event: Learn) -> None:
    if bot.reader is not None and await bot.reader.has_room(1000):
        async with bot.store.writing() as session:
            held = await unjudged.hold(session, list(event.found))
        # What is not compared now is compared later, and shows in Review.
        with suppress(ModelError):
            await conflicts.judge(bot, held)
    evidence = Evidence(bot, await audiences.of_reply(bot, place, None, private=False))
    async with bot.store.transaction() as session:
        with evidence.sifting() as keep:
            found = await evidence.items_among(session, list(event.found))
            shown = sorted(found, key=lambda item: (item.doubted_by is not None, item.said_at))[::-1][:_MOST_SHOWN]
            keep(shown)
        notes = [NO_MODEL] if bot.reader is None else []
        if len(shown) < len(found):
            notes.append(f"These are {len(shown)} of {len(found):,}. Review, at `/teamlore web`, has them all.")
        if event.skipped:
            notes.append(
                f"The model's answer on {counted(event.skipped, 'message')} was of no use. Ask again to retry."
            )
        text = f"I read {counted(event.read, 'earlier message')} here, and noted {counted(len(found), 'item')}."
        reply = Reply(text=text, cards=tuple(map(_card, shown)), notes=tuple(notes))
        envelope = Envelope(reply=reply, place=place.ref, thread_id=event.thread_id)
        await delivery.add(bot, session, place, event.run, "learnt", envelope, evidence)


def _card(item: Item) -> Card:
    undo = Button(label="Undo", action="undo", arguments=(item.id, item.version_id, 0))
    choices = confirmation.choices(item.doubted_by, item) if item.doubted_by else []
    return cards.card(item, UTC, buttons=[*choices, undo])
