"""How an entry is shown: its text, and who said it, when and where."""

from collections.abc import Iterable
from datetime import tzinfo

from bot.chat.replies import Button, Card
from memory.content import publishing
from memory.errors import InputError
from memory.text.strings import clip, is_fingerprint, one_line
from memory.values import caveats, kinds
from memory.values.details import Handoff, Task
from memory.values.entries import ArchivedMessage, DocumentPart, Entry, Item

_SHOWN = 700
# What a box to type in can hold.
LONGEST_FORM = 2900


def card(
    entry: Entry,
    zone: tzinfo,
    *,
    passage: str | None = None,
    notes: Iterable[str] = (),
    buttons: Iterable[Button] = (),
) -> Card:
    text, notes = entry.text, [*notes, *caveats.of(entry)]
    if isinstance(entry, Item) and entry.context_type == kinds.TASK and (task := Task.of(entry)).is_plain:
        text = entry.content
        if task.owner.name:
            notes.append(f"Owner: {task.owner.name}")
    if passage and len(text) > _SHOWN and not text.startswith(passage):
        text = f"…{passage}"
    return Card(
        id=entry.id,
        label=" · ".join(label(entry)),
        text=clip(text, _SHOWN),
        byline=" · ".join(byline(entry, zone)),
        url=entry.url,
        notes=tuple(notes),
        buttons=tuple(buttons),
    )


def handoff_card(item: Item, zone: tzinfo, buttons: Iterable[Button] = ()) -> Card:
    """In a line, with Accept."""
    handoff, accept = Handoff.of(item), Button(label="Accept", action="accept", arguments=(item.id, item.version_id))
    text = f"For {handoff.recipient.name or 'anyone'}: {handoff.headline}"
    return card(item, zone, buttons=[accept, *buttons]).model_copy(update={"text": one_line(text, 300)})


def done_button(item: Item) -> Button:
    return Button(label="Done", action="done", arguments=(item.id,))


def reopen_button(item_id: int, label: str = "Undo", *, sole: bool = True) -> Button:
    """A post about this item alone is rewritten by the click."""
    return Button(label=label, action="reopen", arguments=(item_id,) if sole else (item_id, 0))


def share_button(item: Item) -> Button:
    return Button(label="Share", action="share", arguments=(item.id, publishing.seal(item)))


def label(entry: Entry) -> list[str]:
    parts = [f"#{entry.id} {entry.kind}"]
    if isinstance(entry, DocumentPart):
        return parts + entry.citation
    if not isinstance(entry, Item):
        return parts
    if not is_fingerprint(entry.key):
        parts.append(f"{entry.topic}/{entry.key}")
    flags = {
        "inferred": entry.inferred,
        "organisation-wide": entry.organisation_wide,
        "forgotten": entry.forgotten,
        "accepted": entry.context_type == kinds.HANDOFF and Handoff.of(entry).is_accepted,
    }
    return parts + [flag for flag, holds in flags.items() if holds]


def byline(entry: Entry, zone: tzinfo) -> list[str]:
    from_bot = isinstance(entry, ArchivedMessage) and entry.from_bot
    parts = [f"{entry.author} (bot)" if from_bot else entry.author, day(entry, zone)]
    if entry.source and entry.source.channel_name:
        parts.append(f"#{entry.source.channel_name}")
    return parts


def day(entry: Entry, zone: tzinfo) -> str:
    return entry.said_at.astimezone(zone).date().isoformat()


def quote(entry: Entry, zone: tzinfo) -> str:
    return f"“{one_line(entry.text, 300)}” ({entry.author}, {day(entry, zone)})"


def form(item: Item, text: str) -> str:
    """For a box in which to correct it. What a box cut off would be lost on saving."""
    if len(text) > LONGEST_FORM:
        raise InputError(f"#{item.id} is too long to correct here. Save it again under its key, or forget it.")
    return text
