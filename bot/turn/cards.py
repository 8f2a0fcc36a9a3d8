"""How an entry is shown: its text, and who said it, when and where."""

from collections.abc import Iterable
from datetime import tzinfo

from bot.chat.replies import Button, Card
from memory.content import tasks
from memory.text.strings import clip, is_fingerprint, one_line
from memory.values import kinds
from memory.values.records import Entry

_SHOWN = 700


def card(
    entry: Entry,
    zone: tzinfo,
    *,
    passage: str | None = None,
    notes: Iterable[str] = (),
    buttons: Iterable[Button] = (),
) -> Card:
    text, notes = entry.text, [*notes, *caveats(entry)]
    if entry.address.context_type == kinds.TASK and entry.data.keys() <= {"title", "content", "owner", "owner_id"}:
        text = entry.content
        notes += [f"Owner: {entry.data['owner']}"] if "owner" in entry.data else []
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


def caveats(entry: Entry) -> list[str]:
    doubt = f"Possibly outdated: #{entry.doubted_by} is newer and seems to say otherwise."
    done = entry.kind in (kinds.TASK, kinds.QUESTION) and tasks.is_closed(entry)
    return [doubt] * (entry.doubted_by is not None) + ["This is done."] * done


def done_button(item: Entry) -> Button:
    return Button(label="Done", action="done", arguments=(item.id,))


def label(entry: Entry) -> list[str]:
    parts = [f"#{entry.id} {entry.kind}"]
    if entry.is_item and not is_fingerprint(entry.address.context_key):
        parts.append(f"{entry.address.feature_name}/{entry.address.context_key}")
    flags = {
        "inferred": entry.inferred,
        "organisation-wide": entry.organisation_wide,
        "forgotten": entry.forgotten,
    }
    flags["accepted"] = entry.kind == kinds.HANDOFF and tasks.is_closed(entry)
    return parts + [flag for flag, holds in flags.items() if holds]


def byline(entry: Entry, zone: tzinfo) -> list[str]:
    parts = [f"{entry.author} (bot)" if entry.from_bot else entry.author, day(entry, zone)]
    if entry.source and entry.source.channel_name:
        parts.append(f"#{entry.source.channel_name}")
    return parts


def day(entry: Entry, zone: tzinfo) -> str:
    return entry.said_at.astimezone(zone).date().isoformat()


def quote(entry: Entry, zone: tzinfo) -> str:
    return f"“{one_line(entry.text, 300)}” ({entry.author}, {day(entry, zone)})"
