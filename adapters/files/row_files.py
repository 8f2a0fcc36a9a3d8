"""Reads a file of rows, and tells one from a document that happens to have the word "text" on a line."""

from pathlib import Path

from adapters.files import csv_rows, json_rows, opening
from adapters.files.rows import FIELDS, NotRowsError, Rows
from memory.errors import InputError
from memory.formats import names

_ALWAYS_ROWS = {".csv", ".tsv", ".json", ".jsonl", ".ndjson"}
_SAY_NOTHING = {".txt", ".text", ".log"}


def read_rows(path: Path) -> Rows:
    rows = Rows()
    text = opening.read_text(path, rows.remarks)
    if not text.strip():
        raise InputError(f"{path} is empty. Check that it was saved or downloaded whole.")
    (json_rows if json_rows.looks_like_json(text) else csv_rows).read(text, rows)
    return rows


def rows_in(path: Path) -> Rows | None:
    """None for a document."""
    suffix = path.suffix.lower()
    if suffix in _ALWAYS_ROWS:
        return read_rows(path)
    # With no name to say that it is a document, what is wrong with it as rows is told.
    is_unnamed = not suffix and not names.is_readable(path.name)
    try:
        rows = read_rows(path)
    except InputError as error:
        if is_unnamed and not isinstance(error, NotRowsError):
            raise
        return None
    is_flawless = bool(rows.contexts) and not rows.faults
    names_columns = len(set(rows.header) & set(FIELDS)) > 1
    if suffix not in _SAY_NOTHING and names.format_of(path.name) not in (None, names.Format.SHEETS):
        # Its name says that it is a page or a program, so only a file that is nothing but rows is taken for rows.
        # A Markdown table's outer bars make columns without names.
        are_rows = is_flawless and not rows.has_title and (not rows.header or (names_columns and all(rows.header)))
    elif rows.header:
        are_rows = is_flawless or names_columns or not rows.has_title
    else:
        are_rows = bool(rows.contexts) or is_unnamed
    return rows if are_rows else None
