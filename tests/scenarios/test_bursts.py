"""Plain chat that comes at once shares its statements, and each message still meets its own fate."""

import asyncio
from datetime import UTC, datetime

import pytest

from bot.chat import events
from memory.database.statements import Statement
from memory.provenance import tombstones
from memory.values.records import Ref
from tests.support import sql


@pytest.fixture
async def crowd(fake_slack, serve):
    await serve(fake_slack)
    ana = fake_slack.user("Ana")
    channels = [fake_slack.channel(name, ana) for name in ("ops", "dev", "sales")]
    for channel in channels:
        await fake_slack.say(ana, channel, "hello")
    return Crowd(fake_slack, ana, channels)


class Crowd:
    def __init__(self, chat, user, channels):
        self.chat, self.bot, self.user, self.channels = chat, chat.server.bot, user, channels

    async def places(self, database_url):
        rows = await sql(database_url, "SELECT tenant, external_id FROM places WHERE kind = 'channel' ORDER BY id")
        return [await self.bot.place(Ref("slack", *row)) for row in rows]

    async def say(self, lines):
        """Each is a place and a text, which is the message's id as well."""
        said = (
            events.Message(
                place=place.ref,
                id=text,
                author=Ref("slack", place.ref.tenant, self.user),
                text=text,
                said_at=datetime.now(UTC),
            )
            for place, text in lines
        )
        await asyncio.gather(*(self.bot.receive(events.Said(message=message)) for message in said))


async def archived(database_url):
    rows = await sql(database_url, "SELECT place_id, text FROM entries WHERE tier = 'message' AND text != 'hello'")
    return {tuple(row) for row in rows}


async def test_a_burst_takes_far_fewer_inserts_than_it_has_messages(crowd, database_url, monkeypatch):
    lines = [(place, f"line {number}") for place in await crowd.places(database_url) for number in range(50)]
    run, bound = [], Statement.bound
    monkeypatch.setattr(Statement, "bound", lambda self, values: run.append(self) or bound(self, values))
    await crowd.say(lines)
    await crowd.chat.settle()
    assert await archived(database_url) == {(place.id, text) for place, text in lines}
    # Other statements include the polling, which goes by the clock.
    assert sum("INSERT INTO" in statement.compiled[0] for statement in run) < len(lines) / 2
    due = await sql(database_url, "SELECT place_id, message_id FROM readings WHERE message_id LIKE 'line%'")
    assert {tuple(row) for row in due} == await archived(database_url)
    assert len(await sql(database_url, "SELECT FROM inbox WHERE kind = 'rest' AND state = 'pending'")) == 3


async def test_what_is_deleted_or_paused_stays_out_and_takes_nothing_with_it(crowd, database_url):
    ops, dev, sales = await crowd.places(database_url)
    await crowd.chat.command(crowd.user, crowd.channels[2], "/teamlore pause")
    async with crowd.bot.store.writing() as session:
        await tombstones.leave(session, ops.id, "deleted", "one")
    await crowd.say([(place, text) for place in (ops, dev, sales) for text in ("one", "two")])
    await crowd.chat.settle()
    assert await archived(database_url) == {(ops.id, "two"), (dev.id, "one"), (dev.id, "two")}


async def test_a_place_that_is_being_erased_holds_up_only_its_own_chat(crowd, database_url):
    ops, dev, _ = await crowd.places(database_url)
    async with crowd.bot.store.transaction() as erasing, asyncio.timeout(60):
        await erasing.lock(ops.id)
        await crowd.say([(ops, "one"), (ops, "two"), (dev, "one")])
        while not await archived(database_url):
            await asyncio.sleep(0.02)
        assert await archived(database_url) == {(dev.id, "one")}
        await tombstones.leave(erasing, ops.id, "deleted", "one")
    await crowd.chat.settle()
    assert await archived(database_url) == {(dev.id, "one"), (ops.id, "two")}
