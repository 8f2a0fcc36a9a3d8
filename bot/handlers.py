"""What the bot does with each kind of event. Any of these may run twice, and then changes nothing."""

from dataclasses import replace

from bot import answering, backfill, buttons, commands, confirmation, events, outgoing, saving, tags, turn
from bot.core import Bot
from bot.turn import Turn
from memory import archive, curation, erasure, marks, places
from memory.errors import InputError
from memory.inbox import Job


async def handle(bot: Bot, job: Job, event: events.Event) -> None:
    match event:
        case events.Said():
            await _said(bot, job, event.message)
        case events.Edited():
            await _edited(bot, job, event)
        case events.Deleted():
            async with bot.store.transaction() as session:
                place = await places.ensure(session, event.place)
                await erasure.delete_message(session, place.id, event.message_id, event.at)
        case events.Clicked():
            clicking = await turn.begin(bot, job, event.message)
            await commands.run(clicking, lambda: buttons.click(clicking, event))
        case events.Kept():
            keeping = await turn.begin(bot, job, event.message)
            await commands.run(keeping, lambda: _keep(keeping, event.target))
        case events.Invited():
            await backfill.invited(bot, event)
        case events.ReadBack():
            await backfill.read_back(bot, event)
        case events.Post():
            await outgoing.deliver(bot, event)


async def _said(bot: Bot, job: Job, message: events.Message) -> None:
    """Saving comes first, so that a model that fails or hangs stops no save."""
    message = await bot.platforms[message.place.platform].resolve(message)
    tagged = saving.read(message)
    taken = await turn.begin(bot, job, message, standing=message.to_bot or bool(tagged.tags))
    has_tags = bool(tagged.tags or tagged.faults)
    if message.to_bot and not has_tags and (command := commands.find(tagged.rest)):
        await commands.run(taken, lambda: command[0](taken, command[1]))
        return
    marked = await _write_back(taken, tagged)
    asks = "?" in tagged.rest or "？" in tagged.rest or len(tagged.rest.split()) > 3 or not has_tags
    if message.to_bot and asks and not marked.deleted:
        await answering.answer(taken, tagged.rest)


async def _write_back(taken: Turn, tagged: tags.Tagged) -> marks.MessageMarks:
    message, place = taken.message, taken.place
    async with taken.bot.store.transaction() as session:
        await session.lock(place.id)
        marked = await marks.on_message(session, place.id, message.id)
        if marked.outdates(message.edited_at):
            return marked
        written = await saving.save(session, saving.drafts(tagged.tags, place, taken.person, message))
        written.faults += [fault for fault in tagged.faults if message.to_bot or fault != tags.USAGE]
        if saving.is_archived(taken.bot.settings, message):
            await archive.add(session, place, [saving.line(message, taken.person.id, tagged.rest)])
        await confirmation.confirm(taken, session, written)
    return marked


async def _edited(bot: Bot, job: Job, event: events.Edited) -> None:
    """An edit never brings a second answer. Only a tag that it adds is confirmed."""
    message = await bot.platforms[event.message.place.platform].resolve(event.message)
    tagged = saving.read(message)
    taken = await turn.begin(bot, job, message, standing=bool(tagged.tags))
    async with bot.store.transaction() as session:
        await session.lock(taken.place.id)
        if event.undeleted and message.edited_at is not None:
            await marks.undelete(session, taken.place.id, message.id, message.edited_at)
        marked = await marks.on_message(session, taken.place.id, message.id)
        if marked.outdates(message.edited_at) or marked.edited_at == message.edited_at:
            return
        added = await saving.follow_edit(session, taken.place, taken.person, message, tagged)
        written = await saving.save(session, added)
        if saving.is_archived(bot.settings, message):
            await archive.add(session, taken.place, [saving.line(message, taken.person.id, tagged.rest)])
        written.saved = [saved for saved in written.saved if saved.version_id is not None]
        if written.saved:
            await confirmation.confirm(taken, session, written, f"saved/{message.edited_at}")


async def _keep(taken: Turn, target: events.Message) -> None:
    """Saves a whole message as a fact, under its author's name and date."""
    target = await taken.platform.resolve(target)
    if target.from_bot:
        raise InputError("A bot's words can't become a fact. If it is true, say it yourself with `remember: …`.")
    if not target.text.strip():
        raise InputError("That message has no text to remember. Describe it with `remember: …`.")
    author = await turn.identify(taken.bot, taken.place, target, standing=False)
    if saving.read(target).tags:
        raise InputError("That message has a `remember:` tag, so it is saved already. /recall finds it.")
    draft = replace(saving.draft(tags.Tag(target.text.strip()), taken.place, author, target), method="message")
    async with taken.bot.store.transaction() as session:
        await session.lock(taken.place.id)
        if (await marks.on_message(session, taken.place.id, target.id)).bars(target.edited_at):
            raise InputError("That message was erased from memory or has changed. Save it anew with `remember: …`.")
        saved = await curation.keep(session, taken.person, draft)
        await archive.unlist(session, taken.place.id, target.id)
        await confirmation.confirm(taken, session, saving.Written([saved]), "command")
