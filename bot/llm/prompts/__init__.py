"""Prompts, and the form that stored text takes in them."""

import functools
import json
from collections.abc import Iterable, Sequence
from importlib import resources
from typing import Any

_as_json = json.JSONEncoder(ensure_ascii=False).encode
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


@functools.cache
def load(name: str) -> str:
    return resources.files(__name__).joinpath(f"{name}.md").read_text(encoding="utf-8")


def quoted(value: object) -> str:
    """As JSON, with none of the characters that may be read as the end of a line."""
    text = _as_json(value)
    return text if text.isascii() else text.translate(_LINE_BREAKS)


def titled(title: str, lines: Sequence[str]) -> str:
    return "\n".join([title, *(lines or ["(none)"])])


def section(title: str, records: Iterable[dict[str, Any]]) -> str:
    """A record to a line, as JSON, so that no text can pose as another record or as a heading."""
    return titled(title, [quoted(record) for record in records])
