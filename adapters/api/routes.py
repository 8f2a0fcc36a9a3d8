"""Serves the Context API."""

import functools
import json
import re
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from aiohttp import web
from aiohttp.typedefs import Handler

from adapters.api import access, openapi
from adapters.api.operations import KEY_HEADER, OPERATIONS, PREFIX, Operation, status_of
from adapters.briefs import BotKnowledge
from bot.turn.bot import Bot
from memory.agents import shapes
from memory.errors import InputError, TeamloreError

# A search is in the address.
LONGEST_ADDRESS = 2**17
_Grant = Callable[[web.Request], Awaitable[BotKnowledge]]


class _NoKeyError(Exception):
    pass


def mount(app: web.Application, bot: Bot) -> None:
    async def document(_: web.Request) -> web.Response:
        return web.json_response(openapi.document())

    async def by_key(request: web.Request) -> BotKnowledge:
        if not (key := request.headers.get(KEY_HEADER, "").strip()):
            raise _NoKeyError
        return await access.grant(bot, key)

    app.router.add_get("/openapi.json", document)
    add(app, by_key, OPERATIONS.values())


def add(app: web.Application, grant: _Grant, operations: Iterable[Operation]) -> None:
    app.middlewares.append(_errors_as_json)
    for operation in operations:
        app.router.add_route(operation.method, PREFIX + operation.path, functools.partial(_serve, grant, operation))


def _failure(status: int, detail: str, **headers: str) -> web.Response:
    return web.json_response({"detail": detail}, status=status, headers=headers)


@web.middleware
async def _errors_as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except web.HTTPRequestEntityTooLarge:
        return _failure(413, "The body is larger than 1 MiB. Split it into several items.")
    except web.HTTPMethodNotAllowed as error:
        return _failure(405, f"This address takes {error.headers['Allow']}.", Allow=error.headers["Allow"])
    except web.HTTPNotFound:
        return _failure(404, "There is no such route. /openapi.json lists them.")
    except web.RequestPayloadError:
        return _failure(400, "The body is cut short, or is not encoded as its headers say.")


async def _serve(grant: _Grant, operation: Operation, request: web.Request) -> web.Response:
    try:
        result = await getattr(await grant(request), operation.name)(await _argument(operation, request))
    except _NoKeyError:
        return _failure(401, f"Send your key in the {KEY_HEADER} header.")
    except TeamloreError as error:
        return _failure(status_of(error), str(error))
    return web.Response(
        text=result.model_dump_json(), content_type="application/json", headers={"Cache-Control": "no-store"}
    )


async def _argument(operation: Operation, request: web.Request) -> Any:
    if operation.request is None:
        if not re.fullmatch("[0-9]{1,30}", request.match_info["id"]):
            raise InputError("The id must be a whole number, as search returns it.")
        return int(request.match_info["id"])
    if operation.method == "GET":
        # A template that leaves an optional parameter empty means to leave it out.
        fields = operation.request.model_fields
        given = {
            name: value
            for name, value in request.query.items()
            if name in fields and (value or fields[name].is_required())
        }
        return shapes.parse(operation.request, given)
    try:
        return shapes.parse(operation.request, json.loads(await request.read()))
    except RecursionError:
        raise InputError(f"The body is nested more than {shapes.DEEPEST} levels deep.") from None
    except ValueError as error:
        raise InputError(f"The body is not valid JSON in UTF-8 ({error}).") from None
