"""Two real replicas on one PostgreSQL, while everything around them fails. See docs/benchmarks.md.

python -m benchmarks.faults [--events 10000] [--missed 500] [--seed 1]
"""

import argparse
import asyncio
import copy
import itertools
import json
import os
import random
import signal
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import aiohttp
import asyncpg

from benchmarks.product import Bench, Served, connection
from benchmarks.workspace import Workspace, workspace
from tests.fakes.model import error

_CHANNELS = 20
_WINDOW = 25
_SUBJECTS = ("the invoice export", "the staging cluster", "the search index", "the mobile build", "the tax report")
_MIX = {"chat": 66, "tag": 15, "question": 9, "edit": 5, "delete": 5}
_CATCH_UP_SECONDS = 3600
# A chat, one of its channels, and the people in it.
Room = tuple[Any, str, list[str]]


@dataclass
class Said:
    chat: Any
    sent: Any
    kind: str
    # What the store must hold of it in the end. None once it is deleted.
    text: str | None
    changed: bool = False


class Run:
    def __init__(self, bench: Bench, space: Workspace, dsn: str, seed: int) -> None:
        self.bench, self.space, self.dsn, self.chance = bench, space, dsn, random.Random(seed)
        self.replicas: list[Served] = []
        self.said: list[Said] = []
        self.counts: Counter[str] = Counter()
        self.resumed: list[float] = []
        self._numbers = itertools.count()
        self._places: list[Room] = []
        space.teams.fake.graph_allowed = True
        space.slack.fake.page_size, space.teams.fake.graph_lists.page_size = 200, 50
        for chat in (space.slack, space.teams):
            users = [chat.user(f"Member{number}") for number in range(5)]
            self._places += [(chat, chat.channel(f"room{number}", *users), users) for number in range(_CHANNELS)]

    async def start(self) -> Served:
        return await self.bench.start(self.dsn, 0, **self.space.settings, model_seconds=3, quiet_seconds=5)

    async def _act(self, kind: str, rooms: list[Room], past: list[Said], unsent: list[tuple[Any, Any]]) -> None:
        """Someone does one thing, in a room or to a past message. What the platform would send goes to `unsent`."""
        changeable = [one for one in past if one.text and one.kind == "chat" and not one.changed]
        earlier = self.chance.choice(changeable) if kind in ("edit", "delete") and changeable else None
        chat, channel, users = self.chance.choice(rooms)
        chat = earlier.chat if earlier else chat

        async def hold(body: Any) -> None:
            unsent.append((chat, copy.deepcopy(body)))

        (held := copy.copy(chat)).deliver, held.settle = hold, lambda: asyncio.sleep(0)
        text = f"{self.chance.choice(_SUBJECTS)} is at step n{next(self._numbers)}"
        if earlier is not None:
            await (held.edit(earlier.sent, text) if kind == "edit" else held.delete(earlier.sent))
            earlier.text, earlier.changed = text if kind == "edit" else None, True
            return
        kind = kind if kind in ("tag", "question") else "chat"
        text = (
            f"which step is {self.chance.choice(_SUBJECTS)} at? n{next(self._numbers)}?" if kind == "question" else text
        )
        lead = {"chat": "", "tag": "remember: ", "question": "@bot "}[kind]
        self.said.append(Said(chat, await held.say(self.chance.choice(users), channel, lead + text), kind, text))

    async def _deliver(self, chat: Any, body: Any) -> None:
        """To either replica, again and again until one acknowledges it."""
        for attempt in itertools.count(random.randrange(2)):
            (sender := copy.copy(chat)).server = self.replicas[attempt % 2]
            with suppress(aiohttp.ClientError):
                if (await sender.request(json.dumps(body) if chat.platform == "slack" else body)).status == 200:
                    self.counts["deliveries acknowledged"] += 1
                    return
            await asyncio.sleep(0.1)

    async def play(self, events: int) -> None:
        """A window of events is shuffled, with one in seven sent twice."""
        for start in range(0, events, _WINDOW):
            unsent: list[tuple[Any, Any]] = []
            for _ in range(min(_WINDOW, events - start)):
                (kind,) = self.chance.choices(list(_MIX), list(_MIX.values()))
                await self._act(kind, self._places, self.said[-40:], unsent)
                self.counts["events"] += 1
            unsent += self.chance.sample(unsent, len(unsent) // 7)
            self.chance.shuffle(unsent)
            await asyncio.gather(*(self._deliver(chat, body) for chat, body in unsent))

    async def query(self, sql: str, *values: object) -> list[Any]:
        while True:
            with suppress(OSError, asyncpg.PostgresError, asyncpg.InterfaceError):
                async with connection(self.dsn) as database:
                    return await database.fetch(sql, *values)
            await asyncio.sleep(0.2)

    async def kill(self) -> "asyncio.Task[None]":
        """Resuming takes until the replica is back and every job that was running has been taken up again.

        Readings of conversations are left out: they go last, and one on the other replica can run for minutes.
        """
        victim, killed_at = self.chance.randrange(2), time.monotonic()
        self.replicas[victim].process.kill()
        await self.replicas[victim].process.wait()
        running = await self.query("SELECT lease FROM inbox WHERE lease IS NOT NULL AND kind != 'rest'")
        leases = [row[0] for row in running]
        self.replicas[victim] = await self.start()

        async def watch() -> None:
            while await self.query("SELECT FROM inbox WHERE state = 'pending' AND lease = ANY($1)", leases):
                await asyncio.sleep(0.25)
            self.resumed.append(time.monotonic() - killed_at)

        return asyncio.create_task(watch())

    async def crash_postgres(self) -> None:
        pid_file = self.bench.folder / "postgres" / "postmaster.pid"
        # It stops at once, with no checkpoint, and recovers as from a crash.
        os.kill(int(pid_file.read_text().split()[0]), signal.SIGQUIT)
        while pid_file.exists():
            await asyncio.sleep(0.05)
        await self.bench.postgres.ensure_running()

    async def stop_for_long(self, missed: int) -> float:
        """With both replicas stopped, each kind of event takes its turn on each platform, and none is ever delivered.

        Returns the seconds from starting them again until they have caught up.
        """
        await asyncio.gather(*(replica.stop() for replica in self.replicas))
        await self.query("UPDATE listeners SET heard_at = heard_at - interval '6 hours'")
        # A channel that was never heard from would be read back as a new one, in silence.
        known = {one.sent.channel for one in self.said}
        turns = itertools.cycle(itertools.product(_MIX, (self.space.slack, self.space.teams)))
        for kind, chat in itertools.islice(turns, missed):
            rooms = [room for room in self._places if room[0] is chat and room[1] in known]
            await self._act(kind, rooms, [one for one in self.said if one.chat is chat], [])
            self.counts["events never delivered"] += 1
        started = time.monotonic()
        self.replicas[:] = await asyncio.gather(self.start(), self.start())
        await self.catch_up()
        return time.monotonic() - started

    async def catch_up(self) -> None:
        async with asyncio.timeout(_CATCH_UP_SECONDS):
            # Time for the recurring work that a start makes due to begin.
            await asyncio.sleep(2)
            while await self.query("SELECT FROM catch_ups LIMIT 1"):
                await asyncio.sleep(0.25)
            await self.drain()

    def upset_services(self) -> None:
        model, slack, teams = self.space.model, self.space.slack.fake, self.space.teams.fake
        model.gate.clear()
        asyncio.get_running_loop().call_later(4, model.gate.set)
        model.script += [error(500) for _ in range(6)]
        for faults in (slack.faults["chat.postMessage"], teams.faults["post"]):
            faults += self.chance.sample([429, 500, 503, "drop", "drop", "lose"], 6)
        slack.faults["users.info"] += [429, 500]
        teams.faults["member"] += [429, 503]

    async def drain(self) -> None:
        while await self.query(
            "SELECT FROM inbox WHERE state = 'pending' AND kind NOT IN ('rest', 'catch_up') LIMIT 1"
        ):
            await asyncio.sleep(0.25)

    async def verdict(self) -> dict[str, float]:
        stored: dict[tuple[str, str], list[str]] = {}
        for row in await self.query(
            """SELECT p.external_id, said.message_id, said.text FROM places p JOIN (
                   SELECT place_id, message_id, text FROM entries WHERE role IN ('chat', 'question')
                   UNION ALL SELECT source_place_id, message_id, CAST(context_data AS json) ->> 'content' FROM versions
                   WHERE method = 'tag') said ON said.place_id = p.id"""
        ):
            stored.setdefault((row[0], row[1]), []).append(row[2])
        posts = Counter((post.channel, post.thread) for post in (*self.space.slack.posts, *self.space.teams.posts))
        names = ("events lost", "duplicate items", "duplicate slack replies", "duplicate teams replies")
        found = dict.fromkeys((*names, "missing slack replies", "missing teams replies"), 0)
        for one in self.said:
            texts, replies = stored.get(key := (one.sent.channel, one.sent.id), []), posts[key]
            found["events lost"] += set(texts) != {one.text} - {None}
            found["duplicate items"] += len(texts) > 1
            found[f"duplicate {one.chat.platform} replies"] += replies > (one.kind != "chat")
            found[f"missing {one.chat.platform} replies"] += replies < (one.kind != "chat")
        ((unclear, parked),) = await self.query(
            "SELECT (SELECT count(*) FROM outbox WHERE state = 'unclear'), count(*) FROM inbox WHERE state = 'parked'"
        )
        return {**self.counts, **found, "teams sends left unclear": unclear, "parked": parked}


async def fault_run(events: int, seed: int, rounds: int, missed: int) -> dict[str, float]:
    """In each round the services misbehave, a replica is killed and PostgreSQL crashes, all under traffic.

    After the last, both replicas are stopped while `missed` more events happen.
    """
    async with Bench.open() as bench, workspace(bench.folder) as space:
        run, watching = Run(bench, space, await bench.database(), seed), []
        try:
            run.replicas += await asyncio.gather(run.start(), run.start())
            for _ in range(rounds):
                run.upset_services()
                await run.play(share := events // rounds // 4)
                watching.append((await asyncio.gather(run.kill(), run.play(share)))[0])
                await run.play(share)
                await asyncio.gather(run.crash_postgres(), run.play(events // rounds - 3 * share))
                run.counts.update(["kills", "postgres crashes"])
                # So that each round's faults meet jobs of its own, and not a long queue's.
                await run.drain()
            await asyncio.gather(*watching)
            seconds = {
                "longest seconds to resume": max(run.resumed),
                "seconds to catch up": await run.stop_for_long(missed),
            }
            return await run.verdict() | {name: round(value, 1) for name, value in seconds.items()}
        finally:
            await asyncio.gather(*(replica.stop() for replica in run.replicas))


def main() -> None:
    parser = argparse.ArgumentParser(description="Counts what is lost or doubled while things fail.")
    parser.add_argument("--events", type=int, default=10_000)
    parser.add_argument("--missed", type=int, default=500, help="further events, during a stop of both replicas")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=8)
    options = parser.parse_args()
    for name, value in asyncio.run(fault_run(options.events, options.seed, options.rounds, options.missed)).items():
        print(f"{name}: {value:,}")


if __name__ == "__main__":
    main()
