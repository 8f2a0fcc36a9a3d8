"""How many Slack events one replica keeps up with, and how it fares with twice as many. See docs/benchmarks.md.

python -m benchmarks.load --data FOLDER [--overload]
"""

import argparse
import asyncio
import itertools
import json
import math
import random
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import aiohttp

from benchmarks.measures import machine, percentiles
from benchmarks.product import Bench, connection
from benchmarks.recall import corpus
from benchmarks.workspace import Workspace, workspace

_CHANNELS = 40
_SLOW_CALLS = 50
# Slack's ceiling of 30,000 events an hour, five times over.
_TARGET = 42
LEADS = {"": 90, "remember: ": 5, "@bot ": 5}
# A rate is sustained if this share of it is handled. The next one tried is that many times as high.
_KEEPING_UP = 0.9
_STEP = 1.4
_MOST_STEPS = 12
_PATIENCE_SECONDS = 30


class Load:
    def __init__(self, space: Workspace, dsn: str, texts: Iterator[str]) -> None:
        self._space, self._dsn, self._texts, self._chance = space, dsn, texts, random.Random(corpus.SEED)
        self._users = [space.slack.user(f"Member{number}") for number in range(_SLOW_CALLS)]
        self._channels = [space.slack.channel(f"room{number}", *self._users) for number in range(_CHANNELS)]

    def _write(self, lead: str) -> object:
        user, channel = self._chance.choice(self._users), self._chance.choice(self._channels)
        return self._space.slack.write(user, channel, lead + next(self._texts))[0]

    async def send(self, lead: str) -> float:
        """The seconds until it was acknowledged."""
        event, started = self._write(lead), time.perf_counter()
        await self._space.slack.events(event)
        return time.perf_counter() - started

    async def offer(self, rate: int, seconds: int, send: Callable[[str], Coroutine[None, None, float]]) -> list[float]:
        """Events leave on schedule, whether or not earlier ones have been answered."""
        started, sending = time.perf_counter(), []
        for number, lead in enumerate(self._chance.choices(list(LEADS), list(LEADS.values()), k=rate * seconds)):
            await asyncio.sleep(started + number / rate - time.perf_counter())
            sending.append(asyncio.create_task(send(lead)))
        return await asyncio.gather(*sending)

    async def at_rate(self, rate: int, seconds: int) -> str:
        started = time.perf_counter()
        acknowledged = await self.offer(rate, seconds, self.send)
        self._space.model.gate.set()
        async with connection(self._dsn) as database:
            while await database.fetchval("SELECT 1 FROM inbox WHERE state = 'pending' AND identity LIKE '%/%'"):
                await asyncio.sleep(0.1)
        behind = time.perf_counter() - started - seconds
        slowest = f"slowest {max(acknowledged) * 1000:.0f} ms"
        return f"acknowledged in {percentiles(acknowledged)}, {slowest}; all done {behind:.1f} s after the last"


@dataclass(frozen=True)
class Trial:
    offered: int
    # Events a second whose job was finished.
    handled: float
    # The seconds that each took. Infinite for one that was refused or never answered.
    acknowledgements: list[float]
    unembedded: int

    def __str__(self) -> str:
        answered = list(filter(math.isfinite, self.acknowledgements))
        return (
            f"{self.offered} a second: {self.handled:.1f} handled; slowest acknowledgement "
            f"{max(answered, default=math.inf) * 1000:.0f} ms, {len(self.acknowledgements) - len(answered)} "
            f"unacknowledged; {self.unembedded} passages left to embed"
        )


