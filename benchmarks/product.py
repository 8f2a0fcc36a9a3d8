"""Teamlore as its users run it: real processes, on a throwaway PostgreSQL that the peers share."""

import asyncio
import copy
import itertools
import os
import re
import sys
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import aiohttp
import asyncpg
import psutil

from benchmarks.measures import resident_mb
from memory.database.embedded import EmbeddedServer
from memory.settings import StoreSettings

KEY = "benchmark"
_SETTINGS = ("TEAMLORE_", "OPENAI_", "SLACK_", "TEAMS_", "DATABASE_URL", "CONTEXT_API_KEY", "PYTHONDONTWRITEBYTECODE")
_ROOT = Path(__file__).parents[1]


@dataclass
class Served:
    process: asyncio.subprocess.Process
    url: str
    log: Path

    async def search(self, http: aiohttp.ClientSession, query: str, **more: str) -> list[dict[str, Any]]:
        address, headers = f"{self.url}/api/v1/knowledge/search", {"X-API-Key": KEY}
        async with http.get(address, params={"query": query, **more}, headers=headers) as response:
            response.raise_for_status()
            results: list[dict[str, Any]] = (await response.json())["results"]
            return results

    async def stop(self) -> None:
        with suppress(ProcessLookupError):
            self.process.terminate()
        await self.process.wait()


class Bench:
    def __init__(self, folder: Path, postgres: EmbeddedServer) -> None:
        self.folder = folder
        self.postgres = postgres
        self._numbers = itertools.count()
        self._source = _ROOT

    @classmethod
    @asynccontextmanager
    async def open(cls) -> AsyncIterator["Bench"]:
        with tempfile.TemporaryDirectory(prefix="teamlore-bench-") as folder:
            async with EmbeddedServer(Path(folder), StoreSettings.load(os.environ).cache) as postgres:
                yield cls(Path(folder), postgres)

    def running(self, source: Path) -> "Bench":
        """The same bench, with the code in that folder."""
        other = copy.copy(self)
        other._source = source
        return other

    async def database(self, copy_of: str | None = None) -> str:
        template = urlsplit(copy_of).path.removeprefix("/") if copy_of else "template1"
        async with connection(self.postgres.dsn()) as admin:
            await admin.execute(f"CREATE DATABASE {(name := f'bench_{next(self._numbers)}')} TEMPLATE {template}")
        return self.postgres.dsn(name)

    async def spawn(self, dsn: str, *arguments: str, **settings: object) -> tuple[asyncio.subprocess.Process, Path]:
        """With none of the developer's settings, but for where PostgreSQL's programs are."""
        kept = {name: value for name, value in os.environ.items() if not name.startswith(_SETTINGS)}
        values = {"cache": StoreSettings.load(os.environ).cache, "database_url": dsn, "context_api_key": KEY}
        values |= {"home": self.folder / "home", **settings}
        environment = kept | {f"TEAMLORE_{name.upper()}": str(value) for name, value in values.items()}
        with (log := self.folder / f"{next(self._numbers)}.log").open("wb") as output:
            process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-m", "adapters.cli", *arguments),
                env=environment | {"PYTHONPATH": str(self._source)},
                cwd=self.folder,
                stdout=output,
                stderr=output,
            )
        return process, log

    async def start(self, dsn: str, port: int = 0, **settings: object) -> Served:
        process, log = await self.spawn(dsn, "serve", "--port", str(port), **settings)
        try:
            while not (found := re.search(r"listening on (\S+\d)", log.read_text())):
                if process.returncode is not None:
                    raise RuntimeError(f"serve did not start: {log.read_text()}")
                await asyncio.sleep(0.05)
        except BaseException:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()
            raise
        return Served(process, found[1], log)

    @asynccontextmanager
    async def serve(self, dsn: str, **settings: object) -> AsyncIterator[Served]:
        served = await self.start(dsn, 0, **settings)
        try:
            yield served
        finally:
            await served.stop()

    async def store(self) -> str:
        """A new database that `serve` has set up."""
        async with self.serve(dsn := await self.database()):
            return dsn

    async def import_file(self, dsn: str, path: Path) -> tuple[float, int]:
        """The seconds from start to exit, and the peak resident MB."""
        started, peak = time.perf_counter(), 0
        process, log = await self.spawn(dsn, "import", str(path))
        while process.returncode is None:
            with suppress(psutil.Error):
                peak = max(peak, resident_mb(process.pid))
            await asyncio.sleep(0.1)
        if process.returncode:
            raise RuntimeError(f"import failed: {log.read_text()}")
        return time.perf_counter() - started, peak


@asynccontextmanager
async def connection(dsn: str) -> AsyncIterator["asyncpg.Connection[Any]"]:
    connected = await asyncpg.connect(dsn, server_settings={"search_path": "teamlore, public"})
    try:
        yield connected
    finally:
        await connected.close()
