"""Opens the memory that the command line and MCP use: the server at TEAMLORE_URL, or else the store."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

from adapters import outbound
from adapters.api.client import RemoteKnowledge
from adapters.settings import Settings, is_loopback
from memory.agents.local import LocalKnowledge
from memory.agents.shapes import Knowledge
from memory.errors import SetupError
from memory.settings import login_name
from memory.store import Store
from memory.values.audience import TERMINAL
from memory.values.records import Ref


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
    async with outbound.session(30, is_local=is_loopback(urlsplit(url).hostname)) as http:
        yield RemoteKnowledge(http, url, settings.context_api_key.get_secret_value())
