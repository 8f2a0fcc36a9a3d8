"""Keeps reactions with their message, as they come and as history gives them."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from bot.chat.events import Message, Reacted
from bot.turn.bot import Bot
from memory.access import people
from memory.content import reactions
from memory.database.session import Session
from memory.errors import UnavailableError
from memory.queue import readings
from memory.values.records import Place


async def reacted(bot: Bot, place: Place, event: Reacted) -> None:
    if bot.settings.archive_days == 0:
        return
    ref = event.reaction.person
    async with bot.store.writing() as session:
        person = await people.ensure(session, ref, ref.id)
    if person.name == ref.id:
        with suppress(UnavailableError):
            await bot.platforms[ref.platform].person(ref, place)
    reaction = reactions.Reaction(event.message_id, event.reaction.emoji, person.id, event.at)
    async with bot.store.transaction() as session:
        await session.lock(place.id)
        if event.removed:
            await reactions.remove(session, place.id, reaction)
        else:
            await reactions.add(session, place.id, [reaction])
            if await readings.wake(session, place.id, event.message_id):
                await bot.after_rest(session, place)


async def keep(session: Session, place: Place, messages: Sequence[Message], read_at: datetime | None = None) -> None:
    """`read_at` is when the platform gave these. An export has none, and takes no reaction away."""
    refs = {one.person for message in messages for one in message.reactions}
    ids = {ref: (await people.ensure(session, ref, ref.id)).id for ref in sorted(refs, key=str)}
    given = [
        reactions.Reaction(message.id, one.emoji, ids[one.person], message.said_at)
        for message in messages
        for one in message.reactions
    ]
    if read_at is None:
        await reactions.add(session, place.id, given)
    elif messages:
        await reactions.match(session, place.id, [message.id for message in messages], given, read_at)
