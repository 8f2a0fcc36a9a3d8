"""What each process must do for itself, and can't take from a table: the database may be what is down."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from bot.tracebacks import describe
from memory.store import Store

logger = logging.getLogger(__name__)


def every(seconds: float, check: Callable[[], Awaitable[object]], *, wait_first: bool = False) -> asyncio.Task[None]:
    """A failure is logged once, until it changes."""

    async def repeat() -> None:
        reported = None
        if wait_first:
            await asyncio.sleep(seconds)
        while True:
            try:
                await check()
                reported = None
            except Exception as error:
                if reported != (reported := describe(error)):
                    logger.warning("A check failed and will be tried again. %s", reported)
            await asyncio.sleep(seconds)

    return asyncio.create_task(repeat())


def start(store: Store) -> list[asyncio.Task[None]]:
    """Loads the embedder if it failed to load, and restarts the built-in database if it dies."""
    checks = [every(30, store.vectors.connect, wait_first=True)]
    if store.server is not None:
        checks.append(every(2, store.server.ensure_running, wait_first=True))
    return checks
