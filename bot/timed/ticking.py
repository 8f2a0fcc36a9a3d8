"""Queues the schedules and reminders whose time has come. Each is claimed in the commit that queues it."""

from datetime import timedelta

from bot.chat.events import Remind, Scheduled
from bot.turn.bot import Bot
from memory.access import people, places
from memory.database.session import Reader
from memory.queue import reminders, schedules
from memory.values import kinds
from memory.values.audience import TERMINAL
from memory.values.records import DEFAULT_TOPIC, Ref

EVERY = timedelta(seconds=15)


def _reaches(bot: Bot, who: Ref) -> bool:
    return who.platform in bot.platforms and bot.platforms[who.platform].reaches(who)


async def tick(bot: Bot) -> None:
    """What this process can't post is left for one that can."""
    now = bot.clock()
    async with bot.store.reading() as session:
        due = [(one, await places.get(session, one.place_id)) for one in await schedules.due(session, now)]
        to_remind = [(one, await _reminder(session, one)) for one in await reminders.due(session, now)]
    for schedule, place in due:
        if _reaches(bot, place.ref):
            async with bot.store.transaction() as session:
                if await schedules.claim(session, schedule, now):
                    await bot.enqueue(session, Scheduled(place=place.ref, schedule_id=schedule.id, at=now))
    for reminder, event in to_remind:
        if event is None or _reaches(bot, event.person):
            async with bot.store.transaction() as session:
                if await reminders.claim(session, reminder) and event is not None:
                    await bot.enqueue(session, event)
    bot.wake.set()


async def _reminder(session: Reader, due: reminders.Due) -> Remind | None:
    """For its owner, or the author of a task that has none. None if there is nobody to tell."""
    author = (await people.get(session, due.author_id)).ref
    if due.owner_id is None and (due.has_owner or due.context_type == kinds.HANDOFF):
        return None
    if due.place_id is not None:
        place = (await places.get(session, due.place_id)).ref
    elif author.platform == TERMINAL:
        place = Ref(TERMINAL, "", DEFAULT_TOPIC)
    else:
        return None
    person = Ref(author.platform, author.tenant, due.owner_id or author.id)
    return Remind(place=place, person=person, item_id=due.item_id, due_at=due.due_at)
