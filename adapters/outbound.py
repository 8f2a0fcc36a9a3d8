"""HTTP sessions for calls to other services."""

from urllib.request import getproxies

import aiohttp


def session(seconds: float, *, is_local: bool = False) -> aiohttp.ClientSession:
    """It honours HTTPS_PROXY, HTTP_PROXY and NO_PROXY. aiohttp looks them up in a thread at each call, if asked to."""
    return aiohttp.ClientSession(
        timeout=aiohttp.ClientTimeout(total=seconds), trust_env=bool(getproxies()) and not is_local
    )
