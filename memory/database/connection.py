"""The connection pool, and the sessions that it lends."""

import asyncio
import copy
import functools
import json
import re
import ssl
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from datetime import datetime
from typing import Any
from urllib.parse import parse_qsl, urlencode

import asyncpg
from pgvector.asyncpg import register_vector
from sqlalchemy import func, select

from memory.database.catalog import PGVECTOR_SCHEMA, SEARCH_PATH
from memory.database.session import Reader, Session
from memory.database.statements import Read, Write
from memory.errors import SetupError, UnavailableError
from memory.settings import DEFAULT_CONNECTIONS

# Poolers drop or refuse startup parameters, so these are set once connected.
_SETTINGS = {
    "search_path": SEARCH_PATH,
    "jit": "off",
    "timezone": "UTC",
    # Without this, a filtered index scan stops after its first few rows.
    "hnsw.iterative_scan": "relaxed_order",
}
_SET_UP = Write[None](select(*(func.set_config(name, value, False) for name, value in _SETTINGS.items())))
_BACKEND = Read[int](select(func.pg_backend_pid()))
# Other drivers' options, which asyncpg would send to the server as settings.
_FOREIGN_OPTIONS = {
    "channel_binding",
    "connect_timeout",
    "connection_limit",
    "pgbouncer",
    "schema",
    "sslaccept",
    "supa",
}
# Connection lost, rolled back by a deadlock, out of resources, shutting down.
_PASSING_STATES = ("08", "40", "53", "57")
_CANT_WRITE = {
    "53100": "The database's disk is full. Free some space there, or lower TEAMLORE_ARCHIVE_DAYS.",
    "25006": "The database is read-only, as some hosts make one whose disk is full. Make it writable again.",
}
_FAILURES = (OSError, asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError)
_to_json = functools.partial(json.dumps, default=datetime.isoformat)
_CONNECT_SECONDS = 10
_POOL_IS_FULL = re.compile(r"max_?client|too many|no more connections|connection slots", re.IGNORECASE)
_FEWER = "Set TEAMLORE_DATABASE_CONNECTIONS lower, or allow more there."
# The inbox swings between empty and long faster than its statistics follow, so the planner is left no choice.
_BY_INDEX_ONLY = Write[None](
    select(*(func.set_config(f"enable_{way}", "off", False) for way in ("seqscan", "bitmapscan", "sort")))
)
_PATIENCE_SECONDS = 30


def as_dsn(url: str) -> str:
    """A URL as hosts and other frameworks hand it out, in the form that asyncpg takes."""
    scheme, separator, rest = url.partition("://")
    if not separator or scheme.partition("+")[0] not in ("postgres", "postgresql"):
        raise SetupError(
            "DATABASE_URL is not a PostgreSQL address. Write it as postgresql://USER:PASSWORD@HOST/NAME, "
            "or set TEAMLORE_DATABASE_URL to nothing to use the built-in database."
        )
    address, _, query = rest.partition("?")
    options = {name: value for name, value in parse_qsl(query) if name not in _FOREIGN_OPTIONS}
    if (tls := options.pop("ssl", None)) is not None:
        options.setdefault("sslmode", {"true": "require", "1": "require", "false": "disable"}.get(tls, tls))
    if options.get("sslrootcert") == "system":
        options |= {"sslrootcert": ssl.get_default_verify_paths().cafile or "system", "sslmode": "verify-full"}
    return f"postgresql://{address}" + (f"?{urlencode(options)}" if options else "")


async def _set_codecs(connection: Any) -> None:
    for name in ("json", "jsonb"):
        await connection.set_type_codec(name, encoder=_to_json, decoder=json.loads, schema="pg_catalog")
    if schema := await Reader(connection).first(PGVECTOR_SCHEMA):
        await register_vector(connection, schema=schema)


async def _set_up_for_queue(connection: Any) -> None:
    await _set_codecs(connection)
    await Session(connection).run(_BY_INDEX_ONLY)


async def _keep_as_is(_: Any) -> None:
    """No session changes its connection's settings, so the pool's usual reset would be a wasted round trip."""


