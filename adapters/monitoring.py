"""`/healthz`, `/readyz` and `/metrics`."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from bot import metrics
from memory.admin import health
from memory.errors import TeamloreError, UnavailableError
from memory.store import Store

# It raises one of our errors to say no.
Check = Callable[[], Awaitable[None]]
_PATIENCE_SECONDS = 3


def mount(app: web.Application, store: Store, platform_checks: dict[str, Check]) -> None:
    async def embedder() -> None:
        if store.vectors.model is None:
            raise UnavailableError("The embedding model is not loaded, or is not the store's.")
        await store.vectors.probe()

    checks: dict[str, Check] = {"database": lambda: health.check_writable(store), "embedder": embedder}
    checks |= platform_checks

    async def healthz(_: web.Request) -> web.Response:
        return web.json_response({"ok": True})

    async def readyz(_: web.Request) -> web.Response:
        results = dict(zip(checks, await asyncio.gather(*map(_passes, checks.values())), strict=True))
        ready = all(results.values())
        return web.json_response({"ok": ready, **results}, status=200 if ready else 503)

    async def scrape(_: web.Request) -> web.Response:
        with suppress(TimeoutError):
            await asyncio.wait_for(metrics.refresh(store), _PATIENCE_SECONDS)
        return web.Response(body=generate_latest(metrics.REGISTRY), headers={"Content-Type": CONTENT_TYPE_LATEST})

    app.middlewares.insert(0, _timed)
    app.add_routes([web.get("/healthz", healthz), web.get("/readyz", readyz), web.get("/metrics", scrape)])


async def _passes(check: Check) -> bool:
    try:
        await asyncio.wait_for(check(), _PATIENCE_SECONDS)
    except (TeamloreError, TimeoutError):
        return False
    return True


@web.middleware
async def _timed(request: web.Request, handler: Handler) -> web.StreamResponse:
    started, status = time.perf_counter(), 500
    try:
        status = (response := await handler(request)).status
        return response
    except web.HTTPException as error:
        status = error.status
        raise
    finally:
        # The route's pattern, never the address that was asked for.
        resource = request.match_info.route.resource
        route = resource.canonical if resource else "unknown"
        metrics.REQUESTS.labels(route, status).observe(time.perf_counter() - started)
