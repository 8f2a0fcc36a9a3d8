"""Opens the memory that the command line and MCP use: the server at TEAMLORE_URL, or else the store.

The store's libraries take most of a second to import, and an agent's hook waits for that, so they load only if needed.
"""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import aiohttp

from adapters import outbound
from adapters.api import beside
from adapters.api.client import RemoteKnowledge
from adapters.settings import Settings, is_loopback
from memory.agents.shapes import Knowledge
from memory.errors import SetupError
from memory.settings import login_name
from memory.values.audience import TERMINAL
from memory.values.records import Ref

if TYPE_CHECKING:
    from memory.agents.local import LocalKnowledge
    from memory.store import Store


async def on_store(store: "Store") -> "LocalKnowledge":
    from memory.agents.local import LocalKnowledge

    return await LocalKnowledge.trusted(store, Ref(TERMINAL, "", login_name()))


def connect(settings: Settings) -> AbstractAsyncContextManager[Knowledge]:
    return on_server(settings, settings.url) if settings.url else _opened(settings, embed=True)


def for_reading(settings: Settings, *, searches: bool = False) -> AbstractAsyncContextManager[Knowledge]:
    """A server that runs on the same store is asked. Without one, the model is loaded only for a search."""
    if settings.url:
        return on_server(settings, settings.url)
    return _on_socket(settings) if beside.is_served(settings) else _opened(settings, embed=searches)


@asynccontextmanager
async def _opened(settings: Settings, *, embed: bool) -> AsyncIterator[Knowledge]:
    from memory.store import Store

    async with Store.open(settings, embed=embed) as store:
        yield await on_store(store)


@asynccontextmanager
async def _on_socket(settings: Settings) -> AsyncIterator[Knowledge]:
    async with aiohttp.ClientSession(connector=aiohttp.UnixConnector(str(beside.path(settings)))) as http:
        yield RemoteKnowledge(http, "http://localhost", "", cure="Check the log of `teamlore serve`.")


@asynccontextmanager
async def on_server(settings: Settings, url: str) -> AsyncIterator[RemoteKnowledge]:
    if settings.context_api_key is None:
        raise SetupError(
            "TEAMLORE_URL needs a key. Set CONTEXT_API_KEY to the shared one, or yours from `/teamlore key`."
        )
    async with outbound.session(30, is_local=is_loopback(urlsplit(url).hostname)) as http:
        yield RemoteKnowledge(http, url, settings.context_api_key.get_secret_value())
