"""Works through the inbox."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from bot import metrics
from bot.chat import events
from bot.chat.platform import CredentialsError, RateLimitedError
from bot.runtime import dispatch, watchdog
from bot.tracebacks import describe
from bot.turn.bot import Bot
from memory.access import places
from memory.errors import SetupError, TeamloreError, UnavailableError
from memory.queue import inbox

_POLL_SECONDS = 0.25
# Enough jobs start at once to share their statements, and few enough to leave time for acknowledgements.
# A job that is still running after a moment is waiting on a model or a platform, and no longer counts.
_FRESH_JOBS = 32
_FRESH_SECONDS = 0.2
_MOST_JOBS = 200
_TRIES_FOR_A_FAULT = 3
# About an hour.
_TRIES_FOR_AN_OUTAGE = 200
_MOST_LAPSES = 6
_LONGEST_WAIT = 20
_DRAIN_SECONDS = 20
logger = logging.getLogger(__name__)


class Worker:
    def __init__(self, bot: Bot) -> None:
        self._bot = bot
        self._running: dict[asyncio.Task[None], tuple[inbox.Job, float]] = {}
        # Jobs that have succeeded, with their kinds. One statement records all that do between two claims.
        self._done: list[tuple[inbox.Job, str]] = []
        self._stopping = False

    @asynccontextmanager
    async def running(self) -> AsyncIterator["Worker"]:
        """On leaving, it has some time to finish what it had received. The rest stays in the inbox."""
        claiming = asyncio.create_task(self._claim_jobs())
        beside = [asyncio.create_task(self._renew_leases()), *watchdog.start(self._bot.store)]
        try:
            yield self
        finally:
            self._stopping = True
            self._bot.wake.set()
            with suppress(TimeoutError):
                await asyncio.wait_for(claiming, _DRAIN_SECONDS)
            left = [*self._running, *beside]
            for task in left:
                task.cancel()
            await asyncio.gather(*left, return_exceptions=True)

    async def until_idle(self) -> None:
        """Returns when no event and no reply is waiting, and what was said has been embedded."""
        while True:
            async with self._bot.store.reading() as session:
                if not await inbox.waiting(session, self._bot.queues):
                    break
            if self._running:
                await asyncio.wait(self._running, timeout=_POLL_SECONDS)
            await asyncio.sleep(0.01)
        await self._bot.store.vectors.settle()

    async def _claim_jobs(self) -> None:
        stopped_at = None
        while True:
            self._bot.wake.clear()
            # Whatever finished before this claim has left its reply for it to find.
            is_last = self._stopping and not self._running
            try:
                await self._record_done()
                fresh = sum(time.monotonic() - started < _FRESH_SECONDS for _, started in self._running.values())
                if (room := min(_FRESH_JOBS - fresh, _MOST_JOBS - len(self._running))) > 0:
                    async with self._bot.store.queueing() as session:
                        stopped_at = stopped_at or (await places.now(session) if self._stopping else None)
                        jobs = await inbox.claim(session, self._bot.queues, room, stopped_at)
                    for job in jobs:
                        self._start(job)
            except Exception as error:
                logger.warning("Can't read the inbox. %s", describe(error))
                await asyncio.sleep(0 if is_last else 1)
            if is_last and not self._running:
                return
            with suppress(TimeoutError):
                async with asyncio.timeout(_POLL_SECONDS):
                    await self._bot.wake.wait()

    async def _record_done(self) -> None:
        """If that fails, their leases run out and they are run again."""
        done, self._done = self._done, []
        if done:
            async with self._bot.store.queueing() as session:
                await inbox.finish(session, [job for job, _ in done])
        for _, kind in done:
            metrics.JOBS.labels(kind, "done").inc()

    def _start(self, job: inbox.Job) -> None:
        task = asyncio.create_task(self._run(job))
        self._running[task] = job, time.monotonic()
        task.add_done_callback(self._running.pop)
        task.add_done_callback(lambda _: self._bot.wake.set())

    async def _renew_leases(self) -> None:
        while True:
            await asyncio.sleep(inbox.LEASE.total_seconds() / 4)
            if self._running:
                with suppress(TeamloreError):
                    async with self._bot.store.queueing() as session:
                        await inbox.renew(session, [job for job, _ in self._running.values()])

    async def _run(self, job: inbox.Job) -> None:
        kind = "unreadable"
        try:
            kind = (event := events.EVENTS.validate_json(job.payload)).type
            if job.lapses >= _MOST_LAPSES:
                raise SetupError("The process has died each time that it ran.")
            with metrics.JOB_SECONDS.labels(kind).time():
                await dispatch.on_event(self._bot, job, event)
        except Exception as error:
            # If this can't be recorded, the lease runs out and the job is run again.
            with suppress(UnavailableError):
                metrics.JOBS.labels(kind, await self._settle(job, error)).inc()
        else:
            self._done.append((job, kind))

    async def _settle(self, job: inbox.Job, failure: Exception) -> str:
        async with self._bot.store.queueing() as session:
            cause = describe(failure)
            if isinstance(failure, CredentialsError):
                logger.error("Job %s is parked until the platform takes the credentials again. %s", job.id, cause)
                await inbox.park(session, job, inbox.NO_CREDENTIALS + cause)
                return "parked"
            if isinstance(failure, RateLimitedError):
                await inbox.postpone(session, job, failure.seconds, cause, counts=False)
            elif job.attempts < (_TRIES_FOR_AN_OUTAGE if isinstance(failure, UnavailableError) else _TRIES_FOR_A_FAULT):
                logger.warning("Job %s will be tried again. %s", job.id, cause)
                await inbox.postpone(session, job, min(0.25 * 2**job.attempts, _LONGEST_WAIT), cause, counts=True)
            else:
                logger.error("Job %s is parked until `teamlore retry`. %s", job.id, cause)
                await inbox.park(session, job, cause)
                return "parked"
            return "retried"
