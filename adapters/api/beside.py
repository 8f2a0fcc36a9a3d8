"""The API on a Unix socket, so that a command beside a running server needn't open the store and load the model."""

import asyncio
import socket
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from adapters.api.client import RemoteKnowledge
from memory.settings import IS_POSIX, StoreSettings
from memory.text.strings import digest

_PATIENCE_SECONDS = 30


def path(settings: StoreSettings) -> Path:
    """One for each database, in a folder that only its owner can enter."""
    database = settings.database_url.get_secret_value() if settings.database_url else ""
    return settings.home / "sockets" / digest(database)[:12]


def is_served(settings: StoreSettings) -> bool:
    if not IS_POSIX:
        return False
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        try:
            probe.connect(str(path(settings)))
        except OSError:
            return False
    return True


def connect(settings: StoreSettings) -> RemoteKnowledge:
    """With the standard library, as importing aiohttp would be a third of such a command's time."""

    def exchange(method: str, route: str, fields: dict[str, Any]) -> tuple[int, bytes]:
        with closing(HTTPConnection("localhost")) as http:
            http.sock = socket.socket(socket.AF_UNIX)
            http.sock.settimeout(_PATIENCE_SECONDS)
            http.sock.connect(str(path(settings)))
            try:
                http.request(method, f"{route}?{urlencode(fields)}")
                return (response := http.getresponse()).status, response.read()
            except HTTPException as error:
                raise ConnectionError from error

    return RemoteKnowledge(lambda *asked: asyncio.to_thread(exchange, *asked), "Check the log of `teamlore serve`.")
