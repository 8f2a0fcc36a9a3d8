"""What the bot does with each kind of event. Any of these may run twice, and then changes nothing."""

from functools import partial
from typing import assert_never

from bot import commands
from bot.answer import manners, question, status, warning
from bot.capture import resting
from bot.chat import events, tags
from bot.chat.commands import Command, UnknownCommand
from bot.chat.replies import Reply
from bot.commands import buttons, learn
from bot.llm import limits
from bot.remember import conflicts, files, keeping, messages, reactions
from bot.runtime import backfill, catch_up
from bot.timed import reminding, running
from bot.turn import actors, delivery, intents, quoting
from bot.turn.bot import Bot
from bot.turn.turn import PAUSED, Turn, begin
from memory.queue.inbox import Job
from memory.text import offloading

_UNLISTED = "I am not switched on for this channel. An admin can add it to TEAMLORE_CHANNELS."


async def on_message(turn: Turn, tagged: tags.Tagged, event: events.Said) -> None:
    for intent in intents.read_intents(turn.message, tagged, paused=turn.paused, late=event.late):
        match intent:
            case Command():
                await commands.run(turn, intent)
            case UnknownCommand():
                await commands.refuse(turn, intent)
            case intents.Tags() | intents.Talk():
                still_there = event.by_edit or await messages.said(turn, intent.tagged, late=event.late)
                if not still_there:
                    return
            case intents.Pointing():
                await commands.once(turn, partial(keeping.pointed_at, turn, intent.tag))
            case intents.Handing():
                await manners.acknowledge(turn)
            case intents.SaveWhilePaused():
                await turn.tell("saved", Reply(text=f"Not saved. {PAUSED}"))
            case intents.Proposal():
                await warning.consider_later(turn, intent.text)
            case intents.Question():
                await question.answer(turn, intent.text)
            case intents.StatusQuestion():
                await status.show(turn, "answer", private=turn.message.unseen)
            case intents.BareMention():
                if not await manners.answer_above(turn):
                    await commands.run(turn, Command("help"))
            case intents.Courtesy():
                await manners.return_courtesy(turn, intent.kind)
            case intents.FollowUp():
                await manners.follow_up(turn, intent.text)
            case _:
                assert_never(intent)


async def on_event(bot: Bot, job: Job, event: events.Event) -> None:
    if bot.settings.channels and await _is_unlisted(bot, job, event):
        return
    match event:
        case events.Said():
            # What an edit asks is asked at the time of the edit.
            asked = {"said_at": event.message.edited_at} if event.by_edit else {}
            await on_message(*await _begin_message(bot, job, event.message.model_copy(update=asked)), event)
        case events.Edited():
            await messages.edited(*await _begin_message(bot, job, event.message), event)
        case events.Redrawn():
            await messages.redrawn(*await _begin_message(bot, job, event.message), shrank=event.shrank)
        case events.Reacted():
            await reactions.reacted(bot, await actors.locate(bot, event.place), event)
        case events.ReadFile():
            await files.read(bot, await actors.locate(bot, event.place), event)
        case events.FileDeleted():
            await files.deleted(bot, event)
        case events.Deleted():
            await messages.deleted(bot, event)
        case events.Clicked():
            clicking = await _begin_action(bot, job, event.message)
            await commands.once(clicking, lambda: buttons.click(clicking, event))
            if event.on_status_page:
                await status.show_page(clicking)
        case events.Looked():
            await status.show_page(await _begin_action(bot, job, event.message))
        case events.Reread():
            if not (place := await actors.locate(bot, event.place)).paused:
                await resting.read_due(bot, place, event.thread_id)
        case events.Learn():
            if not (place := await actors.locate(bot, event.place)).paused:
                await learn.step(bot, place, event)
        case events.Scheduled():
            await running.run(bot, job, await actors.locate(bot, event.place), event)
        case events.Remind():
            await reminding.remind(bot, job, await actors.locate(bot, event.place), event)
        case events.Proposed():
            await warning.consider(await _begin_unasked(bot, job, event.message))
        case events.Compare():
            saving = await _begin_unasked(bot, job, event.saved_by) if event.saved_by else None
            await conflicts.after_save(bot, await actors.locate(bot, event.place), event, saving)
        case events.Kept():
            choosing = await _begin_action(bot, job, event.message)
            await commands.once(choosing, lambda: keeping.chosen(choosing, event.target, pinned=event.pinned))
        case events.Pointed():
            pointing = await _begin_action(bot, job, event.message)
            await commands.once(pointing, lambda: keeping.reacted_to(pointing, event.target_id))
        case events.Invited():
            await backfill.invited(bot, event)
        case events.PlaceDeleted():
            await messages.place_deleted(bot, event)
        case events.ReadBack():
            await backfill.read_back(bot, event)
        case events.CatchUp():
            await catch_up.step(bot, event, job.started_at)
        case events.Post():
            await delivery.deliver(bot, job, event)
        case _:
            assert_never(event)


async def _is_unlisted(bot: Bot, job: Job, event: events.Event) -> bool:
    """In a place that is not on the allow-list, only what removes text is acted on."""
    if isinstance(event, events.Deleted | events.FileDeleted | events.PlaceDeleted | events.Post | events.CatchUp):
        return False
    if bot.settings.allows(await actors.locate(bot, events.place_of(event))):
        return False
    if isinstance(event, events.Edited) or (isinstance(event, events.Redrawn) and event.shrank):
        await messages.deleted(bot, events.Deleted(place=event.message.place, message_id=event.message.id))
    elif isinstance(event, events.Redrawn | events.Proposed) or (isinstance(event, events.Kept) and event.pinned):
        pass
    elif isinstance(event, events.FromPerson) and event.message.to_bot:
        await (await begin(bot, job, event.message, needs_status=False)).tell("command", Reply(text=_UNLISTED))
    return True


async def _begin_message(bot: Bot, job: Job, message: events.Message) -> tuple[Turn, tags.Tagged]:
    message = await quoting.screened(bot, await bot.platforms[message.place.platform].resolve(message))
    tagged = await offloading.by_size(message.size, lambda: tags.of(message))
    return await begin(bot, job, message, needs_status=message.to_bot or bool(tagged.tags or tagged.pointer)), tagged


async def _begin_unasked(bot: Bot, job: Job, message: events.Message) -> Turn:
    """What follows from a message unasked doesn't count against its author's requests."""
    turn = await begin(bot, job, message, needs_status=False)
    limits.on_behalf_of.set(None)
    return turn


async def _begin_action(bot: Bot, job: Job, action: events.Message) -> Turn:
    """What was typed in a form is plain text already, so it is kept as it is."""
    resolved = await bot.platforms[action.place.platform].resolve(action.model_copy(update={"text": ""}))
    return await begin(bot, job, resolved.model_copy(update={"text": action.text}))
