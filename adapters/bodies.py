"""Puts a message's own text together with what it shows besides, on any platform, saying nothing twice."""

import re
from collections.abc import Iterable, Sequence

from bot.chat.events import Attachment

# In characters, for all of a message's attachments together.
LONGEST = 60_000
MOST_PARTS = 100
MOST_REACTIONS = 500
# What an app draws its own post with. Anything else that it shows is someone else's.
_DRAWN = ("card", "poll", "table")
_WORD = re.compile(r"[^\W_]+")


def lines(parts: Iterable[str | None]) -> str:
    return "\n".join(part.strip("\n") for part in parts if part and not part.isspace())


def row(cells: Iterable[str]) -> str:
    return " | ".join(" ".join(cell.split()) for cell in cells)


def labelled(label: str | None, value: str | None) -> str:
    return f"{label.rstrip(': ')}: {value}" if label and value else label or value or ""


def options(labels: Iterable[str | None]) -> str:
    listed = " / ".join(filter(None, labels))
    return f"Options: {listed}" if listed else ""


def cut(text: str, longest: int = LONGEST) -> str:
    """At a space if there is one, since half of a secret would not be recognised and masked."""
    if len(text) <= longest:
        return text
    end = max(text.rfind(" ", 0, longest), text.rfind("\n", 0, longest))
    return f"{text[: end if end > 0 else longest]}…"


def within_limits(attachments: Iterable[Attachment]) -> tuple[Attachment, ...]:
    """Those that come after the room is used up are not even made."""
    kept: list[Attachment] = []
    room = LONGEST
    for one in attachments:
        kept.append(one.model_copy(update={"text": cut(one.text, room)}))
        room -= len(one.text) + len(one.title or "")
        if room <= 0 or len(kept) == MOST_PARTS:
            break
    return tuple(kept)


def size(text: str, attachments: Sequence[Attachment]) -> int:
    return len(text) + sum(len(one.text) + len(one.title or "") for one in attachments)


def of_app(text: str, attachments: Sequence[Attachment]) -> tuple[str, tuple[Attachment, ...]]:
    """An app's cards are its words. Its `text` may be their headline, a copy of them, or something more."""
    body = lines(dict.fromkeys(one.text for one in attachments if one.kind in _DRAWN))
    return merged(text, body), tuple(one for one in attachments if one.kind not in _DRAWN)


def of_person(text: str, attachments: Sequence[Attachment]) -> tuple[str, tuple[Attachment, ...]]:
    """A card keeps only what the person's own words don't say already."""
    said = _Said(text if any(one.kind == "card" for one in attachments) else "")
    trimmed = (
        one.model_copy(update={"text": said.beyond(one.text)}) if one.kind == "card" else one for one in attachments
    )
    return text, tuple(one for one in trimmed if one.text or one.kind != "card")


def merged(text: str, body: str) -> str:
    return text if not body or _gist(body) in _gist(text) else lines([_Said(body).beyond(text), body])


class _Said:
    def __init__(self, text: str) -> None:
        self._whole = _gist(text)
        self._lines = {_gist(line) for line in text.splitlines() if _WORD.search(line)}

    def beyond(self, text: str) -> str:
        if _gist(text) in self._whole:
            return ""
        return "\n".join(line for line in text.splitlines() if _gist(line) not in self._lines).strip("\n")


def _gist(text: str) -> str:
    """Its words alone, since a copy has other styles and line breaks."""
    return f" {' '.join(_WORD.findall(text.casefold()) or text.split())} "
