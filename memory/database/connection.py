"""The connection pool, and the session through which every query runs."""

import functools
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import parse_qsl, urlencode

import asyncpg
from sqlalchemy import CursorResult, TextClause, exc, text
from sqlalchemy.ext.asyncio import AsyncConnection, AsyncEngine, create_async_engine

from memory.errors import SetupError, UnavailableError

# The columns of a row of plain SQL are known only when it runs.
Row = Any
SCHEMA = "teamlore"
_SERVER_SETTINGS = {
    "application_name": "teamlore",
    # Some hosts install pgvector in `extensions`.
    "search_path": f"{SCHEMA}, public, extensions",
    "jit": "off",
    "timezone": "UTC",
    # Without this, a filtered index scan stops after its first few rows.
    "hnsw.iterative_scan": "relaxed_order",
}
# Other drivers' options, which asyncpg would send to the server as settings.
_FOREIGN_OPTIONS = {"channel_binding", "connect_timeout", "connection_limit", "pgbouncer", "schema"}
# Connection lost, rolled back by a deadlock, out of resources, shutting down.
_PASSING_STATES = ("08", "40", "53", "57")
_PLACE_LOCK = 0x746C


def as_dsn(url: str) -> str:
    """A URL as hosts and other frameworks hand it out, in the form that asyncpg takes."""
    scheme, separator, rest = url.partition("://")
    if not separator or scheme.partition("+")[0] not in ("postgres", "postgresql"):
        raise SetupError(
            "DATABASE_URL is not a PostgreSQL address. Write it as postgresql://USER:PASSWORD@HOST/NAME, "
            "or set TEAMLORE_DATABASE_URL to nothing to use the built-in database."
        )
    address, _, query = rest.partition("?")
    options = [pair for pair in parse_qsl(query) if pair[0] not in _FOREIGN_OPTIONS]
    return f"postgresql://{address}" + (f"?{urlencode(options)}" if options else "")


@functools.lru_cache(maxsize=512)
def _statement(sql: str) -> TextClause:
    return text(sql)


class Session:
    """One connection. Code outside `memory` only passes it along."""

    def __init__(self, connection: AsyncConnection) -> None:
        self.connection = connection
        # Passages written in this transaction, to be embedded before it commits.
        self.new_passages: list[int] = []

    async def run(self, sql: str, /, **values: Any) -> CursorResult[Any]:
        return await self.connection.execute(_statement(sql), values)

    async def rows(self, sql: str, /, **values: Any) -> Sequence[Row]:
        return (await self.run(sql, **values)).all()

    async def row(self, sql: str, /, **values: Any) -> Row | None:
        return (await self.run(sql, **values)).first()

    async def one(self, sql: str, /, **values: Any) -> Row:
        return (await self.run(sql, **values)).one()

    async def value(self, sql: str, /, **values: Any) -> Any:
        return (await self.run(sql, **values)).scalar()

    async def column(self, sql: str, /, **values: Any) -> list[Any]:
        return list((await self.run(sql, **values)).scalars())

    async def stream(self, sql: str) -> AsyncIterator[Row]:
        """Rows a batch at a time, so that memory stays flat. It needs a transaction."""
        async with self.connection.stream(_statement(sql)) as result:
            async for batch in result.partitions(1000):
                for row in batch:
                    yield row

    async def lock(self, place_id: int) -> None:
        """Writes to one place take turns, so a save can't race another save, an edit or an erasure."""
        await self.run("SELECT pg_advisory_xact_lock(:kind, :place)", kind=_PLACE_LOCK, place=place_id)


class Database:
    def __init__(self, dsn: str) -> None:
        self._dsn = dsn
        self.engine: AsyncEngine = create_async_engine(
            "postgresql+asyncpg://",
            async_creator=self._connect,
            pool_size=12,
            max_overflow=4,
            hide_parameters=True,
        )
        self._reader = self.engine.execution_options(isolation_level="AUTOCOMMIT")

    async def _connect(self) -> "asyncpg.Connection[Any]":
        try:
            return await asyncpg.connect(self._dsn, server_settings=_SERVER_SETTINGS, timeout=10)
        except (asyncpg.InvalidAuthorizationSpecificationError, asyncpg.InvalidCatalogNameError) as error:
            raise SetupError(f"The database refused Teamlore: {error}. Check DATABASE_URL.") from None
        except ValueError:
            # The driver's own message can quote the password.
            raise SetupError("DATABASE_URL is malformed. Percent-encode any @ : / ? # in its password.") from None
        except (OSError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
            raise UnavailableError(
                f"Can't reach the database ({str(error) or 'timed out'}). "
                "Check that it is running, and DATABASE_URL if that is set."
            ) from None

    @asynccontextmanager
    async def session(self, *, transaction: bool) -> AsyncIterator[Session]:
        try:
            async with self.engine.begin() if transaction else self._reader.connect() as connection:
                yield Session(connection)
        except exc.TimeoutError as error:
            raise UnavailableError("The database is too busy. Try again shortly.") from error
        except exc.DBAPIError as error:
            state = str(getattr(error.orig, "sqlstate", ""))
            if error.connection_invalidated or state.startswith(_PASSING_STATES):
                raise UnavailableError("The database dropped the request. Try again shortly.") from error
            raise

    async def close(self) -> None:
        await self.engine.dispose()
