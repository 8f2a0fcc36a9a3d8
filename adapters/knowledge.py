"""Opens the memory that the command line and MCP use: the server at TEAMLORE_URL, or else the store."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import aiohttp

from adapters.api.client import RemoteKnowledge
from adapters.settings import Settings
from memory.agents.local import LocalKnowledge
from memory.agents.shapes import Knowledge
from memory.errors import SetupError
from memory.settings import login_name
from memory.store import Store
from memory.values.audience import TERMINAL
from memory.values.records import Ref

# A start-up hook must not hold an agent up for long.
_TIMEOUT = aiohttp.ClientTimeout(total=30, connect=3, sock_read=10)


async def on_store(store: Store) -> LocalKnowledge:
    return await LocalKnowledge.trusted(store, Ref(TERMINAL, "", login_name()))


@asynccontextmanager
async def connect(settings: Settings, *, embed: bool = True) -> AsyncIterator[Knowledge]:
    """`embed` is false for a command that neither searches nor writes, and so needn't load the model."""
    if settings.url is None:
        async with Store.open(settings, embed=embed) as store:
            yield await on_store(store)
    else:
        async with on_server(settings, settings.url) as server:
            yield server


@asynccontextmanager
async def on_server(settings: Settings, url: str) -> AsyncIterator[RemoteKnowledge]:
    if settings.context_api_key is None:
        raise SetupError(
            "TEAMLORE_URL needs a key. Set CONTEXT_API_KEY to the shared one, or yours from `/teamlore key`."
        )
    async with aiohttp.ClientSession(timeout=_TIMEOUT) as http:
        yield RemoteKnowledge(http, url, settings.context_api_key.get_secret_value())