class Overload(Load):
    async def _try_to_send(self, lead: str) -> float:
        slack = self._space.slack
        body, started = json.dumps(slack.envelope(self._write(lead))), time.perf_counter()
        with suppress(TimeoutError, aiohttp.ClientError):
            if (await asyncio.wait_for(slack.request(body), _PATIENCE_SECONDS)).status == 200:
                return time.perf_counter() - started
        return math.inf

    async def _clear(self) -> None:
        """Drops the backlog, and leaves statistics that say that nothing is pending, as after a quiet night."""
        async with connection(self._dsn) as database, asyncio.timeout(300):
            await database.execute("ALTER TABLE inbox SET (autovacuum_enabled = false)")
            while await database.fetchval("SELECT count(*) FROM inbox WHERE state = 'pending'"):
                await database.execute(
                    """UPDATE inbox SET state = 'done', payload = NULL WHERE id IN (
                           SELECT id FROM inbox WHERE state = 'pending' AND lease IS NULL FOR UPDATE SKIP LOCKED)"""
                )
                await asyncio.sleep(0.1)
            await database.execute("DELETE FROM unembedded")
            await database.execute("VACUUM ANALYZE inbox")

    async def _throughput(self, seconds: int) -> tuple[float, int]:
        """Over the last three quarters, as at first no job has had the time to finish."""
        async with connection(self._dsn) as database:
            marks = []
            for share in (0.25, 0.75):
                await asyncio.sleep(seconds * share)
                done = await database.fetchval("SELECT count(*) FROM inbox WHERE kind = 'said' AND state = 'done'")
                marks.append((done, time.perf_counter()))
            (before, started), (after, ended) = marks
            return (after - before) / (ended - started), await database.fetchval("SELECT count(*) FROM unembedded")

    async def trial(self, rate: int, seconds: int) -> Trial:
        await self._clear()
        acknowledgements, (handled, unembedded) = await asyncio.gather(
            self.offer(rate, seconds, self._try_to_send), self._throughput(seconds)
        )
        print(f"  {(trial := Trial(rate, handled, acknowledgements, unembedded))}", flush=True)
        return trial

    async def best(self, rate: int, seconds: int) -> float:
        """The most handled at any rate. It climbs until two in a row are not sustained, as one may be chance."""
        handled, misses = [], 0
        for _ in range(_MOST_STEPS):
            handled.append((await self.trial(rate, seconds)).handled)
            misses = misses + 1 if handled[-1] < _KEEPING_UP * rate else 0
            if misses == 2:
                # Halfway between the last rate that was sustained and the first that was not.
                handled.append((await self.trial(math.ceil(rate / _STEP**1.5), seconds)).handled)
                break
            rate = math.ceil(rate * _STEP)
        return max(handled)


async def run_overload(options: argparse.Namespace) -> None:
    print(machine())
    texts = itertools.cycle(message.text for message in corpus.chat(options.data, 100_000).messages)
    for name, hangs in (("the built-in embedder", False), ("an embeddings endpoint that hangs", True)):
        print(f"With {name}:", flush=True)
        async with Bench.open() as bench, workspace(bench.folder) as space:
            dsn = await bench.database()
            remote = {"embedding_url": space.model.url, "embedding_model": "bag-384"} if hangs else {}
            async with bench.serve(dsn, **space.settings, **remote) as space.slack.server:
                load = Overload(space, dsn, texts)
                await load.at_rate(20, 5)
                if hangs:
                    space.model.embedding_gate.clear()
                best = await load.best(options.rates[0], options.step_seconds)
                # The store grows and the machine's speed drifts, so the two rates take turns.
                times = (1.1, 2, 2, 1.1, 1.1, 2, 2, 1.1)
                trials = [(by, await load.trial(max(math.ceil(by * best), 1), options.seconds // 2)) for by in times]
                full, over = (fmean(one.handled for by, one in trials if by == wanted) for wanted in times[:2])
                slowest = max(max(one.acknowledgements) for _, one in trials)
                print(f"Handled a second: {full:.1f} when just saturated, {over:.1f} at twice the best,", end=" ")
                print(f"ratio {over / full:.2f}. The slowest acknowledgement: {slowest * 1000:.0f} ms.", flush=True)
                # A gentle stop would work through the backlog first.
                space.slack.server.process.kill()


async def run(options: argparse.Namespace) -> None:
    print(machine())
    texts = (message.text for message in corpus.chat(options.data, 100_000).messages)
    async with Bench.open() as bench, workspace(bench.folder) as space:
        dsn = await bench.database()
        async with bench.serve(dsn, **space.settings, model_seconds=600) as space.slack.server:
            load = Load(space, dsn, texts)
            await load.at_rate(20, 5)
            for rate in options.rates:
                print(f"{rate} a second: {await load.at_rate(rate, options.seconds)}", flush=True)
            space.model.gate.clear()
            asked = len(space.model.requests)
            for _ in range(_SLOW_CALLS):
                await load.send("@bot is this so? ")
            await space.model.until_asked(asked + _SLOW_CALLS)
            outcome = await load.at_rate(_TARGET, options.seconds)
            print(f"{_TARGET} a second, with {_SLOW_CALLS} or more model calls hanging: {outcome}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Measures the event rate that one replica sustains.")
    parser.add_argument("--data", type=Path, required=True, help="a folder with chat/")
    parser.add_argument("--rates", type=int, nargs="+", default=[_TARGET, 55, 70])
    parser.add_argument("--seconds", type=int, default=30)
    parser.add_argument("--overload", action="store_true", help="climb from the first rate to the best, then double it")
    parser.add_argument("--step-seconds", type=int, default=10, help="of each rate on that climb")
    options = parser.parse_args()
    asyncio.run(run_overload(options) if options.overload else run(options))


if __name__ == "__main__":
    main()
