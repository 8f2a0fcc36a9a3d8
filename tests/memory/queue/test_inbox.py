from datetime import timedelta

import pytest

from memory.queue import inbox
from memory.queue.inbox import NewJob, Priority
from tests.support import sql


def job(name, priority=Priority.EVENT):
    """Its first letter is its ordering key."""
    return NewJob(name, "said", "q", name[0], name, priority)


async def test_jobs_of_one_key_run_in_order_and_a_parked_one_does_not_block_them(store, database_url):
    async with store.queueing() as session:
        for name in ("a1", "a2", "b1", "a1"):
            await inbox.add(session, job(name))
        first = await inbox.claim(session, ["q"], 10)
        assert [one.payload for one in first] == ["a1", "b1"]
        assert await inbox.claim(session, ["q"], 10) == []
        await inbox.park(session, first[0], "broken")
        await sql(database_url, "UPDATE inbox SET due_at = now()")
        again = await inbox.claim(session, ["q"], 10)
        assert [(one.payload, one.attempts) for one in again] == [("a2", 1), ("b1", 2)]
        # Its lease ran out, so the first worker's word no longer counts.
        await inbox.finish(session, [first[1]])
        assert await inbox.waiting(session, ["q"]) == 2


async def test_replies_go_before_events_and_events_before_background_work(store):
    async with store.writing() as session:
        for one in (job("history", Priority.BACKGROUND), job("event"), job("reply", Priority.REPLY)):
            await inbox.add(session, one)
        assert [(await inbox.claim(session, ["q"], 1))[0].payload for _ in range(3)] == ["reply", "event", "history"]


async def test_a_reply_that_is_added_just_after_the_count_began_is_counted_as_waiting(store):
    """A statement's `now()` is fixed when it is parsed, and its snapshot later. A transaction holds that gap open."""
    async with store.transaction() as counting, store.writing() as session:
        assert await inbox.waiting(counting, ["q"]) == 0
        await inbox.add(session, job("reply", Priority.REPLY))
        assert await inbox.waiting(counting, ["q"]) == 1


async def test_a_job_that_is_scheduled_for_later_is_not_waiting_and_is_put_off_not_doubled(store, database_url):
    hour = timedelta(hours=1)
    async with store.writing() as session:
        for after in (hour, 5 * hour):
            await inbox.after_rest(session, inbox.Rest("a", "q", "", place_id=1, after=after, at_most=2 * hour))
        assert await inbox.waiting(session, ["q"]) == 0
    assert await sql(database_url, "SELECT kind, due_at - received_at FROM inbox") == [("rest", 2 * hour)]


FILL = """INSERT INTO inbox (identity, kind, queue, ordering_key, priority, state)
          SELECT $1 || n, 'said', 'q', $1 || n / 3, 1, $1 FROM generate_series(1, 10000) n"""
ROWS_READ = "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relname = 'inbox'"


@pytest.mark.parametrize(
    "history",
    [
        ("pending",),
        ("analyze", "done", "pending"),
        ("done", "analyze", "pending"),
        ("done", "pending", "analyze"),
    ],
    ids=["no statistics", "taken when empty", "taken when nothing was pending", "fresh"],
)
async def test_a_claim_reads_few_rows_of_a_long_backlog_under_any_statistics(store, database_url, history):
    await sql(database_url, "ALTER TABLE inbox SET (autovacuum_enabled = false)")
    for step in history:
        await (sql(database_url, "ANALYZE inbox") if step == "analyze" else sql(database_url, FILL, step))
    async with store.queueing() as session, session.savepoint():
        # PostgreSQL may move to a generic plan at the sixth run.
        for _ in range(8):
            before = await session._connection.fetchval(ROWS_READ)
            assert len(await inbox.claim(session, ["q"], 10)) == 10
            assert await session._connection.fetchval(ROWS_READ) - before < 1000
