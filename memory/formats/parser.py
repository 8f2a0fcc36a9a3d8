"""Parses files in a child process, so that no file can stall, swell or crash the process that asks."""

import asyncio
import json
import os
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from contextlib import suppress
from pathlib import Path
from typing import Any

from memory.errors import UnavailableError
from memory.formats import refusals
from memory.formats.parts import (
    LARGEST_BYTES,
    MIB,
    MOST_CHARACTERS,
    MOST_MEMORY_BYTES,
    MOST_SECONDS,
    Parsed,
    Part,
    UnreadableError,
    too_large,
)

_LAUNCH = Path(__file__).absolute().with_name("launch.py")
_IDLE_SECONDS = 30.0
_BIG_BYTES = 5 * MIB
# All that Python itself may need in order to start.
_INHERITED = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")


class Parser:
    """Calls take turns in one child, which starts when it is needed and ends when it is idle or has grown."""

    def __init__(
        self,
        *,
        largest_bytes: int = LARGEST_BYTES,
        most_characters: int = MOST_CHARACTERS,
        most_seconds: float = MOST_SECONDS,
        most_memory_bytes: int = MOST_MEMORY_BYTES,
        idle_seconds: float = _IDLE_SECONDS,
    ) -> None:
        self._largest_bytes = largest_bytes
        self._most_characters = most_characters
        self._most_seconds = most_seconds
        self._most_memory_bytes = most_memory_bytes
        self._idle_seconds = idle_seconds
        self._turn = asyncio.Lock()
        self._child: Process | None = None
        self._idling: asyncio.Task[None] | None = None

    async def parse(self, name: str, content: bytes, media_type: str | None = None) -> Parsed:
        """Raises UnreadableError for a fault of the file's, and UnavailableError when no file could be read."""
        if len(content) > self._largest_bytes:
            raise too_large(self._largest_bytes)
        if not content:
            raise UnreadableError(refusals.EMPTY)
        async with self._turn:
            self._stop_idling()
            is_spent = True
            try:
                parts, ending = await self._ask(name, content, media_type)
                is_spent = ending["is_spent"] or len(content) > _BIG_BYTES
            finally:
                if is_spent:
                    await self._end_child()
                else:
                    self._idling = asyncio.create_task(self._end_when_idle())
        if "missing" in ending:
            raise UnavailableError(f"Files can't be read, since {ending['missing']} won't load. Reinstall Teamlore.")
        if "refusal" in ending:
            raise UnreadableError(ending["refusal"])
        return Parsed(tuple(parts), ending["remark"])

    async def close(self) -> None:
        """Ends the child, after the calls that came before."""
        async with self._turn:
            self._stop_idling()
            await self._end_child()

    async def _ask(self, name: str, content: bytes, media_type: str | None) -> tuple[list[Part], dict[str, Any]]:
        try:
            async with asyncio.timeout(self._most_seconds):
                child = await self._running_child()
                with suppress(ConnectionError):
                    await _send(child, name, content, media_type)
                if reply := await _receive(child):
                    return reply
                # Native libraries abort when they are refused memory.
                if await child.wait() in (-signal.SIGABRT, -signal.SIGTRAP):
                    raise UnreadableError(refusals.HUNGRY.format(mib=self._most_memory_bytes / MIB))
                raise UnreadableError(refusals.CRASHED)
        except TimeoutError:
            raise UnreadableError(refusals.SLOW.format(seconds=self._most_seconds)) from None

    async def _running_child(self) -> Process:
        if self._child is not None and self._child.returncode is None:
            return self._child
        await self._end_child()
        limits = {
            "parent": os.getpid(),
            "most_memory_bytes": self._most_memory_bytes,
            "most_seconds": self._most_seconds,
            "most_characters": self._most_characters,
        }
        try:
            self._child = await asyncio.create_subprocess_exec(
                *(sys.executable, "-I", _LAUNCH, json.dumps([_library_folders(), limits])),
                stdin=PIPE,
                stdout=PIPE,
                stderr=DEVNULL,
                cwd="/",
                # Each of malloc's arenas would count for 64 MiB against the limit on memory.
                env={"MALLOC_ARENA_MAX": "1"} | {key: os.environ[key] for key in _INHERITED if key in os.environ},
                # Ctrl-C is for the parent to act on.
                start_new_session=True,
            )
        except OSError as error:
            raise UnavailableError(f"The process that reads files can't start ({error.strerror}). Try again.") from None
        assert self._child.stdout is not None
        if not await self._child.stdout.readline():
            raise UnavailableError("The process that reads files ended as it started. Reinstall Teamlore.")
        return self._child

    async def _end_child(self) -> None:
        child, self._child = self._child, None
        if child is None:
            return
        if child.returncode is None:
            # Process.kill may collect a child that has just died, of which asyncio then complains.
            with suppress(ProcessLookupError):
                os.kill(child.pid, signal.SIGKILL)
        # A child isn't done with until its output has been read to the end.
        await asyncio.shield(child.communicate())

    async def _end_when_idle(self) -> None:
        await asyncio.sleep(self._idle_seconds)
        async with self._turn:
            self._idling = None
            await self._end_child()

    def _stop_idling(self) -> None:
        if self._idling is not None:
            self._idling.cancel()
            self._idling = None


def _library_folders() -> list[str]:
    """Where this process finds its libraries, which may be the user's own site or PYTHONPATH."""
    folders = [Path(folder) for folder in sys.path]
    return [str(one) for one in folders if one.is_absolute() and one.exists() and not one.samefile(".")]


async def _send(child: Process, name: str, content: bytes, media_type: str | None) -> None:
    assert child.stdin is not None
    child.stdin.write(json.dumps({"name": name, "media_type": media_type, "size": len(content)}).encode() + b"\n")
    for start in range(0, len(content), MIB):
        child.stdin.write(content[start : start + MIB])
        await child.stdin.drain()


async def _receive(child: Process) -> tuple[list[Part], dict[str, Any]] | None:
    """None if the child died. A part has a line to itself, so that the event loop runs during a long reply."""
    assert child.stdout is not None
    parts: list[Part] = []
    while (line := await child.stdout.readline()).endswith(b"\n"):
        reply = json.loads(line)
        if isinstance(reply, dict):
            return parts, reply
        parts.append(Part(*reply))
    return None
