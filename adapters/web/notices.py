"""What a page says after a change, and how that is undone. Only a name and numbers travel in the address."""

from collections.abc import Mapping
from typing import NamedTuple

from yarl import URL

PARAMETERS = ("done", "item", "version")
# With the action that takes each back.
_DONE = {
    "edit": ("Corrected.", "undo"),
    "unchanged": ("Nothing was changed.", None),
    "withdrew": ("Corrected. Its copy for the whole organisation is withdrawn. Share publishes these words.", None),
    "forget": ("Forgotten.", "restore"),
    "restore": ("Restored.", None),
    "share": ("Shared with the whole organisation, as this copy.", None),
    "dismiss": ("Dismissed.", None),
    "confirm": ("Marked as still true.", None),
    "undate": ("It has no date now.", None),
    "close": ("Done.", "reopen"),
    "reopen": ("It is open again.", None),
    "replace": ("The newer one now replaces the older.", "unchoose"),
    "both": ("Both stay.", "unchoose"),
    "undo": ("Undone.", None),
    "unchoose": ("Undone.", None),
}


class Notice(NamedTuple):
    text: str
    undo: str | None
    item_id: str
    version_id: str


def address(back: str | None, otherwise: str, done: str, item_id: int, version_id: int | None = None) -> str:
    """`back` is where the form was, if that is a page of ours."""
    try:
        is_ours = (
            back and back.startswith("/") and not back.startswith("//") and back.isprintable() and "\\" not in back
        )
        page = URL(back if back and is_ours else otherwise)
    except ValueError:
        page = URL(otherwise)
    return str(page.update_query(done=done, item=item_id, version=version_id or 0))


def of(query: Mapping[str, str]) -> Notice | None:
    if (found := _DONE.get(query.get("done", ""))) is None:
        return None
    numbers = query.get("item", ""), query.get("version", "")
    return Notice(found[0], found[1] if all(one.isascii() and one.isdigit() for one in numbers) else None, *numbers)
