"""The review page."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from aiohttp import web

from adapters.web import notices
from adapters.web.drawing import redirect
from adapters.web.paging import Paging
from adapters.web.visit import Visit
from memory.content import feedback
from memory.errors import NotAllowedError, NotFoundError, TeamloreError
from memory.values.entries import Entry
from memory.values.records import Person, Place
from memory.views import review
from memory.views.listing import Listing

_PREVIEW, _PAGE = 5, 25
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
    """The start of every list, or with `list` one of them a page at a time."""
    left, actor, chosen = await _who_left(visit), visit.actor, visit.asked("list")
    paging = visit.paging(_PAGE) if chosen else Paging("page", 1, _PREVIEW)
    span = paging.size, paging.skip
    async with visit.bot.store.reading() as session:
        listings: dict[str, Listing[Entry]] = {
            "inferred": await review.unconfirmed(session, actor, *span),
            "stale": await review.stale(session, actor, left, *span),
            "unanswered": await review.questions(session, visit.audience, "unanswered", *span),
            "unhelpful": await review.questions(session, visit.audience, "unhelpful", *span),
            "forgotten": await review.forgotten(session, visit.audience, *span),
        }
        lists: dict[str, tuple[Sequence[object], int]] = {"conflicts": await review.conflicts(session, actor, *span)}
    found = lists | {name: (one.entries, one.total) for name, one in listings.items()}
    return visit.page("review.html", left=left, lists=found, chosen=chosen, paging=paging, old_days=review.OLD.days)


async def dismiss(visit: Visit) -> web.Response:
    question_id = int(visit.request.match_info["id"])
    if not visit.actor.person.is_member:
        raise NotAllowedError("Guests can't dismiss a question. Ask a full member.")
    async with visit.bot.store.writing() as session:
        if not await review.sees_question(session, visit.audience, question_id):
            raise NotFoundError(question_id)
        await feedback.dismiss(session, question_id)
    return redirect(notices.address(visit.form.get("back"), "/review", "dismiss", question_id))
