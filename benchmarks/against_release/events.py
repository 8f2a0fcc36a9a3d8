"""How many Slack events a replica gets through, and what each costs it and PostgreSQL."""

import asyncio
import itertools
import random
import statistics
import sys
import time
from collections import defaultdict
from contextlib import AsyncExitStack

from benchmarks.against_release.turns import PRESENT, Figures, turns, until_done
from benchmarks.load import LEADS, Load
from benchmarks.measures import cpu_seconds
from benchmarks.product import Bench, connection
from benchmarks.recall.corpus import SEED
from benchmarks.workspace import workspace

_WARM_UP = 200
_SENDERS = 8
_MIXES = {"plain chat": {"": 1}, "with tags and questions": LEADS}


async def _burst(bench: Bench, texts: list[str], mix: dict[str, int], replicas: int = 1) -> dict[str, float]:
    """Until the last is answered and embedded. The store is new, and all of PostgreSQL's time is this run's."""
    dsn = await bench.database()
    postmaster = int((bench.folder / "postgres" / "postmaster.pid").read_text().split()[0])
    leads = random.Random(SEED).choices(list(mix), list(mix.values()), k=len(texts))
    async with workspace(bench.folder) as space, AsyncExitStack() as stack:
        servers = [await stack.enter_async_context(bench.serve(dsn, **space.settings)) for _ in range(replicas)]
        load, in_turn = Load(space, dsn, iter(texts)), itertools.cycle(servers)

        async def get_through(some: list[str]) -> None:
            waiting = iter(some)

            async def send() -> None:
                for lead in waiting:
                    space.slack.server = next(in_turn)
                    await load.send(lead)

            await asyncio.gather(*(send() for _ in range(_SENDERS)))
            await until_done(space.slack.http, servers[0])

        def spent() -> tuple[float, ...]:
            return time.perf_counter(), sum(cpu_seconds(one.process.pid) for one in servers), cpu_seconds(postmaster)

        await get_through(leads[:_WARM_UP])
        before = spent()
        await get_through(leads[_WARM_UP:])
        wall, serve, postgres = (
            (now - then) / len(leads[_WARM_UP:]) for now, then in zip(spent(), before, strict=True)
        )
    # Or autovacuum would visit it in the other side's turn.
    async with connection(dsn) as database:
        name = await database.fetchval("SELECT current_database()")
    async with connection(bench.postgres.dsn()) as admin:
        await admin.execute(f"DROP DATABASE {name} WITH (FORCE)")
    return {
        "Events a second": 1 / wall,
        "CPU ms an event in `serve`": serve * 1000,
        "CPU ms an event in PostgreSQL": postgres * 1000,
    }


async def compare(sides: dict[str, Bench], texts: list[str], count: int, rounds: int) -> Figures:
    """The median of the rounds, each of which sends the same events."""
    texts = texts[: _WARM_UP + count]
    runs = [(name, mix, 1, side) for name, mix in _MIXES.items() for side in turns(rounds)]
    runs += [("with tags and questions, two replicas", LEADS, 2, PRESENT)] * rounds
    found: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for name, mix, replicas, side in runs:
        for measure, value in (await _burst(sides[side], texts, mix, replicas)).items():
            print(f"{side}, {name}. {measure}: {value:.1f}", file=sys.stderr)
            found[f"{measure}, {name}"][side].append(value)
    return {name: {side: statistics.median(values) for side, values in by.items()} for name, by in found.items()}
