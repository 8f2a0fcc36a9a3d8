"""The bot's answer to a question, with the visitor's own audience."""

from dataclasses import replace
from datetime import timedelta
from uuid import uuid4

from aiohttp import web

from adapters import rechecking
from adapters.plain import PlainPlatform
from adapters.web.visit import Visit
from bot.answer import question
from bot.chat.events import Message
from bot.chat.platform import Part, RefusedError
from bot.chat.replies import Envelope, Reply
from bot.llm import limits
from bot.turn.evidence import Evidence
from bot.turn.turn import Turn
from memory.access import places
from memory.queue.inbox import Job
from memory.values.records import ORGANISATION_ID, Place


async def ask(visit: Visit) -> web.Response:
    return visit.page("ask.html", reply=await _answer(visit, text) if (text := visit.asked("q")) else None)


async def _answer(visit: Visit, text: str) -> Reply:
    bot, person = visit.bot, visit.actor.person
    async with bot.store.reading() as session:
        # It is like a direct chat, in no channel.
        place, now = replace(await places.get(session, ORGANISATION_ID), kind="direct"), await places.now(session)
    message = Message(place=place.ref, id="", author=person.ref, text=text, said_at=now, to_bot=True, unseen=True)
    job = Job(0, uuid4(), "", attempts=1, lapses=0, started_at=now, held_up_for=timedelta())
    turn = Turn(bot, _Page(bot.store), message, place, person, job, paused=False)
    with limits.counted_for(person.id):
        reply = await question.answer_alone(turn, evidence := Evidence(bot, visit.audience, read_at=now))
    await rechecking.check(bot, evidence, visit.actor_now)
    return reply


class _Page(PlainPlatform):
    """A page shows no progress, and nothing is posted to it."""

    name = queue = "web"

    async def post(self, place: Place, envelope: Envelope, part: Part) -> str | None:
        raise RefusedError("A page can't be posted to.")
