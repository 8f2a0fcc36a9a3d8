"""The review page."""

import asyncio
from contextlib import suppress

from aiohttp import web

from adapters.web.visit import Visit, redirect
from memory.content import feedback
from memory.errors import NotAllowedError, NotFoundError, TeamloreError
from memory.values.records import Person, Place
from memory.views import review

_SHOWN = 25
# Each visit asks the platforms about this many authors, and waits this long for them.
_ASKED, _PATIENCE_SECONDS = 25, 2


async def _who_left(visit: Visit) -> list[int]:
    async with visit.bot.store.reading() as session:
        authors = await review.authors(session, visit.audience)
    statuses = {person.id: person.status for person, _ in authors}

    async def ask(person: Person, place: Place) -> None:
        if (platform := visit.bot.platforms.get(person.ref.platform)) and place.ref.platform == person.ref.platform:
            with suppress(TeamloreError, TimeoutError):
                async with asyncio.timeout(_PATIENCE_SECONDS):
                    statuses[person.id] = (await platform.person(person.ref, place)).status

    await asyncio.gather(*(ask(*author) for author in authors[:_ASKED]))
    return [person_id for person_id, status in statuses.items() if status == "gone"]


async def show(visit: Visit) -> web.Response:
    left = await _who_left(visit)
    async with visit.bot.store.reading() as session:
        found = {
            "conflicts": await review.conflicts(session, visit.audience, _SHOWN + 1),
            "inferred": await review.unconfirmed(session, visit.audience, _SHOWN + 1),
            "stale": await review.stale(session, visit.audience, left, _SHOWN + 1),
            "unanswered": await review.questions(session, visit.audience, "unanswered", _SHOWN + 1),
            "unhelpful": await review.questions(session, visit.audience, "unhelpful", _SHOWN + 1),
        }
    return visit.page("review.html", left=left, shown=_SHOWN, old_days=review.OLD.days, **found)


async def dismiss(visit: Visit) -> web.Response:
    question_id = int(visit.request.match_info["id"])
    if not visit.actor.person.is_member:
        raise NotAllowedError("Guests can't dismiss a question. Ask a full member.")
    async with visit.bot.store.writing() as session:
        if not await review.sees_question(session, visit.audience, question_id):
            raise NotFoundError(question_id)
        await feedback.dismiss(session, question_id)
    return redirect("/review?done=dismiss")
