"""What a reader should know before relying on an entry. Every way of reading shows these same sentences."""

from memory.values import kinds
from memory.values.details import Task
from memory.values.entries import DocumentPart, Entry, Item

_SUPERSEDED = "What was saved from this message has since been forgotten, corrected or replaced."


def of_deadline(item: Item) -> str | None:
    if item.deadline is None or item.closed:
        return None
    if item.context_type in kinds.TO_DO:
        return f"Overdue: it was due {item.deadline}." if item.is_past else f"Due {item.deadline}."
    return f"Expired: it held until {item.deadline}." if item.is_past else f"Holds until {item.deadline}."


def of(entry: Entry) -> list[str]:
    if isinstance(entry, DocumentPart):
        remark = entry.remark if entry.is_read else f"This file was not read. {entry.remark}"
        return [remark] if remark else []
    if not isinstance(entry, Item):
        return [_SUPERSEDED] if entry.superseded else []
    found = [dated] if (dated := of_deadline(entry)) else []
    if entry.replaced_by is not None:
        found.append(f"Replaced by #{entry.replaced_by}.")
    if entry.doubted_by is not None:
        found.append(f"Possibly outdated: #{entry.doubted_by} is newer and seems to say otherwise.")
    if entry.context_type in kinds.TO_DO and Task.of(entry).is_done:
        found.append("This is done.")
    if entry.corrected_by is not None:
        found.append(f"Corrected by {entry.corrected_by}.")
    return found
