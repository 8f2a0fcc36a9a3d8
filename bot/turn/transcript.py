"""The thread so far: what the platform has, minus what was erased, plus the answers that may still be used.

Only `evidence` reads through this.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from bot.chat import tags
from bot.chat.events import Message
from bot.chat.platform import LONGEST_THREAD
from bot.turn import quoting
from bot.turn.actors import identify
from bot.turn.bot import Bot
from memory.access import people
from memory.content import conversations, traces
from memory.provenance import gaps, tombstones
from memory.text import offloading
from memory.values.audience import Audience
from memory.values.entries import ArchivedMessage, Source
from memory.values.records import Person, Place

# In a direct chat people don't start threads: what was said this recently is the conversation.
CONVERSATION = timedelta(minutes=30)


class Transcript(NamedTuple):
    # Oldest first.
    lines: list[ArchivedMessage]
    is_whole: bool = True


async def before(bot: Bot, place: Place, message: Message, audience: Audience, now: datetime) -> Transcript:
    """What was said before a message."""
    lines: list[ArchivedMessage] = []
    is_whole = True
    if message.thread_id is not None:
        lines, is_whole = await of_thread(bot, place, message.thread_id, audience)
    elif place.kind != "channel":
        async with bot.store.reading() as session:
            span = message.said_at - CONVERSATION, max(now, message.said_at)
            lines = await conversations.between(session, audience, place.id, *span, 20)
    # An earlier question's answer can be posted after this message was written.
    earlier = [line for line in lines if line.said_at <= message.said_at or line.is_answer]
    return Transcript([line for line in earlier if line.message_id != message.id], is_whole)


async def of_thread(bot: Bot, place: Place, thread_id: str, audience: Audience) -> Transcript:
    async with bot.store.reading() as session:
        stored = await conversations.thread(session, audience, place.id, thread_id, LONGEST_THREAD)
    platform = bot.platforms[place.ref.platform]
    fetched = await platform.thread(place, thread_id)
    if fetched is None:
        async with bot.store.reading() as session:
            hears_all = platform.hears_all(place) and bot.settings.archive_days != 0
            return Transcript(stored, hears_all and await traces.has_seen(session, place.id, thread_id))
    lines = await _as_archived(bot, place, fetched[-LONGEST_THREAD:], stored)
    lines += [line for line in stored if line.is_answer]
    return Transcript(sorted(lines, key=lambda line: line.said_at), len(fetched) < LONGEST_THREAD)


async def _as_archived(
    bot: Bot, place: Place, messages: Sequence[Message], stored: Sequence[ArchivedMessage]
) -> list[ArchivedMessage]:
    """Those that the archive would keep, as it would keep them. `stored` is those that are in it."""
    async with bot.store.reading() as session:
        fates = await tombstones.on_messages(session, place.id, [message.id for message in messages])
    archived = {line.message_id: line for line in stored}
    authors: dict[str, Person] = {}
    lines = []
    for message in messages:
        known = archived.get(message.id)
        if fates[message.id].bars(message.edited_at) or not (text := await _text(bot, message, known)):
            continue
        if message.author.id not in authors:
            authors[message.author.id] = await identify(bot, place, message, needs_status=False)
        line = _line(place, message, authors[message.author.id], text, await _reactions(bot, message))
        lines.append(replace(line, id=known.id, superseded=known.superseded) if known else line)
    async with bot.store.reading() as session:
        barred = await gaps.barred(session, place.id, [(line.author_id, line.said_at) for line in lines])
    return [line for line, is_barred in zip(lines, barred, strict=True) if not is_barred]


async def _text(bot: Bot, message: Message, known: ArchivedMessage | None) -> str:
    """A preview from another place is used only as it was archived, since that records where it is from."""
    if known and any(quoting.is_from_elsewhere(one, message) for one in message.attachments):
        return known.text
    if message.attachments:
        async with bot.store.reading() as session:
            message = await quoting.screened_for(session, Audience(), message)
    return await offloading.by_size(message.size, lambda: tags.of(message).whole)


async def _reactions(bot: Bot, message: Message) -> tuple[tuple[str, str], ...]:
    if not message.reactions:
        return ()
    async with bot.store.reading() as session:
        names = await people.names(
            session, message.place, [one.person.id for one in message.reactions], message.said_at
        )
    return tuple((one.emoji, name) for one in message.reactions if (name := names.get(one.person.id, "Someone")))


def _line(
    place: Place, message: Message, author: Person, text: str, reactions: tuple[tuple[str, str], ...]
) -> ArchivedMessage:
    return ArchivedMessage(
        id=0,
        text=text,
        author_id=author.id,
        author=author.name,
        said_at=message.said_at,
        stored_at=message.said_at,
        source=Source(
            place.id, place.ref.platform, place.ref.id, place.name, message.id, message.thread_id, message.url
        ),
        place_id=place.id,
        topic=place.topic,
        message_id=message.id,
        thread_id=message.thread_id,
        role=message.role,
        reactions=reactions,
    )
