"""Reaches the server at TEAMLORE_URL."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import urlsplit

import aiohttp

from adapters import outbound
from adapters.api.client import RemoteKnowledge
from adapters.api.operations import KEY_HEADER, OPERATIONS, PREFIX
from adapters.settings import Settings, is_loopback
from memory.errors import SetupError

# A start-up hook must not hold an agent up for long.
_BRIEFLY = aiohttp.ClientTimeout(total=30, connect=3, sock_read=10)
_WITH_A_MODEL = aiohttp.ClientTimeout(total=300, connect=3)


@asynccontextmanager
async def connect(settings: Settings, url: str) -> AsyncIterator[RemoteKnowledge]:
    if settings.context_api_key is None:
        raise SetupError(
            "TEAMLORE_URL needs a key. Set CONTEXT_API_KEY to the shared one, or yours from `/teamlore key`."
        )
    root, headers = url.rstrip("/").removesuffix(PREFIX), {KEY_HEADER: settings.context_api_key.get_secret_value()}

    async def send(method: str, path: str, fields: dict[str, Any]) -> tuple[int, bytes]:
        sent: dict[str, Any] = {"json" if method == "POST" else "params": fields}
        timeout = _WITH_A_MODEL if path == PREFIX + OPERATIONS["brief"].path else _BRIEFLY
        try:
            # A redirect would take the key along to wherever it points.
            async with http.request(
                method, root + path, headers=headers, allow_redirects=False, timeout=timeout, **sent
            ) as response:
                return response.status, await response.read()
        except aiohttp.ClientError as error:
            raise ConnectionError from error

    async with outbound.session(30, is_local=is_loopback(urlsplit(url).hostname)) as http:
        yield RemoteKnowledge(send, "Check that it runs, and TEAMLORE_URL.")
