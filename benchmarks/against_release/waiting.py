"""What people and agents wait for: an import, a search, a reply and a command."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass

from benchmarks.against_release.turns import Figures, turns, until_done
from benchmarks.measures import percentiles, resident_mb
from benchmarks.product import Bench, Served, connection
from benchmarks.recall.corpus import Corpus, as_export
from benchmarks.recall.scale import with_channels
from benchmarks.workspace import Workspace, workspace

_REPLIES, _COMMANDS = 100, 8
# For what a reply leaves to do afterwards, which would count against the other side.
_REST_SECONDS = 0.05


@dataclass(frozen=True)
class _Running:
    bench: Bench
    dsn: str
    space: Workspace
    served: Served
    asker: str
    channel: str

    async def search(self, query: str) -> None:
        await self.served.search(self.space.slack.http, query, include="messages")

    async def reply(self, question: str) -> None:
        await self.space.ask(self.asker, self.channel, question)

    async def command(self, *arguments: str, **settings: object) -> None:
        process, log = await self.bench.spawn(self.dsn, *arguments, **settings)
        if await process.wait():
            raise RuntimeError(f"{arguments[0]} failed: {log.read_text()}")


async def _start(stack: AsyncExitStack, bench: Bench, dsn: str, chat: Corpus) -> _Running:
    space = await stack.enter_async_context(workspace(bench.folder))
    asker, channel = with_channels(space, {message.channel for message in chat.messages})
    space.slack.server = served = await stack.enter_async_context(bench.serve(dsn, **space.settings))
    await until_done(space.slack.http, served)
    async with connection(dsn) as database:
        await database.execute("VACUUM ANALYZE")
    return _Running(bench, dsn, space, served, asker, channel)


async def _timed(
    running: dict[str, _Running], queries: Sequence[str], do: Callable[[_Running, str], Awaitable[None]], rest: float
) -> dict[str, dict[str, float]]:
    """The first tenth warms up."""
    seconds: dict[str, list[float]] = defaultdict(list)
    for number, side in enumerate(turns(len(queries))):
        started = time.perf_counter()
        await do(running[side], queries[number // 2])
        seconds[side].append(time.perf_counter() - started)
        await asyncio.sleep(rest)
    return {side: percentiles(taken[len(taken) // 10 + 1 :]) for side, taken in seconds.items()}


async def compare(sides: dict[str, Bench], chat: Corpus) -> Figures:
    """Each side imports the same chat, and then has Slack, Teams and an instant model."""
    figures: Figures = defaultdict(dict)
    queries, stores = [question.text for question in chat.questions], {}
    for side, bench in sides.items():
        stores[side] = await bench.store()
        seconds, _ = await bench.import_file(stores[side], as_export(chat, bench.folder / "export.zip"))
        figures["Messages imported a second"][side] = len(chat.messages) / seconds
    async with AsyncExitStack() as stack:
        running = {side: await _start(stack, bench, stores[side], chat) for side, bench in sides.items()}
        for name, asked, do, rest in (
            ("Search", queries, _Running.search, 0),
            ("Event to reply", queries[:_REPLIES], _Running.reply, _REST_SECONDS),
        ):
            for side, ranks in (await _timed(running, asked, do, rest)).items():
                for rank, milliseconds in list(ranks.items())[:2]:
                    figures[f"{name}, {rank}"][side] = milliseconds
        commands: dict[str, Callable[[_Running, str], Awaitable[None]]] = {
            "`boot`": lambda one, _: one.command("boot"),
            "`recall`": lambda one, query: one.command("recall", "--", query),
            "`boot` with `TEAMLORE_URL`": lambda one, _: one.command("boot", url=one.served.url),
        }
        for name, command in commands.items():
            for side, ranks in (await _timed(running, queries[:_COMMANDS], command, 0)).items():
                figures[f"{name}, p50 ms"][side] = ranks["p50 ms"]
        figures["`serve`, resident MB"] = {side: resident_mb(one.served.process.pid) for side, one in running.items()}
    return figures
