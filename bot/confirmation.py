"""Says what was saved. It joins the save's own transaction, so "Saved" is never said of what wasn't."""

from bot import cards
from bot.replies import Button, Reply
from bot.saving import Written
from bot.turn import Turn
from memory import entries, items
from memory.audience import Audience
from memory.database import Session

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
    # A confirmation quotes this place only, so it is fit for any audience here.
    audience = Audience.alone(turn.place.id)
    shown, drawn = [], []
    for saved in written.saved[:_MOST_CARDS]:
        item = await entries.get(session, audience, saved.item_id)
        buttons = []
        if saved.version_id is not None and saved.outcome in ("new", "replaced"):
            sole = int(len(written.saved) == 1)
            buttons.append(Button(label="Undo", action="undo", arguments=(item.id, saved.version_id, sole)))
        notes = await _replaced(turn, session, audience, saved)
        if copy := written.published.get(item.id):
            notes.append(f"Shared with the whole organisation as #{copy}.")
        if not item.forgotten:
            shown.append(item)
            drawn.append(cards.card(item, turn.zone, notes=notes, buttons=buttons))
    text = "\n".join([*_lead(written.saved), *dict.fromkeys(written.faults)])
    private = turn.message.unseen or not written.saved
    await turn.reply(session, purpose, Reply(text=text, cards=tuple(drawn)), shown, private=private)


def _lead(saved: list[items.Saved]) -> list[str]:
    fresh = sum(one.outcome in ("new", "replaced") for one in saved)
    if fresh and len(saved) > 1:
        return [f"Saved {fresh} {'item' if fresh == 1 else 'items'}."]
    return [_LEADS[saved[0].outcome]] if saved else []


async def _replaced(turn: Turn, session: Session, audience: Audience, saved: items.Saved) -> list[str]:
    old = await entries.version(session, audience, saved.replaced_version_id) if saved.replaced_version_id else None
    return [f"Replaces {cards.quote(old, turn.zone)}"] if old else []
