"""File locks between processes. The system releases them when a process dies."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import IO

from memory.settings import IS_POSIX

if IS_POSIX:
    import fcntl


def try_exclusive(file: IO[str]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def open_lock(path: Path) -> IO[str]:
    return path.open("a")


@asynccontextmanager
async def exclusive(path: Path) -> AsyncIterator[None]:
    with open_lock(path) as file:
        # Polling keeps the wait cancellable, which a blocked thread is not.
        while not try_exclusive(file):
            await asyncio.sleep(0.05)
        yield
