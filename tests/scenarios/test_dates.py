"""Facts that expire, tasks that fall due, and reminders."""

from datetime import UTC, datetime, timedelta

from tests.fakes.model import records
from tests.scenarios.offices import WAYS, office
from tests.support import slack_only

__all__ = ["office"]


def _day(ahead):
    return f"{datetime.now(UTC) + timedelta(days=ahead):%a %Y-%m-%d}"


async def test_the_confirmation_shows_the_date_and_can_remove_it(chat, team):
    with chat.ago(days=18):
        saved = await chat.say(team.ana, team.ops, "remember: Bo is on call until tomorrow")
    assert f"Expired: it held until {_day(-17)}." in saved.notes
    assert "has no date now" in (await chat.click(team.ana, saved.post, "Remove date")).text
    assert "Expired" not in (await chat.command(team.bo, team.ops, "/recall on call")).text
    task = await chat.say(team.ana, team.ops, "remember task: rotate the keys by tomorrow")
    assert f"Due {_day(1)}." in task.notes


async def test_what_has_expired_is_marked_everywhere_ranked_last_and_not_booted(office):
    chat, api = office.chat, office.api
    with chat.ago(days=30):
        await chat.say(office.ana, office.ops, "remember decision: pager duty rotates weekly among the platform team")
    with chat.ago(days=18):
        await chat.say(office.ana, office.ops, "remember decision: Cy has pager duty until tomorrow")
        await chat.say(office.ana, office.ops, "remember rule: no deploys until tomorrow")
    assert await office.ways_showing("Expired: it held until", "pager duty Cy") == WAYS - {"recall"}
    assert "Expired: it held until" in (await chat.command(office.bo, office.dev, "/recall pager")).text
    found = await office.results("who has pager duty? Cy?")
    assert [(one["expired"], one["expires_at"] is None) for one in found] == [(False, True), (True, False)]
    assert [one["text"][:10] for one in (await api.get("/boot"))["items"]] == ["pager duty"]
    await chat.ask(office.bo, office.ops, "what is new?")
    assert records(office.model.prompts[-1], "RULES") == []


@slack_only
async def test_the_same_words_said_again_have_a_new_date_and_a_correction_keeps_it(chat, team):
    with chat.ago(days=18):
        await chat.say(team.ana, team.ops, "decision: Bo is on call until tomorrow")
    again = await chat.say(team.ana, team.ops, "decision: Bo is on call until tomorrow")
    assert f"Holds until {_day(1)}." in again.notes
    form = (await chat.click(team.ana, again.post, "Edit")).post
    assert (
        f"Holds until {_day(1)}."
        in (await chat.click(team.ana, form, "Save", form="Cy is on call until tomorrow")).notes
    )


async def test_the_api_carries_dates(api):
    names = {"feature_name": "ops", "context_key": "k", "context_data": {"content": "rotate the keys"}}
    _, saved = await api.call("POST", "/context", body=names | {"context_type": "task", "due_at": "2020-03-01T17:00Z"})
    task = await api.get(f"/context/{saved['id']}")
    assert (task["due_at"], task["expires_at"], task["expired"]) == ("2020-03-01T17:00:00Z", None, False)
    assert task["caveats"] == ["Overdue: it was due Sun 2020-03-01 17:00 UTC."]
    for dated, reason in (({"due_at": "2030-01-01"}, "takes expires_at"), ({"expires_at": "soon"}, "is not a date")):
        status, refused = await api.call("POST", "/context", body=names | {"context_type": "reference"} | dated)
        assert (status, reason in refused["detail"]) == (422, True)


def _is_private_to(chat, user, post):
    return post.channel in (user, chat.direct(user))


async def test_an_owner_is_reminded_once_in_private_and_can_put_it_off(chat, team, clock):
    await chat.say(team.ana, team.ops, "remember task: @bo rotate the keys in 2 hours")
    assert (await clock.passes(hours=1)).posts == []
    reminder = (await clock.passes(hours=2)).post
    assert _is_private_to(chat, team.bo, reminder)
    assert (reminder.labels, "rotate the keys" in reminder.text) == (["Done", "Later"], True)
    assert (await clock.passes(days=1)).posts == []
    reminder.channel = chat.direct(team.bo)
    assert "remind you of #" in (await chat.click(team.bo, reminder, "Later")).text
    assert "rotate the keys" in (await clock.passes(days=2)).text
    await chat.click(team.bo, reminder, "Done")
    assert "closed" in (await chat.click(team.bo, reminder, "Later")).text


async def test_remind_me_is_a_task_and_reminders_can_be_switched_off(chat, team, clock, model):
    saved = await chat.ask(team.ana, team.ops, "remind me tomorrow to ask @bo about the budget")
    assert (saved.cards[0].kind, f"Due {_day(1)}." in saved.notes, model.requests) == ("task", True, [])
    await chat.say(team.bo, chat.direct(team.bo), "Remind me in 20 minutes to stretch")
    assert "are off" in (await chat.command(team.bo, team.ops, "/teamlore reminders off")).notice
    reminder = (await clock.passes(days=2)).post
    assert _is_private_to(chat, team.ana, reminder)
    assert reminder.cards[0].text == "ask Bo about the budget"
    assert (await chat.ask(team.ana, team.ops, "remind me what we said about the budget")).saved == []


@slack_only
async def test_the_same_reminder_can_be_asked_for_again(chat, team, clock):
    with chat.ago(days=3):
        await chat.ask(team.ana, team.ops, "remind me to stretch tomorrow")
    first = (await clock.passes(seconds=1)).post
    first.channel = chat.direct(team.ana)
    await chat.click(team.ana, first, "Done")
    assert (await chat.ask(team.ana, team.ops, "remind me to stretch tomorrow")).saved == ["stretch"]
    assert (await clock.passes(days=2)).shown == ["stretch"]


@slack_only
async def test_nobody_is_reminded_of_what_is_done_gone_or_not_theirs_to_see(chat, team, clock):
    done = await chat.say(team.ana, team.ops, "remember task: order the cake by tomorrow")
    await chat.click(team.ana, done.post, "Done")
    await chat.delete(await chat.say(team.ana, team.ops, "remember task: book the room by tomorrow"))
    undated = await chat.say(team.ana, team.ops, "remember task: count the chairs by tomorrow")
    await chat.click(team.ana, undated.post, "Remove date")
    await chat.say(team.ana, team.board, "remember task: tell @bo of the sale by tomorrow")
    assert (await clock.passes(days=2)).posts == []


async def test_a_handoff_that_is_not_accepted_is_brought_up(chat, team, clock):
    chat.drop_model()
    for channel in (team.ops, team.dev):
        root, _ = await team.discuss(channel, "the queue is backing up", "I paused the importer")
        handoff = await chat.ask(team.ana, channel, "handoff to @bo", thread=root.id)
    await chat.click(team.bo, handoff.post, "Accept")
    reminder = (await clock.passes(hours=2)).post
    assert _is_private_to(chat, team.bo, reminder)
    assert (reminder.labels, reminder.cards[0].channel) == (["Accept", "Later"], "ops")
