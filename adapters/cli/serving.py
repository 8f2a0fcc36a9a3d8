"""`teamlore serve` and `teamlore demo`."""

import asyncio
import gc
import logging
import os
import sys
import tempfile
import threading
import webbrowser
from pathlib import Path

from adapters import server
from adapters.api import socket_server
from adapters.demo import pane, story
from adapters.settings import Settings
from adapters.terminal.platform import sign_in_link
from bot.llm.checkup import NO_MODEL

# All else is left at its default, so that the demo touches no real store, Slack or Teams.
_KEPT_FOR_DEMO = ("cache", "embedding_", "openai_")
logger = logging.getLogger(__name__)


async def serve(settings: Settings, host: str, port: int) -> None:
    async with server.run(settings, host, port) as running, socket_server.on_socket(running.bot):
        # What starting up has built lasts, and walking it in each full collection would stall the event loop.
        gc.freeze()
        platforms = ", ".join(running.bot.platforms) or "none"
        logger.info("Teamlore is listening on %s. Chat platforms: %s.", running.url, platforms)
        if settings.openai_model is None:
            logger.info(NO_MODEL)
        # Never into a log, which others may read.
        if terminal := next((stream for stream in (sys.stderr, sys.stdout) if stream.isatty()), None):
            link = await sign_in_link(running.bot.store, settings.public_url or running.url)
            print(f"The web page, for the next ten minutes: {link}", file=terminal, flush=True)
        try:
            await asyncio.Event().wait()
        finally:
            logger.info("Stopping, once the work under way is done.")


async def demo(settings: Settings, port: int, *, browser: bool) -> None:
    kept = {name: value for name, value in settings if name.startswith(_KEPT_FOR_DEMO)}
    print("Setting up a fictional team…", file=sys.stderr, flush=True)
    with tempfile.TemporaryDirectory(prefix="teamlore-demo-") as home:
        throwaway = Settings.load({}, **kept, home=Path(home), quiet_seconds=story.QUIET_SECONDS)
        async with server.run(throwaway, "127.0.0.1", port, (shown := pane.Pane()).mount) as running:
            await story.play(shown.demo, running.worker)
            link = running.url + shown.entrance
            if settings.openai_model is None:
                print(NO_MODEL, file=sys.stderr, flush=True)
            print(f"Open {link}\nCtrl-C ends the demo and deletes its store.", flush=True)
            # With no screen, a text browser would take the terminal over.
            if browser and (sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & set(os.environ)):
                threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()
            await asyncio.Event().wait()
