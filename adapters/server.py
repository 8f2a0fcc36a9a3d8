"""The HTTP server that every adapter is mounted on."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from aiohttp import web

from adapters.api import routes as api
from adapters.settings import Settings
from bot.core import Bot
from bot.faults import describe
from bot.model import LanguageModel
from bot.worker import Worker
from memory import places
from memory.errors import SetupError, TeamloreError
from memory.store import Store

Check = Callable[[], Awaitable[bool]]
LARGEST_BODY = 2**20
_LONGEST_ADDRESS = 2**17


@dataclass(frozen=True)
class Server:
    bot: Bot
    worker: Worker
    url: str


@asynccontextmanager
async def run(settings: Settings, host: str, port: int) -> AsyncIterator[Server]:
    """On leaving, it stops accepting events first, and then lets the worker finish."""
    settings.check_slack()
    settings.check_teams(host)
    async with AsyncExitStack() as stack:
        store = await stack.enter_async_context(Store.open(settings, set_up=True))
        bot = Bot(store, settings, await stack.enter_async_context(LanguageModel.open(settings)))
        app = web.Application(client_max_size=LARGEST_BODY)
        checks = _store_checks(store)
        listeners = []
        # A platform's SDK is loaded only if that platform is in use.
        if settings.slack_bot_token:
            from adapters.slack.service import SlackService

            slack = await stack.enter_async_context(SlackService.open(bot, settings))
            slack.mount(app)
            checks["slack"] = slack.is_ready
            listeners.append(slack.listening())
        if settings.teams_app_id or settings.teams_dev:
            from adapters.teams.service import TeamsService

            (await stack.enter_async_context(TeamsService.open(bot, settings))).mount(app)
        api.mount(app, bot)
        _mount_health(app, checks)
        worker = await stack.enter_async_context(Worker(bot).running())
        for listener in listeners:
            await stack.enter_async_context(listener)
        yield Server(bot, worker, await stack.enter_async_context(_listening(app, host, port)))


@asynccontextmanager
async def _listening(app: web.Application, host: str, port: int) -> AsyncIterator[str]:
    # No access log: an address can hold a search's words.
    logging.getLogger("aiohttp.server").addFilter(_without_content)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=5, max_line_size=_LONGEST_ADDRESS)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except (OSError, OverflowError) as error:
            raise SetupError(f"Can't listen on {host}:{port} ({error}). Choose another --host or --port.") from error
        yield f"http://{f'[{host}]' if ':' in host else host}:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


def _without_content(record: logging.LogRecord) -> bool:
    """aiohttp quotes the request that it failed on, keys and all."""
    if record.exc_info and record.exc_info[1]:
        record.msg, record.args, record.exc_info = f"A request failed. {describe(record.exc_info[1])}", (), None
    return True


def _store_checks(store: Store) -> dict[str, Check]:
    async def database() -> bool:
        async with store.reading() as session:
            await places.now(session)
        return True

    async def embedder() -> bool:
        return store.vectors.model is not None

    return {"database": database, "embedder": embedder}


def _mount_health(app: web.Application, checks: dict[str, Check]) -> None:
    async def passes(check: Check) -> bool:
        try:
            return await asyncio.wait_for(check(), 3)
        except (TeamloreError, TimeoutError):
            return False

    async def healthz(_: web.Request) -> web.Response:
        return web.json_response({"ok": True})

    async def readyz(_: web.Request) -> web.Response:
        results = dict(zip(checks, await asyncio.gather(*map(passes, checks.values())), strict=True))
        ready = all(results.values())
        return web.json_response({"ok": ready, **results}, status=200 if ready else 503)

    app.add_routes([web.get("/healthz", healthz), web.get("/readyz", readyz)])
