"""Calls to Microsoft: tokens, the Bot Connector and Graph, with failures sorted by what may be done about them."""

import asyncio
import functools
import json
import re
import time
from collections import defaultdict, deque
from typing import Any
from urllib.parse import quote, urlsplit

import aiohttp
import msal
import requests

from adapters.settings import Settings, is_loopback
from adapters.waiting import retry_after
from bot.chat.platform import CredentialsError, RateLimitedError, RefusedError, UnclearError
from memory.errors import UnavailableError

Json = dict[str, Any]
CONNECTOR = "https://api.botframework.com/.default"
GRAPH = "https://graph.microsoft.com/.default"
# Teams' limits on posts to one conversation, as (posts, seconds), with a margin for the network.
_LIMITS = ((7, 1.2), (8, 2.2), (60, 30.5), (1800, 3601))
_PATIENCE_SECONDS = 3
_NO_CREDENTIALS = ("invalid_client", "unauthorized_client")
_GUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_CURES = {
    "AADSTS7000215": "TEAMS_APP_PASSWORD is wrong. It is the secret's value, and not its id.",
    "AADSTS7000222": "TEAMS_APP_PASSWORD has expired. Make a new client secret in Azure.",
    "AADSTS700016": "That tenant has no such app. Check TEAMS_APP_ID and TEAMS_TENANT_ID.",
}


class NotInstalledError(RefusedError):
    """The app is not in that conversation. Other refusals have the same HTTP status."""


class NotThereError(RefusedError):
    """HTTP 404, which for a member means that they are not one."""


def path(*segments: str) -> str:
    return "/".join(quote(segment, safe=":@;=") for segment in segments)


def _code(content: bytes) -> str:
    """The service's own name for an error, which holds no one's text."""
    found = re.search(rb'"code": ?"([\w.-]{1,80})"', content[:2000])
    return f" ({found[1].decode()})" if found else ""


def _refusal(result: Json) -> str:
    codes = [f"AADSTS{one}" for one in result.get("error_codes") or ()]
    cure = next((_CURES[one] for one in codes if one in _CURES), "Check TEAMS_APP_ID and TEAMS_APP_PASSWORD.")
    return f"Microsoft gave no token ({', '.join([str(result.get('error')), *codes])}). {cure}"


