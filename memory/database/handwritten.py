"""SQL written by hand, where a plan has to be steered. import-linter keeps it to search and the queue's claim."""

import functools
from collections.abc import Callable

from sqlalchemy import text

from memory.database.statements import Read, Row, Write


@functools.lru_cache(maxsize=1024)
def _read(sql: str, row: Callable[..., Row]) -> Read[Row]:
    return Read(text(sql), row)


def read(sql: str, row: Callable[..., Row]) -> Read[Row]:
    """Parameters are written `:name`. The same text is compiled once."""
    statement: Read[Row] = _read(sql, row)
    return statement


def write(sql: str, row: Callable[..., Row]) -> Write[Row]:
    return Write(text(sql), row)
