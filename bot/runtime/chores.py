"""Chores that run beside the worker."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from bot.tracebacks import describe
from bot.turn.bot import Bot
from memory.content import archive
from memory.index import hnsw
from memory.queue import inbox

logger = logging.getLogger(__name__)


def every(seconds: float, chore: Callable[[], Awaitable[object]], *, wait_first: bool = False) -> asyncio.Task[None]:
    async def repeat() -> None:
        reported = None
        await asyncio.sleep(seconds * wait_first)
        while True:
            try:
                await chore()
                reported = None
            except Exception as error:
                if reported != (reported := describe(error)):
                    logger.warning("A chore failed and will be tried again. %s", reported)
            await asyncio.sleep(seconds)

    return asyncio.create_task(repeat())


def start(bot: Bot) -> list[asyncio.Task[None]]:
    store = bot.store

    async def embed() -> None:
        while await store.vectors.catch_up(batch=32):
            pass

    async def tidy() -> None:
        async with store.reading() as session:
            await inbox.prune(session)
        while bot.settings.archive_days is not None:
            async with store.transaction() as session:
                if not await archive.expire(session, bot.settings.archive_days):
                    break

    chores = [every(1, embed), every(30, store.vectors.connect, wait_first=True), every(3600, tidy)]
    chores.append(every(60, lambda: hnsw.build_missing(store.database)))
    if store.server is not None:
        chores.append(every(2, store.server.ensure_running, wait_first=True))
    return chores
