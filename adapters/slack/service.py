"""Connects Slack to the bot through Bolt, over HTTP or Socket Mode."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import aiohttp
from aiohttp import web
from slack_bolt import BoltResponse
from slack_bolt.adapter.aiohttp import to_aiohttp_response, to_bolt_request
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_bolt.request.payload_utils import to_action, to_message, to_step, to_view

from adapters import outbound
from adapters.parsing import PayloadError, peek, size_of
from adapters.settings import Settings
from adapters.slack import checkup, intake, shapes
from adapters.slack.api import BOT_TOKEN_CURE, Json, SlackApi, quiet_logger
from adapters.slack.directory import Directory
from adapters.slack.platform import Slack
from bot.chat.platform import CredentialsError, RateLimitedError, RefusedError
from bot.runtime.listening import Listening
from bot.runtime.scheduler import Chore
from bot.tracebacks import describe
from bot.turn.bot import Bot
from memory.errors import SetupError, UnavailableError
from memory.text import offloading

logger = logging.getLogger(__name__)


class SlackService:
    def __init__(self, bot: Bot, settings: Settings, api: SlackApi) -> None:
        self._bot = bot
        self._settings = settings
        self._api = api
        self._socket: AsyncSocketModeHandler | None = None
        self.directory = Directory(api, bot.store)
        self._listening = Listening(bot, Slack.name, self.check)
        # Whether the next connection follows one that Slack ended in good order, so that nothing was missed.
        self._expects_hello = False
        secret = settings.slack_signing_secret
        # Bolt acknowledges before a listener runs, and drops events when its own authorisation fails. So there
        # are no listeners: `before_authorize` runs right after the signature check, commits, and answers.
        self._bolt = AsyncApp(
            name="teamlore",
            client=api.client,
            signing_secret=secret.get_secret_value() if secret else None,
            request_verification_enabled=secret is not None,
            before_authorize=self._commit,
            logger=quiet_logger(),
        )

    @classmethod
    @asynccontextmanager
    async def open(cls, bot: Bot, settings: Settings) -> AsyncIterator["SlackService"]:
        assert settings.slack_bot_token is not None
        async with outbound.session(20) as http:
            api = SlackApi(settings.slack_bot_token.get_secret_value(), settings.slack_api_url, http)
            service = cls(bot, settings, api)
            try:
                await service.directory.workspace()
            except RefusedError as error:
                raise SetupError(f"{error} {BOT_TOKEN_CURE}") from None
            except CredentialsError as error:
                raise SetupError(str(error)) from None
            except UnavailableError as error:
                logger.warning("Starting without Slack, and trying again. %s", error)
            bot.platforms[Slack.name] = Slack(api, service.directory, bot.store)
            yield service

    @property
    def chores(self) -> list[Chore]:
        return [*self._listening.chores, *self.directory.chores]

    def mount(self, app: web.Application) -> None:
        if self._settings.slack_signing_secret:
            app.router.add_post("/slack/events", self._over_http)

    @asynccontextmanager
    async def listening(self) -> AsyncIterator[None]:
        tasks = []
        # With nothing to miss before, there is nothing to miss until the first connection either.
        self._expects_hello = not await self._listening.resumed()
        try:
            if token := self._settings.slack_app_token:
                self._socket = AsyncSocketModeHandler(self._bolt, token.get_secret_value(), logger=quiet_logger())
                self._socket.client.on_message_listeners.append(self._on_frame)
                self._socket.client.wss_uri = await self._first_socket(token.get_secret_value())
                tasks.append(asyncio.create_task(self._socket.client.connect()))  # type: ignore[no-untyped-call]
            yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            if self._socket is not None:
                await self._socket.client.close()  # type: ignore[no-untyped-call]

    async def _first_socket(self, token: str) -> str | None:
        """Left to itself, the SDK would retry a wrong token for ever."""
        try:
            return str((await self._api.read("apps.connections.open", app_token=token))["url"])
        except RefusedError as error:
            raise SetupError(f"{error} {checkup.APP_TOKEN_CURE}") from None
        except UnavailableError:
            return None

    async def _on_frame(self, frame: aiohttp.WSMessage) -> None:
        # An envelope is far longer, and is the SDK's to read.
        with suppress(ValueError, UnavailableError):
            match peek(json.loads(frame.data), "type") if len(frame.data) < 1000 else None:
                case "disconnect":
                    self._expects_hello = True
                case "hello" if self._expects_hello:
                    self._expects_hello = False
                case "hello":
                    await self._listening.resumed()

    async def check(self) -> None:
        """Raises unless Slack takes the token, and the socket is connected."""
        await self.directory.workspace()
        with suppress(RateLimitedError):
            await self._api.call("auth.test")
        if self._socket is not None and not await self._socket.client.is_connected():
            raise UnavailableError("The connection to Slack's Socket Mode is down.")

    async def _over_http(self, request: web.Request) -> web.Response:
        if not request.headers.get("X-Slack-Request-Timestamp", "").isdecimal():
            return web.json_response({"detail": "The request is not signed by Slack."}, status=401)
        try:
            # Only Bolt's code runs here, on a body that it expects to be well formed.
            bolt_request = await to_bolt_request(request)
            # It calls these on the way to `_commit`, where their failure would be a 500.
            for look_into in (to_action, to_message, to_step, to_view):
                look_into(bolt_request.body)
        except (ValueError, TypeError, AttributeError, LookupError, RecursionError):
            return web.json_response({"detail": "The body is not a Slack payload."}, status=400)
        return await to_aiohttp_response(await self._bolt.async_dispatch(bolt_request))

    async def _commit(self, body: Json) -> BoltResponse:
        """Anything but 200 makes Slack send the event again."""
        try:
            payload = await offloading.by_size(size_of(body), lambda: shapes.read_payload(body))
            if isinstance(payload, shapes.Challenge):
                return BoltResponse(status=200, body={"challenge": payload.challenge})
            await intake.take(self._bot, await self.directory.workspace(), payload)
        except PayloadError as error:
            logger.warning("A Slack payload could not be read. %s", error)
            return BoltResponse(status=400, body={"detail": "The body is not a Slack payload."})
        except Exception as error:
            logger.warning("A Slack event was not acknowledged. %s", describe(error))
            return BoltResponse(status=503, body="")
        return BoltResponse(status=200, body="")
