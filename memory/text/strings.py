"""Small things done to text before it is stored or shown."""

import hashlib
import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, Literal

# Bookkeeping, which would only be noise in a search or a prompt.
_UNREAD = ("importance", "context_pointers", "owner_id")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
# A run of what may be combining marks, or may decompose into them. No script stacks so many on one letter.
_MARKS = re.compile(r"(?:[^\w\s\x00-\x7f]|[\uff9e\uff9f]){64}")


def storable(text: str) -> str:
    """Text that PostgreSQL accepts."""
    return _UNSTORABLE.sub("\ufffd", text).replace("\r\n", "\n")


def normalised(form: Literal["NFC", "NFKC", "NFKD"], text: str) -> str:
    """Python sorts a run of combining marks in quadratic time, so a very long one is normalised in pieces."""
    if text.isascii():
        return text
    cuts = [0, *(found.end() for found in _MARKS.finditer(text)), len(text)]
    return "".join(unicodedata.normalize(form, text[start:stop]) for start, stop in pairwise(cuts))


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def one_line(text: str, limit: int) -> str:
    return clip(" ".join(text[: limit * 8].split()), limit)


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def digest(*parts: str) -> str:
    return hashlib.sha256("\x1f".join(parts).encode(errors="replace")).hexdigest()


def fingerprint(text: str) -> str:
    """The same for two spellings that differ only in case, spacing or a closing full stop."""
    return digest(" ".join(normalised("NFKC", text).casefold().split()).rstrip(".!。 "))[:16]


def is_fingerprint(key: str) -> bool:
    """Whether a key was made from the item's text, and so means nothing to a person."""
    return re.fullmatch("[0-9a-f]{16}", key) is not None


def readable(data: dict[str, Any]) -> str:
    """An item's data as the text that is searched, shown and given to the model."""
    title, content = data.get("title"), data.get("content")
    lines = [value for value in (title, content) if isinstance(value, str) and value.strip()]
    if len(lines) == 2 and " ".join(lines[1].split()).startswith(lines[0].removesuffix("…")):
        del lines[0]
    for name, value in data.items():
        if not (name in ("title", "content") and isinstance(value, str)) and name not in _UNREAD:
            lines.extend(_labelled(name.replace("_", " "), value))
    return "\n".join(lines)


def _labelled(label: str, value: Any) -> Iterator[str]:
    # A label is repeated for every value under it.
    label = label[-60:]
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _labelled(f"{label} {name.replace('_', ' ')}", inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _labelled(label, inner)
    elif value is not None and value != "":
        yield f"{label}: {value}"


def split(text: str, limit: int) -> list[tuple[int, int]]:
    """Spans of at most `limit` characters that cover the text, cut at the most natural break in reach."""
    spans = []
    start = 0
    while len(text) - start > limit:
        stop = start + limit
        for boundary in ("\n\n", "\n", ". ", "。", " "):
            if (found := text.rfind(boundary, start + limit // 2, stop)) >= 0:
                stop = found + len(boundary)
                break
        spans.append((start, stop))
        start = stop
    return [*spans, (start, len(text))]


def printable(text: str) -> str:
    """For a terminal, where stored text must not be able to move the cursor or retitle the window."""
    return re.sub("[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text)
