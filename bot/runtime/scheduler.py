"""Runs recurring work when its row in the database says that it is due, on one replica at a time."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta

from bot.runtime.watchdog import every
from bot.tracebacks import describe
from memory.errors import UnavailableError
from memory.queue import inbox, recurring
from memory.store import Store

_POLL_SECONDS = 1
# A chore that failed is tried again after its interval, or this if that is longer.
_RETRY_WITHIN = timedelta(minutes=1)
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Chore:
    # The same on every replica.
    name: str
    # From the end of one run to the start of the next.
    interval: timedelta
    run: Callable[[], Awaitable[object]]
    # A replica that can't do it leaves it to the others.
    can_run: Callable[[], bool] = lambda: True
    # It is due whenever a server starts, too.
    at_start: bool = False


class Scheduler:
    def __init__(self, store: Store, chores: Sequence[Chore]) -> None:
        self._store = store
        self._chores = {chore.name: chore for chore in chores}
        self._running: dict[asyncio.Task[None], recurring.Run] = {}
        self._reported: dict[str, str] = {}

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """On leaving, what is under way is cut short, and is due at once for whoever comes next."""
        async with self._store.writing() as session:
            await recurring.register(session, list(self._chores))
            await recurring.hasten(session, [name for name, chore in self._chores.items() if chore.at_start])
        loops = [every(_POLL_SECONDS, self._start_due), every(inbox.LEASE.total_seconds() / 4, self._renew)]
        try:
            yield
        finally:
            unfinished = dict(self._running)
            for task in (*loops, *unfinished):
                task.cancel()
            await asyncio.gather(*loops, *unfinished, return_exceptions=True)
            for run in unfinished.values():
                await self._finish(run, timedelta())

    async def _start_due(self) -> None:
        busy = {run.name for run in self._running.values()}
        names = [name for name, chore in self._chores.items() if name not in busy and chore.can_run()]
        async with self._store.writing() as session:
            for run in await recurring.claim(session, names):
                task = asyncio.create_task(self._run(run))
                self._running[task] = run
                task.add_done_callback(self._running.pop)

    async def _renew(self) -> None:
        if self._running:
            async with self._store.writing() as session:
                await recurring.renew(session, list(self._running.values()))

    async def _run(self, run: recurring.Run) -> None:
        chore = self._chores[run.name]
        try:
            await chore.run()
        except Exception as error:
            if self._reported.get(chore.name) != (cause := describe(error)):
                logger.warning("The chore “%s” failed and will be tried again. %s", chore.name, cause)
            self._reported[chore.name] = cause
            await self._finish(run, min(chore.interval, _RETRY_WITHIN))
        else:
            self._reported.pop(chore.name, None)
            await self._finish(run, chore.interval)

    async def _finish(self, run: recurring.Run, next_in: timedelta) -> None:
        # If this can't be recorded, the lease runs out and the chore is due again.
        with suppress(UnavailableError):
            async with self._store.writing() as session:
                await recurring.finish(session, run, next_in)
