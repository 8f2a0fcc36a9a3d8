import pytest

from bot.remember import conflicts
from tests.fakes.model import records
from tests.support import eventually, slack_only, sql

OLD, NEW = "sprint retro is thursdays at 15:00", "sprint retro moved to fridays at 11:00"


async def recalled(chat, user, place, words="when is sprint retro on thursday at 15:00"):
    """What is found, in order, and whether a note points to another result as the newer."""
    found = await chat.command(user, place, f"/recall {words}")
    assert all(f"#{found.item}" in note for note in found.notes)
    return found.shown, bool(found.notes)


@pytest.mark.parametrize(("button", "left"), [("Replace", [NEW]), ("Both true", [OLD, NEW])])
async def test_a_contradiction_is_put_to_a_person(chat, team, model, script, button, left):
    script.relation = "replaces"
    await chat.say(team.ana, team.ops, f"remember: {OLD}")
    said = await chat.say(team.bo, team.dev, f"remember: {NEW}")
    assert [(card.text, card.labels) for card in said.cards] == [(NEW, ["Undo"]), (OLD, ["Replace", "Both true"])]
    assert [post.thread for post in said.posts] == [said.id, said.id]
    assert await recalled(chat, team.ana, team.ops) == ([NEW, OLD], True)

    await chat.click(team.bo, said.posts[1], button)

    assert await recalled(chat, team.ana, team.ops) == (left, False)
    asked = await chat.ask(team.ana, team.ops, "which day did sprint retro move to?")
    told = [note for record in records(model.prompts[-1], "MEMORY") for note in record.get("notes", ())]
    assert any(OLD in note for note in asked.notes) == any(OLD in note for note in told) == (button == "Replace")


@slack_only
async def test_a_model_has_the_last_word_and_judges_later_if_it_was_down(chat, team, script, database_url):
    await chat.say(team.ana, team.ops, f"remember: {OLD}")
    assert (await chat.say(team.bo, team.dev, f"remember: {NEW}")).post.labels == ["Undo"]
    script.is_down = True
    said = await chat.say(team.bo, team.dev, "remember: we meet for sprint retro on mondays")
    assert said.post.labels == ["Undo"]

    script.is_down, script.relation = False, "replaces"
    await sql(database_url, "UPDATE unjudged SET due_at = now()")
    await conflicts.judge_waiting(chat.server.bot)

    assert (await eventually(lambda: [post for post in chat.posts if "Replace" in post.labels]))[0].thread == said.id


async def test_what_agents_save_is_judged_too(api, script, database_url):
    script.relation = "replaces"
    old, new = await api.put("retro", OLD), await api.put("retro-day", NEW)
    await eventually(lambda: sql(database_url, "SELECT 1 FROM links"))
    assert f"#{new}" in (await api.get(f"/context/{old}"))["caveats"][0]


async def test_facts_that_can_both_hold_raise_no_question(chat, team):
    chat.drop_model()
    await chat.say(team.ana, team.ops, "remember: Priya is CTO")
    assert (await chat.say(team.ana, team.ops, "remember: Priya administers GitHub")).post.labels == ["Undo"]


async def test_a_private_item_neither_shows_in_nor_retires_anything_for_others(chat, team):
    chat.drop_model()
    old = await chat.say(team.ana, team.ops, f"remember: {OLD}")
    said = await chat.say(team.ana, team.board, f"remember: {NEW}")
    assert await recalled(chat, team.bo, team.dev) == ([OLD], False)
    await chat.click(team.ana, said.post, "Replace")
    assert await recalled(chat, team.bo, team.dev) == ([OLD], False)
    history = await chat.command(team.bo, team.dev, f"/teamlore history {old.item}")
    assert (history.shown, history.notes) == ([OLD], [])
    assert await recalled(chat, team.ana, team.board) == ([NEW], False)
    assert NEW not in (await chat.say(team.bo, team.dev, "remember: sprint retro moved to mondays at 9:00")).text


async def test_wrong_corrects_an_item_in_place(chat, team, model):
    said = await chat.say(team.ana, team.ops, f"remember: {OLD}")
    asked = await chat.ask(team.bo, team.dev, "when is retro?")
    form = await chat.click(team.bo, asked.post, "Wrong")
    await chat.click(team.bo, form.post, "Save", form=NEW)
    await chat.ask(team.bo, team.dev, "when is retro?")
    (record,) = records(model.prompts[-1], "MEMORY")
    assert (record["id"], record["text"], record["author"], OLD in record["notes"][0]) == (said.item, NEW, "Ana", True)
