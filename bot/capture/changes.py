"""Acts on talk that bears on an item: it outdates it, finishes it, or tries it again."""

from bot.answer import warning
from bot.capture import findings, recorder
from bot.capture.findings import Remark
from bot.capture.recorder import Prepared
from bot.chat.replies import Button, Envelope, Line, Reply, Section
from bot.turn import cards, delivery
from bot.turn.bot import Bot
from bot.turn.evidence import Evidence
from memory.content import links, tasks
from memory.database.session import Session
from memory.errors import NotAllowedError
from memory.queue import outbox, unjudged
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
    # One that is in doubt already has been asked about.
    if old.doubted_by is not None or (saved := await recorder.save(session, update)) is None:
        return False
    for held in await unjudged.hold(session, [saved.item_id]):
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
    await delivery.add(bot, session, place, line.message_id, f"outdates/{old.version_id}", envelope, shown)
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


async def follow(bot: Bot, session: Session, place: Place, evidence: Evidence, remark: Remark, speaker: Person) -> bool:
    """False if there was nothing to do."""
    line, zone = remark.line, await findings.zone_of(session, remark.line)
    if remark.kind == "retry":
        await warning.warn(bot, session, place, line, remark.item, evidence, zone)
        return False
    shown, purpose = evidence.only([line]), f"finished/{remark.item.id}"
    item = next(iter(await shown.items_among(session, [remark.item.id])), None)
    # A message closes a task once, so that Undo holds.
    if item is None or item.closed or await outbox.has(session, place.id, line.message_id, purpose):
        return False
    finished = "answered" if item.context_type == kinds.QUESTION else "done"
    if may_close(speaker, place, item):
        await tasks.mark_closed(session, item, speaker.id)
        text, button = f"Closed #{item.id}, as it is {finished}.", cards.reopen_button(item.id)
    else:
        text, button = f"Is #{item.id} {finished}?", cards.done_button(item)
    reply = Reply(
        text=text,
        sections=(Section(title="Going by", lines=(Line(text=cards.quote(line, zone), url=line.url),)),),
        cards=(cards.card(item, zone, buttons=[button]),),
    )
    envelope = Envelope(reply=reply, place=place.ref, thread_id=line.thread)
    await delivery.add(bot, session, place, line.message_id, purpose, envelope, shown)
    return True
