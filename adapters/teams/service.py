"""Connects Teams to the bot: `POST /api/messages`."""

import json
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from math import inf

from aiohttp import web

from adapters import outbound
from adapters.parsing import PayloadError
from adapters.settings import Settings
from adapters.teams import shapes, verification
from adapters.teams.api import CONNECTOR, TeamsApi, Tokens
from adapters.teams.graph import Graph
from adapters.teams.intake import Intake
from adapters.teams.platform import Teams
from adapters.teams.verification import UnverifiedError, Verifier
from bot.runtime.listening import Listening
from bot.tracebacks import describe
from bot.turn.bot import Bot

logger = logging.getLogger(__name__)


class TeamsService:
    def __init__(self, bot: Bot, verifier: Verifier | None, tokens: Tokens | None = None) -> None:
        """With no verifier it is in development mode."""
        self._bot = bot
        self._verifier = verifier
        self._tokens = tokens
        self._logged_at: dict[str, float] = {}
        self.listening = Listening(bot, Teams.name, self.check)

    @classmethod
    @asynccontextmanager
    async def open(cls, bot: Bot, settings: Settings) -> AsyncIterator["TeamsService"]:
        async with outbound.session(20) as http:
            if settings.teams_dev:
                bot.platforms[Teams.name] = Teams(TeamsApi(http, None), None, bot.store)
                yield cls(bot, None)
                return
            app_id = settings.teams_app_id
            assert app_id is not None
            with closing(Tokens(settings)) as tokens:
                api = TeamsApi(http, tokens)
                bot.platforms[Teams.name] = Teams(api, Graph(api, settings.teams_graph_url, app_id), bot.store)
                yield cls(bot, Verifier(http, settings.teams_openid_url, app_id), tokens)

    async def check(self) -> None:
        """Raises unless Microsoft gives the bot a token."""
        if self._tokens is not None:
            await self._tokens.get(CONNECTOR)

    def mount(self, app: web.Application) -> None:
        app.router.add_post("/api/messages", self._receive)

    async def _receive(self, request: web.Request) -> web.Response:
        try:
            status, body = await self._take(request)
        except web.HTTPException:
            raise
        except UnverifiedError as error:
            # Anyone can send these, so each reason is logged once a minute.
            if self._logged_at.get(str(error), -inf) < time.monotonic() - 60:
                self._logged_at[str(error)] = time.monotonic()
                logger.warning("A Teams activity was refused. %s", error)
            return web.json_response({"detail": str(error)}, status=401)
        except PayloadError as error:
            logger.warning("A Teams activity could not be read. %s", error)
            return web.json_response({"detail": "The body is not a Teams activity."}, status=400)
        except Exception as error:
            logger.warning("A Teams activity was not acknowledged. %s", describe(error))
            return web.json_response({"detail": "Not stored. Send it again."}, status=503)
        return web.Response(status=status) if body is None else web.json_response(body, status=status)

    async def _take(self, request: web.Request) -> tuple[int, verification.Json | None]:
        claims = await self._verifier.claims(request.headers.get("Authorization", "")) if self._verifier else {}
        activity = shapes.read_activity(_decode(await request.read()))
        if self._verifier and self._tokens:
            self._verifier.check(claims, activity, await self._tokens.tenant())
        else:
            verification.check_local(request, activity)
        return await Intake(self._bot, min(verification.tenants_of(activity), default="dev"), activity).take()


def _decode(body: bytes) -> object:
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        raise PayloadError("It is not JSON.") from None
