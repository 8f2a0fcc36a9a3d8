import json

from tests.support import sql, teamlore


async def test_a_task_is_open_until_it_is_closed(chat, team, model):
    first = await chat.say(team.ana, team.dev, "remember task: @bo rotate the certificates")
    second = await chat.say(team.ana, team.dev, "remember task: book the venue")
    await chat.say(team.ana, team.board, "remember task: call Initech")
    (owner,) = first.notes
    assert "Bo" in owner

    woke = await chat.ask(team.ana, team.dev, "where were we?")
    tasks, handoffs, today = woke.post.sections.values()
    assert [(card.id, card.labels) for card in tasks.cards] == [(second.item, ["Done"]), (first.item, ["Done"])]
    assert (handoffs.cards, "venue" in handoffs.text, "venue" in today.text) == ([], False, True)
    assert ("Initech" in woke.text, model.requests) == (False, [])

    closed = await chat.ask(team.bo, team.dev, f"done {first.item}")
    await chat.click(team.ana, woke.post, "Done")
    status = (await chat.command(team.bo, team.dev, "/teamlore status")).post
    *_, today = status.sections.values()
    assert (status.cards, sum("closed" in line for line in today.lines)) == ([], 2)
    await chat.click(team.bo, closed.post, "Reopen")
    elsewhere = await chat.command(team.bo, team.ops, "/teamlore status")
    assert (elsewhere.items, elsewhere.notes) == ([first.item], [owner])


async def test_the_journal_drops_a_channel_that_the_reader_has_left(chat, team):
    closed = chat.group(team.ana, team.bo)
    await chat.say(team.ana, closed, "remember decision: we buy Initech")
    assert "Initech" in (await chat.say(team.bo, chat.direct(team.bo), "journal")).text
    await chat.leave(team.bo, closed)
    assert "Initech" not in (await chat.say(team.bo, chat.direct(team.bo), "journal")).text


async def test_the_journals_day_is_the_readers(slack, database_url):
    ana, kai = slack.user("Ana"), slack.user("Kai")
    slack.fake.users[kai]["tz"] = "Asia/Tokyo"
    dev = slack.channel("dev", ana, kai)
    await slack.say(ana, dev, "remember decision: we ship")
    await sql(database_url, "UPDATE entries SET said_at = '2026-03-01 20:00Z'")
    seen = ["we ship" in (await slack.command(user, dev, "/teamlore journal 2026-03-02")).text for user in (ana, kai)]
    assert seen == [False, True]


async def test_slacks_home_tab_shows_the_status_and_its_buttons_work(slack):
    ana, bo = slack.user("Ana"), slack.user("Bo")
    await slack.say(ana, slack.channel("dev", ana, bo), "remember task: @bo rotate the certificates")
    await slack.say(ana, slack.channel("board", ana, private=True), "remember task: call Initech")
    await slack.events({"type": "app_home_opened", "user": bo, "tab": "home"})
    await slack.settle()
    home = slack.fake.views[bo]
    tasks, *_ = home.sections.values()
    assert [card.text for card in tasks.cards] == ["Bo rotate the certificates"]
    assert ("Initech" in home.text, home.labels) == (False, ["Done"])

    click = {
        "type": "block_actions",
        "user": {"id": bo},
        "view": {"type": "home"},
        "trigger_id": "1",
        "actions": [home.buttons[0][1]],
    }
    await slack.deliver({"payload": json.dumps(click)})
    await slack.settle()
    assert (slack.fake.views[bo].labels, slack.posts[-1].channel) == ([], f"D{bo}")


async def test_an_interrupted_answer_resumes_after_a_restart(chat, team, model, serve, database_url, monkeypatch):
    monkeypatch.setattr("bot.runtime.worker._DRAIN_SECONDS", 0)
    model.gate.clear()
    asked = await chat.ask(team.bo, team.dev, "still there?", wait=False)
    await model.until_asked()
    await serve(chat)
    model.gate.set()
    await sql(database_url, "UPDATE inbox SET due_at = now()")
    await chat.settle()
    assert [post.thread for post in chat.posts] == [asked.id]


async def test_all_of_it_works_in_the_terminal(database_url):
    # A terminal has only text, so each reply is known by its data, or by a button that only it offers.
    lines = {
        "decision: label jobs use SQS": "decision · ana",
        "/2": "Forget it",
        "/3 label jobs use SQS FIFO": "label jobs use SQS FIFO",
        "remember failure: running kafka on spot instances lost pings. use reserved": "failure · ana",
        "what if we run kafka on spot instances?": ": use reserved",
        "remember: retro is on Thursday": "fact · ana",
        "remember: retro moved to Friday": "Both true",
        "remember task: @bo rotate the certificates": "Owner: bo",
        "/handoff to @bo": "@bo Handoff",
        "where were we?": "For bo",
        "/teamlore journal": "Decided: label jobs use SQS FIFO",
    }
    replies = (await teamlore("chat", "--user", "ana", stdin="\n".join(lines), database_url=database_url)).out
    for expected in lines.values():
        assert expected in replies
        replies = replies.partition(expected)[2]
