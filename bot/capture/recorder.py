"""Stores what a conversation decided, and says so once, with a way to undo it."""

from dataclasses import replace
from datetime import datetime, timedelta
from itertools import pairwise

from bot.capture import reader
from bot.capture.reader import Conversation
from bot.chat.replies import Envelope, Reply
from bot.english.findings import Finding
from bot.remember import related
from bot.remember.confirmation import Confirmation
from bot.turn import audiences, delivery
from bot.turn.bot import Bot
from bot.turn.evidence import Evidence
from memory.access import people, places
from memory.content import write
from memory.database.session import Reader, Session
from memory.errors import NotAllowedError, UnavailableError
from memory.provenance import origins
from memory.text import periods
from memory.text.strings import fingerprint
from memory.values.audience import Audience
from memory.values.entries import ArchivedMessage, as_data
from memory.values.records import Address, Place

# Unthreaded talk is read this far back, and a pause this long starts a new conversation.
_TALK = timedelta(minutes=90)
_PAUSE = timedelta(minutes=45)
_MOST_TALK = 1000


def bursts(lines: list[ArchivedMessage]) -> list[list[ArchivedMessage]]:
    cuts = [n for n, (before, line) in enumerate(pairwise(lines), 1) if line.said_at - before.said_at > _PAUSE]
    return [lines[start:stop] for start, stop in pairwise([0, *cuts, len(lines)]) if lines]


async def _conversation(bot: Bot, evidence: Evidence, place: Place, thread_id: str | None) -> Conversation:
    """A thread, or the last burst of unthreaded talk."""
    if thread_id is not None:
        lines, _ = await evidence.thread(place, thread_id)
    else:
        async with bot.store.reading() as session:
            span = _TALK + timedelta(seconds=bot.settings.quiet_seconds)
            lines = await evidence.unthreaded(session, place, span, _MOST_TALK)
    lines = [line for line in lines if not line.is_answer]
    # In a chat, as in a thread, everyone is in the one conversation.
    return Conversation(
        place, lines if thread_id else (bursts(lines) or [[]])[-1], thread_id is not None or place.kind != "channel"
    )


async def capture(bot: Bot, place: Place, thread_id: str | None) -> int:
    """Returns how many items it recorded."""
    async with bot.store.reading() as session:
        read_at = await places.now(session)
    evidence = Evidence(bot, Audience.alone(place.id))
    conversation = await _conversation(bot, evidence, place, thread_id)
    found = await reader.new_findings(bot, evidence, conversation)
    return await _record(bot, evidence, place, found, read_at) if found else 0


async def as_draft(session: Reader, evidence: Evidence, finding: Finding, address: Address) -> write.Draft:
    line = finding.line
    return write.Draft(
        address,
        as_data(finding.text, **finding.details),
        await people.get(session, line.author_id),
        line.said_at,
        source=write.SaidIn(line.place_id, line.message_id, line.thread_id, line.url),
        method="inferred",
        origins=frozenset(await evidence.origins_of(session, finding.sources)),
    )


async def _record(
    bot: Bot, read: Evidence, place: Place, found: list[tuple[Finding, Address]], read_at: datetime
) -> int:
    drafts = []
    for finding, address in found:
        async with bot.store.reading() as session:
            draft = await as_draft(session, read, finding, address)
        drafts.append(replace(draft, author=await bot.platforms[place.ref.platform].person(draft.author.ref, place)))
    # The note has the place's audience, and shows the items, not their conversation.
    shown = Evidence(bot, await audiences.of_reply(bot, place, None, private=False))
    zone = periods.zone(drafts[-1].author.timezone)
    confirmation = Confirmation(shown, zone, await related.find(bot.store, shown, drafts))
    async with bot.store.transaction() as session:
        await session.lock(place.id)
        if not await origins.intact(session, {origin for draft in drafts for origin in draft.origins}, read_at):
            raise UnavailableError("A message changed while its conversation was read.")
        fresh = [saved for draft in drafts if (saved := await _save(session, draft)) and saved.is_fresh]
        if fresh:
            last = found[-1][0]
            drawn = tuple(await confirmation.draw(session, fresh))
            note = Reply(text="Noted from this conversation. Undo or edit it if I got it wrong.", cards=drawn)
            envelope = Envelope(reply=note, place=place.ref, thread_id=last.line.thread)
            await delivery.add(bot, session, place, last.line.message_id, f"noted/{last.context_type}", envelope, shown)
    return len(fresh)


async def _save(session: Session, draft: write.Draft) -> write.Saved | None:
    try:
        return await write.save(session, draft)
    except NotAllowedError:
        # A guest's word doesn't overwrite a member's: it stands beside it.
        beside = replace(draft.address, context_key=fingerprint(f"{draft.address.context_key} {draft.said_at}"))
        return await write.save(session, replace(draft, address=beside))
