"""Reads JSON and JSON Lines, keeping each row's line."""

import json
import re
from typing import Any

from adapters.files.rows import Rows

_DECODER = json.JSONDecoder()
_BETWEEN = re.compile(r"(?:[\s,\ufeff]|(?://|#)[^\n]*)*")
# A list under a single name, as in {"items": [...]}.
_WRAPPED = re.compile(r'\{\s*"(?!context_|open_questions)[^"\\]{1,40}"\s*:\s*\[\s*(?=[{\]])')
# Where another row could begin: a line that opens an object, no further in than the broken one did.
_NEXT_ROW = r"\n[ \t]{0,%d}(?=\{)"


class _Uncounted(str):
    """A JSON error counts the lines before it, which makes a file of broken rows take quadratic time."""

    def count(self, *_: Any) -> int:
        return 0


def looks_like_json(text: str) -> bool:
    return re.match(r'\s*(\{\s*["}\']|\[\s*[{\["\]\d])', text[_skip(text, 0) :][:1000]) is not None


def read(text: str, rows: Rows) -> None:
    """A row that is not valid JSON is reported, and reading goes on at the next."""
    start = _skip(text, 0)
    wrapped = _WRAPPED.match(text, start)
    closing = "]}" if wrapped else "]" if text[start] == "[" else ""
    position = wrapped.end() if wrapped else start + len(closing)
    line, counted, source = 1, 0, _Uncounted(text)
    while (position := _skip(text, position)) < len(text):
        line, counted = line + text.count("\n", counted, position), position
        if closing and text[position] == closing[0]:
            closing, position = closing[1:], position + 1
            continue
        row, position = _row(source, position, line, rows)
        if row is not ...:
            for one in row if isinstance(row, list) and not closing else [row]:
                rows.add(line, one)
    if closing and not rows.faults:
        rows.fault(text.count("\n") + 1, "The file ends before its list does, so it may be cut short.")


def _skip(text: str, position: int) -> int:
    found = _BETWEEN.match(text, position)
    return found.end() if found else position


def _row(text: _Uncounted, position: int, line: int, rows: Rows) -> tuple[Any, int]:
    """The row, or Ellipsis if it is broken, and where to go on from."""
    try:
        return _DECODER.raw_decode(text, position)
    except (ValueError, RecursionError) as error:
        cause = (
            "nested too deeply" if isinstance(error, RecursionError) else getattr(error, "msg", "a number is too long")
        )
    indent = position - text.rfind("\n", 0, position) - 1
    following = re.compile(_NEXT_ROW % min(indent, 16)).search(text, position)
    skipped = text[position : following.start() if following else len(text)].strip()
    last = line + skipped.count("\n")
    extent = f"up to line {last}" if last > line else "in the rest of the line"
    rows.fault(line, f"Not valid JSON ({cause.removesuffix(' at')}). Nothing {extent} was read.")
    return ..., following.end() if following else len(text)
