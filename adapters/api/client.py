"""`Knowledge` on a Teamlore server."""

from contextlib import suppress
from typing import Any

import aiohttp
from pydantic import BaseModel

from adapters.api.operations import KEY_HEADER, OPERATIONS, PREFIX
from bot.brief.page import TopicBrief
from memory.agents import shapes
from memory.errors import InputError, NotFoundError, SetupError, UnavailableError

# A start-up hook must not hold an agent up for long.
_BRIEFLY = aiohttp.ClientTimeout(total=30, connect=3, sock_read=10)
_WITH_A_MODEL = aiohttp.ClientTimeout(total=300, connect=3)


class RemoteKnowledge:
    def __init__(
        self, http: aiohttp.ClientSession, url: str, key: str, cure: str = "Check that it runs, and TEAMLORE_URL."
    ) -> None:
        self._cure = cure
        self._http = http
        self._url = url.rstrip("/").removesuffix(PREFIX)
        self._key = key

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

    async def history(self, item_id: int) -> shapes.History:
        return await self._call("history", shapes.History, item_id)

    async def boot(self, request: shapes.BootRequest) -> shapes.Boot:
        return await self._call("boot", shapes.Boot, request)

    async def brief(self, request: shapes.Topic) -> TopicBrief:
        return await self._call("brief", TopicBrief, request, timeout=_WITH_A_MODEL)

    async def failing_checks(self) -> list[str]:
        """Nothing if the route is kept off the public side."""
        with suppress(aiohttp.ClientError, TimeoutError, ValueError):
            async with self._http.get(f"{self._url}/readyz", timeout=_BRIEFLY) as response:
                return [name for name, passes in (await response.json()).items() if passes is False and name != "ok"]
        return []

    async def _call(
        self, name: str, response_shape: type[shapes.Shape], argument: BaseModel | int, **sent: Any
    ) -> shapes.Shape:
        operation, sent = OPERATIONS[name], {"timeout": _BRIEFLY} | sent
        if isinstance(argument, BaseModel):
            sent["json" if operation.method == "POST" else "params"] = argument.model_dump(exclude_none=True)
        url = self._url + PREFIX + operation.path.format(id=argument)
        try:
            # A redirect would take the key along to wherever it points.
            async with self._http.request(
                operation.method, url, headers={KEY_HEADER: self._key}, allow_redirects=False, **sent
            ) as response:
                content = await response.read()
            if response.status == 200:
                return response_shape.model_validate_json(content)
            detail = shapes.Failure.model_validate_json(content).detail
        except (aiohttp.ClientError, TimeoutError) as error:
            raise UnavailableError(f"Can't reach the Teamlore server ({type(error).__name__}). {self._cure}") from None
        except ValueError:
            raise UnavailableError("What answers at TEAMLORE_URL is not a working Teamlore server. Check it.") from None
        if response.status == 404:
            raise NotFoundError(argument if isinstance(argument, int) else getattr(argument, "id", "at that address"))
        raise {401: SetupError, 403: SetupError, 503: UnavailableError}.get(response.status, InputError)(detail)
