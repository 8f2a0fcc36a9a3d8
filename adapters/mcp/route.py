"""`POST /mcp`. The key is checked here, and the SDK is loaded only once an agent has come."""

import asyncio
import functools
import importlib

from aiohttp import web

from adapters.api import access
from adapters.api.operations import KEY_HEADER, status_of
from bot.turn.bot import Bot
from memory.errors import TeamloreError


def mount(app: web.Application, bot: Bot) -> None:
    app.router.add_post("/mcp", functools.partial(_serve, bot))


async def _serve(bot: Bot, request: web.Request) -> web.Response:
    scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
    if not (key := (bearer if scheme.lower() == "bearer" else request.headers.get(KEY_HEADER, "")).strip()):
        detail = "Send `Authorization: Bearer KEY`. In chat, `/teamlore key` gives you one."
        return web.json_response({"detail": detail}, status=401, headers={"WWW-Authenticate": "Bearer"})
    try:
        knowledge = await access.grant(bot, key)
    except TeamloreError as error:
        return web.json_response({"detail": str(error)}, status=status_of(error))
    # Importing it takes long enough to delay an acknowledgement.
    await asyncio.to_thread(importlib.import_module, "adapters.mcp.streamable")
    from adapters.mcp import streamable

    return await streamable.answer(knowledge, request)
