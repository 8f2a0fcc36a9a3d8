"""Archiving the past: after an invitation, and from an export. It never posts what it saves."""

from collections.abc import Sequence
from datetime import timedelta

from bot.chat import tags
from bot.chat.events import Invited, Message, ReadBack
from bot.chat.platform import RefusedError
from bot.chat.replies import Envelope
from bot.commands import guide
from bot.remember import drafts
from bot.settings import BotSettings
from bot.turn import actors, delivery
from bot.turn.bot import Bot
from memory.access import places
from memory.content import archive
from memory.database.session import Session
from memory.provenance import tombstones
from memory.values.records import Person, Place

DAYS = 90


async def invited(bot: Bot, event: Invited) -> None:
    place = await actors.locate(bot, event.place)
    kept = bot.settings.archive_days
    days = (
        min(DAYS, DAYS if kept is None else kept) if await bot.platforms[place.ref.platform].has_history(place) else 0
    )
    async with bot.store.transaction() as session:
        if await places.claim_introduction(session, place.id):
            hello = Envelope(
                reply=guide.introduction(bot.settings, reads_back=days), place=place.ref, route=event.route
            )
            await delivery.add(bot, session, place, "", "introduction", hello)
        if days:
            await bot.enqueue(session, ReadBack(place=place.ref, since=event.at - timedelta(days=days), until=event.at))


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
    by_author = {message.author: message for message in messages}
    authors = {ref: await actors.identify(bot, place, one, needs_status=False) for ref, one in by_author.items()}
    for message in messages:
        if tags.of(message).tags:
            authors[message.author] = await actors.identify(bot, place, message, needs_status=True)
    async with bot.store.transaction(embed=False) as session:
        await keep(session, bot.settings, place, [(message, authors[message.author]) for message in messages])


async def keep(
    session: Session, settings: BotSettings, place: Place, said: Sequence[tuple[Message, Person]]
) -> tuple[int, int]:
    """Archives old messages and saves their tags at their own dates. Returns how many of each were new."""
    await session.lock(place.id)
    fates = await tombstones.on_messages(session, place.id, [message.id for message, _ in said])
    lines, items = [], 0
    for message, author in said:
        if fates[message.id].outdates(message.edited_at):
            continue
        tagged = tags.of(message)
        fate = fates[message.id]
        # Nobody is there to see a confirmation, so nothing is published.
        if message.edited_at is not None and message.edited_at != fate.edited_at:
            written = await drafts.follow_edit(session, place, author, message, tagged, publish=False)
        else:
            wanted = await drafts.of_message(session, place, author, message, tagged, fate)
            written = await drafts.save(session, wanted, publish=False)
        items += sum(saved.version_id is not None for saved in written.saved)
        if drafts.is_archived(settings, message):
            lines.append(drafts.line(message, author.id, tagged.rest))
    return len(await archive.add(session, place, lines)), items
