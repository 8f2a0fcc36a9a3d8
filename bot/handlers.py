"""What the bot does with each kind of event. Any of these may run twice, and then changes nothing."""

from dataclasses import replace

from bot import (
    answering,
    backfill,
    buttons,
    commands,
    confirmation,
    events,
    outgoing,
    related,
    saving,
    speech,
    tags,
    transcript,
    turn,
    warning,
)
from bot.capture import recorder
from bot.commands import overview
from bot.core import Bot
from bot.replies import Reply
from bot.turn import Turn
from memory import archive, curation, erasure, items, marks, places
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
            if event.on_status_page:
                await overview.status_page(clicking)
        case events.Looked():
            await overview.status_page(await turn.begin(bot, job, event.message))
        case events.Reread():
            await recorder.capture(bot, await turn.locate(bot, event.place), event.thread_id)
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
    has_tags, rest = bool(tagged.tags or tagged.faults), tagged.rest
    if message.to_bot and not has_tags and (command := commands.find(rest)):
        await commands.run(taken, lambda: command[0](taken, command[1]))
        return
    if (await _write_back(taken, tagged)).deleted or message.from_bot:
        return
    decides = not message.unseen and speech.MARKED.search(tags.mask(rest)) is not None
    if decides:
        await _decided(taken)
    if not message.unseen:
        await warning.consider(taken, rest)
    asks = "?" in rest or "？" in rest or not (decides or (has_tags and len(rest.split()) <= 3))
    if message.to_bot and asks and not await overview.answers(taken, rest):
        await answering.answer(taken, rest)


async def _decided(taken: Turn) -> None:
    bot, message = taken.bot, taken.message
    latest = next(iter(await transcript.as_entries(bot, taken.place, [message], {})), None)
    recorded = await recorder.capture(bot, taken.place, message.thread_id, latest=latest, only_marked=True)
    if not recorded and message.to_bot and taken.attempt == 1:
        await taken.tell("noted", Reply(text="That is noted already."))


async def _write_back(taken: Turn, tagged: tags.Tagged) -> marks.MessageMarks:
    bot, message, place = taken.bot, taken.message, taken.place
    wanted = saving.drafts(tagged.tags, place, taken.person, message)
    found = await _relatives(taken, [draft for draft, _ in wanted])
    async with bot.store.transaction() as session:
        await session.lock(place.id)
        marked = await marks.on_message(session, place.id, message.id)
        if marked.outdates(message.edited_at):
            return marked
        written = replace(await saving.save(session, wanted), relatives=found.relatives, audience=found.audience)
        written.faults += [fault for fault in tagged.faults if message.to_bot or fault != tags.USAGE]
        if saving.is_archived(bot.settings, message):
            await archive.add(session, place, [saving.line(message, taken.person.id, tagged.rest)])
        if tagged.rest and not (message.to_bot or message.from_bot):
            await bot.after_rest(session, place, message.thread_id)
        await confirmation.confirm(taken, session, written)
    return marked


async def _relatives(taken: Turn, drafts: list[items.Draft]) -> saving.Written:
    """Looked for before the save, so that no lock is held meanwhile."""
    if not drafts:
        return saving.Written()
    audience = await taken.audience(private=taken.message.unseen)
    return saving.Written(relatives=await related.find(taken.bot.store, audience, drafts), audience=audience)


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
        await bot.after_rest(session, taken.place, message.thread_id)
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
    written = await _relatives(taken, [draft])
    async with taken.bot.store.transaction() as session:
        await session.lock(taken.place.id)
        if (await marks.on_message(session, taken.place.id, target.id)).bars(target.edited_at):
            raise InputError("That message was erased from memory or has changed. Save it anew with `remember: …`.")
        written.saved = [await curation.keep(session, taken.person, draft)]
        await archive.unlist(session, taken.place.id, target.id)
        await confirmation.confirm(taken, session, written, "command")
