"""Says what was saved. It joins the save's own transaction, so "Saved" is never said of what wasn't."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import tzinfo

from bot.chat.events import Compare, Message
from bot.chat.replies import Button, Card, Reply
from bot.remember import related
from bot.remember.drafts import Written
from bot.remember.related import Relatives
from bot.turn import cards
from bot.turn.bot import Bot
from bot.turn.evidence import Evidence
from bot.turn.turn import Turn
from memory.content import links, write
from memory.database.session import Session
from memory.queue import unjudged
from memory.text import masking
from memory.values import kinds
from memory.values.audience import Audience
from memory.values.entries import Item
from memory.values.records import Address, Place

_MOST_CARDS = 15
_LEADS = {
    "new": "Saved.",
    "replaced": "Saved.",
    "known": "Already saved.",
    "outdated": "Not saved as current: it has since been changed or forgotten.",
}


@dataclass(frozen=True)
class Confirmation:
    evidence: Evidence
    zone: tzinfo
    # What the items bear on, as far as the evidence's audience can see.
    relatives: Mapping[Address, Relatives] = field(default_factory=dict)

    @classmethod
    async def prepare(cls, turn: Turn, drafts: Sequence[write.Draft] = ()) -> "Confirmation":
        """Relatives are looked for before the save, so that no lock is held meanwhile."""
        if not drafts:
            return cls(Evidence(turn.bot, Audience.alone(turn.place.id)), turn.zone)
        evidence = await turn.evidence(private=turn.message.unseen, waits=False)
        # The save itself may purge what it shows, and that must not hold its confirmation back.
        evidence.read_at = None
        return cls(evidence, turn.zone, await related.find(turn.bot, evidence, drafts))

    async def send(self, turn: Turn, session: Session, written: Written, purpose: str = "saved") -> None:
        if not written.saved and not written.faults:
            return
        drawn = await self.draw(session, written.saved, written.published)
        text = "\n".join([*_lead(written.saved), *dict.fromkeys(written.faults)])
        private = turn.message.unseen or not written.saved
        notes = tuple(filter(None, [turn.platform.why_closed(turn.place) if drawn else None]))
        await turn.reply(
            session, purpose, Reply(text=text, cards=tuple(drawn), notes=notes), self.evidence, private=private
        )
        await compare_later(turn.bot, session, turn.place, written.saved, turn.message)

    async def draw(
        self, session: Session, saved: Sequence[write.Saved], published: Mapping[int, int] | None = None
    ) -> list[Card]:
        """Links each item to its relatives, and returns the cards."""
        drawn: list[Card] = []
        for one in saved[:_MOST_CARDS]:
            item = await self.evidence.item(session, one.item_id)
            if item.forgotten:
                continue
            copy = (published or {}).get(item.id)
            relatives = (
                self.relatives.get(item.address, Relatives()) if one.is_fresh and one.version_id else Relatives()
            )
            notes, buttons = await self._notes(session, item, one, copy), _buttons(item, one, sole=len(saved) == 1)
            if one.withdrawn and not copy:
                notes.append(f"Its shared copy, #{one.withdrawn[0]}, is withdrawn. Share publishes these words.")
                buttons.append(cards.share_button(item))
            if relatives.repeated:
                await links.add(session, relatives.repeated, item, "absorbs")
                buttons.append(_different(item, relatives.repeated))
            if item.context_type == kinds.FAILURE:
                notes += await self._count(session, relatives.repeated or item)
            drawn.append(cards.card(item, self.zone, notes=notes, buttons=buttons))
            others = [other for other in relatives.contradicted if other.id not in (copy, *one.withdrawn)]
            drawn += filter(None, [await self.conflict(session, item, other) for other in others])
        return drawn

    async def _notes(self, session: Session, item: Item, saved: write.Saved, copy: int | None) -> list[str]:
        notes = []
        if saved.replaced_version_id and (old := await self.evidence.version(session, saved.replaced_version_id)):
            notes.append(f"Replaces {cards.quote(old, self.zone)}")
        if masking.MASK in item.text:
            notes.append(masking.NOTICE)
        if copy:
            notes.append(f"Shared with the whole organisation as #{copy}.")
        return notes

    async def conflict(self, session: Session, item: Item, other: Item) -> Card | None:
        """Links the two and asks which holds, unless that has been asked before."""
        # A message kept with "Remember this" can be older than what it contradicts.
        old, new = sorted((other, item), key=lambda one: one.said_at)
        if not await links.add(session, new, old, "contradicts"):
            return None
        question = f"This seems to contradict #{item.id}. Does #{new.id} replace #{old.id}, or are both true?"
        return cards.card(replace(other, doubted_by=None), self.zone, notes=[question], buttons=choices(new.id, old))

    async def repetition(self, session: Session, item: Item, first: Item) -> Card | None:
        """A failure that recurs is folded into its first report, for those who can see that."""
        if not await links.add(session, first, item, "absorbs"):
            return None
        return cards.card(first, self.zone, notes=await self._count(session, first), buttons=[_different(item, first)])

    async def _count(self, session: Session, first: Item) -> list[str]:
        times = (await self.evidence.past(session, first)).times
        return [f"Counted with #{first.id}: this has now failed {times} times."] if times > 1 else []


async def compare_later(
    bot: Bot, session: Session, place: Place, saved: Sequence[write.Saved], saved_by: Message | None = None
) -> None:
    """Has the model compare the items with the others once they are committed, and ask about a conflict."""
    if bot.reader is None or not (fresh := [one for one in saved if one.is_fresh]):
        return
    if held := await unjudged.hold(session, [one.item_id for one in fresh], asks=True):
        ids, by = tuple(one.item_id for one in held), saved_by and saved_by.reduced_to("")
        await bot.enqueue(session, Compare(place=place.ref, item_ids=ids, after=str(fresh[0].version_id), saved_by=by))


def _lead(saved: list[write.Saved]) -> list[str]:
    fresh = sum(one.is_fresh for one in saved)
    if fresh and len(saved) > 1:
        return [f"Saved {fresh} {'item' if fresh == 1 else 'items'}."]
    return [_LEADS[saved[0].outcome]] if saved else []


def _buttons(item: Item, saved: write.Saved, *, sole: bool) -> list[Button]:
    if not saved.is_fresh or saved.version_id is None:
        return []
    buttons = [Button(label="Undo", action="undo", arguments=(item.id, saved.version_id, int(sole)))]
    if item.inferred or item.context_type == kinds.DECISION:
        buttons.append(Button(label="Edit", action="edit", arguments=(item.id,)))
    if item.context_type == kinds.TASK:
        buttons.append(cards.done_button(item))
    if item.deadline is not None:
        buttons.append(Button(label="Remove date", action="undate", arguments=(item.id,)))
    return buttons


def choices(new_id: int, old: Item) -> list[Button]:
    return [
        Button(label=label, action=action, arguments=(new_id, old.version_id))
        for label, action in (("Replace", "replace"), ("Both true", "both"))
    ]


def _different(item: Item, first: Item) -> Button:
    return Button(label="Different failure", action="both", arguments=(first.id, item.version_id))
