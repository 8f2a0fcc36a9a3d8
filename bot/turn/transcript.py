"""The thread so far: what the platform has, minus what was erased, plus the answers that may still be used."""

from collections.abc import Sequence
from datetime import timedelta

from bot.chat.events import Message
from bot.remember import drafts
from bot.turn.bot import Bot
from bot.turn.turn import Turn, identify
from memory.content import archive
from memory.provenance import gaps, tombstones
from memory.values import kinds
from memory.values.audience import Audience
from memory.values.records import Address, Entry, Person, Place, Source

LONGEST = 2000
# In a direct chat people don't start threads: what was said this recently is the conversation.
_CONVERSATION = timedelta(minutes=30)


async def before(turn: Turn, audience: Audience) -> tuple[list[Entry], bool]:
    """What was said before the turn's message, oldest first, and whether that is all of it."""
    lines: list[Entry] = []
    message, whole = turn.message, True
    if message.thread_id is not None:
        lines, whole = await read(turn.bot, turn.place, message.thread_id, audience)
    elif turn.place.kind != "channel":
        async with turn.bot.store.reading() as session:
            until = max(turn.started_at, message.said_at)
            lines = await archive.between(session, audience, turn.place.id, message.said_at - _CONVERSATION, until, 20)
    # An earlier question's answer can be posted after this message was written.
    earlier = [line for line in lines if line.said_at <= message.said_at or is_answer(line)]
    return [line for line in earlier if line.address.context_key != message.id], whole


def is_answer(line: Entry) -> bool:
    return line.role == "answer"


async def read(bot: Bot, place: Place, thread_id: str, audience: Audience) -> tuple[list[Entry], bool]:
    async with bot.store.reading() as session:
        stored = await archive.thread(session, audience, place.id, thread_id, LONGEST)
    platform = bot.platforms[place.ref.platform]
    fetched = await platform.thread(place, thread_id)
    if fetched is None:
        async with bot.store.reading() as session:
            whole = platform.hears_all(place) and bot.settings.archive_days != 0
            return stored, whole and await archive.has_seen(session, place.id, thread_id)
    lines = await as_entries(bot, place, fetched[-LONGEST:], {line.address.context_key: line.id for line in stored})
    return sorted([*lines, *filter(is_answer, stored)], key=lambda line: line.said_at), len(fetched) < LONGEST


async def as_entries(bot: Bot, place: Place, messages: Sequence[Message], ids: dict[str, int]) -> list[Entry]:
    """A message that isn't in the archive gets the id 0."""
    async with bot.store.reading() as session:
        marked = await tombstones.on_messages(session, place.id, [message.id for message in messages])
    authors: dict[str, Person] = {}
    lines = []
    for message in messages:
        if marked[message.id].bars(message.edited_at) or not (text := drafts.tags_of(message).rest):
            continue
        if message.author.id not in authors:
            authors[message.author.id] = await identify(bot, place, message, standing=False)
        author = authors[message.author.id]
        source = Source(
            place.id, place.ref.platform, place.ref.id, place.name, message.id, message.thread_id, message.url
        )
        lines.append(
            Entry(
                id=ids.get(message.id, 0),
                address=Address(place.id, place.topic, kinds.MESSAGE, message.id),
                text=text,
                author_id=author.id,
                author=author.name,
                said_at=message.said_at,
                stored_at=message.said_at,
                source=source,
                role=drafts.line(message, author.id, text).role,
            )
        )
    async with bot.store.reading() as session:
        barred = await gaps.barred(session, place.id, [(line.author_id, line.said_at) for line in lines])
    return [line for line, is_barred in zip(lines, barred, strict=True) if not is_barred]
