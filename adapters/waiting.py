"""Waiting, as every chat platform needs it: for slow work, and for a rate limit."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress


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
