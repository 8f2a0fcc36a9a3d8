"""An embeddings endpoint that hangs, or refuses one text, holds up nothing else."""

import asyncio
from datetime import UTC, datetime

import pytest

from memory.content import archive
from tests.support import eventually, sql, teamlore

REFUSED = "the zeppelin hangar is locked"
LINES = [*(f"line {number}" for number in range(20)), REFUSED, *(f"line {number}" for number in range(20, 40))]
WITHOUT_VECTOR = """SELECT text FROM entries JOIN passages ON entry_id = entries.id WHERE NOT EXISTS (
    SELECT FROM vectors JOIN embedding_models model ON model.id = model_id WHERE passage_id = passages.id AND active)"""
# The gaps between one transaction's statements are far shorter.
STUCK = """SELECT query FROM pg_stat_activity WHERE datname = current_database()
    AND state = 'idle in transaction' AND state_change < clock_timestamp() - interval '2 seconds'"""


@pytest.fixture
def remote(model):
    return {"embedding_url": model.url, "embedding_model": "bag-32"}


@pytest.fixture
async def slack(serve, fake_slack, model, remote, database_url):
    await sql(database_url, "DELETE FROM embedding_models")
    await serve(fake_slack, **remote)
    yield fake_slack
    model.embedding_gate.set()


async def until_all_is_embedded(database_url, but=()):
    async def is_embedded():
        return await sql(database_url, WITHOUT_VECTOR) == [(text,) for text in but]

    await eventually(is_embedded, 45)


async def test_while_the_endpoint_hangs_saves_are_confirmed_and_no_transaction_waits_for_it(slack, model, database_url):
    ana, facts = slack.user("Ana"), [f"locker{number} = shelf {number}" for number in range(10, 35)]
    ops, requests = slack.channel("ops", ana), model.embedding_requests
    model.embedding_gate.clear()
    for fact in facts:
        await slack.say(ana, ops, f"remember: {fact}", wait=False)
    async with asyncio.timeout(60):
        while len(slack.posts) < len(facts) or model.embedding_requests == requests:
            assert await sql(database_url, STUCK) == []
            await asyncio.sleep(0.1)
    assert sorted(text for post in slack.posts for text in post.saved) == facts
    assert len(await sql(database_url, WITHOUT_VECTOR)) == len(facts)
    model.embedding_gate.set()
    await until_all_is_embedded(database_url)


async def test_one_refused_text_holds_up_no_other_in_the_backlog_and_is_found_by_its_words(slack, model, database_url):
    ana = slack.user("Ana")
    ops, model.embeddings_fail, model.unembeddable = slack.channel("ops", ana), True, "zeppelin"
    for line in LINES:
        await slack.say(ana, ops, line, wait=False)
    await slack.settle()
    assert len(await sql(database_url, WITHOUT_VECTOR)) == len(LINES)
    model.embeddings_fail = False
    await until_all_is_embedded(database_url, but=[REFUSED])
    await slack.say(ana, ops, "a later line")
    await until_all_is_embedded(database_url, but=[REFUSED])
    assert (await slack.recall(ana, ops, "hangar"))[0] == REFUSED


async def test_reindex_moves_to_a_model_that_refuses_one_text(seeds, model, remote, database_url):
    place, ana = await seeds.place(), await seeds.person()
    async with seeds.store.transaction(embed=False) as session:
        await archive.add(session, place, [archive.Line(line, None, ana.id, line, datetime.now(UTC)) for line in LINES])
    model.unembeddable = "zeppelin"

    ran = await teamlore("reindex", database_url=database_url, **remote)

    assert ran.code == 0, ran.err
    assert await sql(database_url, "SELECT name FROM embedding_models WHERE active") == [("bag-32",)]
    assert await sql(database_url, WITHOUT_VECTOR) == [(REFUSED,)]
    assert REFUSED in (await teamlore("recall", "hangar", database_url=database_url, **remote)).out
