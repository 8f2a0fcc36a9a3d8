"""The API on a Unix socket, so that a command beside a running server needn't open the store and load the model."""

import socket
from pathlib import Path

from memory.settings import IS_POSIX, StoreSettings
from memory.text.strings import digest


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
