"""Tells a handoff's thread that it was accepted."""

from bot.chat.replies import Envelope, Reply
from bot.turn import delivery
from bot.turn.bot import Bot
from memory.access import places
from memory.database.session import Reader, Session
from memory.queue import outbox
from memory.values.entries import Item
from memory.values.records import Person


def reply(person: Person, handoff: Item) -> Reply:
    return Reply(text=f"{person.name} accepted the handoff, #{handoff.id}.")


async def thread_of(session: Reader, handoff: Item) -> str | None:
    own = handoff.source.thread_id if handoff.source else None
    return await outbox.thread_of(session, handoff.place_id, handoff.said_at) or own


async def announce(bot: Bot, session: Session, person: Person, handoff: Item) -> None:
    """Whoever handed over is waiting to hear, wherever it was accepted."""
    place = await places.get(session, handoff.place_id)
    if place.ref.platform in bot.platforms and not place.removed:
        envelope = Envelope(reply=reply(person, handoff), place=place.ref, thread_id=await thread_of(session, handoff))
        await delivery.add(bot, session, place, str(handoff.version_id), "accepted", envelope)
