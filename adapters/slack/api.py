"""Slack's Web API, with its failures sorted by what may be done about them."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from adapters.waiting import Pace, retry_after
from bot.chat.platform import CredentialsError, RateLimitedError, RefusedError, UnclearError
from memory.errors import UnavailableError

Json = dict[str, Any]
# A read waits this long for a rate limit before it gives up.
_PATIENCE_SECONDS = 5
# Slack says that after these, some of the request may have taken effect.
_UNCLEAR = {"internal_error", "fatal_error", "request_timeout", "service_unavailable"}
_NO_CREDENTIALS = {"invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive"}
BOT_TOKEN_CURE = "Copy SLACK_BOT_TOKEN again from the app's OAuth & Permissions page."
REINSTALL = "Update the app from `teamlore manifest slack` and reinstall it."
# Calls a minute for background work, well within Slack's tiers of 20, 50 and 100.
_BACKGROUND = {
    "users.list": 14,
    "conversations.list": 14,
    "users.conversations": 10,
    "conversations.info": 20,
    "conversations.history": 35,
    "conversations.replies": 35,
    "conversations.members": 45,
}


def quiet_logger() -> logging.Logger:
    """Below WARNING, the SDK logs whole payloads."""
    logger = logging.getLogger("teamlore.slack_sdk")
    logger.setLevel(logging.WARNING)
    return logger


class SlackApi:
    def __init__(self, token: str, url: str, http: aiohttp.ClientSession) -> None:
        # The SDK's own retry would post twice when a connection drops.
        self.client = AsyncWebClient(token, base_url=url, session=http, retry_handlers=[], logger=quiet_logger())
        # The SDK takes HTTPS_PROXY whatever NO_PROXY says. The session honours both.
        self.client.proxy = None
        self.http = http
        # What the bot token has been granted, as of `auth.test`. Empty if Slack doesn't say.
        self.scopes: set[str] = set()
        self._paused_until: dict[str, float] = {}
        self._pace = Pace()

    async def call(self, method: str, **arguments: Any) -> Json:
        """One attempt."""
        # Posts are limited per channel, and all else per method.
        limited = f"{method}/{arguments['channel']}" if method == "chat.postMessage" else method
        self._check_pause(limited)
        try:
            response = await getattr(self.client, method.replace(".", "_"))(**arguments)
        except SlackApiError as error:
            failure = _sorted(method, error)
            if isinstance(failure, RateLimitedError):
                self._paused_until[limited] = time.monotonic() + failure.seconds
            raise failure from None
        except (aiohttp.ClientError, TimeoutError) as error:
            raise _lost(method, error) from None
        if method == "auth.test":
            granted = {name.lower(): value for name, value in response.headers.items()}.get("x-oauth-scopes", "")
            self.scopes = set(granted.replace(",", " ").split())
        data: Json = response.data
        return data

    async def read(self, method: str, **arguments: Any) -> Json:
        """A call that is safe to repeat, so a short pause or a hiccup is sat out."""
        for pause in (0.1, 0.5):
            try:
                return await self.call(method, **arguments)
            except RateLimitedError as error:
                if error.seconds > _PATIENCE_SECONDS:
                    raise
                await asyncio.sleep(error.seconds + 0.01)
            except CredentialsError:
                raise
            except UnavailableError:
                await asyncio.sleep(pause)
        return await self.call(method, **arguments)

    async def may_have(self, scope: str) -> bool:
        """One that was missing is asked about again, since the app may have been reinstalled."""
        if self.scopes and scope not in self.scopes:
            await self.read("auth.test")
        return not self.scopes or scope in self.scopes

    async def in_background(self, method: str, **arguments: Any) -> Json:
        """One attempt, if background work has any of its share left."""
        self._check_pause(method)
        self._pace.take(method, _BACKGROUND[method])
        return await self.call(method, **arguments)

    async def at_leisure(self, method: str, **arguments: Any) -> Json:
        """A call for background work that has nothing else to do, and so sits out any limit."""
        while True:
            try:
                return await self.in_background(method, **arguments)
            except RateLimitedError as error:
                await asyncio.sleep(error.seconds)

    def _check_pause(self, limited: str) -> None:
        if (wait := self._paused_until.get(limited, 0) - time.monotonic()) > 0:
            raise RateLimitedError(wait)

    async def each(
        self, method: str, field: str, call: Callable[..., Awaitable[Json]] | None = None, /, **arguments: Any
    ) -> AsyncIterator[Any]:
        """Every page's items. A short page is not the last: only an empty cursor is."""
        cursor = None
        while True:
            page = await (call or self.read)(method, cursor=cursor, **arguments)
            for item in page.get(field) or ():
                yield item
            if not (cursor := next_cursor(page)):
                return

    async def respond(self, response_url: str, body: Json) -> None:
        try:
            async with self.http.post(response_url, json=body, allow_redirects=False) as response:
                text = await response.text(errors="replace")
        except (aiohttp.ClientError, TimeoutError) as error:
            raise _lost("a response", error) from None
        if response.status == 429:
            raise RateLimitedError(retry_after(response.headers.get("Retry-After")))
        if response.status >= 500:
            raise UnclearError(f"Slack answered a response with HTTP {response.status}.")
        if response.status != 200 or '"ok":false' in text.replace(" ", ""):
            raise RefusedError("Slack refused a response: its address is used up or too old.")


def next_cursor(page: Json) -> str | None:
    return (page.get("response_metadata") or {}).get("next_cursor") or None


def _sorted(method: str, error: SlackApiError) -> Exception:
    response = error.response
    status = getattr(response, "status_code", 500)
    data = getattr(response, "data", None)
    code = data.get("error") if isinstance(data, dict) else None
    if status == 429 or code in ("ratelimited", "rate_limited"):
        return RateLimitedError(retry_after(response.headers.get("Retry-After")))
    if status >= 500 or code is None or code in _UNCLEAR:
        return UnclearError(f"Slack failed on {method} ({code or f'HTTP {status}'}).")
    if code in _NO_CREDENTIALS and method != "apps.connections.open":
        return CredentialsError(f"Slack refused {method} ({code}). {BOT_TOKEN_CURE}")
    cure = f" {REINSTALL}" if code == "missing_scope" else ""
    return RefusedError(f"Slack refused {method} ({code}).{cure}", code)


def _lost(what: str, error: Exception) -> UnavailableError:
    if isinstance(error, aiohttp.ClientConnectorError):
        return UnavailableError("Slack can't be reached. Check the network, and SLACK_API_URL if that is set.")
    return UnclearError(f"The connection to Slack was lost during {what}.")
