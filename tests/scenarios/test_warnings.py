from datetime import UTC, datetime, timedelta

import pytest

FAILURE = "we tried the kafka brokers on spot instances yesterday, it lost 20 minutes of pings. use reserved instances"
RETRY = "how about we move the kafka brokers to spot?"


@pytest.fixture
async def recorded(chat, team):
    return await chat.say(team.ana, team.ops, f"remember failure: {FAILURE}")


async def test_a_retry_is_warned_of_once_in_its_thread(chat, team, recorded):
    proposed = await chat.say(team.bo, team.dev, RETRY)
    assert (proposed.post.thread, proposed.post.links) == (proposed.id, recorded.post.links)
    (warning,) = proposed.post.sections.values()
    tried, why, instead = warning.lines
    assert str(datetime.now(UTC).date() - timedelta(days=1)) in tried
    assert (": it lost 20" in why, ": use reserved" in instead) == (True, True)
    assert (await chat.say(team.bo, team.dev, RETRY, proposed.id)).posts == []
    await chat.click(team.bo, proposed.post, "Not relevant")
    assert (proposed.post.is_bare, "Bo" in proposed.text, "kafka" in proposed.text) == (True, True, False)


async def test_harmless_talk_and_the_remedy_draw_no_warning(chat, team, recorded):
    for text in (
        "the kafka brokers are slow today",
        "let's get reserved instances for the kafka brokers",
        "let's not put kafka on spot",
    ):
        assert (await chat.say(team.bo, team.dev, text)).posts == []


async def test_a_channel_can_switch_warnings_off(chat, team, recorded):
    await chat.command(team.bo, team.dev, "/teamlore warnings off")
    assert (await chat.say(team.bo, team.dev, RETRY)).posts == []
    await chat.command(team.bo, team.dev, "/teamlore warnings on")
    await chat.click(team.bo, (await chat.say(team.bo, team.dev, RETRY)).post, "No warnings here")
    assert (await chat.say(team.bo, team.dev, RETRY)).posts == []


async def test_a_private_failure_warns_nobody_outside(chat, team):
    await chat.say(team.ana, team.board, f"remember failure: {FAILURE}")
    assert (await chat.say(team.ana, team.dev, RETRY)).posts == []
    assert (await chat.say(team.ana, team.board, RETRY)).post.labels[0] == "Not relevant"


async def test_a_model_has_the_last_word(chat, team, recorded, model):
    model.reading = '{"proposes_it_again": false}'
    assert (await chat.say(team.bo, team.dev, RETRY)).posts == []
    assert FAILURE in model.readings[0]["messages"][1]["content"]


async def test_a_failure_that_recurs_is_counted_and_not_duplicated(chat, team, recorded):
    again = await chat.say(
        team.bo, team.dev, "remember failure: ran kafka brokers on spot instances again. two were reclaimed"
    )
    (counted,) = again.notes
    assert (f"#{recorded.item}" in counted, "2 times" in counted) == (True, True)
    assert (await chat.command(team.bo, team.dev, "/recall kafka spot")).items == [recorded.item]
    assert "2 times" in (await chat.say(team.bo, team.dev, RETRY)).notes[0]
    await chat.click(team.bo, again.post, "Different failure")
    found = await chat.command(team.bo, team.dev, "/recall kafka spot kind:failure")
    assert sorted(found.items) == [recorded.item, again.item]
