"""Reads CSV and TSV."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from memory.formats.blocks import Block, table
from memory.formats.parts import LARGEST_BYTES

_DELIMITERS = "\t;,|"
_SAMPLE_ROWS = 50


def read(text: str) -> Iterator[Block]:
    csv.field_size_limit(LARGEST_BYTES)
    # Excel's way to name the delimiter.
    if named := re.match(r'"?sep=([^\n"])"?\n', text):
        return table(_rows(text[named.end() :], named[1]))
    return table(_rows(text, max(_DELIMITERS, key=lambda delimiter: _fit(text, delimiter))))


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)


def _fit(text: str, delimiter: str) -> int:
    """How many of the first rows it cuts into the same number of cells. csv.Sniffer takes quadratic time."""
    widths = Counter(len(row) for row in islice(_rows(text, delimiter), _SAMPLE_ROWS) if len(row) > 1)
    return max(widths.values(), default=0)
