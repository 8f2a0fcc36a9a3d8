"""Stores what a conversation decided, and says so once, with a way to undo it."""

from dataclasses import replace
from datetime import datetime, timedelta
from itertools import pairwise

from bot.capture import reader
from bot.capture.reader import Conversation
from bot.chat.replies import Envelope, Reply
from bot.english import rules
from bot.english.findings import Finding, message_id
from bot.remember import confirmation, related
from bot.turn import delivery, transcript
from bot.turn.bot import Bot
from memory.access import people, places
from memory.content import archive, write
from memory.errors import NotAllowedError, UnavailableError
from memory.provenance import origins
from memory.text import periods
from memory.text.strings import fingerprint
from memory.values.audience import Audience
from memory.values.records import Address, Entry, Origin, Person, Place

# Unthreaded talk is read this far back, and a pause this long starts a new conversation.
_TALK = timedelta(minutes=90)
_PAUSE = timedelta(minutes=45)
_MOST_TALK = 1000


def bursts(lines: list[Entry]) -> list[list[Entry]]:
    cuts = [n for n, (before, line) in enumerate(pairwise(lines), 1) if line.said_at - before.said_at > _PAUSE]
    return [lines[start:stop] for start, stop in pairwise([0, *cuts, len(lines)]) if lines]


async def conversation_at(bot: Bot, place: Place, thread_id: str | None, latest: Entry | None = None) -> Conversation:
    """A thread, or the last burst of unthreaded talk. `latest` is added if it isn't there yet."""
    audience = Audience.alone(place.id)
    if thread_id is not None:
        lines, _ = await transcript.read(bot, place, thread_id, audience)
    else:
        async with bot.store.reading() as session:
            lines = await archive.unthreaded(
                session, audience, place.id, _TALK + timedelta(seconds=bot.settings.quiet_seconds), _MOST_TALK
            )
    if latest is not None and message_id(latest) not in map(message_id, lines):
        lines.append(latest)
    lines = [line for line in lines if not transcript.is_answer(line)]
    # In a chat, as in a thread, everyone is in the one conversation.
    return Conversation(
        place, lines if thread_id else (bursts(lines) or [[]])[-1], thread_id is not None or place.kind != "channel"
    )


async def capture(
    bot: Bot, place: Place, thread_id: str | None, *, latest: Entry | None = None, only_marked: bool = False
) -> int:
    """Returns how many items it recorded. `only_marked` takes just `decision:` lines, and waits for no model."""
    async with bot.store.reading() as session:
        read_at = await places.now(session)
    conversation = await conversation_at(bot, place, thread_id, latest)
    found = await reader.new_findings(bot, conversation, use_model=not only_marked)
    found = [(finding, address) for finding, address in found if not only_marked or rules.marked(finding.line.text)]
    return await _record(bot, place, found, read_at) if found else 0


def as_draft(finding: Finding, address: Address, author: Person) -> write.Draft:
    source = finding.line.source
    assert source is not None
    return write.Draft(
        address,
        write.as_data(finding.text, **finding.details),
        author,
        finding.line.said_at,
        source=write.SaidIn(source.place_id, source.message_id, source.thread_id, source.url),
        method="inferred",
        origins=frozenset(
            Origin(line.address.place_id, None, message_id(line), line.author_id) for line in finding.evidence
        ),
    )


async def _record(bot: Bot, place: Place, found: list[tuple[Finding, Address]], read_at: datetime) -> int:
    platform = bot.platforms[place.ref.platform]
    audience = await platform.audience(place, None, private=False)
    drafts = []
    for finding, address in found:
        async with bot.store.reading() as session:
            author = await people.get(session, finding.line.author_id)
        drafts.append(as_draft(finding, address, await platform.person(author.ref, place)))
    relatives = await related.find(bot.store, audience, drafts)
    async with bot.store.transaction() as session:
        await session.lock(place.id)
        if not await origins.intact(session, {origin for draft in drafts for origin in draft.origins}, read_at):
            raise UnavailableError("A message changed while its conversation was read.")
        saved = []
        for draft in drafts:
            try:
                saved.append(await write.save(session, draft))
            except NotAllowedError:
                # A guest's word doesn't overwrite a member's: it stands beside it.
                beside = replace(draft.address, context_key=fingerprint(f"{draft.address.context_key} {draft.said_at}"))
                saved.append(await write.save(session, replace(draft, address=beside)))
        fresh = [one for one in saved if one is not None and one.outcome in ("new", "replaced")]
        if fresh:
            line = found[-1][0].line
            drawn, shown = await confirmation.draw(
                session, audience, periods.zone(drafts[-1].author.timezone), fresh, relatives
            )
            note = Reply(text="Noted from this conversation. Undo or edit it if I got it wrong.", cards=tuple(drawn))
            assert line.source is not None
            envelope = Envelope(reply=note, place=place.ref, thread_id=line.source.thread_id or message_id(line))
            purpose = f"noted/{found[-1][0].context_type}"
            await delivery.add(
                bot, session, place, message_id(line), purpose, envelope, await origins.of(session, shown)
            )
    return len(fresh)
