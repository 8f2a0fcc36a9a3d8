"""Runs a command's coroutine so that errors read well and signals clean up."""

import asyncio
import signal
import sys
from collections.abc import Coroutine
from typing import Any, TypeVar

from adapters import logs
from memory.settings import IS_POSIX

T = TypeVar("T")


def run(command: Coroutine[Any, Any, T], *, ends_by_signal: bool = False, json_logs: bool = False) -> T | None:
    """A signal cancels the command, so that it lets go of the built-in database on its way out."""
    received: list[int] = []

    async def supervised() -> T:
        task = asyncio.ensure_future(command)

        def stop(number: int) -> None:
            if not received:
                task.cancel()
            received.append(number)

        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if IS_POSIX else ():
            asyncio.get_running_loop().add_signal_handler(number, stop, number)
        return await task

    logs.set_up(as_json=json_logs)
    try:
        return asyncio.run(supervised())
    except asyncio.CancelledError:
        if not ends_by_signal:
            sys.exit(128 + received[0])
        return None
