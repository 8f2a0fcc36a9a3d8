"""Runs a command's coroutine so that errors read well and signals clean up."""

import asyncio
import signal
import sys
from collections.abc import Coroutine
from typing import Any

from adapters import logs
from memory.settings import IS_POSIX


def run(command: Coroutine[Any, Any, None], *, ends_by_signal: bool = False, json_logs: bool = False) -> None:
    """A signal cancels the command, so that it lets go of the built-in database on its way out."""
    received: list[int] = []

    async def supervised() -> None:
        task = asyncio.ensure_future(command)

        def stop(number: int) -> None:
            if not received:
                task.cancel()
            received.append(number)

        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if IS_POSIX else ():
            asyncio.get_running_loop().add_signal_handler(number, stop, number)
        await task

    logs.set_up(as_json=json_logs)
    try:
        asyncio.run(supervised())
    except asyncio.CancelledError:
        if not ends_by_signal:
            sys.exit(128 + received[0])
