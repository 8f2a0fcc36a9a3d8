"""Under load, many jobs want the same statement at once. It costs little more for all of them than for one."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar

from memory.errors import UnavailableError
from memory.store import Store

Given = TypeVar("Given")
Result = TypeVar("Result")
# It gives one result for each of what it is given, and must be safe to run again if it fails.
Serve = Callable[[Store, list[Given]], Awaitable[Sequence[Result]]]
_Call = tuple[Any, asyncio.Future[Any]]
# A batch that takes longer is waiting for something, and holds up the next no more.
_PATIENCE_SECONDS = 0.1


class Batches:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: dict[Serve[Any, Any], list[_Call]] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    async def call(self, serve: Serve[Given, Result], given: Given) -> Result:
        """A lone call is served at once. None joins a batch that has begun, so none reads what is older than itself."""
        if serve not in self._waiting:
            self._waiting[serve] = []
            self._keep(asyncio.create_task(self._serve_all(serve)))
        result: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting[serve].append((given, result))
        return await result

    def _keep(self, task: asyncio.Task[None]) -> asyncio.Task[None]:
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _serve_all(self, serve: Serve[Any, Any]) -> None:
        while calls := [call for call in self._waiting.pop(serve) if not call[1].cancelled()]:
            self._waiting[serve] = []
            await asyncio.wait([self._keep(asyncio.create_task(self._serve(serve, calls)))], timeout=_PATIENCE_SECONDS)

    async def _serve(self, serve: Serve[Any, Any], calls: list[_Call]) -> None:
        try:
            served = [*zip(calls, await serve(self._store, [given for given, _ in calls]), strict=True)]
        except Exception as error:
            if len(calls) > 1 and not isinstance(error, UnavailableError):
                # One of them may be to blame, and must not fail the others.
                await asyncio.gather(*(self._serve(serve, [call]) for call in calls))
            for _, result in calls:
                if not result.done():
                    result.set_exception(error)
        else:
            for (_, result), value in served:
                if not result.done():
                    result.set_result(value)
