import pytest

from tests.fakes.model import records

OLD, NEW = "sprint retro is thursdays at 15:00", "sprint retro moved to fridays at 11:00"


async def recalled(chat, user, place, words="when is sprint retro on thursday at 15:00"):
    """What is found, in order, and whether a note points to another result as the newer."""
    found = await chat.command(user, place, f"/recall {words}")
    assert all(f"#{found.item}" in note for note in found.notes)
    return found.shown, bool(found.notes)


@pytest.mark.parametrize(("button", "left"), [("Replace", [NEW]), ("Both true", [OLD, NEW])])
async def test_a_contradiction_is_put_to_a_person(chat, team, model, button, left):
    await chat.say(team.ana, team.ops, f"remember: {OLD}")
    said = await chat.say(team.bo, team.dev, f"remember: {NEW}")
    assert [(card.text, card.labels) for card in said.post.cards] == [(NEW, ["Undo"]), (OLD, ["Replace", "Both true"])]
    assert model.readings == []
    assert await recalled(chat, team.ana, team.ops) == ([NEW, OLD], True)

    await chat.click(team.bo, said.post, button)

    assert await recalled(chat, team.ana, team.ops) == (left, False)
    asked = await chat.ask(team.ana, team.ops, "which day did sprint retro move to?")
    told = [note for record in records(model.prompts[-1], "MEMORY") for note in record.get("notes", ())]
    assert any(OLD in note for note in asked.notes) == any(OLD in note for note in told) == (button == "Replace")


async def test_facts_that_can_both_hold_raise_no_question(chat, team):
    await chat.say(team.ana, team.ops, "remember: Priya is CTO")
    assert (await chat.say(team.ana, team.ops, "remember: Priya administers GitHub")).post.labels == ["Undo"]


async def test_a_private_item_neither_shows_in_nor_retires_anything_for_others(chat, team):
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
