"""One connection, through which every query runs. Parameters are written `:name`."""

import functools
import re
from collections.abc import AsyncIterator, Sequence
from typing import Any

import asyncpg

# The columns of a row of plain SQL are known only when it runs.
Row = Any
_PLACE_LOCK = 0x746C
_PARAMETER = re.compile(r"(?<![:\w]):([a-z_]\w*)")


class Record(asyncpg.Record):
    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


@functools.lru_cache(maxsize=1024)
def _numbered(sql: str) -> tuple[str, tuple[str, ...]]:
    names = tuple(dict.fromkeys(_PARAMETER.findall(sql)))
    return _PARAMETER.sub(lambda found: f"${names.index(found[1]) + 1}", sql), names


def any_of(name: str, element: str) -> str:
    """`ANY(:name)`, out of the planner's sight. It then plans the statement once, and not for each call anew."""
    return f"ANY(CAST((SELECT CAST(:{name} AS {element}[])) AS {element}[]))"


def _bound(sql: str, values: dict[str, Any]) -> tuple[Any, ...]:
    numbered, names = _numbered(sql)
    return (numbered, *[values[name] for name in names])


class Session:
    """Code outside `memory` only passes it along."""

    def __init__(self, connection: Any) -> None:
        self.connection = connection
        # Passages written in this transaction, to be embedded before it commits.
        self.new_passages: list[int] = []

    async def run(self, sql: str, /, **values: Any) -> int:
        """Returns how many rows it touched."""
        count = (await self.connection.execute(*_bound(sql, values))).rpartition(" ")[2]
        return int(count) if count.isdecimal() else 0

    async def rows(self, sql: str, /, **values: Any) -> Sequence[Row]:
        found: list[Row] = await self.connection.fetch(*_bound(sql, values))
        return found

    async def row(self, sql: str, /, **values: Any) -> Row | None:
        return next(iter(await self.rows(sql, **values)), None)

    async def one(self, sql: str, /, **values: Any) -> Row:
        (row,) = await self.rows(sql, **values)
        return row

    async def value(self, sql: str, /, **values: Any) -> Any:
        return next(iter(await self.column(sql, **values)), None)

    async def column(self, sql: str, /, **values: Any) -> list[Any]:
        return [row[0] for row in await self.rows(sql, **values)]

    async def stream(self, sql: str, /, **values: Any) -> AsyncIterator[Row]:
        """Rows a batch at a time, so that memory stays flat. It needs a transaction."""
        async for row in self.connection.cursor(*_bound(sql, values), prefetch=1000):
            yield row

    async def lock(self, place_id: int) -> None:
        """Writes to one place take turns, so a save can't race another save, an edit or an erasure."""
        await self.run("SELECT pg_advisory_xact_lock(:kind, :place)", kind=_PLACE_LOCK, place=place_id)
