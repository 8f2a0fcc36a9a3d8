"""Most messages are only to be archived, and read later. Those that come together share one transaction."""

from typing import NamedTuple

from bot.chat import tags
from bot.remember import drafts
from bot.turn.turn import Turn
from memory.content import archive
from memory.provenance import tombstones
from memory.queue import readings
from memory.store import Store
from memory.values.records import Place


class _Chat(NamedTuple):
    place: Place
    line: archive.Line
    due: readings.Due


async def keep(turn: Turn, tagged: tags.Tagged) -> bool:
    """False if there is more to it than that, in which case nothing was done."""
    bot, message, place = turn.bot, turn.message, turn.place
    has_more = tagged.tags or tagged.faults or message.files or message.attachments or message.to_bot
    if has_more or message.from_bot or not tagged.rest or not drafts.is_archived(bot.settings, message):
        return False
    chat = _Chat(place, drafts.unquoting_line(message, turn.person.id, tagged), bot.due(place, message))
    return await bot.batches.call(_keep_all, chat)


async def _keep_all(store: Store, chats: list[_Chat]) -> list[bool]:
    """It leaves out what has a tombstone, and waits for no place, so that a long erasure holds up only its own."""
    keys = [(one.place.id, one.line.message_id) for one in chats]
    async with store.transaction(embed=False) as session:
        locked = await session.lock_if_free({one.place.id for one in chats})
        marked = await tombstones.among(session, keys)
        is_kept = [key[0] in locked and key not in marked for key in keys]
        if kept := [one for one, wanted in zip(chats, is_kept, strict=True) if wanted]:
            await archive.add_checked(session, [(one.place, one.line) for one in kept])
            await readings.add_due(session, [one.due for one in kept])
    await store.vectors.embed_soon(session.new_passages)
    return is_kept
