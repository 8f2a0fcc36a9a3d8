"""`Knowledge` on a Teamlore server."""

import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from pydantic import BaseModel

from adapters.api.operations import OPERATIONS, PREFIX
from bot.brief.page import TopicBrief
from memory.agents import shapes
from memory.errors import InputError, NotFoundError, SetupError, UnavailableError

# Makes a request of a method and a path, with the fields of its body or query. Returns the status and the body.
Send = Callable[[str, str, dict[str, Any]], Awaitable[tuple[int, bytes]]]


class RemoteKnowledge:
    def __init__(self, send: Send, cure: str) -> None:
        """`send` raises OSError if the server can't be reached, and `cure` says what to do about that."""
        self._send = send
        self._cure = cure

    async def put(self, context: shapes.Context) -> shapes.Done:
        return await self._call("put", shapes.Done, context)

    async def search(self, search: shapes.Search) -> shapes.Results:
        return await self._call("search", shapes.Results, search)

    async def at(self, pointer: shapes.Pointer) -> shapes.Item:
        return await self._call("at", shapes.Item, pointer)

    async def get(self, item_id: int) -> shapes.Item:
        return await self._call("get", shapes.Item, item_id)

    async def read(self, where: shapes.Whereabouts) -> shapes.Passage:
        return await self._call("read", shapes.Passage, where)

    async def boot(self, request: shapes.BootRequest) -> shapes.Boot:
        return await self._call("boot", shapes.Boot, request)

    async def brief(self, request: shapes.Topic) -> TopicBrief:
        return await self._call("brief", TopicBrief, request)

    async def failing_checks(self) -> list[str]:
        """Nothing if the route is kept off the public side."""
        with suppress(OSError, ValueError):
            _, content = await self._send("GET", "/readyz", {})
            return [name for name, passes in json.loads(content).items() if passes is False and name != "ok"]
        return []

    async def _call(self, name: str, response_shape: type[shapes.Shape], argument: BaseModel | int) -> shapes.Shape:
        operation = OPERATIONS[name]
        fields = argument.model_dump(exclude_none=True) if isinstance(argument, BaseModel) else {}
        try:
            status, content = await self._send(operation.method, PREFIX + operation.path.format(id=argument), fields)
            if status == 200:
                return response_shape.model_validate_json(content)
            detail = shapes.Failure.model_validate_json(content).detail
        except OSError as error:
            cause = type(error if isinstance(error, TimeoutError) else error.__cause__ or error).__name__
            raise UnavailableError(f"Can't reach the Teamlore server ({cause}). {self._cure}") from None
        except ValueError:
            raise UnavailableError(f"What answers is not a working Teamlore server. {self._cure}") from None
        if status == 404:
            raise NotFoundError(argument if isinstance(argument, int) else getattr(argument, "id", "at that address"))
        raise {401: SetupError, 403: SetupError, 503: UnavailableError}.get(status, InputError)(detail)
