"""Runs a schedule as if its owner had just asked, with the audience that its place has now."""

from bot.chat.events import Mention, Message, Scheduled
from bot.handoff import posting, scope, writer
from bot.timed import digest
from bot.turn.bot import Bot
from bot.turn.turn import Turn
from memory.access import people
from memory.errors import UnavailableError
from memory.provenance import origins
from memory.queue import schedules
from memory.queue.inbox import Job
from memory.queue.schedules import Schedule
from memory.text.periods import Period
from memory.values.records import Place


async def run(bot: Bot, job: Job, place: Place, event: Scheduled) -> None:
    platform = bot.platforms[place.ref.platform]
    async with bot.store.reading() as session:
        if (schedule := await schedules.get(session, event.schedule_id)) is None or schedule.covered_until >= event.at:
            return None
        owner = await people.get(session, schedule.person_id)
    if place.removed or (owner := await platform.person(owner.ref, place)).status == "gone":
        async with bot.store.writing() as session:
            return await schedules.remove(session, schedule.id)
    if place.paused:
        return None
    asked = {"id": f"schedule/{schedule.id}/{event.at}", "said_at": event.at, "timezone": schedule.zone}
    message = Message.model_validate(asked | {"place": place.ref, "author": owner.ref, "text": "", "unseen": True})
    turn = Turn(bot, platform, message, place, owner, job, paused=False)
    return await (_digest if schedule.kind == "digest" else _handoff)(turn, schedule)


async def _digest(turn: Turn, schedule: Schedule) -> None:
    evidence, until = await turn.evidence(private=False), turn.message.said_at
    reply = await digest.write(turn, evidence, Period(schedule.covered_until, until))
    async with turn.bot.store.transaction() as session:
        # Nobody is there to ask again, so what has changed meanwhile has it written anew.
        if not await origins.intact(session, await evidence.origins(session), turn.started_at):
            raise UnavailableError("A message changed while its digest was written.")
        if await schedules.cover(session, schedule.id, until) and reply is not None:
            ending = f"Schedule {schedule.id}, by {turn.person.name}. `/teamlore unschedule {schedule.id}` ends it."
            reply = reply.model_copy(update={"notes": (*reply.notes, ending)})
            await turn.reply(session, "command", reply, evidence, private=False)


async def _handoff(turn: Turn, schedule: Schedule) -> None:
    evidence = await turn.evidence(private=False)
    covered = await scope.of_topic(turn, evidence, None)
    is_new = [item for item in covered.items if covered.since is None or item.said_at > covered.since]
    if not (any(not line.from_bot for line in covered.lines) or any(not item.closed for item in is_new)):
        return
    recipient = None
    if schedule.recipient_id is not None:
        async with turn.bot.store.reading() as session:
            known = await people.get(session, schedule.recipient_id)
        # If they have left, anyone may accept it.
        if (person := await turn.platform.person(known.ref, turn.place)).status != "gone":
            recipient = Mention(kind="person", id=person.ref.id, label=f"@{person.name}")
    sheet = await writer.write(turn, evidence, covered, recipient)
    async with turn.bot.store.transaction() as session:
        if await schedules.cover(session, schedule.id, turn.message.said_at):
            await posting.post(turn, session, evidence, sheet)
