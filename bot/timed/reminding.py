"""A private reminder of a task that is due, or of a handoff that waits to be accepted."""

import logging
from datetime import datetime, timedelta

from bot.chat.events import Remind
from bot.chat.platform import RefusedError
from bot.chat.replies import Button, Envelope, Reply
from bot.turn import audiences, cards, delivery
from bot.turn.bot import Bot
from bot.turn.evidence import Evidence
from bot.turn.turn import Turn
from memory.errors import InputError, NotAllowedError
from memory.queue import reminders
from memory.queue.inbox import Job
from memory.text import periods
from memory.values import kinds
from memory.values.audience import Audience
from memory.values.details import Owner
from memory.values.records import Place

_HANDOFF_PUT_OFF = timedelta(hours=1)
logger = logging.getLogger(__name__)


async def remind(bot: Bot, job: Job, place: Place, event: Remind) -> None:
    """Only if they may see it now."""
    platform = bot.platforms[place.ref.platform]
    try:
        person = await platform.person(event.person, place)
        async with bot.store.reading() as session:
            if person.status == "gone" or not await reminders.are_wanted(session, person.id):
                return
            own = await Evidence(bot, Audience.alone(place.id)).even_retired(session, [event.item_id])
        is_their_chat = place.kind == "direct" and any(one.author_id == person.id for one in own)
        chat, route = (place, {}) if is_their_chat else await platform.direct(person, place)
    except RefusedError as error:
        logger.warning("Someone can't be reached with a reminder of #%s. %s", event.item_id, error)
        return
    evidence = Evidence(bot, await audiences.of_reply(bot, chat, person.ref, private=False, job=job))
    async with bot.store.transaction() as session:
        item = next(iter(await evidence.even_retired(session, [event.item_id])), None)
        if item is None or item.closed or item.forgotten or item.replaced_by:
            return
        zone, later = periods.zone(person.timezone), Button(label="Later", action="later", arguments=(item.id,))
        if item.context_type == kinds.HANDOFF:
            text, card = "This handoff is waiting for you.", cards.handoff_card(item, zone, [later])
        else:
            text, card = "A reminder:", cards.card(item, zone, buttons=[cards.done_button(item), later])
        reply = Reply(text=text, cards=(card,), notes=("`/teamlore reminders off` stops these.",))
        envelope = Envelope(reply=reply, place=chat.ref, asker=person.ref, route=route)
        await delivery.add(bot, session, chat, f"{item.id}/{event.due_at}", "reminder", envelope, evidence)


async def put_off(turn: Turn, item_id: int) -> None:
    """The Later button. A task comes back the next morning."""
    now, evidence = turn.bot.clock().astimezone(turn.zone), await turn.evidence(private=True)
    async with turn.bot.store.transaction() as session:
        item = await evidence.item(session, item_id)
        owner_id = Owner.of(item).id
        if owner_id != turn.person.ref.id and (owner_id or item.author_id != turn.person.id):
            raise NotAllowedError(f"#{item_id} is someone else's, so only they can put its reminder off.")
        until = datetime.combine(now.date() + timedelta(days=1), reminders.MORNING, turn.zone)
        until = now + _HANDOFF_PUT_OFF if item.context_type == kinds.HANDOFF else until
        if item.closed or not await reminders.put_off(session, item_id, until):
            raise InputError(f"#{item_id} is closed or has no date now, so there is nothing to remind you of.")
        text = f"I'll remind you of #{item_id} again on {until:%a %Y-%m-%d at %H:%M}."
        await turn.reply(session, "command", Reply(text=text), private=True)


async def switch(turn: Turn, arguments: str) -> None:
    wanted = {"on": True, "off": False}.get(arguments.lower().rstrip(".!"))
    async with turn.bot.store.transaction() as session:
        if wanted is None:
            wanted = await reminders.are_wanted(session, turn.person.id)
        await reminders.set_wanted(session, turn.person.id, wanted)
        now, other = ("on", "off") if wanted else ("off", "on")
        text = f"Your reminders are {now}. `/teamlore reminders {other}` switches them {other}."
        await turn.reply(session, "command", Reply(text=text), private=True)
