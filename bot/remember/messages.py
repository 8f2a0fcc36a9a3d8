"""A message, its edit or its deletion becomes a change to memory, committed with its confirmation."""

from datetime import timedelta

from bot.chat import events, tags
from bot.remember import drafts, files, plain_chat
from bot.remember.confirmation import Confirmation
from bot.turn.bot import Bot
from bot.turn.turn import Turn
from memory.access import places
from memory.admin import purges
from memory.content import archive, erasure, traces
from memory.database.session import Session
from memory.provenance import tombstones
from memory.queue import outbox

# A question that is older than this has gone stale.
ANSWERED_WITHIN = timedelta(hours=1)


async def said(turn: Turn, tagged: tags.Tagged, *, late: bool) -> bool:
    """Saves its tags and archives the rest. False if the message has been deleted meanwhile."""
    if await plain_chat.keep(turn, tagged):
        return True
    bot, message, place = turn.bot, turn.message, turn.place
    wanted = drafts.of_tags(tagged.tags, place, turn.person, message)
    confirmation = await Confirmation.prepare(turn, wanted)
    async with bot.store.transaction(embed=bool(wanted)) as session:
        await session.lock(place.id)
        fate = await tombstones.on_message(session, place.id, message.id)
        if fate.outdates(message.edited_at):
            return not fate.deleted
        written = await drafts.save(
            session, await drafts.of_message(session, place, turn.person, message, tagged, fate)
        )
        written.faults += [fault for fault in tagged.faults if message.to_bot or fault != tags.USAGE]
        if drafts.is_archived(bot.settings, message):
            await archive.add(session, place, [await drafts.line(session, place, message, turn.person.id, tagged)])
        if message.files:
            await files.follow(bot, session, place, message, turn.person.id, late=late)
        if tagged.rest and not (message.to_bot or message.from_bot):
            await bot.read_later(session, place, message)
        await confirmation.send(turn, session, written)
    if not wanted:
        await bot.store.vectors.embed_soon(session.new_passages)
    return True


async def deleted(bot: Bot, event: events.Deleted) -> None:
    async with bot.store.transaction() as session:
        place = await places.ensure(session, event.place)
        await erasure.delete_message(session, place.id, event.message_id, event.at)
        # What was inferred from it went with it, and the rest of its conversation may still bear that out.
        await bot.after_rest(session, place)


async def place_deleted(bot: Bot, event: events.PlaceDeleted) -> None:
    async with bot.store.writing() as session:
        place = await places.ensure(session, event.place)
    await purges.erase_place(bot.store, place.id, None, event.at)


async def edited(turn: Turn, tagged: tags.Tagged, event: events.Edited) -> None:
    """Only a tag that the edit adds, or a change to what is published, is confirmed."""
    bot, message, place = turn.bot, turn.message, turn.place
    confirmation = await Confirmation.prepare(turn)
    async with bot.store.transaction() as session:
        await session.lock(place.id)
        if event.undeleted and message.edited_at is not None:
            await tombstones.undelete(session, place.id, message.id, message.edited_at)
        fate = await tombstones.on_message(session, place.id, message.id)
        if fate.outdates(message.edited_at) or fate.edited_at == message.edited_at:
            return
        if message.to_bot and not event.undeleted and await _was_never_asked(turn, session):
            await bot.enqueue(session, events.Said(message=event.message, by_edit=True))
        written = await drafts.follow_edit(session, place, turn.person, message, tagged)
        if drafts.is_archived(bot.settings, message) and not turn.paused:
            await archive.add(session, place, [await drafts.line(session, place, message, turn.person.id, tagged)])
        await files.follow(bot, session, place, message, turn.person.id, late=False)
        await _read_again(turn, session, tagged)
        if written.saved:
            await confirmation.send(turn, session, written, f"saved/{message.edited_at}")


async def _read_again(turn: Turn, session: Session, tagged: tags.Tagged) -> None:
    """Whoever wrote it, what was inferred from its old words has gone."""
    if tagged.rest and not (turn.message.from_bot or turn.paused):
        await turn.bot.read_later(session, turn.place, turn.message)
    else:
        await turn.bot.after_rest(session, turn.place)


async def _was_never_asked(turn: Turn, session: Session) -> bool:
    """An edit that mentions the bot is answered only if it is fresh, and the message has never had a reply."""
    message, place_id = turn.message, turn.place.id
    if (message.edited_at or message.said_at) < turn.started_at - ANSWERED_WITHIN:
        return False
    replied = [await outbox.has(session, place_id, message.id, purpose) for purpose in ("answer", "acted", "command")]
    return not any(replied) and await traces.role(session, place_id, message.id) != "question"


async def redrawn(turn: Turn, tagged: tags.Tagged, *, shrank: bool) -> None:
    bot, message, place = turn.bot, turn.message, turn.place
    async with bot.store.transaction() as session:
        await session.lock(place.id)
        if (await tombstones.on_message(session, place.id, message.id)).bars(message.edited_at):
            return
        await files.follow(bot, session, place, message, turn.person.id, late=False)
        line = await drafts.line(session, place, message, turn.person.id, tagged)
        await archive.rewrite(session, place, line)
        if drafts.is_archived(bot.settings, message):
            await archive.add(session, place, [line])
        if shrank:
            await erasure.changed(session, place.id, message.id)
            await _read_again(turn, session, tagged)
