"""What this checkout costs beside a release: CPU for each Slack event, and the time that a search takes.

python -m benchmarks.against_release --data FOLDER

The two take turns, and swap who goes first in each round, so that the machine's drift cancels.
"""

import argparse
import asyncio
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import AsyncExitStack, suppress
from pathlib import Path

import aiohttp
import psutil
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.load import Load
from benchmarks.measures import machine, percentiles
from benchmarks.product import Bench, Served, connection
from benchmarks.recall import corpus
from benchmarks.workspace import workspace
from tests import releases

_RELEASE, _PRESENT = "release", "present"
_WARM_UP_SECONDS = 5
_WARM_UP_SEARCHES = 20
# By measure, and then by side.
Figures = dict[str, dict[str, float]]


def _turns(rounds: int) -> Iterator[str]:
    for number in range(rounds):
        yield from (_PRESENT, _RELEASE) if number % 2 else (_RELEASE, _PRESENT)


def _cpu_seconds(pid: int) -> float:
    """User and system time of a process and all its children, those that have ended included."""
    parent, seconds = psutil.Process(pid), 0.0
    for process in (parent, *parent.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            seconds += times.user + times.system + times.children_user + times.children_system
    return seconds


async def _until_done(http: aiohttp.ClientSession, served: Served) -> None:
    """Embedding may go on after the last job, and is part of what an event costs."""
    async with asyncio.timeout(600):
        while True:
            async with http.get(f"{served.url}/metrics", raise_for_status=True) as response:
                families = text_string_to_metric_families(await response.text())
            gauges = {sample.name: sample.value for family in families for sample in family.samples}
            if gauges["teamlore_parked_jobs"]:
                raise RuntimeError(f"Jobs were parked, so the figures would leave work out: {served.log.read_text()}")
            if not gauges["teamlore_queue_jobs"] and not gauges["teamlore_unembedded_passages"]:
                return
            await asyncio.sleep(0.25)


async def _events_once(bench: Bench, texts: list[str], rate: int, seconds: int) -> tuple[dict[str, float], str]:
    """On a new store and alone on the server, so that all of PostgreSQL's time is this side's."""
    dsn = await bench.database()
    postmaster = int((bench.folder / "postgres" / "postmaster.pid").read_text().split()[0])
    async with workspace(bench.folder) as space, bench.serve(dsn, **space.settings) as served:
        space.slack.server = served
        load, pids = Load(space, dsn, iter(texts)), {"serve": served.process.pid, "PostgreSQL": postmaster}
        await load.at_rate(rate, _WARM_UP_SECONDS)
        await _until_done(space.slack.http, served)
        posts, before = len(space.slack.posts), {name: _cpu_seconds(pid) for name, pid in pids.items()}
        pace = await load.at_rate(rate, seconds)
        await _until_done(space.slack.http, served)
        spent = {name: (_cpu_seconds(pid) - before[name]) * 1000 / (rate * seconds) for name, pid in pids.items()}
    # Or autovacuum would visit it in the other side's turn.
    async with connection(dsn) as database:
        name = await database.fetchval("SELECT current_database()")
    async with connection(bench.postgres.dsn()) as admin:
        await admin.execute(f"DROP DATABASE {name} WITH (FORCE)")
    return spent | {"both": sum(spent.values())}, f"{len(space.slack.posts) - posts} posts; {pace}"


async def events(sides: dict[str, Bench], options: argparse.Namespace) -> Figures:
    """The median of the rounds, each of which sends the same events."""
    count = options.rate * (_WARM_UP_SECONDS + options.seconds)
    texts = [message.text for message in corpus.chat(options.data, count).messages]
    rounds: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for side in _turns(options.rounds):
        spent, pace = await _events_once(sides[side], texts, options.rate, options.seconds)
        print(f"{side}: {spent['serve']:.2f} + {spent['PostgreSQL']:.2f} ms an event; {pace}", file=sys.stderr)
        for name, milliseconds in spent.items():
            rounds[f"CPU per event, {name}"][side].append(milliseconds)
    return {name: {side: statistics.median(by_side[side]) for side in sides} for name, by_side in rounds.items()}


async def _tidy(dsn: str) -> None:
    """Does now what would otherwise run during the searches, or leave a migrated copy without statistics."""
    async with connection(dsn) as database:
        while await database.fetchval("SELECT count(*) FROM pg_stat_progress_create_index"):
            await asyncio.sleep(0.25)
        await database.execute("VACUUM ANALYZE")


async def searches(sides: dict[str, Bench], options: argparse.Namespace) -> Figures:
    """One client, and percentiles over all the rounds."""
    chat, release = corpus.chat(options.data, options.messages), sides[_RELEASE]
    await release.import_file(imported := await release.store(), corpus.as_export(chat, release.folder / "export.zip"))
    queries = [question.text for question in chat.questions]
    seconds: dict[str, list[float]] = defaultdict(list)
    found: dict[str, dict[str, list[int]]] = defaultdict(dict)
    async with AsyncExitStack() as stack:
        http, servers = await stack.enter_async_context(aiohttp.ClientSession()), {}
        for side, bench in sides.items():
            dsn = await bench.database(copy_of=imported)
            servers[side] = await stack.enter_async_context(bench.serve(dsn))
            await _until_done(http, servers[side])
            await _tidy(dsn)
            for query in queries[-_WARM_UP_SEARCHES:]:
                await servers[side].search(http, query, include="messages")
        for side in _turns(options.rounds):
            for query in queries:
                started = time.perf_counter()
                results = await servers[side].search(http, query, include="messages")
                seconds[side].append(time.perf_counter() - started)
                found[side][query] = [result["id"] for result in results]
    same = sum(found[_RELEASE][query] == found[_PRESENT][query] for query in queries)
    print(f"{same} of {len(queries)} searches gave the same results in the same order.", file=sys.stderr)
    ranks = {side: percentiles(seconds[side]) for side in sides}
    return {f"Search, {rank}": {side: ranks[side][f"{rank} ms"] for side in sides} for rank in ("p50", "p95")}


async def run(options: argparse.Namespace) -> None:
    async with Bench.open() as bench:
        sides = {_RELEASE: bench.running(releases.unpack(options.release, bench.folder / "release")), _PRESENT: bench}
        figures = await events(sides, options) | await searches(sides, options)
    print(f"{machine()}. Rounds: {options.rounds}.", end=" ")
    print(f"{options.rate} events a second for {options.seconds} s; searches of {options.messages:,} messages.\n")
    print(f"| ms | {options.release} | Present | Present / release |\n|---|---:|---:|---:|")
    for name, by_side in figures.items():
        before, now = by_side[_RELEASE], by_side[_PRESENT]
        print(f"| {name} | {before:.1f} | {now:.1f} | {now / before:.2f} |")


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("give a whole number, 1 or more")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description="Compares this checkout's CPU and search time with a release's.")
    parser.add_argument("--data", type=Path, required=True, help="a folder with chat/")
    parser.add_argument("--release", default=releases.RELEASE, help="a commit in this clone's history")
    parser.add_argument("--rounds", type=_positive, default=4, help="an even number lets each go first as often")
    parser.add_argument("--rate", type=_positive, default=25, help="events a second, which both must sustain")
    parser.add_argument("--seconds", type=_positive, default=20, help="of events, for each side in each round")
    parser.add_argument("--messages", type=_positive, default=10_000, help="in the store that is searched")
    try:
        asyncio.run(run(parser.parse_args()))
    except releases.MissingReleaseError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
