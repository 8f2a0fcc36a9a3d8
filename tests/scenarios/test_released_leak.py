"""The release paired an edited message's tags with its items by position, and so published words that nobody had."""

import re
from contextlib import AsyncExitStack

import pytest

from tests import releases
from tests.installation import Installation, RemoteSlack, RemoteTeams
from tests.scenarios.life import WAYS_OUT, Life
from tests.scenarios.offices import copy_in
from tests.scenarios.readers import LeakError
from tests.support import Api

LEAKING = "b21f101"


@pytest.fixture
async def released(tmp_path, new_database, model, fake_slack, fake_teams):
    settings = {"context_api_key": Api.KEY, **model.settings, **fake_slack.settings, **fake_teams.settings}
    fake_teams.fake.tells_channel_types = True
    source = releases.unpack_or_skip(LEAKING, tmp_path / "release")
    return Installation(source, settings | {"database_url": await new_database("template0")})


class LifeOfEdits(Life):
    """Without the steps that the release gets wrong in other ways. No tag ever gains or loses `--everyone`."""

    kinds, rewordings = ("fact", "decision", "task", "failure", "chat"), ("typo", "secret")
    steps = (
        *(
            way
            for way in WAYS_OUT
            if way not in ("conflict", "tools", "catch-up", "digest", "reminder", "mcp", "reading", "draft", "brief")
        ),
        "write",
        "change",
        *["edit"] * 12,
    )
    sharing, included = (), ("messages",)
    # For the pages that it lacks.
    statuses = (*Life.statuses, 405)


async def test_the_random_life_finds_the_leak_in_the_release(released, fake_slack, fake_teams, model, http):
    chats = RemoteSlack(fake_slack.fake, http), RemoteTeams(fake_teams.fake, http)
    async with released.serve() as server, AsyncExitStack() as stack:
        for chat in chats:
            chat.server = server
        life = LifeOfEdits(1, *chats, model, Api(http, server.url), server.dsn, stack)
        with pytest.raises(LeakError) as leak:
            await life.live(rounds=8)
        fact = next(one for one in life.facts.all if one.secret in leak.value.secrets)
        _, copy = await life.numbers(fact)
        assert not any(fact.secret in words for words in life.facts.ever_published)
        assert (await life.api.get(f"/context/{copy}"))["context_data"]["content"] == fact.words


async def test_doctor_lists_the_standing_copies_that_the_release_rewrote(released, fake_slack, model, http):
    chat = RemoteSlack(fake_slack.fake, http)
    ana = chat.user("Ana")
    board = chat.channel("board", ana, private=True)

    async def published(text, edited=None):
        said = await chat.say(ana, board, text)
        copy = int(re.search(r"#(\d+)", said.notes[0])[1])
        if edited:
            await chat.edit(said, edited)
        return copy

    async with released.serve() as chat.server:
        leaked = await published(
            "remember: the office is shut on Friday --everyone\nremember: we are bying Initech",
            "remember: we are buying Initech",
        )
        said = await chat.say(ana, board, "remember: target = none")
        shared = copy_in(await chat.command(ana, board, f"/teamlore share {said.item}"), said.item)
        await chat.edit(said, "remember: target = Globex")
        withdrawn = await published("remember: the lift is slow --everyone", "remember: Umbrella is for sale")
        await chat.command(ana, board, f"/teamlore forget {withdrawn}")
        await published("remember: badges are at reception --everyone")
        beside = "remember: expenses are due monthly --everyone\nremember: lunch is at {}"
        await published(beside.format("noon"), beside.format("one"))
        assert "we are buying Initech" in await Api(http, chat.server.url).found("Initech")
        await chat.server.until_embedded(http)

    async def warned_of():
        lines = (await present.run("doctor")).splitlines()
        return {int(one) for line in lines if line.startswith("warn") for one in re.findall(r"#(\d+)", line)}

    present, model.reading = Installation(releases.CHECKOUT, released.settings), "ok"
    async with present.serve() as chat.server:
        await chat.server.until_embedded(http)
        assert await warned_of() == {leaked, shared}
        # Neither a copy that has been withdrawn since, nor one that an edit now rewrites on purpose.
        await chat.command(ana, board, f"/teamlore forget {shared}")
        await published("remember: the gate is gren --everyone", "remember: the gate is green --everyone")
        await chat.server.until_embedded(http)
        assert await warned_of() == {leaked}
