"""Some version of Teamlore on some store, seen from outside: its commands, its HTTP server and its queue."""

import asyncio
import os
import re
import sys
import tempfile
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import asyncpg

from memory.database.embedded import EmbeddedServer
from memory.settings import StoreSettings
from tests.fakes.chat import Sent
from tests.fakes.slack_chat import SlackChat
from tests.fakes.teams_chat import TeamsChat
from tests.support import eventually

# Leases and retries end well before this, and a conversation's rest well after it.
_SOON = "now() + interval '5 minutes'"


@dataclass
class Server:
    process: asyncio.subprocess.Process
    url: str
    dsn: str
    database: asyncpg.Pool

    async def jobs(self, condition):
        return await self.database.fetchval(f"SELECT count(*) FROM teamlore.inbox WHERE {condition}")

    async def settle(self):
        async with asyncio.timeout(60):
            while await self.jobs(f"state = 'pending' AND due_at < {_SOON}"):
                await asyncio.sleep(0.02)

    async def reschedule(self, due_at):
        await self.database.execute(f"UPDATE teamlore.inbox SET due_at = {due_at} WHERE state = 'pending'")

    async def until_embedded(self, http):
        async def embedded():
            async with http.get(f"{self.url}/metrics") as response:
                return "teamlore_unembedded_passages 0.0" in await response.text()

        await eventually(embedded)


@dataclass
class Installation:
    source: Path
    # With `home` for the built-in database, or `database_url`.
    settings: dict

    async def _spawn(self, *arguments, **streams):
        environment = os.environ | {f"TEAMLORE_{name.upper()}": str(value) for name, value in self.settings.items()}
        return await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "adapters.cli", *map(str, arguments)),
            env=environment | {"PYTHONPATH": str(self.source)},
            stdin=asyncio.subprocess.DEVNULL,
            **streams,
        )

    async def run(self, *arguments):
        """What a command prints. It must succeed."""
        process = await self._spawn(*arguments, stdout=asyncio.subprocess.PIPE, stderr=asyncio.subprocess.PIPE)
        try:
            out, err = await asyncio.wait_for(process.communicate(), 180)
        finally:
            await _end(process)
        assert process.returncode == 0, (out + err).decode()
        return out.decode()

    @asynccontextmanager
    async def serve(self):
        async with AsyncExitStack() as stack:
            descriptor, name = tempfile.mkstemp(".log")
            stack.callback((log := Path(name)).unlink)
            stack.callback(os.close, descriptor)
            process = await self._spawn("serve", "--port", 0, stdout=descriptor, stderr=descriptor)
            # For pytest to show if the test fails.
            stack.callback(lambda: print(log.read_text()))
            stack.push_async_callback(_end, process)

            def listening():
                assert process.returncode is None, log.read_text()
                return re.search(r"http://127\.0\.0\.1:\d+", log.read_text())

            url = (await eventually(listening, 180))[0]
            if (dsn := self.settings.get("database_url")) is None:
                # Joined only now, so that it is `serve` that starts the built-in database.
                embedded = EmbeddedServer(self.settings["home"], StoreSettings.load(os.environ).cache)
                dsn = (await stack.enter_async_context(embedded)).dsn()
            database = await stack.enter_async_context(asyncpg.create_pool(dsn, min_size=1, max_size=2))
            yield Server(process, url, dsn, database)


async def _end(process):
    with suppress(ProcessLookupError):
        if process.returncode is None:
            process.terminate()
    await process.wait()


class _Remote:
    """For a chat whose `server` is a `Server`."""

    async def settle(self):
        await self.server.settle()

    async def send(self, written):
        """Delivers what `write` returned, for the first time or again."""
        delivery = self.events(*written) if self.platform == "slack" else self.deliver(written)
        return await self.settled(Sent(None, None, None, None), delivery)


class RemoteSlack(_Remote, SlackChat):
    pass


class RemoteTeams(_Remote, TeamsChat):
    pass
