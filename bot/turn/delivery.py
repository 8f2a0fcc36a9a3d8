"""From the outbox to the platform: check the audience again, then post each part once."""

import json
import logging
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from bot import metrics
from bot.chat.events import Post
from bot.chat.platform import Part, Platform, RefusedError, UnclearError
from bot.chat.replies import Envelope, Reply
from bot.turn import audiences
from bot.turn.bot import Bot
from bot.turn.evidence import Evidence
from memory.access import people, places
from memory.content import archive
from memory.database.session import Session
from memory.errors import UnavailableError
from memory.provenance import origins
from memory.queue import outbox
from memory.queue.inbox import Job
from memory.text import offloading
from memory.values.records import Origin, Place, Ref

_CHANGED = "What I was about to show, or who can see it, changed just now, so I held my reply back. Please ask again."
# The purpose of a reply that leaves the conversation where it was.
ASIDE = "aside"
_WORDS = {"reply", "transcript"}
_SELF = Ref("teamlore", "", "teamlore")
logger = logging.getLogger(__name__)


async def add(
    bot: Bot,
    session: Session,
    place: Place,
    message_id: str,
    purpose: str,
    envelope: Envelope,
    evidence: Evidence | None = None,
) -> None:
    """A message gets one reply for each purpose, however often this is called.

    A reply without evidence holds no stored text. With it, all that was read is checked again before posting.
    """
    if evidence is not None and evidence.private and not envelope.private:
        raise ValueError("What was read for one person can't be posted for all.")
    made_from, made_at = (await evidence.origins(session), evidence.read_at) if evidence else ((), None)
    routing, payload = envelope.model_dump_json(exclude=_WORDS), envelope.model_dump_json(include=_WORDS)
    cited = None if envelope.private or purpose == ASIDE else envelope.reply.cited
    reply_id = await outbox.add(
        session, place.id, message_id, purpose, routing, payload, made_from, made_at, envelope.thread_id, cited
    )
    if reply_id is not None:
        await bot.enqueue(session, Post(place=place.ref, reply_id=reply_id, thread_id=envelope.thread_id), place)


async def deliver(bot: Bot, job: Job, event: Post) -> None:
    async with bot.store.reading() as session:
        unsent = await outbox.unsent(session, event.reply_id)
        if unsent is None:
            return
        place = await places.get(session, unsent.place_id)
    envelope = Envelope.model_validate(json.loads(unsent.routing) | json.loads(unsent.payload or "{}"))
    if unsent.payload is None or not await _still_allowed(bot, job, place, envelope, unsent):
        await _withhold(bot, place, envelope, unsent)
        return
    try:
        await _post_parts(bot, job, place, envelope, unsent)
    except RefusedError as error:
        logger.warning("A reply in place %s was refused: %s", place.id, error)
        async with bot.store.writing() as session:
            await _end(session, unsent, "refused")
        return
    async with bot.store.transaction() as session:
        if envelope.transcript and bot.settings.archive_days != 0:
            await _keep_answer(session, place, envelope, unsent)
        await _end(session, unsent, "sent")


async def _withhold(bot: Bot, place: Place, envelope: Envelope, unsent: outbox.Unsent) -> None:
    ending = await _earlier_ending(bot.platforms[place.ref.platform], place, envelope, unsent)
    async with bot.store.transaction() as session:
        await _end(session, unsent, ending or "withheld")
        if ending is None and envelope.answers is not None:
            notice = envelope.model_copy(update={"reply": Reply(text=_CHANGED), "transcript": "", "amends": False})
            await add(bot, session, place, str(unsent.id), "withheld", notice)


