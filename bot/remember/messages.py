"""A message, its edit or its deletion becomes a change to memory, committed with its confirmation."""

from dataclasses import replace

from bot.chat import events, tags
from bot.remember import drafts
from bot.remember.confirmation import Confirmation
from bot.turn import actors
from bot.turn.bot import Bot
from bot.turn.turn import Turn
from memory.access import places
from memory.admin import purges
from memory.content import archive, curation, erasure
from memory.errors import InputError
from memory.provenance import tombstones


async def said(turn: Turn, tagged: tags.Tagged) -> bool:
    """Saves its tags and archives the rest. False if the message has been deleted meanwhile."""
    bot, message, place = turn.bot, turn.message, turn.place
    wanted = drafts.of_tags(tagged.tags, place, turn.person, message)
    confirmation = await Confirmation.prepare(turn, wanted)
    async with bot.store.transaction() as session:
        await session.lock(place.id)
        fate = await tombstones.on_message(session, place.id, message.id)
        if fate.outdates(message.edited_at):
            return not fate.deleted
        written = await drafts.save(
            session, await drafts.of_message(session, place, turn.person, message, tagged, fate)
        )
        written.faults += [fault for fault in tagged.faults if message.to_bot or fault != tags.USAGE]
        if drafts.is_archived(bot.settings, message):
            await archive.add(session, place, [drafts.line(message, turn.person.id, tagged.rest)])
        if tagged.rest and not (message.to_bot or message.from_bot):
            await bot.after_rest(session, place, message.thread_id)
        await confirmation.send(turn, session, written)
    return True


async def deleted(bot: Bot, event: events.Deleted) -> None:
    async with bot.store.transaction() as session:
        place = await places.ensure(session, event.place)
        await erasure.delete_message(session, place.id, event.message_id, event.at)
        # What was inferred from it went with it, and the rest of its conversation may still bear that out.
        for thread_id in [event.thread_id] if event.thread_id else [None, event.message_id]:
            await bot.after_rest(session, place, thread_id)


async def place_deleted(bot: Bot, event: events.PlaceDeleted) -> None:
    async with bot.store.writing() as session:
        place = await places.ensure(session, event.place)
    await purges.erase_place(bot.store, place.id, None, event.at)


async def edited(turn: Turn, tagged: tags.Tagged, *, undeleted: bool) -> None:
    """Only a tag that the edit adds, or a change to what is published, is confirmed. It never brings an answer."""
    bot, message, place = turn.bot, turn.message, turn.place
    confirmation = await Confirmation.prepare(turn)
    async with bot.store.transaction() as session:
        await session.lock(place.id)
        if undeleted and message.edited_at is not None:
            await tombstones.undelete(session, place.id, message.id, message.edited_at)
        fate = await tombstones.on_message(session, place.id, message.id)
        if fate.outdates(message.edited_at) or fate.edited_at == message.edited_at:
            return
        written = await drafts.follow_edit(session, place, turn.person, message, tagged)
        if drafts.is_archived(bot.settings, message) and not turn.paused:
            await archive.add(session, place, [drafts.line(message, turn.person.id, tagged.rest)])
        await bot.after_rest(session, place, message.thread_id)
        if written.saved:
            await confirmation.send(turn, session, written, f"saved/{message.edited_at}")


async def kept(turn: Turn, target: events.Message) -> None:
    """Saves a whole message as a fact, under its author's name and date."""
    target, place = await turn.platform.resolve(target), turn.place
    if target.from_bot:
        raise InputError("A bot's words can't become a fact. If it is true, say it yourself with `remember: …`.")
    if not target.text.strip():
        raise InputError("That message has no text to remember. Describe it with `remember: …`.")
    tagged = tags.of(target)
    author = await actors.identify(turn.bot, place, target, needs_status=bool(tagged.tags))
    # A message with tags may never have reached the bot. Those are saved as they would have been.
    from_tags = drafts.of_tags(tagged.tags, place, author, target)
    whole = replace(drafts.of_tag(tags.Tag(target.text.strip()), place, author, target), method="message")
    confirmation = await Confirmation.prepare(turn, from_tags or [whole])
    async with turn.bot.store.transaction() as session:
        await session.lock(place.id)
        if (await tombstones.on_message(session, place.id, target.id)).bars(target.edited_at):
            raise InputError("That message was erased from memory or has changed. Save it anew with `remember: …`.")
        written = await drafts.save(session, from_tags, publish=False)
        if not from_tags:
            written.saved.append(await curation.keep(session, turn.person, whole))
            await archive.unlist(session, place.id, target.id)
        await confirmation.send(turn, session, written, "command")
