"""The tools over standard input and output."""

import asyncio
from contextlib import AsyncExitStack

from adapters import briefs
from adapters.mcp.tools import Knowledge, Tools, as_server
from adapters.settings import Settings


def tools_for(settings: Settings, stack: AsyncExitStack) -> Tools:
    """The memory is opened on first use, so that the handshake is quick and a store that is down is a tool's error."""
    found: list[Knowledge] = []
    opening = asyncio.Lock()

    async def opened() -> Knowledge:
        async with opening:
            if not found:
                found.append(await stack.enter_async_context(briefs.connect(settings)))
        return found[0]

    return Tools(opened)


async def serve(settings: Settings) -> None:
    async with AsyncExitStack() as stack:
        await as_server(tools_for(settings, stack)).run_stdio_async()
