import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from bot.runtime import scheduler
from bot.runtime.scheduler import Chore, Scheduler
from memory.queue import recurring
from tests.support import eventually, sql, teamlore

HOUR = timedelta(hours=1)


@pytest.fixture(autouse=True)
def _quick_polls(monkeypatch):
    monkeypatch.setattr(scheduler, "_POLL_SECONDS", 0.01)


def counted(runs, name, **options):
    async def run():
        runs.append(name)

    return Chore(name, HOUR, run, **options)


async def all_put_off(database_url):
    due = "SELECT bool_and(lease IS NULL AND due_at > now()) FROM recurring_jobs"
    return await sql(database_url, due) == [(True,)]


async def test_a_chore_runs_once_across_replicas_restarts_and_an_outage(store, database_url):
    runs = []

    async def three_replicas():
        replicas = [Scheduler(store, [counted(runs, "tidy")]) for _ in range(3)]
        async with replicas[0].running(), replicas[1].running(), replicas[2].running():
            await eventually(lambda: all_put_off(database_url))

    await three_replicas()
    await three_replicas()
    assert runs == ["tidy"]
    await sql(database_url, "UPDATE recurring_jobs SET due_at = now() - interval '10 hours'")
    await three_replicas()
    assert runs == ["tidy", "tidy"]


async def test_a_chore_is_left_to_a_replica_that_can_run_it(store, database_url):
    unable, able = [], []
    async with Scheduler(store, [counted(unable, "embed", can_run=lambda: False), counted(unable, "tidy")]).running():
        await eventually(lambda: unable)
        async with Scheduler(store, [counted(able, "embed")]).running():
            await eventually(lambda: all_put_off(database_url))
    assert (unable, able) == (["tidy"], ["embed"])


async def test_a_chore_that_fails_or_is_cut_short_comes_round_soon(store, database_url):
    started = asyncio.Event()

    async def fail():
        raise ValueError

    async def hang():
        started.set()
        await asyncio.Event().wait()

    async with Scheduler(store, [Chore("fails", HOUR, fail), Chore("hangs", HOUR, hang)]).running():
        await started.wait()
        await eventually(lambda: sql(database_url, "SELECT FROM recurring_jobs WHERE lease IS NULL"))
    soon = "SELECT name, due_at <= now(), due_at <= now() + interval '1 minute' FROM recurring_jobs ORDER BY 1"
    assert await sql(database_url, soon) == [("fails", False, True), ("hangs", True, True)]


async def test_a_dead_replicas_chore_passes_on_when_its_lease_runs_out(store, database_url):
    async with store.writing() as session:
        await recurring.register(session, ["tidy"])
        (dead,) = await recurring.claim(session, ["tidy"])
        assert await recurring.claim(session, ["tidy"]) == []
        await sql(database_url, "UPDATE recurring_jobs SET due_at = now()")
        (heir,) = await recurring.claim(session, ["tidy"])
        await recurring.finish(session, dead, HOUR)
    assert await sql(database_url, "SELECT lease FROM recurring_jobs") == [(heir.lease,)]


async def test_the_terminal_chat_runs_no_chores_and_the_server_does(seeds, serve, database_url):
    await seeds.message(await seeds.place(), "long ago", at=datetime.now(UTC) - timedelta(days=9))
    old = "SELECT FROM entries WHERE text = 'long ago'"
    assert (await teamlore("chat", stdin="what is new?\n", database_url=database_url, archive_days=1)).code == 0
    assert (await sql(database_url, old), await sql(database_url, "SELECT FROM recurring_jobs")) == ([()], [])

    async def has_expired():
        return not await sql(database_url, old)

    await serve(archive_days=1)
    await eventually(has_expired)