async def _earlier_ending(
    platform: Platform, place: Place, envelope: Envelope, unsent: outbox.Unsent
) -> outbox.Ending | None:
    """An earlier try may have posted it all, and then it would be untrue to say that it was held back."""
    left = (len(await _bodies(platform, envelope, unsent)) if unsent.payload else 1) - unsent.parts_sent
    if left == 1 and unsent.sending_since is not None:
        last = _part(envelope, unsent, unsent.parts_sent, {}, unsent.first_post_id)
        try:
            left -= bool(await platform.find_post(place, envelope, last, unsent.sending_since))
        except RefusedError:
            return "unclear"
    return "sent" if left <= 0 else None


async def _bodies(platform: Platform, envelope: Envelope, unsent: outbox.Unsent) -> Sequence[dict[str, Any]]:
    return await offloading.by_size(len(unsent.payload or ""), lambda: platform.render(envelope))


def _part(envelope: Envelope, unsent: outbox.Unsent, number: int, body: dict[str, Any], first_id: str | None) -> Part:
    # A long reply at the top level goes on in its own thread.
    return Part(body, f"{unsent.id}/{number}", envelope.thread_id or (None if envelope.private else first_id))


async def _end(session: Session, unsent: outbox.Unsent, ending: outbox.Ending) -> None:
    await outbox.end(session, unsent.id, ending)
    metrics.REPLIES.labels(ending).inc()
    if ending == "sent":
        metrics.REPLY_SECONDS.observe((datetime.now(UTC) - unsent.made_at).total_seconds())


async def _still_allowed(bot: Bot, job: Job, place: Place, envelope: Envelope, unsent: outbox.Unsent) -> bool:
    if not unsent.made_from:
        return True
    elsewhere = [origin for origin in unsent.made_from if origin.place_id != place.id]
    audience = (
        await audiences.of_reply(bot, place, envelope.asker, private=envelope.private, job=job) if elsewhere else None
    )
    async with bot.store.writing() as session:
        if audience is not None and not await origins.visible(session, audience, elsewhere):
            return False
        return await origins.intact(session, unsent.made_from, unsent.made_at)


async def _post_parts(bot: Bot, job: Job, place: Place, envelope: Envelope, unsent: outbox.Unsent) -> None:
    platform, first_post_id, doubt = bot.platforms[place.ref.platform], unsent.first_post_id, unsent.sending_since
    for number, body in enumerate(await _bodies(platform, envelope, unsent)):
        if number < unsent.parts_sent:
            continue
        part = _part(envelope, unsent, number, body, first_post_id)
        post_id, unclear = None, False
        if doubt is not None:
            try:
                post_id = await platform.find_post(place, envelope, part, doubt)
            except RefusedError:
                unclear = True
        if post_id is None and not unclear:
            async with bot.store.writing() as session:
                if not await outbox.begin_sending(session, job, unsent.id, number, doubt):
                    raise UnavailableError("Another worker is posting this reply.")
            post_id = await _post(bot, platform, place, envelope, unsent, part)
        async with bot.store.writing() as session:
            await outbox.advance(session, unsent.id, number + 1, post_id, unclear=unclear)
        first_post_id, doubt = first_post_id or post_id, None


async def _post(
    bot: Bot, platform: Platform, place: Place, envelope: Envelope, unsent: outbox.Unsent, part: Part
) -> str | None:
    try:
        return await platform.post(place, envelope, part)
    except UnclearError:
        raise
    except UnavailableError:
        async with bot.store.writing() as session:
            await outbox.not_sent(session, unsent.id)
        raise


async def _keep_answer(session: Session, place: Place, envelope: Envelope, unsent: outbox.Unsent) -> None:
    await session.lock(place.id)
    asker = await people.find(session, envelope.asker) if envelope.asker else None
    made_from = [*unsent.made_from, Origin(place.id, None, envelope.answers, asker.id if asker else None)]
    if await origins.intact(session, made_from, unsent.made_at):
        author = await people.ensure(session, _SELF, "Teamlore")
        line = archive.Line(
            str(unsent.id), envelope.thread_id, author.id, envelope.transcript, unsent.made_at, "answer"
        )
        await archive.add_answer(session, place, line, made_from)
