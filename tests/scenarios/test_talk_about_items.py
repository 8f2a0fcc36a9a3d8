"""Untagged talk that outdates an item, finishes a task, or answers what the bot could not."""

import pytest

from tests.scenarios.scripts import prompt_of
from tests.support import slack_only, sql, tables_holding

MOVED, NOW = "fyi standup moved to 10", "Standup is at 10:00"
CLOSED = "SELECT id FROM entries WHERE closed_at IS NOT NULL"


async def doubted(chat, team, script, tag, place):
    old = await chat.say(team.ana, team.ops, f"remember{tag}")
    script.finds("update", NOW, "moved to 10", item="9:30")
    said = await chat.say(team.ana, place, MOVED)
    asked = (await chat.rest()).post
    assert (asked.thread, asked.labels, asked.cards[0].id) == (said.id, ["Update", "Still true"], old.item)
    return old.item, asked


async def facts(chat, user, place):
    found = await chat.command(user, place, "/recall when is standup importance:1")
    return found.shown, any("Possibly outdated" in note for note in found.notes)


@pytest.mark.parametrize(("label", "left"), [("Update", NOW), ("Still true", "standup is at 9:30")])
async def test_talk_that_outdates_an_item_marks_it_and_asks_once(chat, team, script, label, left):
    _, asked = await doubted(chat, team, script, ": standup is at 9:30", team.dev)
    assert await facts(chat, team.bo, team.ops) == ([NOW, "standup is at 9:30"], True)
    await chat.say(team.bo, team.dev, "right, standup moved to 10")
    assert (await chat.rest()).posts == []

    await chat.click(team.bo, asked, label)

    assert (await facts(chat, team.bo, team.ops), asked.labels) == (([left], False), [])


@slack_only
@pytest.mark.parametrize("tag", [": standup = at 9:30", " rule: standup is at 9:30"])
async def test_an_update_stays_under_its_key_and_a_rule_stays_a_rule(chat, team, script, tag):
    old, asked = await doubted(chat, team, script, tag, team.ops)
    assert asked.cards[1].kind == "fact"
    await chat.click(team.bo, asked, "Update")
    history = await chat.command(team.bo, team.ops, f"/teamlore history {old}")
    assert (history.shown[0], len(history.shown), await facts(chat, team.bo, team.ops)) == (NOW, 2, ([NOW], False))


@slack_only
async def test_an_update_goes_with_the_message_whose_words_it_kept(chat, team, script, database_url):
    tag = await chat.say(team.ana, team.ops, "remember: standup = at 9:30 in Kestrel")
    script.finds("update", f"{NOW} in Kestrel", "moved to 10", item="9:30")
    await chat.say(team.bo, team.ops, MOVED)
    await chat.click(team.bo, (await chat.rest()).post, "Update")
    await chat.delete(tag)
    assert await tables_holding(database_url, "Kestrel") == []


@slack_only
async def test_a_second_change_is_asked_about_while_the_first_is_open(chat, team, script):
    await doubted(chat, team, script, ": standup is at 9:30", team.dev)
    script.finds("update", "Standup is at 11:00", "now 11", item="9:30")
    await chat.say(team.bo, team.dev, "standup is now 11")
    assert (await chat.rest()).post.cards[1].text == "Standup is at 11:00"


@slack_only
async def test_private_talk_casts_no_doubt_for_others_and_private_items_are_not_read_elsewhere(chat, team, script):
    await doubted(chat, team, script, ": standup is at 9:30", team.board)
    assert await facts(chat, team.bo, team.ops) == (["standup is at 9:30"], False)
    await chat.say(team.bo, team.dev, "I will be late for standup")
    await chat.rest()
    assert ("9:30" in (prompt := prompt_of(script.readings[-1])), "10:00" in prompt) == (True, False)


@slack_only
async def test_erasing_a_note_spares_the_messages_behind_an_item_that_it_took_a_word_from(chat, team, script):
    script.finds("decision", "Invoices go to Initech", "to Initech")
    await chat.say(team.ana, team.ops, "invoices go to Initech")
    first = await chat.rest()
    script.finds("decision", "Invoices go to Initech monthly", "monthly")
    await chat.say(team.bo, team.dev, "invoices go monthly")
    await chat.command(team.bo, team.dev, f"/teamlore erase {(await chat.rest()).item}")
    assert (await chat.command(team.bo, team.dev, "/recall Initech kind:decision")).items == [first.item]


async def test_a_finished_task_closes_with_its_evidence_and_undo_holds(chat, team, script, database_url):
    task = await chat.say(team.ana, team.ops, "remember task: @bo switch the nightly cron on again")
    script.finds("finished", "", "back on", item="nightly cron")
    said = await chat.say(team.bo, team.ops, "cron is back on")
    closing = (await chat.rest()).post
    assert (closing.thread, "cron is back on" in closing.text) == (said.id, True)
    assert await sql(database_url, CLOSED) == [(task.item,)]

    await chat.click(team.ana, closing, "Undo")
    await chat.edit(said, "cron is back on!")

    assert ((await chat.rest()).posts, await sql(database_url, CLOSED)) == ([], [])


@slack_only
async def test_someone_who_may_not_close_a_task_only_raises_the_question(chat, team, script, database_url):
    await chat.join(gus := chat.user("Gus", guest=True), team.ops)
    task = await chat.say(team.ana, team.ops, "remember task: switch the nightly cron on again")
    script.finds("finished", "", "back on", item="nightly cron")
    await chat.say(gus, team.ops, "cron is back on", task.id)
    assert ((await chat.rest()).post.labels, await sql(database_url, CLOSED)) == (["Done"], [])


@pytest.mark.parametrize("then", ["kept", "deleted"])
async def test_an_answer_to_what_the_bot_did_not_know_is_offered(chat, team, model, script, database_url, then):
    model.script.append("I don't know. [unknown]")
    asked = await chat.ask(team.bo, team.dev, "where is the vpn config?")
    script.finds("answer", "The vpn config is in the Heimdall repo", "Heimdall", item="vpn config")
    answer = await chat.say(team.ana, team.dev, "it's in the Heimdall repo", asked.id)
    offer = (await chat.rest()).post
    assert (offer.labels, await chat.recall(team.bo, team.ops, "kind:fact in:#dev")) == (["Keep"], [])

    if then == "deleted":
        await chat.delete(answer)
        assert await tables_holding(database_url, "Heimdall") == []
    kept = await chat.click(team.bo, offer, "Keep")

    assert kept.saved == ["The vpn config is in the Heimdall repo"] * (then == "kept")
    assert await sql(database_url, "SELECT verdict FROM feedback") == [("dismissed" if kept.saved else "unanswered",)]
