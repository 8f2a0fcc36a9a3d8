"""A pause goes by when a thing was said, whatever the order in which events are handled."""

import pytest

from tests.fakes.chat import Sent
from tests.support import eventually, tables_holding


async def arrives(chat, written):
    delivery = chat.events(*written) if chat.platform == "slack" else chat.deliver(written)
    return await chat.settled(Sent(None, None, None, None), delivery)


async def held_up(chat, channel, command):
    """A newcomer gives the command, and the platform is slow to say who they are."""
    await chat.join(newcomer := chat.user("Cy"), channel)
    refusals = chat.fake.faults["users.info" if chat.platform == "slack" else "member"] = [429]
    await chat.ask(newcomer, channel, command, wait=False)
    await eventually(lambda: not refusals)


async def test_what_is_said_right_after_resume_is_kept_though_resume_is_held_up(chat, team, database_url):
    await chat.say(team.bo, team.ops, "remember: lunch is at noon")
    await chat.command(team.ana, team.ops, "/teamlore pause")
    await chat.say(team.bo, team.ops, "the Initech offer is low")

    await held_up(chat, team.ops, "resume")
    await chat.say(team.bo, team.ops, "the gate sticks in the rain", wait=False)
    await chat.say(team.bo, team.ops, "remember: the gate code is 1234")

    found = await chat.recall(team.ana, team.ops, "gate")
    assert sorted(found) == ["the gate code is 1234", "the gate sticks in the rain"]
    assert await tables_holding(database_url, "Initech") == []


async def test_what_is_said_right_after_pause_is_not_kept_though_pause_is_held_up(chat, team, database_url):
    await chat.say(team.bo, team.ops, "remember: lunch is at noon")
    await held_up(chat, team.ops, "pause")
    await chat.say(team.bo, team.ops, "the Initech offer is low", wait=False)
    await chat.say(team.bo, team.ops, "remember: Globex pays late")
    assert [word for word in ("Initech", "Globex") if await tables_holding(database_url, word)] == []


@pytest.mark.parametrize("text", ["the gate code is 1234", "remember: the gate code is 1234"])
async def test_what_was_said_before_a_pause_is_kept_though_it_arrives_after(chat, team, text):
    written = chat.write(team.bo, team.ops, text)
    await chat.command(team.ana, team.ops, "/teamlore pause")
    await arrives(chat, written)
    assert await chat.recall(team.ana, team.ops, "gate code") == ["the gate code is 1234"]


@pytest.mark.parametrize("text", ["Initech pays late", "remember: Initech pays late"])
async def test_what_was_said_in_a_pause_is_not_kept_though_it_arrives_after_resume(chat, team, text, database_url):
    await chat.command(team.ana, team.ops, "/teamlore pause")
    written = chat.write(team.bo, team.ops, text)
    await chat.command(team.ana, team.ops, "/teamlore resume")
    assert (await arrives(chat, written)).saved == []
    assert await tables_holding(database_url, "Initech") == []


@pytest.mark.parametrize("added", ["remember: {}", "remember: {} --everyone", "decision: {}"])
@pytest.mark.parametrize("before", ["lunch is at noon", "remember: lunch is at noon"])
async def test_a_tag_that_is_edited_in_during_a_pause_is_not_saved(chat, team, before, added, database_url):
    said = await chat.say(team.bo, team.ops, before)
    await chat.command(team.ana, team.ops, "/teamlore pause")
    assert (await chat.edit(said, f"{before}\n\n{added.format('we buy Initech')}")).saved == []
    await chat.command(team.ana, team.ops, "/teamlore resume")
    await chat.rest()
    assert await tables_holding(database_url, "Initech") == []
    assert await chat.recall(team.ana, team.ops, "lunch") == ["lunch is at noon"]


async def test_a_tag_that_is_edited_out_during_a_pause_is_erased(chat, team, database_url):
    said = await chat.say(team.bo, team.ops, "remember: Initech pays late --everyone\nremember: lunch is at noon")
    await chat.command(team.ana, team.ops, "/teamlore pause")
    await chat.edit(said, "remember: lunch is at noon")
    assert await tables_holding(database_url, "Initech") == []


async def test_a_tag_that_is_edited_in_after_a_pause_is_saved(chat, team):
    said = await chat.say(team.bo, team.ops, "lunch is at noon")
    for command in ("pause", "resume"):
        await chat.command(team.ana, team.ops, f"/teamlore {command}")
    assert (await chat.edit(said, "remember: lunch is at noon")).saved == ["lunch is at noon"]
