import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from tests.scenarios.scripts import prompt_of
from tests.support import eventually, slack_only

FAILURE = (
    "we tried the kafka brokers on spot instances yesterday, which failed because it lost 20 minutes of pings. "
    "use reserved instances"
)
RETRY = "how about we move the kafka brokers to spot?"


@pytest.fixture
async def recorded(chat, team, request):
    if "script" not in request.fixturenames:
        chat.drop_model()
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


async def test_a_private_failure_warns_nobody_outside(chat, team, script):
    script.retries = True
    await chat.say(team.ana, team.board, f"remember failure: {FAILURE}")
    assert (await chat.say(team.ana, team.dev, RETRY)).posts == []
    assert (await chat.say(team.ana, team.board, RETRY)).post.labels[0] == "Not relevant"


@slack_only
async def test_a_model_judges_in_any_wording_and_no_rule_stands_in_for_it(chat, team, recorded, script):
    assert (await chat.say(team.bo, team.dev, RETRY)).posts == []
    assert FAILURE in prompt_of(script.asked("FAILED")[0])
    script.retries = True
    assert (await chat.say(team.bo, team.dev, "PR is up: kafka brokers on spot")).post.labels[0] == "Not relevant"

    script.is_down = True
    missed = await chat.say(team.bo, team.ops, "let's put the kafka brokers on spot instances")
    script.is_down = False
    script.finds("retry", "", "let's put", item="kafka")
    assert (missed.posts, (await chat.rest()).post.thread) == ([], missed.id)


@slack_only
async def test_no_answer_waits_for_a_warning(chat, team, recorded, script, model):
    script.retries, model.reading_gate = True, asyncio.Event()
    before = len(chat.posts)
    await chat.ask(team.bo, team.dev, RETRY, wait=False)
    (answer,) = await eventually(lambda: chat.posts[before:])
    model.reading_gate.set()
    await chat.settle()
    assert ("Helpful" in answer.labels, chat.posts[-1].labels[0]) == (True, "Not relevant")


@slack_only
async def test_a_model_tells_that_a_failure_has_recurred(chat, team, recorded, script):
    script.relation = "same"
    again = await chat.say(team.bo, team.dev, "remember failure: preemptible machines for kafka dropped data")
    assert (again.posts[1].labels, "2 times" in again.posts[1].text) == (["Different failure"], True)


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
