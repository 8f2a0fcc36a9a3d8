"""One connection, through which statements run. Code outside `memory` only passes a session along."""

from collections.abc import AsyncIterator, Set
from contextlib import asynccontextmanager
from typing import Any

from sqlalchemy import Integer, func, select
from sqlalchemy.dialects.postgresql import ARRAY

from memory.database.expressions import param
from memory.database.statements import Read, Row, Statement, Write

_PLACE_LOCK = 0x746C
_LOCK_PLACE = Write[None](select(func.pg_advisory_xact_lock(_PLACE_LOCK, param("place_id"))))
_wanted = func.unnest(select(param("ids", ARRAY(Integer))).scalar_subquery()).column_valued("id")
_LOCK_FREE_PLACES = Write[int](select(_wanted).where(func.pg_try_advisory_xact_lock(_PLACE_LOCK, _wanted)))


class Reader:
    """A session that can't write."""

    def __init__(self, connection: Any) -> None:
        self._connection = connection

    async def all(self, statement: Read[Row], /, **values: object) -> list[Row]:
        return await self._fetch(_only_read(statement), values)

    async def first(self, statement: Read[Row], /, **values: object) -> Row | None:
        return next(iter(await self.all(statement, **values)), None)

    async def one(self, statement: Read[Row], /, **values: object) -> Row:
        (row,) = await self.all(statement, **values)
        return row

    async def stream(self, statement: Read[Row], /, **values: object) -> AsyncIterator[Row]:
        """Rows a batch at a time, so that memory stays flat. It needs a snapshot or a transaction."""
        async for record in self._connection.cursor(*_only_read(statement).bound(values), prefetch=1000):
            yield statement.row(*record)

    async def _fetch(self, statement: Statement[Row], values: dict[str, object]) -> list[Row]:
        return [statement.row(*record) for record in await self._connection.fetch(*statement.bound(values))]


class Session(Reader):
    """A session that can write as well."""

    def __init__(self, connection: Any) -> None:
        super().__init__(connection)
        # Passages written in this transaction, to be embedded once it has committed.
        self.new_passages: list[int] = []
        self._locked: set[int] = set()

    async def run(self, statement: Write[Any], /, **values: object) -> int:
        """Returns how many rows it touched."""
        count = (await self._connection.execute(*statement.bound(values))).rpartition(" ")[2]
        return int(count) if count.isdecimal() else 0

    async def returning(self, statement: Write[Row], /, **values: object) -> list[Row]:
        return await self._fetch(statement, values)

    async def returning_first(self, statement: Write[Row], /, **values: object) -> Row | None:
        return next(iter(await self._fetch(statement, values)), None)

    @asynccontextmanager
    async def savepoint(self) -> AsyncIterator[None]:
        try:
            async with self._connection.transaction():
                yield
        finally:
            # Rolling back to it lets go of the locks that were taken since.
            self._locked.clear()

    async def lock(self, place_id: int) -> None:
        """Writes to one place take turns, so a save can't race another save, an edit or an erasure."""
        if place_id not in self._locked:
            await self.run(_LOCK_PLACE, place_id=place_id)
            if self._connection.is_in_transaction():
                self._locked.add(place_id)

    async def lock_if_free(self, place_ids: Set[int]) -> set[int]:
        """In a transaction. Returns those that it has locked."""
        return set(await self.returning(_LOCK_FREE_PLACES, ids=list(place_ids)))


def _only_read(statement: Read[Row]) -> Read[Row]:
    if not isinstance(statement, Read):
        raise TypeError("A Write can't be run as a read. Use `run` or `returning` in a session that may write.")
    return statement
