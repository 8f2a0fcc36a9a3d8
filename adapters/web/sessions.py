"""Signing in by a link, and the guard in front of every page."""

import asyncio
import hmac
from collections.abc import Awaitable, Callable
from functools import partial

from aiohttp import web
from aiohttp.typedefs import Handler

from adapters.api.operations import status_of
from adapters.terminal.platform import terminal_actor
from adapters.web.drawing import redirect, render
from adapters.web.visit import Visit
from bot.turn import actors
from bot.turn.bot import Bot
from memory.access import web_tokens
from memory.errors import NotAllowedError, TeamloreError, UnavailableError
from memory.text.strings import digest, storable
from memory.values.audience import TERMINAL
from memory.values.records import Actor

Page = Callable[[Visit], Awaitable[web.Response]]
_LINK, _SESSION = "teamlore_link", "teamlore_session"
_PATIENCE_SECONDS = 6


def _cookie(request: web.Request) -> str:
    """Browsers share cookies between a host's ports, so a demo would sign its visitor out of a server beside it."""
    port = request.host.rpartition(":")[2]
    return f"{_SESSION}_{port}" if port.isascii() and port.isdigit() else _SESSION


def _token(request: web.Request) -> str:
    """The first release's sessions are under the plain name, on any port."""
    return request.cookies.get(_cookie(request)) or request.cookies.get(_SESSION, "")


class Sessions:
    def __init__(self, bot: Bot) -> None:
        self._bot = bot
        # Said on the page for signing in, in place of the usual ways.
        self.way_in: str | None = None

    def _with_cookie(self, response: web.Response, name: str, value: str, seconds: float) -> web.Response:
        secure = (self._bot.settings.public_url or "").startswith("https:")
        response.set_cookie(name, value, max_age=int(seconds), httponly=True, samesite="Lax", secure=secure)
        return response

    def _signed_out(self, status: int, *, expired: bool) -> web.Response:
        return render("signed_out.html", status, expired=expired, way_in=self.way_in)

    async def open_link(self, request: web.Request) -> web.Response:
        """The link is used up a step later, by a client that keeps cookies, so a mail scanner can't spend it."""
        async with self._bot.store.reading() as session:
            live = await web_tokens.is_live_link(session, token := request.match_info["token"])
        if not live:
            return await self._expired(request)
        return self._with_cookie(redirect("/sign-in"), _LINK, token, 60)

    async def sign_in(self, request: web.Request) -> web.Response:
        async with self._bot.store.transaction() as session:
            token = await web_tokens.redeem(session, request.cookies.get(_LINK, ""))
        if token is None:
            return await self._expired(request)
        response = self._with_cookie(redirect("/"), _cookie(request), token, web_tokens.SESSION_LASTS.total_seconds())
        response.del_cookie(_LINK)
        return response

    async def _expired(self, request: web.Request) -> web.Response:
        async with self._bot.store.reading() as session:
            is_in = await web_tokens.holder(session, _token(request))
        return redirect("/") if is_in else self._signed_out(401, expired=True)

    async def sign_out(self, request: web.Request) -> web.Response:
        """It asks no platform, so it works while one is failing."""
        try:
            if token := _token(request):
                _check_origin(request, await _form(request), digest("csrf", token))
                async with self._bot.store.writing() as session:
                    await web_tokens.end(session, token)
        except TeamloreError as error:
            return render("problem.html", status_of(error), problem=str(error))
        (response := redirect("/")).del_cookie(_cookie(request))
        return response

    async def _actor(self, token: str) -> Actor | None:
        """Worked out for every request, so a change of membership or a closed account takes effect at once."""
        async with self._bot.store.reading() as session:
            if (held := await web_tokens.holder(session, token)) is None:
                return None
            if held[0].ref.platform == TERMINAL:
                return await terminal_actor(session, held[0])
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                actor = await actors.away_from_chat(self._bot, *held)
        except TimeoutError:
            platform = held[0].ref.platform.capitalize()
            raise UnavailableError(
                f"{platform} is not answering, so what you may see is unknown. Try again shortly."
            ) from None
        if actor is None:
            async with self._bot.store.writing() as session:
                await web_tokens.end_all(session, held[0].id)
        return actor

    def guard(self, page: Page) -> Handler:
        async def guarded(request: web.Request) -> web.Response:
            visit, csrf = None, digest("csrf", token := _token(request))
            try:
                if (actor := await self._actor(token)) is None:
                    return self._signed_out(200 if request.path == "/" else 401, expired=False)
                visit = Visit(self._bot, request, actor, csrf, await _form(request), partial(self._actor, token))
                if request.method == "POST":
                    _check_origin(request, visit.form, csrf)
                return await page(visit)
            except TeamloreError as error:
                return render("problem.html", status_of(error), visit=visit, csrf=csrf, problem=str(error))

        return guarded


async def _form(request: web.Request) -> dict[str, str]:
    try:
        fields = await request.post()
    except (ValueError, LookupError):
        return {}
    return {name: storable(value) for name, value in fields.items() if isinstance(value, str)}


def _check_origin(request: web.Request, form: dict[str, str], csrf: str) -> None:
    elsewhere = request.headers.get("Sec-Fetch-Site", "same-origin") not in ("same-origin", "none")
    if elsewhere or not hmac.compare_digest(form.get("csrf", "").encode(), csrf.encode()):
        raise NotAllowedError("That form is out of date, or came from another site. Reload the page and try again.")
