"""The HTTP server that every adapter is mounted on."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from aiohttp import web

from adapters import monitoring
from adapters.api import routes as api
from adapters.mcp import route as mcp
from adapters.settings import Settings
from adapters.web import routes as pages
from bot.llm.client import LanguageModel
from bot.runtime import chores
from bot.runtime.scheduler import Scheduler
from bot.runtime.worker import Worker
from bot.turn.bot import Bot
from memory.errors import SetupError
from memory.store import Store

LARGEST_BODY = 2**20


@dataclass(frozen=True)
class Server:
    bot: Bot
    worker: Worker
    url: str


@asynccontextmanager
async def run(
    settings: Settings, host: str, port: int, extension: pages.Extension | None = None
) -> AsyncIterator[Server]:
    """On leaving, it stops accepting events first, and then lets the worker finish."""
    settings.check_slack()
    settings.check_teams(host)
    async with AsyncExitStack() as stack:
        store = await stack.enter_async_context(Store.open(settings, set_up=True))
        bot = Bot(store, settings, await stack.enter_async_context(LanguageModel.open(settings, store)))
        app = web.Application(client_max_size=LARGEST_BODY)
        checks: dict[str, monitoring.Check] = {}
        listeners, recurring = [], chores.of_store(bot)
        # A platform's SDK is loaded only if that platform is in use.
        if settings.slack_bot_token:
            from adapters.slack.service import SlackService

            slack = await stack.enter_async_context(SlackService.open(bot, settings))
            slack.mount(app)
            checks["slack"] = slack.check
            listeners.append(slack.listening())
            recurring += slack.chores
        if settings.teams_app_id or settings.teams_dev:
            from adapters.teams.service import TeamsService

            teams = await stack.enter_async_context(TeamsService.open(bot, settings))
            teams.mount(app)
            checks["teams"] = teams.check
            recurring += teams.listening.chores
            await teams.listening.resumed()
        api.mount(app, bot)
        mcp.mount(app, bot)
        pages.mount(app, bot, extension)
        monitoring.mount(app, store, checks)
        worker = await stack.enter_async_context(Worker(bot).running())
        for listener in listeners:
            await stack.enter_async_context(listener)
        await stack.enter_async_context(Scheduler(store, recurring).running())
        bot.url = await stack.enter_async_context(_listening(app, host, port))
        yield Server(bot, worker, bot.url)


@asynccontextmanager
async def _listening(app: web.Application, host: str, port: int) -> AsyncIterator[str]:
    # No access log: an address can hold a search's words.
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=5, max_line_size=api.LONGEST_ADDRESS)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except (OSError, OverflowError) as error:
            raise SetupError(f"Can't listen on {host}:{port} ({error}). Choose another --host or --port.") from error
        # A browser can't open "every interface", which is what a container listens on.
        named = "localhost" if host in ("", "0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        yield f"http://{named}:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()
