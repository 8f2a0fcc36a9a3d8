"""Waiting, as every chat platform needs it: for slow work, and for a rate limit."""

import asyncio
import time
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from bot.chat.platform import RateLimitedError


async def has_finished(finished: asyncio.Event, within: float) -> bool:
    with suppress(TimeoutError):
        await asyncio.wait_for(finished.wait(), within)
    return finished.is_set()


@asynccontextmanager
async def after(seconds: float, show: Callable[[asyncio.Event], Awaitable[None]]) -> AsyncIterator[None]:
    """`show` starts if the block is still running by then. Its event is set when the block ends."""
    finished = asyncio.Event()

    async def watch() -> None:
        if not await has_finished(finished, seconds):
            await show(finished)

    watching = asyncio.create_task(watch())
    try:
        yield
    finally:
        finished.set()
        with suppress(TimeoutError):
            await asyncio.wait_for(watching, 3)


def retry_after(header: str | None) -> float:
    """The pause that a rate limit asks for."""
    try:
        return min(max(float(header or 1), 0.1), 3600)
    except ValueError:
        return 1


class Pace:
    """Keeps background work to a share of a platform's limit, so that the rest is there for people."""

    def __init__(self) -> None:
        self._calls: dict[str, deque[float]] = defaultdict(deque)

    def take(self, what: str, per_minute: int) -> None:
        """Counts a call, or raises RateLimitedError."""
        calls, now = self._calls[what], time.monotonic()
        while calls and calls[0] <= now - 60:
            calls.popleft()
        if len(calls) >= per_minute:
            raise RateLimitedError(calls[0] + 60 - now)
        calls.append(now)
