"""How many Slack events a replica gets through, and what each costs it and PostgreSQL."""

import asyncio
import itertools
import random
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass

from benchmarks.against_release.turns import PRESENT, Figures, turns, until_done
from benchmarks.load import LEADS, Load
from benchmarks.measures import cpu_seconds
from benchmarks.product import Bench, connection
from benchmarks.recall.corpus import SEED
from benchmarks.workspace import workspace

_WARM_UP = 200
_SENDERS = 8
_PLAIN = {"": 1}


@dataclass(frozen=True)
class _Traffic:
    name: str
    leads: dict[str, int]
    # Saved first. Each message is then checked against them.
    failures: Sequence[str] = ()
    replicas: int = 1


async def _burst(bench: Bench, texts: list[str], traffic: _Traffic) -> dict[str, float]:
    """Until the last is answered and embedded. The store is new, and all of PostgreSQL's time is this run's."""
    dsn = await bench.database()
    postmaster = int((bench.folder / "postgres" / "postmaster.pid").read_text().split()[0])
    leads = random.Random(SEED).choices(list(traffic.leads), list(traffic.leads.values()), k=len(texts))
    async with workspace(bench.folder) as space, AsyncExitStack() as stack:
        servers = [await stack.enter_async_context(bench.serve(dsn, **space.settings)) for _ in range(traffic.replicas)]
        load, in_turn = Load(space, dsn, iter([*traffic.failures, *texts])), itertools.cycle(servers)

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

        await get_through(["remember failure: "] * len(traffic.failures))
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


async def compare(sides: dict[str, Bench], texts: list[str], failures: list[str], count: int, rounds: int) -> Figures:
    """The median of the rounds, each of which sends the same events."""
    texts = texts[: _WARM_UP + count]
    compared = (
        _Traffic("plain chat", _PLAIN),
        _Traffic(f"plain chat, with {len(failures)} failures saved", _PLAIN, failures),
        _Traffic("with tags and questions", LEADS),
    )
    runs = [(traffic, side) for traffic in compared for side in turns(rounds)]
    runs += [(_Traffic("with tags and questions, two replicas", LEADS, replicas=2), PRESENT)] * rounds
    found: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for traffic, side in runs:
        for measure, value in (await _burst(sides[side], texts, traffic)).items():
            print(f"{side}, {traffic.name}. {measure}: {value:.1f}", file=sys.stderr)
            found[f"{measure}, {traffic.name}"][side].append(value)
    return {name: {side: statistics.median(values) for side, values in by.items()} for name, by in found.items()}
