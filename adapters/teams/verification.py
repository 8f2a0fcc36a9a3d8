"""Decides whether an activity really comes from Teams, for our tenant.

botbuilder's own check admits unsigned requests when it has no app id, fetches keys on the event loop,
answers 500 to a bad token and ignores the tenant. So it is done here, with PyJWT.
"""

import asyncio
import time
from typing import Any
from urllib.parse import urlsplit

import aiohttp
import jwt
from aiohttp import web

from adapters.settings import is_loopback
from adapters.teams.shapes import Activity
from memory.errors import TeamloreError, UnavailableError

Json = dict[str, Any]
_ISSUER = "https://api.botframework.com"
# As Microsoft's SDK allows.
_CLOCK_SKEW_SECONDS = 300
_KEYS_LAST_SECONDS = 6 * 3600
# An unknown key id makes us fetch again, but a flood of them no more often than this.
_FETCH_GAP_SECONDS = 1
_CURES: dict[type[Exception], str] = {
    jwt.InvalidAudienceError: " It is for another app than TEAMS_APP_ID.",
    **dict.fromkeys((jwt.ExpiredSignatureError, jwt.ImmatureSignatureError), " Check this machine's clock."),
}


class UnverifiedError(TeamloreError):
    pass


def tenants_of(activity: Activity) -> set[str]:
    named = (activity.conversation.tenant_id, activity.tenant.id if activity.tenant else None)
    return {tenant.lower() for tenant in named if tenant}


def check_local(request: web.Request, activity: Activity) -> None:
    """Development mode. A tunnel, a proxy and a web page in a local browser all connect from loopback too."""
    relayed = any(name in request.headers for name in ("Forwarded", "X-Forwarded-For", "X-Real-IP", "Origin"))
    hosts = (request.remote, request.url.host, urlsplit(activity.service_url).hostname)
    if relayed or not all(map(is_loopback, hosts)):
        raise UnverifiedError("TEAMLORE_TEAMS_DEV admits only direct loopback requests with a loopback serviceUrl.")


class Verifier:
    def __init__(self, http: aiohttp.ClientSession, openid_url: str, app_id: str) -> None:
        self._http = http
        self._openid_url = openid_url
        self._app_id = app_id
        self._keys: dict[str, Json] = {}
        self._asked_at = self._fetched_at = float("-inf")
        self._fetching = asyncio.Lock()

    async def claims(self, authorization: str) -> Json:
        scheme, _, token = authorization.partition(" ")
        try:
            if scheme.lower() != "bearer":
                raise UnverifiedError("The request has no bearer token.")
            key = await self._key(str(jwt.get_unverified_header(token).get("kid")))
            if "msteams" not in key.get("endorsements", ()):
                raise UnverifiedError("The token's key is not endorsed for Teams.")
            return jwt.decode(
                token,
                jwt.PyJWK(key, "RS256"),
                algorithms=["RS256"],
                audience=self._app_id,
                issuer=_ISSUER,
                leeway=_CLOCK_SKEW_SECONDS,
                options={"require": ["exp", "iss", "aud"]},
            )
        except (jwt.PyJWTError, UnicodeError) as error:
            raise UnverifiedError(
                f"The token is not valid ({type(error).__name__}).{_CURES.get(type(error), '')}"
            ) from None

    def check(self, claims: Json, activity: Activity, tenant: str) -> None:
        if str(claims.get("serviceurl")).rstrip("/") != activity.service_url.rstrip("/"):
            raise UnverifiedError("The token is for another serviceUrl.")
        if activity.channel_id != "msteams":
            raise UnverifiedError("The activity is not from Teams.")
        if tenants_of(activity) != {tenant} or str(claims.get("tid", tenant)).lower() != tenant:
            raise UnverifiedError("The activity is from another tenant than TEAMS_TENANT_ID.")

    async def _key(self, key_id: str) -> Json:
        arrived = time.monotonic()
        if key_id not in self._keys or arrived - self._fetched_at > _KEYS_LAST_SECONDS:
            async with self._fetching:
                # A fetch that began after this request arrived serves it too.
                if self._asked_at < arrived:
                    await asyncio.sleep(max(self._asked_at + _FETCH_GAP_SECONDS - time.monotonic(), 0))
                    await self._fetch()
        if key_id in self._keys:
            return self._keys[key_id]
        if self._fetched_at < arrived:
            raise UnavailableError("Microsoft's signing keys can't be fetched. Check the network.")
        raise UnverifiedError("The token's key is not one of Microsoft's.")

    async def fetch_keys(self) -> None:
        await self._fetch()
        if not self._keys:
            raise UnavailableError(f"No signing keys came from {self._openid_url}. Check the network.")

    async def _fetch(self) -> None:
        self._asked_at = time.monotonic()
        try:
            published = await self._get((await self._get(self._openid_url))["jwks_uri"])
            self._keys = {key["kid"]: key for key in published["keys"]}
            self._fetched_at = time.monotonic()
        except (aiohttp.ClientError, TimeoutError, ValueError, LookupError, TypeError):
            # The keys in hand go on being used, and are asked for again in a minute.
            self._fetched_at = max(self._fetched_at, self._asked_at - _KEYS_LAST_SECONDS + 60)

    async def _get(self, url: str) -> Any:
        async with self._http.get(url, raise_for_status=True, timeout=aiohttp.ClientTimeout(total=4)) as response:
            return await response.json(content_type=None)
