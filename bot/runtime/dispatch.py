"""What the bot does with each kind of event. Any of these may run twice, and then changes nothing."""

from bot import commands
from bot.answer import question, warning
from bot.capture import recorder
from bot.chat import events
from bot.chat.replies import Reply
from bot.commands import buttons, control, overview
from bot.english import rules
from bot.remember import drafts, messages
from bot.runtime import backfill
from bot.turn import delivery, transcript, turn
from bot.turn.bot import Bot
from bot.turn.turn import Turn
from memory.queue.inbox import Job

_UNLISTED = "I am not switched on for this channel. An admin can add it to TEAMLORE_CHANNELS."


async def handle(bot: Bot, job: Job, event: events.Event) -> None:
    if bot.settings.channels and await _is_unlisted(bot, job, event):
        return
    match event:
        case events.Said():
            await _said(bot, job, event.message)
        case events.Edited():
            await _edited(bot, job, event)
        case events.Deleted():
            await messages.deleted(bot, event)
        case events.Clicked():
            clicking = await _begin_action(bot, job, event.message)
            await commands.run(clicking, lambda: buttons.click(clicking, event))
            if event.on_status_page:
                await overview.status_page(clicking)
        case events.Looked():
            await overview.status_page(await _begin_action(bot, job, event.message))
        case events.Reread():
            if not (place := await turn.locate(bot, event.place)).paused:
                await recorder.capture(bot, place, event.thread_id)
        case events.Kept():
            keeping = await _begin_action(bot, job, event.message)
            await commands.run(keeping, lambda: messages.kept(keeping, event.target))
        case events.Invited():
            await backfill.invited(bot, event)
        case events.PlaceDeleted():
            await messages.place_deleted(bot, event)
        case events.ReadBack():
            await backfill.read_back(bot, event)
        case events.Post():
            await delivery.deliver(bot, event)


async def _is_unlisted(bot: Bot, job: Job, event: events.Event) -> bool:
    """In a place that is not on the allow-list, only what removes text is acted on."""
    if isinstance(event, events.Deleted | events.PlaceDeleted | events.Post):
        return False
    if bot.settings.allows(await turn.locate(bot, events.place_of(event))):
        return False
    if isinstance(event, events.Edited):
        message = event.message
        await messages.deleted(bot, events.Deleted(place=message.place, message_id=message.id))
    elif isinstance(event, events.FromPerson) and event.message.to_bot:
        await (await turn.begin(bot, job, event.message, standing=False)).tell("command", Reply(text=_UNLISTED))
    return True


async def _begin_action(bot: Bot, job: Job, action: events.Message) -> Turn:
    """What was typed in a form is plain text already, so it is kept as it is."""
    resolved = await bot.platforms[action.place.platform].resolve(action.model_copy(update={"text": ""}))
    return await turn.begin(bot, job, resolved.model_copy(update={"text": action.text}))


async def _said(bot: Bot, job: Job, message: events.Message) -> None:
    """Saving comes first, so that a model that fails or hangs stops no save."""
    message = await bot.platforms[message.place.platform].resolve(message)
    tagged = drafts.tags_of(message)
    taken = await turn.begin(bot, job, message, standing=message.to_bot or bool(tagged.tags))
    has_tags, rest = bool(tagged.tags or tagged.faults), tagged.rest
    if message.to_bot and not has_tags and (command := commands.find(rest)):
        await commands.run(taken, lambda: command[0](taken, command[1]))
        return
    listening = not taken.place.paused
    if not listening and (has_tags or _decides(message, rest)):
        await taken.tell("saved", Reply(text=f"Not saved. {control.PAUSED}"))
        return
    if (listening and (await messages.said(taken, tagged)).deleted) or message.from_bot:
        return
    decides = _decides(message, rest)
    if decides and not await _record_decision(taken) and message.to_bot and job.attempts == 1:
        await taken.tell("noted", Reply(text="That is noted already."))
    if listening and not message.unseen:
        await warning.consider(taken, rest)
    asks = "?" in rest or "？" in rest or not (decides or (has_tags and len(rest.split()) <= 3))
    if message.to_bot and asks and not await overview.answers(taken, rest):
        await question.answer(taken, rest)


async def _edited(bot: Bot, job: Job, event: events.Edited) -> None:
    """An edit never brings a second answer."""
    message = await bot.platforms[event.message.place.platform].resolve(event.message)
    tagged = drafts.tags_of(message)
    taken = await turn.begin(bot, job, message, standing=bool(tagged.tags))
    await messages.edited(taken, tagged, undeleted=event.undeleted)
    if _decides(message, tagged.rest) and not taken.place.paused:
        await _record_decision(taken)


def _decides(message: events.Message, text: str) -> bool:
    return not (message.unseen or message.from_bot) and rules.marked(text) is not None


async def _record_decision(taken: Turn) -> int:
    bot, message = taken.bot, taken.message
    latest = next(iter(await transcript.as_entries(bot, taken.place, [message], {})), None)
    return await recorder.capture(bot, taken.place, message.thread_id, latest=latest, only_marked=True)
