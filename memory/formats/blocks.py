"""What the reader of every format gives: a document's headings, paragraphs and tables, in order."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto

CELL_BREAK = " | "


class Role(Enum):
    TEXT = auto()
    HEADING = auto()
    # A table is its header row, and the rows that follow it.
    HEADER_ROW = auto()
    ROW = auto()


@dataclass(frozen=True, slots=True)
class Block:
    text: str
    role: Role = Role.TEXT
    page: str = ""
    # A heading's depth, from 1. A heading without text only ends the section before it.
    level: int = 0


def heading(title: str, level: int, page: str = "") -> Block:
    return Block(" ".join(title.split()), Role.HEADING, page, level)


def table(rows: Iterable[Iterable[str]], page: str = "") -> Iterator[Block]:
    """A line for each row. The header is the first row with several cells, since a title may stand above it."""
    has_header = False
    for row in rows:
        cells = [" ".join(cell.split()) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if not cells:
            continue
        is_header = not has_header and any(cells[:-1])
        has_header |= is_header
        yield Block(CELL_BREAK.join(cells).strip(), Role.HEADER_ROW if is_header else Role.ROW, page)
    # Ends the table, so that its header is not put above the rows of the next.
    yield Block("", page=page)
