"""An open store: the database and the embedder behind it."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager

from memory.database import schema
from memory.database.connection import Database, as_dsn
from memory.database.embedded import EmbeddedServer
from memory.database.session import Reader, Session
from memory.database.statements import utility
from memory.errors import UnavailableError
from memory.formats.parser import Parser
from memory.index import embedders, stale
from memory.index.vectors import Vectors
from memory.settings import StoreSettings, check_posix

_ANALYSE = utility("ANALYZE entries, passages, vectors, word_counts, versions, places, people")
logger = logging.getLogger(__name__)


class Store:
    def __init__(
        self, settings: StoreSettings, database: Database, vectors: Vectors, server: EmbeddedServer | None
    ) -> None:
        self.settings = settings
        self.vectors = vectors
        self.server = server
        self.database = database
        self.parser = Parser()

    @classmethod
    @asynccontextmanager
    async def open(cls, settings: StoreSettings, *, set_up: bool = False, embed: bool = True) -> AsyncIterator["Store"]:
        """The built-in database is always set up. An external one is only if `set_up` says so."""
        check_posix()
        async with AsyncExitStack() as stack:
            server = None
            if settings.database_url is None:
                server = await stack.enter_async_context(EmbeddedServer(settings.home, settings.cache))
                dsn = server.dsn()
            else:
                dsn = as_dsn(settings.database_url.get_secret_value())
            database = Database(dsn, settings.database_connections)
            if server is None:
                await database.is_pooled()
            await database.open()
            stack.push_async_callback(database.close)
            await schema.prepare(database, set_up=set_up or server is not None)
            await stale.refresh(database)
            vectors = Vectors(database, embedders.choose(settings))
            stack.push_async_callback(vectors.close)
            if embed:
                try:
                    await vectors.connect()
                except UnavailableError as error:
                    logger.warning("Search goes by words alone for now. %s", error)
            store = cls(settings, database, vectors, server)
            stack.push_async_callback(store.parser.close)
            yield store

    def reading(self) -> AbstractAsyncContextManager[Reader]:
        return self.database.reading()

    def writing(self) -> AbstractAsyncContextManager[Session]:
        """Each statement commits by itself."""
        return self.database.writing()

    def queueing(self) -> AbstractAsyncContextManager[Session]:
        return self.database.queueing()

    @asynccontextmanager
    async def transaction(self, *, embed: bool = True) -> AsyncIterator[Session]:
        """What it writes is embedded once it has committed, with no lock held. Bulk writers embed later instead."""
        async with self.database.transaction() as session:
            yield session
        if embed and session.new_passages:
            await self.vectors.embed_new(session.new_passages)

    @asynccontextmanager
    async def rehearsal(self) -> AsyncIterator["Store"]:
        """For one task. All that is written through it is rolled back."""
        async with self.database.rehearsal() as database:
            vectors = Vectors(database, self.vectors.embedder)
            if self.vectors.model is not None:
                await vectors.connect()
            yield Store(self.settings, database, vectors, self.server)

    async def embed_waiting(self) -> int:
        """Embeds a round of the passages that have no vector yet, on every core. Returns how many."""
        shares = 3
        return sum(await asyncio.gather(*(self.vectors.catch_up(share=(share, shares)) for share in range(shares))))

    async def analyse(self) -> None:
        """After a bulk write, the planner's picture of the tables is wrong until this is run."""
        async with self.writing() as session:
            await session.run(_ANALYSE)
