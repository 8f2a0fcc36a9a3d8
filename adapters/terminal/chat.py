"""The terminal chat's loop: every line is said to the bot."""

import asyncio
import atexit
import importlib
import io
import sys
import termios
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from adapters.terminal import display
from adapters.terminal.platform import Terminal
from bot.llm.checkup import NO_MODEL
from bot.llm.client import LanguageModel
from bot.runtime import watchdog
from bot.runtime.worker import Worker
from bot.settings import BotSettings
from bot.timed import ticking
from bot.turn.bot import Bot
from memory.errors import TeamloreError
from memory.queue import inbox
from memory.store import Store

_LEAVE = {"/quit", "/exit", "quit", "exit"}


async def chat(settings: BotSettings, user: str, channel: str) -> None:
    output = display.console()
    async with Store.open(settings) as store, LanguageModel.open(settings, store) as model:
        terminal = Terminal(store, output, user, channel)
        bot = Bot(store, settings, model, {terminal.name: terminal})
        if sys.stdin.isatty():
            output.print(
                f"Teamlore, in #{terminal.channel.id}, with {settings.openai_model or 'no language model'}.",
                style="bold",
            )
            if model is None:
                output.print(NO_MODEL)
            output.print("Save with “remember: …”, or ask anything. /help shows more, and /quit leaves.\n", style="dim")
        async with Worker(bot).running() as worker, _keeping_time(bot, worker):
            async for line in _lines(f"{terminal.user.id}> "):
                if line.lower() in _LEAVE:
                    break
                await bot.receive(terminal.event(line))
                await worker.until_idle()
        async with store.reading() as session:
            if failed := await inbox.parked(session, bot.queues):
                raise TeamloreError(f"{failed} of those lines could not be handled. The log above says why.")


@asynccontextmanager
async def _keeping_time(bot: Bot, worker: Worker) -> AsyncIterator[None]:
    """What fell due while the terminal was closed is shown first."""
    await ticking.tick(bot)
    await worker.until_idle()
    ticks = watchdog.every(ticking.EVERY.total_seconds(), lambda: ticking.tick(bot))
    try:
        yield
    finally:
        ticks.cancel()


async def _lines(prompt: str) -> AsyncIterator[str]:
    interactive = sys.stdin.isatty()
    if interactive:
        # Ctrl-C ends the program in the middle of `input`, which has the terminal's echo switched off.
        atexit.register(termios.tcsetattr, sys.stdin, termios.TCSANOW, termios.tcgetattr(sys.stdin))
        with suppress(ImportError):
            # Importing it is what gives `input` line editing and history.
            importlib.import_module("readline")
    elif isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace")
    while (line := await _read(prompt if interactive else "")) is not None:
        if line.strip():
            yield line.strip()


async def _read(prompt: str) -> str | None:
    """On a daemon thread, because a pool's thread blocked on input would keep Ctrl-C from ending the program."""
    loop = asyncio.get_running_loop()
    lines: asyncio.Queue[str | None] = asyncio.Queue()

    def read() -> None:
        line = None
        with suppress(EOFError, OSError):
            line = input(prompt)
        with suppress(RuntimeError):
            loop.call_soon_threadsafe(lines.put_nowait, line)

    threading.Thread(target=read, daemon=True).start()
    return await lines.get()
