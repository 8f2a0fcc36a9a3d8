"""Serves the socket that `beside` names."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from adapters.api import beside
from adapters.api.operations import OPERATIONS
from adapters.api.routes import LONGEST_ADDRESS, add
from adapters.briefs import BotKnowledge
from bot.turn.bot import Bot

logger = logging.getLogger(__name__)


@asynccontextmanager
async def on_socket(bot: Bot) -> AsyncIterator[None]:
    """Reading only, and with no key: whoever can reach the socket could open the store."""

    async def as_operator(_: web.Request) -> BotKnowledge:
        return await BotKnowledge.for_operator(bot)

    add(app := web.Application(), as_operator, [OPERATIONS[name] for name in ("search", "at", "get", "boot")])
    await (runner := web.AppRunner(app, access_log=None, shutdown_timeout=5, max_line_size=LONGEST_ADDRESS)).setup()
    try:
        try:
            (folder := beside.path(bot.settings).parent).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.mkdir(mode=0o700, exist_ok=True)
            folder.chmod(0o700)
            await web.UnixSite(runner, beside.path(bot.settings)).start()
        except OSError as error:
            logger.info("`teamlore boot` and `recall` will open the store themselves, which is slower (%s).", error)
        yield
    finally:
        await runner.cleanup()
