"""Compares a place's recent history with the store, and queues the events that never arrived.

Each job reads one page and queues the next, so a restart or a rate limit loses no progress. Pages come newest
first, so what was missed is held until all of it is found, and any `pause` or `resume` among it has taken effect.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

from bot.chat import events, tags
from bot.chat.events import CatchUp, Message
from bot.chat.platform import Changes, RefusedError
from bot.remember import drafts, reactions
from bot.remember.messages import ANSWERED_WITHIN
from bot.runtime import backfill
from bot.turn import actors, jobs, quoting
from bot.turn.bot import Bot
from memory.access import places
from memory.content import archive, documents, edits, traces
from memory.database.session import Session
from memory.provenance import tombstones
from memory.provenance.tombstones import MessageFate
from memory.queue import catch_ups, inbox
from memory.values.records import Place

# Edits and deletions are looked for in what was said this long before the silence, or later.
WINDOW = timedelta(days=14)
_AT_ONCE = 3


async def start_next(bot: Bot, platform: str, *, finishing: int = 0) -> None:
    async with bot.store.transaction() as session:
        room = _AT_ONCE + finishing - await catch_ups.under_way(session, bot.platforms[platform].queue)
        for wanted in await catch_ups.start(session, platform, room) if room > 0 else ():
            earliest = wanted.until - timedelta(days=backfill.DAYS)
            event = CatchUp(
                place=(await places.get(session, wanted.place_id)).ref,
                earliest=earliest,
                since=max(wanted.missed_since - WINDOW, earliest),
                missed_since=wanted.missed_since,
                until=wanted.until,
                is_new=wanted.is_new,
            )
            await bot.enqueue(session, event)
    bot.wake.set()


async def step(bot: Bot, event: CatchUp, read_at: datetime) -> None:
    async with bot.store.writing() as session:
        place = await places.ensure(session, event.place)
        if not event.holds and await inbox.let_go(session, place.id):
            bot.wake.set()
    following = None
    if not event.is_read and (event.step > 0 or await _is_still_in(bot, place, event)):
        place = await actors.locate(bot, event.place)
        following = await _read_page(bot, place, event, read_at) if bot.settings.allows(place) else None
    async with bot.store.transaction() as session:
        if following is not None and (following.switches or not following.is_read):
            following = following if following.holds else await _queue_switches(bot, session, following)
            await bot.enqueue(session, following.model_copy(update={"step": event.step + 1}))
            return
        await inbox.let_go(session, place.id)
        await catch_ups.finish(session, place.id, event.until)
    await start_next(bot, event.place.platform, finishing=1)


async def _queue_switches(bot: Bot, session: Session, event: CatchUp) -> CatchUp:
    """They are barriers, so the next step waits for them."""
    for switch in sorted(event.switches, key=lambda one: one.message.said_at):
        await bot.enqueue(session, switch)
    return event.model_copy(update={"switches": ()})


async def _is_still_in(bot: Bot, place: Place, event: CatchUp) -> bool:
    presence = await bot.platforms[place.ref.platform].presence(place)
    if presence is None:
        return not place.removed
    async with bot.store.transaction() as session:
        await places.set_presence(session, place.id, present=presence == "present", read_at=event.until)
        if presence == "deleted" and not place.removed:
            await bot.enqueue(session, events.PlaceDeleted(place=place.ref, at=event.until))
        elif presence == "present" and place.removed:
            # Whoever was asked about while the bot was out counted as absent.
            await places.announce_change(session, place.id)
            await bot.enqueue(session, events.Invited(place=place.ref, place_kind=place.kind, at=event.until))
    return presence == "present"


async def _read_page(bot: Bot, place: Place, event: CatchUp, read_at: datetime) -> CatchUp:
    """Returns what is to be done next."""
    try:
        page = await bot.platforms[place.ref.platform].changes(place, event)
    except RefusedError:
        # It says nothing of what is there, so nothing is taken for deleted.
        return _next_thread(event, event.threads if event.thread_id else ())
    if event.is_new and not page.is_silent and place.kind != "direct":
        await bot.receive(events.Invited(place=place.ref, place_kind=place.kind, at=event.until))
    switches = await _compare(bot, place, event, page, read_at)
    event = event.model_copy(update={"switches": (*event.switches, *switches), "lively": (*event.lively, *page.lively)})
    threads, seen = list(dict.fromkeys([*event.threads, *page.threads])), (*event.seen, *page.listed)
    if page.cursor:
        return event.model_copy(update={"cursor": page.cursor, "threads": tuple(threads), "seen": seen})
    async with bot.store.reading() as session:
        stored = await traces.stored_between(session, place.id, event.since, event.until)
    here = {message_id for message_id, thread_id in stored if thread_id == event.thread_id}
    for message_id in sorted(here.difference(seen)):
        # A listing can be short without saying so, so the platform is asked about each by itself.
        if await bot.platforms[place.ref.platform].is_deleted(place, message_id, event.thread_id):
            await bot.receive(events.Deleted(place=place.ref, message_id=message_id, thread_id=event.thread_id))
    if event.thread_id is None:
        threads += sorted({thread_id for _, thread_id in stored if thread_id}.difference(threads))
    return _next_thread(event, threads)


def _next_thread(event: CatchUp, threads: Sequence[str]) -> CatchUp:
    thread_id = next(iter((*event.lively, *threads)), None)
    lively, rest = (tuple(one for one in ids if one != thread_id) for ids in (event.lively, threads))
    left = {"lively": lively, "threads": rest, "holds": bool(event.lively), "is_read": thread_id is None}
    return event.model_copy(update={"thread_id": thread_id, "cursor": None, "seen": (), **left})


async def _compare(bot: Bot, place: Place, event: CatchUp, page: Changes, read_at: datetime) -> list[events.Said]:
    """Queues what was missed, but for the messages that may pause or resume, which it returns."""
    recent = sorted(
        (one for one in page.messages if event.since <= one.said_at <= event.until), key=lambda one: one.said_at
    )
    ids = [*(message.id for message in recent), *(deleted.message_id for deleted in page.deleted)]
    async with bot.store.reading() as session:
        known, fates = await traces.known(session, place.id, ids), await tombstones.on_messages(session, place.id, ids)
        partial = await archive.partial(session, place.id, ids)
        had_files = {one.message_id for one in await documents.shared_in(session, place.id, ids)}
    missed: list[events.Event] = [
        one for one in page.deleted if one.message_id in known and not fates[one.message_id].deleted
    ]
    older, showing_more, switches = [], [], []
    for message in recent:
        if message.id in known:
            if edit := await _missed_edit(bot, place, message, fates[message.id], read_at):
                missed.append(edit)
            elif message.files or message.id in had_files or (message.id in partial and not message.edited_at):
                showing_more.append(await bot.platforms[place.ref.platform].resolve(message))
        elif message.said_at >= event.missed_since:
            said = events.Said(message=message, late=message.said_at < event.until - ANSWERED_WITHIN)
            if jobs.may_pause_or_resume(message):
                switches.append(said)
            else:
                missed.append(said)
        else:
            older.append(await bot.platforms[place.ref.platform].resolve(message))
    # What an earlier silence lost is kept as history is: without a word.
    await backfill.keep_read(
        bot, place, [*showing_more, *(one for one in older if not one.to_bot or tags.of(one).tags)]
    )
    async with bot.store.transaction() as session:
        await reactions.keep(session, place, [one for one in recent if drafts.is_archived(bot.settings, one)], read_at)
        for one in missed:
            await bot.enqueue(session, one, held=event.holds and not isinstance(one, events.Deleted))
    return switches


async def _missed_edit(
    bot: Bot, place: Place, message: Message, fate: MessageFate, read_at: datetime
) -> events.Edited | None:
    if message.edited_at is None or fate.outdates(message.edited_at + tombstones.ANNOUNCING):
        return None
    if fate.edited_at is not None and fate.edited_at > read_at:
        return None
    # The times of two quick edits can't be told apart, so the words decide.
    tagged = tags.of(await quoting.screened(bot, await bot.platforms[place.ref.platform].resolve(message)))
    async with bot.store.reading() as session:
        other_tags = await edits.has_other_tags(session, place.id, message.id, {tag.text for tag in tagged.tags})
        same_rest = await traces.says(session, place.id, message.id, tagged.whole, tagged.rest)
    if same_rest is None:
        was_followed = fate.edited_at is not None and fate.edited_at >= message.edited_at
        should_be_there = bool(tagged.whole) and drafts.is_archived(bot.settings, message) and not fate.withheld
        same_rest = was_followed and not should_be_there
    if same_rest and not other_tags:
        return None
    stamps = [message.edited_at, *([fate.edited_at + timedelta(microseconds=1)] if fate.edited_at else [])]
    return events.Edited(message=message.model_copy(update={"edited_at": max(stamps)}))
