"""Acts on talk that bears on an item: it outdates it, or finishes it."""

from datetime import datetime

from bot.capture import findings, recorder
from bot.capture.findings import Remark
from bot.capture.recorder import Prepared
from bot.chat.replies import Button, Envelope, Line, Reply, Section
from bot.turn import cards, delivery
from bot.turn.bot import Bot
from bot.turn.evidence import Evidence
from memory.content import links, tasks
from memory.database.session import Reader, Session
from memory.errors import NotAllowedError
from memory.queue import unjudged
from memory.text import periods
from memory.values import kinds
from memory.values.audience import Audience
from memory.values.details import Owner
from memory.values.entries import Item
from memory.values.records import Actor, Person, Place


async def doubt(bot: Bot, session: Session, place: Place, evidence: Evidence, update: Prepared) -> bool:
    """Saves what was said as an inference, which marks the old item as possibly outdated, and asks."""
    line, old = update.note.line, update.note.outdates
    assert old is not None
    doubts = await evidence.only().items_among(session, [old.doubted_by] if old.doubted_by else [])
    if any(recorder.repeats(update.note.text, one.content) for one in doubts):
        return False
    if (saved := await recorder.save(session, update)) is None:
        return False
    # Its conflict is asked about here. Only an earlier doubt leaves something more to compare it with.
    for held in await unjudged.hold(session, [] if doubts else [saved.item_id]):
        await unjudged.finish(session, held)
    shown, zone = evidence.only([old]), periods.zone(update.draft.author.timezone)
    new = await shown.item(session, saved.item_id)
    await links.add(session, new, old, "contradicts")
    reply = Reply(
        text=f"Has #{old.id} changed? Until someone says, it is marked as possibly outdated.",
        sections=(
            Section(title="On record", cards=(cards.card(old, zone),)),
            Section(title="Said here", cards=(cards.card(new, zone),)),
        ),
        buttons=tuple(
            Button(label=label, action=action, arguments=(new.id, old.version_id))
            for label, action in (("Update", "update"), ("Still true", "still_true"))
        ),
    )
    envelope = Envelope(reply=reply, place=place.ref, thread_id=line.thread)
    await delivery.add(bot, session, place, line.message_id, f"outdates/{new.id}", envelope, shown)
    return True


def may_close(speaker: Person, place: Place, item: Item) -> bool:
    """With the speaker's own rights. What is said in private closes no one else's task elsewhere."""
    is_theirs = Owner.of(item).id == speaker.ref.id or item.author_id == speaker.id
    if item.place_id != place.id and place.open_to is None and not is_theirs:
        return False
    try:
        tasks.check_close(Actor(speaker, Audience.alone(place.id)), item)
    except NotAllowedError:
        return False
    return True


async def open_since(session: Reader, evidence: Evidence, item: Item) -> datetime:
    """What was said before someone reopened it doesn't close it again."""
    _, changed = await evidence.only().history(session, item.id)
    return max([item.said_at, *(one.at for one in changed if one.action == tasks.REOPENED)])


async def finish(
    bot: Bot, session: Session, place: Place, evidence: Evidence, said: list[tuple[Remark, Person]]
) -> bool:
    """For what one thread's messages say is finished, each with its speaker. False if there was nothing to do."""
    line = said[-1][0].line
    shown, zone, sections = evidence.only(one.line for one, _ in said), await findings.zone_of(session, line), []
    for remark, speaker in said:
        item = next(iter(await shown.items_among(session, [remark.item.id])), None)
        if item is None or item.closed or remark.line.said_at <= await open_since(session, evidence, item):
            continue
        finished = "answered" if item.context_type == kinds.QUESTION else "done"
        if may_close(speaker, place, item):
            await tasks.mark_closed(session, item, speaker.id)
            title, button = f"Closed #{item.id} as {finished}", cards.reopen_button(item.id, sole=len(said) == 1)
        else:
            title, button = f"Is #{item.id} {finished}?", cards.done_button(item)
        proof = Line(text=cards.quote(remark.line, zone), url=remark.line.url)
        sections.append(Section(title=title, lines=(proof,), cards=(cards.card(item, zone, buttons=[button]),)))
    if sections:
        envelope = Envelope(reply=Reply(sections=tuple(sections)), place=place.ref, thread_id=line.thread)
        purpose = f"finished/{sections[0].cards[0].id}"
        await delivery.add(bot, session, place, line.message_id, purpose, envelope, shown)
    return bool(sections)
