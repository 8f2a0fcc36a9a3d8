"""Says what was saved. It joins the save's own transaction, so "Saved" is never said of what wasn't."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import tzinfo

from bot.chat.replies import Button, Card, Reply
from bot.remember.drafts import Written
from bot.remember.related import Relatives
from bot.turn import cards
from bot.turn.turn import Turn
from memory.content import links, read, write
from memory.database import Session
from memory.text import masking
from memory.values import kinds
from memory.values.audience import Audience
from memory.values.records import Address, Entry

_MOST_CARDS = 15
_LEADS = {
    "new": "Saved.",
    "replaced": "Saved.",
    "known": "Already saved.",
    "outdated": "Not saved as current: it has since been changed or forgotten.",
}


async def confirm(turn: Turn, session: Session, written: Written, purpose: str = "saved") -> None:
    if not written.saved and not written.faults:
        return
    audience = written.audience or Audience.alone(turn.place.id)
    drawn, shown = await draw(session, audience, turn.zone, written.saved, written.relatives, written.published)
    text = "\n".join([*_lead(written.saved), *dict.fromkeys(written.faults)])
    private = turn.message.unseen or not written.saved
    await turn.reply(session, purpose, Reply(text=text, cards=tuple(drawn)), shown, private=private)


def _lead(saved: list[write.Saved]) -> list[str]:
    fresh = sum(one.outcome in ("new", "replaced") for one in saved)
    if fresh and len(saved) > 1:
        return [f"Saved {fresh} {'item' if fresh == 1 else 'items'}."]
    return [_LEADS[saved[0].outcome]] if saved else []


async def draw(
    session: Session,
    audience: Audience,
    zone: tzinfo,
    saved: Sequence[write.Saved],
    relatives: Mapping[Address, Relatives],
    published: Mapping[int, int] | None = None,
) -> tuple[list[Card], list[Entry]]:
    """Links each item to its relatives, and returns the cards and all that they quote."""
    drawn: list[Card] = []
    shown: list[Entry] = []
    for one in saved[:_MOST_CARDS]:
        item = await read.get(session, audience, one.item_id)
        if item.forgotten:
            continue
        fresh = one.version_id is not None and one.outcome in ("new", "replaced")
        related = relatives.get(item.address, Relatives()) if fresh else Relatives()
        notes, buttons = [], []
        if one.replaced_version_id and (old := await read.version(session, audience, one.replaced_version_id)):
            notes.append(f"Replaces {cards.quote(old, zone)}")
        if masking.MASK in item.text:
            notes.append(masking.NOTICE)
        if copy := (published or {}).get(item.id):
            notes.append(f"Shared with the whole organisation as #{copy}.")
        if fresh and one.version_id is not None:
            sole = int(len(saved) == 1)
            buttons.append(Button(label="Undo", action="undo", arguments=(item.id, one.version_id, sole)))
            buttons += [Button(label="Edit", action="edit", arguments=(item.id,))] * item.inferred
            buttons += [cards.done_button(item)] * (item.address.context_type == kinds.TASK)
        if item.address.context_type == kinds.FAILURE:
            counted, quoted = await _count(session, audience, item, related.repeated)
            notes, shown = notes + counted, shown + quoted
            buttons += [_choice("Different failure", "both", related.repeated, item)] if related.repeated else []
        drawn.append(cards.card(item, zone, notes=notes, buttons=buttons))
        drawn += [await _conflict(session, item, other, zone) for other in related.contradicted if other.id != copy]
        shown += [item, *related.contradicted]
    return drawn, shown


def _choice(label: str, action: str, new: Entry, old: Entry) -> Button:
    return Button(label=label, action=action, arguments=(new.id, old.version_id or 0))


async def _conflict(session: Session, item: Entry, other: Entry, zone: tzinfo) -> Card:
    # A message kept with "Remember this" can be older than what it contradicts.
    old, new = sorted((other, item), key=lambda one: one.said_at)
    await links.add(session, new, old, "contradicts")
    question = f"This seems to contradict #{item.id}. Does #{new.id} replace #{old.id}, or are both true?"
    buttons = (_choice("Replace", "replace", new, old), _choice("Both true", "both", new, old))
    return cards.card(replace(other, doubted_by=None), zone, notes=[question], buttons=buttons)


async def _count(
    session: Session, audience: Audience, item: Entry, repeated: Entry | None
) -> tuple[list[str], list[Entry]]:
    """A failure that recurs is folded into its first report, for those who can see that."""
    first = repeated or item
    if repeated is not None:
        await links.add(session, repeated, item, "absorbs")
    past = (await links.past(session, audience, [first]))[first.id]
    return [f"Counted with #{first.id}: this has now failed {past.times} times."] * (past.times > 1), [
        first,
        *past.repeats,
    ]
