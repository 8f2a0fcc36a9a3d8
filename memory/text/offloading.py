"""Keeps work on a long text off the event loop, where it would hold up acknowledgements."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")
# In characters. Below it, changing threads would cost more than the work.
_LONG = 4000


async def by_size(size: int, work: Callable[[], Result]) -> Result:
    return await asyncio.to_thread(work) if size > _LONG else work()
