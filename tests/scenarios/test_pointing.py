"""Saving a message by pointing at it, and reactions."""

import re

import pytest

from tests.scenarios.content import given, items, only_slack, only_teams
from tests.support import sql, tables_holding

POINTERS = "remember this", "remember that", "remember ^", "Remember this please!", "please remember the above"


async def test_words_that_only_point_save_the_message_above_under_its_author(chat, team, database_url):
    chat.fake.enforce_rate = False
    root, facts = await chat.say(team.ana, team.ops, "what are the door codes?"), []
    for number, pointer in enumerate(POINTERS):
        facts.append(f"door {number} opens with 77{number}")
        await chat.say(team.bo, team.ops, facts[-1], root.id)
        pointed = await chat.ask(team.ana, team.ops, pointer, thread=root.id)
        assert (pointed.saved, pointed.cards[0].author, pointed.post.thread) == (facts[-1:], "Bo", root.id), pointer
    assert (await chat.ask(team.ana, team.ops, "remember this", thread=root.id)).saved == []
    assert await items(database_url) == facts


async def test_what_is_quoted_or_just_above_is_meant_and_nothing_is_guessed(chat, team, database_url):
    chat.fake.enforce_rate = False
    assert "can't tell which" in (await chat.ask(team.ana, team.dev, "remember that")).text
    long = "the spare key is in the blue tin" + ", behind the coffee" * 15
    quoted, _ = await team.discuss(team.ops, long, "lunch is late")
    assert (await chat.quote(team.bo, quoted, "@bot remember this")).saved == [long]
    await chat.say(team.bo, team.dev, "the lift code is 4410")
    assert (await chat.ask(team.ana, team.dev, "remember ^")).saved == ["the lift code is 4410"]
    alert = await chat.app_posts(team.ops, "Disk alert", "97% full", {"Host": "db-7"})
    assert "bot's words" in (await chat.ask(team.ana, team.ops, "remember this", thread=alert.id)).text
    assert await items(database_url) == [long, "the lift code is 4410"]


@only_slack
@pytest.mark.parametrize("at_once", [True, False])
async def test_a_link_saves_its_message_if_the_place_may_see_it(chat, team, database_url, at_once):
    for source, words in ((team.ops, "the lift code is 4410"), (team.dev, "standup is at 09:40")):
        said = await chat.say(team.bo, source, words)
        pointed = await chat.paste_link(team.ana, team.ops, said, "@bot remember this", at_once=at_once)
        assert (pointed.saved, pointed.cards[0].author) == ([words], "Bo")
    closed = await chat.say(team.ana, team.board, "we are buying Initech")
    refused = await chat.paste_link(team.ana, team.ops, closed, "@bot remember this", at_once=at_once)
    assert "can't use that message here" in refused.notice
    await chat.make_private(team.dev)
    assert "09:40" not in str(await chat.recall(chat.user("Cy"), team.ops, "standup"))
    await chat.delete(said)
    assert await items(database_url) == ["the lift code is 4410"]


async def test_a_question_that_starts_with_remember_is_answered_and_never_saved(chat, team, model, database_url):
    chat.fake.enforce_rate = False
    questions = [
        "remember the outage last week? What caused it?",
        "remember when we moved the database? Tell me why",
        "remember that?",
        "do you remember the gate code",
    ]
    root = await chat.say(team.bo, team.ops, "the cache ran out of memory")
    for question in questions:
        await chat.ask(team.ana, team.ops, question, thread=root.id)
        assert question in given(model)
    assert await items(database_url) == []


async def test_a_brain_saves_a_message_once_and_never_the_bots_own(chat, team, database_url):
    chat.fake.tells_all_reactions = True
    root, reply = await team.discuss(team.ops, "where is the spare key?", "in the blue tin")
    assert (await chat.react(team.ana, reply, "👍")).posts == []
    brain = await chat.react(team.ana, reply, "🧠")
    assert (brain.saved, brain.cards[0].author, brain.post.thread) == (["in the blue tin"], "Bo", root.id)
    assert (await chat.react(team.bo, reply, "🧠")).saved == []
    assert (await chat.react(team.ana, reply, "🧠", remove=True)).posts == []
    answer = (await chat.ask(team.ana, team.ops, "what is in the tin?")).post
    assert (await chat.react(team.ana, answer, "🧠")).saved == []
    assert await items(database_url) == ["in the blue tin"]
    await chat.delete(reply)
    assert await tables_holding(database_url, "blue tin") == []


@only_slack
async def test_a_pin_saves_a_message_and_is_silent_about_one_that_cannot_be_saved(chat, team, database_url):
    said = await chat.say(team.bo, team.ops, "standup is at 09:40")
    pinned = await chat.pin(team.ana, said)
    assert (pinned.saved, pinned.cards[0].author) == (["standup is at 09:40"], "Bo")
    assert (await chat.pin(team.ana, await chat.bot_says(team.ops, "build 88 passed"))).posts == []
    await chat.command(team.ana, team.ops, "/teamlore pause")
    aside = await chat.say(team.bo, team.ops, "off the record")
    assert ((await chat.pin(team.ana, aside)).posts, (await chat.react(team.ana, aside, "🧠")).saved) == ([], [])
    await chat.command(team.ana, team.ops, "/teamlore resume")
    assert await items(database_url) == ["standup is at 09:40"]


async def reactions_given(chat, model, user, channel, thread=None):
    """Only Ana has spoken of it, so any other name in the prompt is of someone who reacted."""
    await chat.ask(user, channel, "did we agree to ship on Friday?", thread=thread)
    return set(re.findall(r"👍|\bBo\b|\bCy\b", given(model)))


async def test_reactions_are_kept_with_their_message_and_go_with_it(chat, team, model, database_url):
    chat.fake.tells_all_reactions, cy = True, chat.user("Cy")
    await chat.join(cy, team.ops)
    proposal = await chat.say(team.ana, team.ops, "shall we ship on Friday")
    for user in (team.bo, cy):
        await chat.react(user, proposal, "👍")
    for thread in (None, proposal.id):
        assert await reactions_given(chat, model, team.ana, team.ops, thread) == {"👍", "Bo", "Cy"}
    await chat.react(cy, proposal, "👍", remove=True)
    assert await reactions_given(chat, model, team.ana, team.dev) == {"👍", "Bo"}
    await chat.delete(proposal)
    assert await sql(database_url, "SELECT * FROM reactions") == []


@only_teams
async def test_reactions_that_teams_never_tells_of_are_read_from_graph(chat, team, model):
    chat.fake.graph_allowed = True
    await chat.command(team.bo, team.dev, "/teamlore status")
    with chat.undelivered():
        await chat.react(team.bo, await chat.say(team.ana, team.ops, "shall we ship on Friday"), "👍")
    await chat.invite_bot(team.ops)
    assert await reactions_given(chat, model, team.ana, team.dev) == {"👍", "Bo"}
