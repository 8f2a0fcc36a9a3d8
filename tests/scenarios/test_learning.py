import re
from datetime import UTC, datetime, timedelta

import pytest

from tests.scenarios.scripts import messages_in
from tests.support import slack_only, sql, teamlore

NOTED = "SELECT said_at::date, text FROM entries WHERE version_id IS NOT NULL ORDER BY said_at"
OLD, NEW = "Label jobs use sqs", "Label jobs use kafka"


@pytest.fixture
async def past(chat, team, script, database_url):
    """Talk that the model has not read, as after an import."""
    for days, text in ((40, "let's use sqs for label jobs"), (30, "cake at noon"), (20, "label jobs move to kafka")):
        with chat.ago(days=days):
            await chat.say(team.ana, team.dev, text)
    await sql(database_url, "DELETE FROM readings")
    script.finds("decision", OLD, "use sqs")
    script.finds("decision", NEW, "to kafka")
    script.relation = "replaces"
    today = datetime.now(UTC).date()
    return [(today - timedelta(days=days), f"{text}\nwho: Ana") for days, text in ((40, OLD), (20, NEW))]


async def test_learn_says_its_cost_then_notes_the_past_at_its_dates_and_posts_once(
    chat, team, script, past, database_url
):
    offer = (await chat.command(team.bo, team.dev, "/teamlore learn")).post
    assert (bool(re.search(r"3 unread messages.* [\d,]+ tokens", offer.text)), script.readings) == (True, [])
    before = len(chat.posts)

    await chat.click(team.bo, offer, "Start")

    (summary,) = [post for post in chat.posts[before:] if post.only_for is None]
    assert (await sql(database_url, NOTED), "Possibly outdated" in summary.text) == (past, True)
    await chat.click(team.bo, summary, "Replace")
    assert await chat.recall(team.bo, team.dev, "label jobs kind:decision") == [past[1][1]]
    assert "no unread" in (await chat.command(team.bo, team.dev, "/teamlore learn")).text


@slack_only
async def test_learn_waits_at_the_daily_cap_and_goes_on_after_a_restart(chat, team, script, past, serve, database_url):
    await serve(chat, daily_tokens=300)
    await chat.click(team.bo, (await chat.command(team.bo, team.dev, "/teamlore learn 25d")).post, "Start")
    waiting = await chat.command(team.bo, team.dev, "/teamlore learn")
    assert ("0 of 1 message" in waiting.notice, "waiting" in waiting.notice, script.readings) == (True, True, [])
    await serve(chat)
    assert "noted 1 item" in (await chat.rest()).post.text
    assert await sql(database_url, NOTED) == past[1:]


@slack_only
async def test_the_command_line_learns_without_posting_and_reads_nothing_twice(chat, model, script, past, database_url):
    async def learn(*arguments):
        return await teamlore("learn", *arguments, database_url=database_url, **model.settings)

    assert ("tokens" in (await learn("--dry-run", "--channel", "#dev")).out, script.readings) == (True, [])
    await learn("--since", "25d")
    assert "Read 2 messages, and noted 1 item" in (await learn()).out
    assert (await sql(database_url, NOTED), chat.posts) == (past, [])
    assert [len(messages_in(one)) for one in script.readings] == [1, 2]
    assert await sql(database_url, "SELECT relation FROM links") == [("contradicts",)]
