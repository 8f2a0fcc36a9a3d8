"""An outage loses nothing, and an operator can see it."""

from contextlib import asynccontextmanager
from urllib.parse import urlsplit

import pytest

from tests.operating import a_day_passes, examined, scraped, until_readiness_is
from tests.support import eventually, sql

only_slack = pytest.mark.parametrize("chat", ["slack"], indirect=True)
only_teams = pytest.mark.parametrize("chat", ["teams"], indirect=True)


@pytest.fixture
def faults(monkeypatch, capsys, database_url):
    """The names of the doctor's checks that fail."""

    async def names(**settings):
        return set(await examined(monkeypatch, capsys, database_url=database_url, **settings))

    return names


async def test_a_members_saves_outlast_some_seconds_in_which_nobody_can_be_looked_up(chat, team):
    await chat.say(team.ana, team.ops, "remember: gate = 1234")
    for method in ("users.info", "users.list") if chat.platform == "slack" else ("member", "roster"):
        chat.fake.outages.start(method, 500, seconds=5)
    before = len(chat.posts)
    await chat.join(newcomer := chat.user("Cy"), team.ops, wait=False)
    await chat.say(newcomer, team.ops, "remember rule: never deploy on Fridays", wait=False)
    await chat.say(newcomer, team.ops, "remember: gate = 9876")

    assert chat.fake.outages.met
    shown = sorted(post.cards[0].text if post.cards else post.text for post in chat.posts[before:])
    assert shown == ["gate = 9876", "never deploy on Fridays"]
    assert await chat.recall(team.ana, team.ops, "kind:rule") == ["never deploy on Fridays"]
    assert (await chat.recall(team.ana, team.ops, "gate"))[0] == "gate = 9876"


@only_slack
@pytest.mark.parametrize("restart", [False, True])
async def test_with_a_revoked_token_work_is_parked_and_goes_through_once_the_token_works(
    serve, chat, team, http, faults, database_url, restart
):
    async def parked():
        return (await scraped(http, chat.server.url))["teamlore_parked_jobs",]

    await chat.say(team.ana, team.ops, "remember: the gate code is 1234")
    await until_readiness_is(200, http, chat.server.url)
    before, chat.fake.token_revoked = len(chat.posts), True
    newcomer = chat.user("Cy")
    sent = [
        await chat.say(team.ana, team.ops, "remember: lunch is at noon"),
        await chat.say(newcomer, chat.channel("sales", newcomer), "remember rule: never deploy on Fridays"),
        await chat.ask(team.ana, team.ops, "what is the gate code?"),
    ]
    assert await parked() >= len(sent)
    await until_readiness_is(503, http, chat.server.url)
    assert "Slack" in await faults(**chat.settings)

    chat.fake.token_revoked = False
    await (serve(chat) if restart else a_day_passes(database_url))
    await eventually(lambda: len(chat.posts) >= before + len(sent), 60)
    await chat.settle()
    lunch, rule, answer = ([post for post in chat.posts if post.thread == one.id] for one in sent)
    assert [post.saved for post in lunch + rule] == [["lunch is at noon"], ["never deploy on Fridays"]]
    assert ["1234" in post.text for post in answer] == [True]
    assert await parked() == 0
    await until_readiness_is(200, http, chat.server.url)


@only_teams
async def test_a_revoked_teams_secret_shows_and_the_reply_follows_once_it_works(chat, team, http, faults, serve):
    # MSAL renews a token that has under five minutes left, so each is as good as run out.
    chat.fake.token_seconds = 60
    await serve(chat)
    await chat.say(team.ana, team.ops, "remember: the gate code is 1234")
    await until_readiness_is(200, http, chat.server.url)
    chat.fake.secret_revoked = True
    await chat.say(team.ana, team.ops, "remember: lunch is at noon", wait=False)
    await until_readiness_is(503, http, chat.server.url)
    assert "Teams" in await faults(**chat.settings)

    chat.fake.secret_revoked = False
    await serve(chat)
    await eventually(lambda: len(chat.posts) > 1, 60)
    await chat.settle()
    assert [post.saved for post in chat.posts] == [["the gate code is 1234"], ["lunch is at noon"]]
    await until_readiness_is(200, http, chat.server.url)


@asynccontextmanager
async def read_only(postgres, database_url):
    """As a host leaves a database whose disk is full."""
    name = urlsplit(database_url).path.removeprefix("/")

    async def switch(value):
        await sql(postgres.dsn(), f"ALTER DATABASE {name} SET default_transaction_read_only = {value}")
        await sql(
            postgres.dsn(), "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = $1", name
        )

    await switch("on")
    try:
        yield
    finally:
        await switch("off")


async def test_a_database_that_cannot_be_written_shows_for_as_long_as_it_lasts(
    serve, http, faults, postgres, database_url
):
    url = (await serve()).url
    assert await faults() == set()
    async with read_only(postgres, database_url):
        assert await faults() == {"Writing"}
        # More than the pool's connections, as one that was cut fails a check too.
        for _ in range(20):
            async with http.get(f"{url}/readyz") as response:
                assert response.status == 503
    await until_readiness_is(200, http, url)


async def test_a_dead_embeddings_endpoint_shows_for_as_long_as_it_lasts(
    serve, fake_slack, model, http, faults, database_url
):
    await sql(database_url, "DELETE FROM embedding_models")
    remote = {"embedding_url": model.url, "embedding_model": "bag-32"}
    url = (await serve(fake_slack, **remote)).url
    await until_readiness_is(200, http, url)
    model.embeddings_fail = True
    ana = fake_slack.user("Ana")
    assert (await fake_slack.say(ana, fake_slack.channel("ops", ana), "remember: lunch is at noon")).saved
    assert "Embedding model" in await faults(**remote)
    await until_readiness_is(503, http, url)
    model.embeddings_fail = False
    await until_readiness_is(200, http, url)
