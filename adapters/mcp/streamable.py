"""The tools over streamable HTTP. No session is kept, so any replica can answer, with that request's audience."""

import asyncio
from contextvars import ContextVar

import httpx2
from aiohttp import web
from mcp.server.transport_security import TransportSecuritySettings

from adapters.mcp.tools import Knowledge, Tools, as_server

_LONGEST_SECONDS = 300
_granted: ContextVar[Knowledge] = ContextVar("granted")
# A page on another site has no key, so the host needs no checking, and it may be any that a proxy passes on.
_ANY_HOST = TransportSecuritySettings(enable_dns_rebinding_protection=False)


async def _opened() -> Knowledge:
    return _granted.get()


_SERVER = as_server(Tools(_opened))


async def answer(knowledge: Knowledge, request: web.Request) -> web.Response:
    body = await request.read()
    headers = [
        (name, value)
        for name, value in request.raw_headers
        if name.lower().startswith((b"mcp-", b"accept", b"content-type"))
    ]
    _granted.set(knowledge)
    # The SDK serves ASGI. Its tasks begin within this request, and so see this request's key.
    app = _SERVER.streamable_http_app(stateless_http=True, json_response=True, transport_security=_ANY_HOST)
    async with _SERVER.session_manager.run(), httpx2.AsyncClient(transport=httpx2.ASGITransport(app)) as inside:
        async with asyncio.timeout(_LONGEST_SECONDS):
            found = await inside.post("http://teamlore/mcp", content=body, headers=headers)
    kept = {"Content-Type": found.headers.get("Content-Type", "application/json"), "Cache-Control": "no-store"}
    return web.Response(body=found.content, status=found.status_code, headers=kept)
