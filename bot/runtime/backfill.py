"""Archiving the past: after an invitation, and from an export. It never posts what it saves."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

from bot.chat import attachments, tags
from bot.chat.events import Invited, Message, ReadBack
from bot.chat.platform import RefusedError
from bot.chat.replies import Envelope
from bot.commands import guide
from bot.remember import drafts, files, reactions
from bot.settings import BotSettings
from bot.turn import actors, delivery, quoting
from bot.turn.bot import Bot
from memory.access import places
from memory.content import archive, documents, edits, traces
from memory.database.session import Session
from memory.provenance import tombstones
from memory.values.records import Person, Place

DAYS = 90


async def invited(bot: Bot, event: Invited) -> None:
    place = await actors.locate(bot, event.place)
    platform, kept = bot.platforms[place.ref.platform], bot.settings.archive_days
    days = min(DAYS, DAYS if kept is None else kept) if await platform.has_history(place) else 0
    to_read = [place, *await platform.alongside(place)] if days else []
    async with bot.store.transaction() as session:
        if await places.claim_introduction(session, place.id):
            hello = Envelope(
                reply=guide.introduction(bot.settings, reads_back=days), place=place.ref, route=event.route
            )
            await delivery.add(bot, session, place, "", "introduction", hello)
        for one in to_read:
            await bot.enqueue(session, ReadBack(place=one.ref, since=event.at - timedelta(days=days), until=event.at))


async def read_back(bot: Bot, event: ReadBack) -> None:
    """A page at a time, each a job of its own, so that a restart or a rate limit loses no progress."""
    place = await actors.locate(bot, event.place)
    try:
        page = await bot.platforms[place.ref.platform].history(place, event)
    except RefusedError:
        # The bot has been removed again, or the thread deleted.
        return
    await keep_read(bot, place, page.messages)
    async with bot.store.transaction() as session:
        for thread_id in page.threads:
            await bot.enqueue(session, event.model_copy(update={"thread_id": thread_id, "cursor": None}))
        if page.cursor:
            await bot.enqueue(session, event.model_copy(update={"cursor": page.cursor}))


async def keep_read(bot: Bot, place: Place, messages: Sequence[Message]) -> None:
    """Keeps messages that were read from the platform."""
    if not messages:
        return
    messages = [await quoting.screened(bot, message) for message in messages]
    by_author = {message.author: message for message in messages}
    authors = {ref: await actors.identify(bot, place, one, needs_status=False) for ref, one in by_author.items()}
    for message in messages:
        if tags.of(message).tags:
            authors[message.author] = await actors.identify(bot, place, message, needs_status=True)
    async with bot.store.transaction(embed=False) as session:
        await keep(session, bot.settings, place, [(message, authors[message.author]) for message in messages])
        ids = [message.id for message in messages]
        fates = await tombstones.on_messages(session, place.id, ids)
        had_files = {one.message_id for one in await documents.shared_in(session, place.id, ids)}
        for message in messages:
            if (message.files or message.id in had_files) and not fates[message.id].bars(message.edited_at):
                await files.follow(bot, session, place, message, authors[message.author].id, late=True)
    bot.wake.set()


class Kept(NamedTuple):
    messages: int
    # Messages that were in the archive without all that they show.
    filled_in: int
    items: int


async def keep(session: Session, settings: BotSettings, place: Place, said: Sequence[tuple[Message, Person]]) -> Kept:
    """Archives old messages and saves their tags at their own dates. Counts what was new."""
    await session.lock(place.id)
    ids = [message.id for message, _ in said]
    fates, saved_before = (
        await tombstones.on_messages(session, place.id, ids),
        await traces.tagged(session, place.id, ids),
    )
    lines, items = [], 0
    for message, author in said:
        if (fate := fates[message.id]).outdates(message.edited_at):
            continue
        tagged = tags.of(message)
        # Nobody is there to see a confirmation, so nothing is published.
        if message.edited_at is not None and message.edited_at != fate.edited_at:
            written = await drafts.follow_edit(session, place, author, message, tagged, publish=False)
        elif fate.withheld or message.id in saved_before:
            # Its tags may read differently by now, with a new name or the table under them, and so be saved twice.
            written = drafts.Written()
            tagged = await _with_unsaved_tables(session, place, message, tagged)
        else:
            wanted = await drafts.of_message(session, place, author, message, tagged, fate)
            written = await drafts.save(session, wanted, publish=False)
        items += sum(saved.version_id is not None for saved in written.saved)
        if drafts.is_archived(settings, message):
            lines.append(await drafts.line(session, place, message, author.id, tagged))
    filled_in = await archive.fill_in(session, place, [line for line in lines if not fates[line.message_id].withheld])
    added = await archive.add(session, place, lines)
    await reactions.keep(session, place, [message for message, _ in said if drafts.is_archived(settings, message)])
    return Kept(len(added), filled_in, items)


async def _with_unsaved_tables(session: Session, place: Place, message: Message, tagged: tags.Tagged) -> tags.Tagged:
    """A table that its tag was once saved without goes to the archive instead."""
    has_table = any(one.kind == "table" for one in message.attachments)
    if has_table and await edits.has_other_tags(session, place.id, message.id, {tag.text for tag in tagged.tags}):
        return replace(tagged, whole=attachments.whole(tagged.rest, message.attachments, message.files))
    return tagged