class Database:
    def __init__(self, dsn: str, connections: int = DEFAULT_CONNECTIONS) -> None:
        self._dsn = dsn
        self._most = connections
        self._pool: Any = None
        self._queue_pool: Any = None
        # In a rehearsal, the one connection that every session gets.
        self._pinned: Any = None

    async def _reach(self, **options: Any) -> Any:
        named = {"application_name": "teamlore"}
        try:
            return await asyncpg.connect(self._dsn, server_settings=named, timeout=_CONNECT_SECONDS, **options)
        except (asyncpg.InvalidAuthorizationSpecificationError, asyncpg.InvalidCatalogNameError) as error:
            raise SetupError(f"The database refused Teamlore: {error}. Check DATABASE_URL.") from None
        except ValueError:
            # The driver's own message can quote the password.
            raise SetupError("DATABASE_URL is malformed. Percent-encode any @ : / ? # in its password.") from None
        except _FAILURES as error:
            raise _unreachable(error) from None

    async def connect(self, *_: Any, **options: Any) -> Any:
        connection = await self._reach(**options)
        async with _first_words(connection):
            await Session(connection).run(_SET_UP)
        return connection

    async def is_pooled(self) -> bool:
        """Raises SetupError for a pooler that lends a backend for one transaction, which would lose our settings."""
        async with AsyncExitStack() as stack:

            async def backend() -> tuple[int, int]:
                stack.callback((connection := await self._reach(statement_cache_size=0)).terminate)
                async with _first_words(connection):
                    return await Reader(connection).one(_BACKEND), connection.get_server_pid()

            first, announced = await backend()
            if first != announced and first == (await backend())[0]:
                raise SetupError(
                    "DATABASE_URL names a pooler in transaction mode. Use the direct address, or one in session "
                    "mode: on Neon, the host without -pooler, and on Supabase, port 5432."
                )
        return first != announced

    async def to_be_had(self) -> int:
        """How many connections can be opened now, of as many as it may use."""
        opened: list[Any] = []
        # One at a time: a pooler counts those that are still connecting, and may refuse them all.
        with suppress(SetupError, UnavailableError):
            while len(opened) < self._most:
                opened.append(await self.connect())
        await asyncio.gather(*(connection.close() for connection in opened))
        return len(opened)

    async def open(self) -> None:
        pool = functools.partial(
            asyncpg.create_pool,
            min_size=0,
            connect=self.connect,
            reset=_keep_as_is,
            statement_cache_size=400,
            max_cached_statement_lifetime=0,
        )
        # One more is for migrating, and for building an index.
        for_queue = self._most // 4
        self._pool = await pool(max_size=self._most - for_queue - 1, init=_set_codecs)
        self._queue_pool = await pool(max_size=for_queue, init=_set_up_for_queue)

    @asynccontextmanager
    async def reading(self) -> AsyncIterator[Reader]:
        """Each statement sees the database as it is then."""
        async with self._connection() as connection:
            yield Reader(connection)

    @asynccontextmanager
    async def snapshot(self) -> AsyncIterator[Reader]:
        """Every statement sees the database as of one moment."""
        async with self._connection() as connection, connection.transaction(isolation="repeatable_read", readonly=True):
            yield Reader(connection)

    @asynccontextmanager
    async def writing(self) -> AsyncIterator[Session]:
        """Each statement commits by itself."""
        async with self._connection() as connection:
            yield Session(connection)

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Session]:
        async with self._connection() as connection, connection.transaction():
            yield Session(connection)

    @asynccontextmanager
    async def queueing(self) -> AsyncIterator[Session]:
        """As `writing`, for acknowledging and claiming, on connections that no slow work can use up."""
        async with self._connection(self._queue_pool) as connection:
            yield Session(connection)

    @asynccontextmanager
    async def rehearsal(self) -> AsyncIterator["Database"]:
        """The same database, for one task, within a transaction that is rolled back."""
        pinned = copy.copy(self)
        async with self._connection() as pinned._pinned:
            await (transaction := pinned._pinned.transaction()).start()
            try:
                yield pinned
            finally:
                await transaction.rollback()

    @asynccontextmanager
    async def _connection(self, pool: Any = None) -> AsyncIterator[Any]:
        if self._pinned is not None:
            yield self._pinned
            return
        pool = pool or self._pool
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                connection = await pool.acquire()
        except _FAILURES as error:
            raise UnavailableError("The database is too busy. Try again shortly.") from error
        try:
            yield connection
        except _FAILURES as error:
            if (state := str(getattr(error, "sqlstate", ""))) in _CANT_WRITE:
                raise UnavailableError(_CANT_WRITE[state]) from error
            if _is_lost(connection) or state.startswith(_PASSING_STATES):
                raise UnavailableError("The database dropped the request. Try again shortly.") from error
            raise
        finally:
            # A connection that fails on its way back is closed by the pool.
            with suppress(*_FAILURES):
                await pool.release(connection)

    async def reconnect(self) -> None:
        """Connections made before the schema was set up know nothing of its types."""
        for pool in (self._pool, self._queue_pool):
            await pool.expire_connections()

    async def close(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(self._pool.close(), self._queue_pool.close()), 5)


def _unreachable(error: Exception) -> UnavailableError:
    if _POOL_IS_FULL.search(str(error)):
        return UnavailableError(f"The database takes no more connections ({error}). {_FEWER}")
    return UnavailableError(
        f"Can't reach the database ({str(error) or 'timed out'}). "
        "Check that it is running, and DATABASE_URL if that is set."
    )


@asynccontextmanager
async def _first_words(connection: Any) -> AsyncIterator[None]:
    """A pooler that is full lets a client in, and then keeps it waiting."""
    try:
        async with asyncio.timeout(_CONNECT_SECONDS):
            yield
    except BaseException as error:
        connection.terminate()
        if isinstance(error, TimeoutError):
            raise UnavailableError(f"The database's pooler has no connection free. {_FEWER}") from None
        if isinstance(error, _FAILURES):
            raise _unreachable(error) from None
        raise


def _is_lost(connection: Any) -> bool:
    try:
        return bool(connection.is_closed())
    except asyncpg.InterfaceError:
        # The pool has taken it back already.
        return True
