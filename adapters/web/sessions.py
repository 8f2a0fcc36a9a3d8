"""Signing in by a link, and the guard in front of every page."""

import hmac
from collections.abc import Awaitable, Callable

from aiohttp import web
from aiohttp.typedefs import Handler

from adapters.api.operations import status_of
from adapters.terminal.platform import terminal_actor
from adapters.web.visit import Visit, redirect, render
from bot.turn import actors
from bot.turn.bot import Bot
from memory.access import web_tokens
from memory.errors import NotAllowedError, TeamloreError
from memory.text.strings import digest, storable
from memory.values.audience import TERMINAL
from memory.values.records import Actor

Page = Callable[[Visit], Awaitable[web.Response]]
_SESSION, _LINK = "teamlore_session", "teamlore_link"


class Sessions:
    def __init__(self, bot: Bot) -> None:
        self._bot = bot

    def _with_cookie(self, response: web.Response, name: str, value: str, seconds: float) -> web.Response:
        secure = (self._bot.settings.public_url or "").startswith("https:")
        response.set_cookie(name, value, max_age=int(seconds), httponly=True, samesite="Lax", secure=secure)
        return response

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
        response = self._with_cookie(redirect("/"), _SESSION, token, web_tokens.SESSION_LASTS.total_seconds())
        response.del_cookie(_LINK)
        return response

    async def _expired(self, request: web.Request) -> web.Response:
        if await self._actor(request.cookies.get(_SESSION, "")):
            return redirect("/")
        return render("signed_out.html", 401, expired=True)

    async def sign_out(self, visit: Visit) -> web.Response:
        async with self._bot.store.writing() as session:
            await web_tokens.end(session, visit.request.cookies[_SESSION])
        (response := redirect("/")).del_cookie(_SESSION)
        return response

    async def _actor(self, token: str) -> Actor | None:
        """Worked out for every request, so a change of membership or a closed account takes effect at once."""
        async with self._bot.store.reading() as session:
            if (held := await web_tokens.holder(session, token)) is None:
                return None
            if held[0].ref.platform == TERMINAL:
                return await terminal_actor(session, held[0])
        if (actor := await actors.away_from_chat(self._bot, *held)) is None:
            async with self._bot.store.writing() as session:
                await web_tokens.end_all(session, held[0].id)
        return actor

    def guard(self, page: Page) -> Handler:
        async def guarded(request: web.Request) -> web.Response:
            visit, token = None, request.cookies.get(_SESSION, "")
            try:
                if (actor := await self._actor(token)) is None:
                    return render("signed_out.html", 200 if request.path == "/" else 401, expired=False)
                visit = Visit(self._bot, request, actor, digest("csrf", token), await _form(request))
                if request.method == "POST":
                    _check_origin(visit)
                return await page(visit)
            except TeamloreError as error:
                return render("problem.html", status_of(error), visit=visit, problem=str(error))

        return guarded


async def _form(request: web.Request) -> dict[str, str]:
    try:
        fields = await request.post()
    except (ValueError, LookupError):
        return {}
    return {name: storable(value) for name, value in fields.items() if isinstance(value, str)}


def _check_origin(visit: Visit) -> None:
    elsewhere = visit.request.headers.get("Sec-Fetch-Site", "same-origin") not in ("same-origin", "none")
    if elsewhere or not hmac.compare_digest(visit.form.get("csrf", "").encode(), visit.csrf.encode()):
        raise NotAllowedError("That form is out of date, or came from another site. Reload the page and try again.")