class Tokens:
    """One MSAL app, which keeps each token until it is nearly due. MSAL blocks, so it runs off the event loop."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._tenant = (settings.teams_tenant_id or "").lower()
        self._app: Any = None
        self._http = requests.Session()
        self._http.request = functools.partial(self._http.request, timeout=10)  # type: ignore[method-assign]
        self._turn = asyncio.Lock()

    async def get(self, scope: str) -> str:
        async with self._turn:
            try:
                result = await asyncio.to_thread(self._acquire, scope)
            except Exception as error:  # MSAL passes on whatever its HTTP library raises
                raise UnavailableError(
                    f"Microsoft's sign-in failed ({type(error).__name__}). Check the network and TEAMS_TENANT_ID."
                ) from None
        if "access_token" not in result:
            raise (CredentialsError if result.get("error") in _NO_CREDENTIALS else UnavailableError)(_refusal(result))
        return str(result["access_token"])

    async def tenant(self) -> str:
        """Its GUID, which is what activities carry. The setting may be its domain name instead."""
        if not _GUID.fullmatch(self._tenant):
            url = f"{self._settings.teams_login_url.rstrip('/')}/{self._tenant}/v2.0/.well-known/openid-configuration"
            try:
                described = (await asyncio.to_thread(self._http.get, url)).json()
            except requests.RequestException as error:
                raise UnavailableError(
                    f"Microsoft's sign-in failed ({type(error).__name__}). Check the network."
                ) from None
            if (found := _GUID.search(str(described.get("issuer")))) is None:
                raise CredentialsError(
                    "Microsoft knows no such tenant. Copy TEAMS_TENANT_ID from the bot's page in Azure."
                )
            self._tenant = found[0]
        return self._tenant

    def _acquire(self, scope: str) -> Any:
        settings = self._settings
        assert settings.teams_app_password is not None
        if self._app is None:
            self._app = msal.ConfidentialClientApplication(
                settings.teams_app_id,
                client_credential=settings.teams_app_password.get_secret_value(),
                authority=f"{settings.teams_login_url.rstrip('/')}/{settings.teams_tenant_id}",
                # Otherwise MSAL contacts other hosts than the one that was named.
                instance_discovery=False,
                validate_authority=False,
                http_client=self._http,
            )
        return self._app.acquire_token_for_client([scope])

    def discard(self) -> None:
        self._app = None

    def close(self) -> None:
        self._http.close()


class TeamsApi:
    def __init__(self, http: aiohttp.ClientSession, tokens: Tokens | None) -> None:
        """With no tokens, in development, it talks to loopback addresses only."""
        self.http = http
        self._tokens = tokens
        self._posts: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=_LIMITS[-1][0]))
        self._paused_until: dict[str, float] = {}

    async def get(self, url: str, scope: str = CONNECTOR, **query: str) -> Json:
        """Safe to repeat, so a short pause or a hiccup is sat out."""
        for pause in (0.1, 0.5):
            try:
                return await self._request("GET", url, scope, query)
            except RateLimitedError as error:
                if error.seconds > _PATIENCE_SECONDS:
                    raise
                await asyncio.sleep(error.seconds)
            except CredentialsError:
                raise
            except UnavailableError:
                await asyncio.sleep(pause)
        return await self._request("GET", url, scope, query)

    async def send(self, method: str, url: str, conversation: str, activity: Json, **query: str) -> Json:
        """One attempt, within the conversation's rate limits."""
        posts = self._posts[conversation]
        while (wait := self._wait(conversation)) > 0:
            if wait > _PATIENCE_SECONDS:
                raise RateLimitedError(wait)
            await asyncio.sleep(wait)
        posts.append(time.monotonic())
        try:
            return await self._request(method, url, CONNECTOR, query, activity)
        except RateLimitedError as error:
            self._paused_until[conversation] = time.monotonic() + error.seconds
            raise

    def _wait(self, conversation: str) -> float:
        posts = self._posts[conversation]
        free_at = [posts[-count] + seconds for count, seconds in _LIMITS if len(posts) >= count]
        return max([*free_at, self._paused_until.get(conversation, 0)]) - time.monotonic()

    async def _request(
        self, method: str, url: str, scope: str, query: dict[str, str], body: Json | None = None
    ) -> Json:
        address = urlsplit(url)
        if not is_loopback(address.hostname) and (self._tokens is None or address.scheme != "https"):
            raise RefusedError("That address is neither HTTPS with credentials nor loopback.")
        headers = {"Content-Type": "application/json; charset=utf-8"} if body else {}
        if self._tokens is not None:
            headers["Authorization"] = f"Bearer {await self._tokens.get(scope)}"
        data = json.dumps(body, ensure_ascii=False).encode() if body else None
        try:
            async with self.http.request(
                method, url, params=query or None, data=data, headers=headers, allow_redirects=False
            ) as response:
                content = await response.read()
        except aiohttp.ClientConnectorError:
            raise UnavailableError("Teams can't be reached. Check the network.") from None
        except (aiohttp.ClientError, TimeoutError):
            raise UnclearError("The connection to Teams was lost.") from None
        if response.status == 403 and b"BotNotInConversationRoster" in content:
            raise NotInstalledError("Teams refused the request, as the app is not in that conversation.", "403")
        self._raise_for(response, _code(content), scope)
        try:
            result = json.loads(content)
        except ValueError:
            return {}
        return result if isinstance(result, dict) else {}

    def _raise_for(self, response: aiohttp.ClientResponse, code: str, scope: str) -> None:
        status, service = response.status, "Teams" if scope == CONNECTOR else "Graph"
        if status == 429:
            raise RateLimitedError(retry_after(response.headers.get("Retry-After")))
        if status >= 500:
            raise UnclearError(f"{service} failed with HTTP {status}{code}.")
        if status == 401 and self._tokens is not None and scope == CONNECTOR:
            self._tokens.discard()
            raise UnavailableError(f"Teams refused the bot's token{code}. Check that the Azure bot uses TEAMS_APP_ID.")
        if status == 412:
            raise UnavailableError("Teams was busy with that conversation.")
        if status >= 300:
            raise (NotThereError if status == 404 else RefusedError)(
                f"{service} refused the request with HTTP {status}{code}.", str(status)
            )
