"""Opens the memory that the command line and MCP use: the server at TEAMLORE_URL, or else the store.

Each way's libraries are slow to import, and an agent's hook waits for that, so only those that are needed load.
"""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from typing import TYPE_CHECKING

from adapters.api import beside
from adapters.api.client import RemoteKnowledge
from adapters.settings import Settings
from memory.agents.shapes import Knowledge

if TYPE_CHECKING:
    from memory.agents.local import LocalKnowledge
    from memory.store import Store


async def on_store(store: "Store") -> "LocalKnowledge":
    from memory.agents.local import LocalKnowledge, trusted_actor

    return LocalKnowledge(store, await trusted_actor(store))


def connect(settings: Settings) -> AbstractAsyncContextManager[Knowledge]:
    return on_server(settings, settings.url) if settings.url else _opened(settings, embed=True)


def for_reading(settings: Settings, *, searches: bool = False) -> AbstractAsyncContextManager[Knowledge]:
    """A server that runs on the same store is asked. Without one, the model is loaded only for a search."""
    if settings.url:
        return on_server(settings, settings.url)
    return nullcontext(beside.connect(settings)) if beside.is_served(settings) else _opened(settings, embed=searches)


@asynccontextmanager
async def _opened(settings: Settings, *, embed: bool) -> AsyncIterator[Knowledge]:
    from memory.store import Store

    async with Store.open(settings, embed=embed) as store:
        yield await on_store(store)


def on_server(settings: Settings, url: str) -> AbstractAsyncContextManager[RemoteKnowledge]:
    from adapters.api import remote

    return remote.connect(settings, url)
