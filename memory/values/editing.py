"""An item as one text that a person can edit: its content, and then a `name: value` line for each other part."""

from collections.abc import Collection
from typing import Any

from memory.text.strings import one_line
from memory.values import kinds
from memory.values.entries import Item, as_data

# These can be added to any item.
USUAL_PARTS = ("why", "rejected", "instead")


def _parts(item: Item) -> dict[str, str]:
    """Its fields that are text. A title that only repeats the content is none."""
    parts = {name: value for name, value in item.data.items() if isinstance(value, str) and value.strip()}
    if one_line(parts.pop("content", ""), 80).startswith(parts.get("title", "").removesuffix("…")):
        parts.pop("title", None)
    parts.pop("owner_id", None)
    return parts


def as_text(item: Item, without: Collection[str] = ()) -> str:
    content = item.data.get("content")
    lines = [content] if isinstance(content, str) and content.strip() else []
    return "\n".join([*lines, *part_lines(item, without)])


def part_lines(item: Item, without: Collection[str] = ()) -> list[str]:
    return [f"{name}: {value}" for name, value in _parts(item).items() if name.casefold() not in without]


def usual_parts(item: Item) -> dict[str, str]:
    """Those that it has, and those that its kind usually has, for a form with a box for each."""
    usual = {kinds.DECISION: ("why", "rejected"), kinds.FAILURE: ("why", "instead")}.get(item.context_type, ())
    return {name: _parts(item).get(name, "") for name in USUAL_PARTS if name in usual or name in _parts(item)}


def from_text(item: Item, text: str) -> dict[str, Any]:
    """The item's data as edited. A part whose line was taken out is dropped, but for the owner."""
    shown = _parts(item)
    names = {name.casefold(): name for name in (*USUAL_PARTS, *shown)}
    lines: dict[str, list[str]] = {(part := "content"): []}
    for line in text.strip().split("\n"):
        label, colon, rest = line.partition(":")
        if colon and (name := names.get(label.strip().casefold())) and name not in lines:
            part, line = name, rest
        lines.setdefault(part, []).append(line)
    typed = {name: value for name, written in lines.items() if (value := "\n".join(written).strip())}
    kept = {name: value for name, value in item.data.items() if name in typed or name == "owner" or name not in shown}
    if isinstance(kept.get("content"), str):
        del kept["content"]
        kept.pop("title", None)
    if typed.get("owner", shown.get("owner")) != shown.get("owner"):
        kept.pop("owner_id", None)
    return (as_data(typed["content"]) if "content" in typed else {}) | kept | typed
