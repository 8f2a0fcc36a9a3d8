"""Write-back: a message, its edit or its deletion becomes a change to memory, committed with its confirmation."""

from dataclasses import replace

from bot.chat import events, tags
from bot.remember import confirmation, drafts, related
from bot.turn import turn
from bot.turn.bot import Bot
from bot.turn.turn import Turn
from memory.access import places
from memory.admin import purges
from memory.content import archive, curation, erasure, write
from memory.errors import InputError
from memory.provenance import tombstones


async def said(taken: Turn, tagged: tags.Tagged) -> tombstones.MessageMarks:
    bot, message, place = taken.bot, taken.message, taken.place
    wanted = drafts.of_tags(tagged.tags, place, taken.person, message)
    found = await _relatives(taken, [draft for draft, _ in wanted])
    async with bot.store.transaction() as session:
        await session.lock(place.id)
        marked = await tombstones.on_message(session, place.id, message.id)
        if marked.outdates(message.edited_at):
            return marked
        written = replace(await drafts.save(session, wanted), relatives=found.relatives, audience=found.audience)
        written.faults += [fault for fault in tagged.faults if message.to_bot or fault != tags.USAGE]
        if drafts.is_archived(bot.settings, message):
            await archive.add(session, place, [drafts.line(message, taken.person.id, tagged.rest)])
        if tagged.rest and not (message.to_bot or message.from_bot):
            await bot.after_rest(session, place, message.thread_id)
        await confirmation.confirm(taken, session, written)
    return marked


async def _relatives(taken: Turn, found_drafts: list[write.Draft]) -> drafts.Written:
    """Looked for before the save, so that no lock is held meanwhile."""
    if not found_drafts:
        return drafts.Written()
    audience = await taken.audience(private=taken.message.unseen)
    return drafts.Written(relatives=await related.find(taken.bot.store, audience, found_drafts), audience=audience)


async def deleted(bot: Bot, event: events.Deleted) -> None:
    async with bot.store.transaction() as session:
        place = await places.ensure(session, event.place)
        await erasure.delete_message(session, place.id, event.message_id, event.at)
        # What was inferred from it went with it, and the rest of its conversation may still bear that out.
        for thread_id in [event.thread_id] if event.thread_id else [None, event.message_id]:
            await bot.after_rest(session, place, thread_id)


async def place_deleted(bot: Bot, event: events.PlaceDeleted) -> None:
    async with bot.store.reading() as session:
        place = await places.ensure(session, event.place)
    await purges.erase_place(bot.store, place.id, None, event.at)


async def edited(taken: Turn, tagged: tags.Tagged, *, undeleted: bool) -> None:
    """Only a tag that the edit adds is confirmed."""
    bot, message = taken.bot, taken.message
    async with bot.store.transaction() as session:
        await session.lock(taken.place.id)
        if undeleted and message.edited_at is not None:
            await tombstones.undelete(session, taken.place.id, message.id, message.edited_at)
        marked = await tombstones.on_message(session, taken.place.id, message.id)
        if marked.outdates(message.edited_at) or marked.edited_at == message.edited_at:
            return
        added = await drafts.follow_edit(session, taken.place, taken.person, message, tagged)
        written = await drafts.save(session, added)
        if drafts.is_archived(bot.settings, message):
            await archive.add(session, taken.place, [drafts.line(message, taken.person.id, tagged.rest)])
        await bot.after_rest(session, taken.place, message.thread_id)
        written.saved = [saved for saved in written.saved if saved.version_id is not None]
        if written.saved:
            await confirmation.confirm(taken, session, written, f"saved/{message.edited_at}")


async def kept(taken: Turn, target: events.Message) -> None:
    """Saves a whole message as a fact, under its author's name and date."""
    target = await taken.platform.resolve(target)
    if target.from_bot:
        raise InputError("A bot's words can't become a fact. If it is true, say it yourself with `remember: …`.")
    if not target.text.strip():
        raise InputError("That message has no text to remember. Describe it with `remember: …`.")
    tagged = drafts.tags_of(target)
    author = await turn.identify(taken.bot, taken.place, target, standing=bool(tagged.tags))
    # A message with tags may never have reached the bot. Those are saved as they would have been.
    found_drafts = [draft for draft, _ in drafts.of_tags(tagged.tags, taken.place, author, target)]
    whole = replace(drafts.of_tag(tags.Tag(target.text.strip()), taken.place, author, target), method="message")
    found = await _relatives(taken, found_drafts or [whole])
    async with taken.bot.store.transaction() as session:
        await session.lock(taken.place.id)
        if (await tombstones.on_message(session, taken.place.id, target.id)).bars(target.edited_at):
            raise InputError("That message was erased from memory or has changed. Save it anew with `remember: …`.")
        written = await drafts.save(session, [(draft, False) for draft in found_drafts])
        if not found_drafts:
            written.saved.append(await curation.keep(session, taken.person, whole))
            await archive.unlist(session, taken.place.id, target.id)
        written = replace(written, relatives=found.relatives, audience=found.audience)
        await confirmation.confirm(taken, session, written, "command")
