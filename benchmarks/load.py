"""How many Slack events one replica keeps up with. See docs/benchmarks.md.

python -m benchmarks.load --data FOLDER
"""

import argparse
import asyncio
import random
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measures import machine, percentiles
from benchmarks.product import Bench, connection
from benchmarks.recall import corpus
from benchmarks.workspace import Workspace, workspace

_CHANNELS = 40
_SLOW_CALLS = 50
# Slack's ceiling of 30,000 events an hour, five times over.
_TARGET = 42
_LEADS = {"": 90, "remember: ": 5, "@bot ": 5}


class Load:
    def __init__(self, space: Workspace, dsn: str, texts: Iterator[str]) -> None:
        self._space, self._dsn, self._texts, self._chance = space, dsn, texts, random.Random(corpus.SEED)
        self._users = [space.slack.user(f"Member{number}") for number in range(_SLOW_CALLS)]
        self._channels = [space.slack.channel(f"room{number}", *self._users) for number in range(_CHANNELS)]

    async def send(self, lead: str) -> float:
        """The seconds until it was acknowledged."""
        slack, user, channel = self._space.slack, self._chance.choice(self._users), self._chance.choice(self._channels)
        event = slack.write(user, channel, lead + next(self._texts))[0]
        started = time.perf_counter()
        await slack.events(event)
        return time.perf_counter() - started

    async def at_rate(self, rate: int, seconds: int) -> str:
        """Events leave on schedule, whether or not earlier ones have been answered."""
        started, sending = time.perf_counter(), []
        for number, lead in enumerate(self._chance.choices(list(_LEADS), list(_LEADS.values()), k=rate * seconds)):
            await asyncio.sleep(started + number / rate - time.perf_counter())
            sending.append(asyncio.create_task(self.send(lead)))
        acknowledged = await asyncio.gather(*sending)
        self._space.model.gate.set()
        async with connection(self._dsn) as database:
            while await database.fetchval("SELECT 1 FROM inbox WHERE state = 'pending' AND identity LIKE '%/%'"):
                await asyncio.sleep(0.1)
        behind = time.perf_counter() - started - seconds
        slowest = f"slowest {max(acknowledged) * 1000:.0f} ms"
        return f"acknowledged in {percentiles(acknowledged)}, {slowest}; all done {behind:.1f} s after the last"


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
    asyncio.run(run(parser.parse_args()))


if __name__ == "__main__":
    main()
