"""Reads a CSV with a `text` or `fact` column, keeping each row's line."""

import csv
import io
from collections.abc import Iterator

from adapters.files.rows import FIELDS, TEXT_FIELDS, NotRowsError, Rows, field_name
from memory.content.write import LONGEST_TEXT
from memory.errors import InputError

_DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADER = 30
# Each stray quote can have the rest of the file read again.
_MOST_REREADINGS = 20


def read(text: str, rows: Rows) -> None:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_TEXT * 4))
    lines = io.StringIO(text, newline="\n").readlines()
    start, delimiter, header = _find_header(lines)
    rows.header = header
    if any(line.strip(f"{_DELIMITERS} \n") and not line.lower().startswith("sep=") for line in lines[:start]):
        rows.has_title = True
        rows.remarks.append(f"Took line {start + 1} as the header, and skipped what is above it.")
    alone = len(header) == 1
    for line, cells in _records(lines, start + 1, delimiter, rows):
        if alone and len(cells) > 1:
            # With one column there is nothing to separate, so a comma is part of the text.
            cells = [lines[line - 1].strip()]
        if not any(cell.strip() for cell in cells) or [field_name(cell) for cell in cells] == header:
            continue
        if any(cell.strip() for cell in cells[len(header) :]):
            rows.fault(line, f"It has more cells than the header. Put quotes around any text that holds “{delimiter}”.")
        else:
            rows.add(
                line,
                {
                    name or "a column without a name": cell
                    for name, cell in zip(header, cells, strict=False)
                    if cell.strip()
                },
            )


def _find_header(lines: list[str]) -> tuple[int, str, list[str]]:
    """The line and delimiter that name the most known columns, so a title such as "Fact" is not taken for it."""
    best: tuple[int, int, str, list[str]] | None = None
    for number, line in enumerate(lines[:_LINES_ABOVE_HEADER]):
        for delimiter in _DELIMITERS:
            try:
                names = [field_name(cell) for cell in next(csv.reader([line], delimiter=delimiter), [])]
            except csv.Error:
                continue
            known = len(set(names) & set(FIELDS))
            if set(names) & set(TEXT_FIELDS) and (best is None or known > best[0]):
                best = known, number, delimiter, names
    if best is None:
        raise NotRowsError(
            "These are not rows that Teamlore can import. A CSV needs a header with a `text` or `fact` column, "
            "and JSON must start with [ or {. To keep it as a document, import the folder that it is in."
        )
    _, number, delimiter, names = best
    if (
        set(names) & set(FIELDS) == {"fact"}
        and number
        and any(delimiter in line.strip(f"{delimiter}\n") for line in lines[:number])
        and len(names) > 1
    ):
        # More likely a row whose kind is "fact", under a header that lacks the column.
        raise InputError("The header has no `text` or `fact` column. Give the column of texts one of those names.")
    if twice := next((name for name in FIELDS if names.count(name) > 1), None):
        raise InputError(f"Line {number + 1}, the header, has two `{twice}` columns. Remove or rename one.")
    return number, delimiter, names


def _records(lines: list[str], start: int, delimiter: str, rows: Rows) -> Iterator[tuple[int, list[str]]]:
    """A stray quote spoils one line only: reading starts again at the next."""
    spare_lines = _MOST_REREADINGS * max(len(lines), 500)
    while start < len(lines):
        remaining = (lines[number] for number in range(start, len(lines)))
        reader = csv.reader(remaining, delimiter=delimiter, skipinitialspace=True, strict=True)
        read_so_far = 0
        try:
            for cells in reader:
                yield start + read_so_far + 1, cells
                read_so_far = reader.line_num
            return
        except csv.Error:
            spare_lines -= reader.line_num - read_so_far
            start += read_so_far + 1
            if spare_lines < 0:
                raise InputError(
                    f'By line {start}, too many quotes are not closed where their cells end. Write " as "".'
                ) from None
            rows.fault(start, 'A quote is not closed where its cell ends, or a cell is far too long. Write " as "".')
