"""A copy is withdrawn when its original gets words that nobody published. Outsiders then find it missing."""

import pytest

from tests.scenarios import offices
from tests.scenarios.offices import copy_in

office, any_office = offices.office, offices.any_office

CHANGES = ["correction", "new value", "edited message"]


async def shared_and_changed(office, way):
    """The message, its copy, and the reply to the change from Globex to Initech."""
    chat = office.chat
    said = await chat.say(office.ana, office.board, "remember: target = Globex")
    # Once there is a copy, answers cite that.
    form = await office.form(office.ana, office.board, said.item, "the target") if way == "correction" else None
    copy = await office.share(said.item, office.cy)
    if way == "correction":
        return said, copy, await chat.click(office.ana, form, "Save", form="target = Initech")
    if way == "new value":
        return said, copy, await chat.say(office.ana, office.board, "remember: target = Initech")
    return said, copy, await chat.edit(said, "remember: target = Initech")


async def published(office):
    return [result["snippet"] for result in await office.results("target")]


@pytest.mark.parametrize("way", CHANGES)
async def test_other_words_withdraw_the_copy_and_share_is_offered(any_office, way):
    office = any_office
    said, copy, changed = await shared_and_changed(office, way)
    assert await published(office) == []
    at_home = await office.memory_for(office.cy, office.board, "what is the target?")
    assert [(one["id"], one["text"]) for one in at_home if one["kind"] == "fact"] == [(said.item, "target = Initech")]
    assert await office.ways_knowing(copy) == set()
    assert "Share" in changed.post.labels

    await office.chat.click(office.ana, changed.post, "Share")

    assert await published(office) == ["target = Initech"]
    assert await office.ways_showing("Globex", "target") == set()


async def test_a_correction_on_the_web_withdraws_the_copy(office):
    said = await office.chat.say(office.ana, office.board, "remember: target = Globex")
    copy = await office.share(said.item)
    await office.correct_on_the_web(office.cy, said.item, "target = Initech")
    assert await office.chat.recall(office.ana, office.board, "target") == ["target = Initech"]
    assert await office.ways_knowing(copy) == set()
    assert f'action="/items/{said.item}/share"' in await (await office.browser(office.cy)).text(f"/items/{said.item}")


@pytest.mark.parametrize("then", CHANGES)
@pytest.mark.parametrize("way", ["new value", "edited message"])
async def test_share_refuses_words_that_have_changed_since_it_was_offered(office, way, then):
    chat = office.chat
    said, _, changed = await shared_and_changed(office, way)
    assert [post.labels.count("Share") for post in changed.posts] == [1]
    if then == "correction":
        await office.correct_on_the_web(office.cy, said.item, "target = Umbrella")
    elif then == "new value":
        await chat.say(office.cy, office.board, "remember: target = Umbrella")
    else:
        await chat.edit(changed if way == "new value" else said, "remember: target = Umbrella")
    assert "Undo" not in (await chat.click(office.ana, changed.post, "Share")).post.labels
    assert await published(office) == []


async def test_share_is_checked_as_whoever_clicks_it(office):
    _, _, changed = await shared_and_changed(office, "new value")
    assert "Share" in changed.post.labels
    await office.chat.join(guest := office.chat.user("Gus", guest=True), office.board)
    assert (await office.chat.click(guest, changed.post, "Share")).post.is_bare
    assert await published(office) == []


async def test_a_new_value_that_is_published_too_takes_the_copys_place(office):
    await office.chat.say(office.ana, office.board, "remember: target = Globex --everyone")
    changed = await office.chat.say(office.cy, office.board, "remember: target = Initech --everyone")
    assert [(result["snippet"], result["author"]) for result in await office.results()] == [("target = Initech", "Cy")]
    assert "Share" not in changed.post.labels


async def test_saying_the_same_again_keeps_the_copy(office):
    await office.chat.say(office.ana, office.board, "remember: target = Globex --everyone")
    again = await office.chat.say(office.cy, office.board, "remember: target = Globex")
    assert (await published(office), "Share" in again.post.labels) == (["target = Globex"], False)


@pytest.mark.parametrize("way", ["Undo", "delete"])
async def test_taking_back_a_published_value_does_not_publish_the_one_before(office, way):
    await office.chat.say(office.ana, office.board, "remember: target = Globex")
    said = await office.chat.say(office.ana, office.board, "remember: target = Initech --everyone")
    await (office.chat.click(office.ana, said.post, "Undo") if way == "Undo" else office.chat.delete(said))
    assert await published(office) == []
    assert await office.chat.recall(office.cy, office.board, "target") == ["target = Globex"]


async def withdrawn(office, way):
    """The original's number, and its copy as it was while it stood."""
    chat = office.chat
    if way == "the flag taken out":
        said = await chat.say(office.ana, office.board, "remember: target = Globex --everyone")
        (copy,) = await office.results()
        await chat.edit(said, "remember: target = Globex")
        return said.item, copy
    said = await chat.say(office.ana, office.board, "remember: target = Globex")
    shared = await office.do(office.ana, office.board, "share", said.item)
    copy = await office.item(copy_in(shared, said.item))
    if way == "Undo":
        await chat.click(office.ana, shared.post, "Undo")
    elif way == "a new value":
        await chat.say(office.ana, office.board, "remember: target = Umbrella")
    else:
        await office.do(office.ana, office.board, "forget", copy["id"] if way == "forget" else said.item)
    return said.item, copy


@pytest.mark.parametrize("way", ["forget", "Undo", "forgetting the original", "a new value", "the flag taken out"])
async def test_a_withdrawn_copy_is_missing_for_outsiders(office, way):
    original, copy = await withdrawn(office, way)
    assert await office.ways_knowing(copy["id"]) == set()
    assert await office.ways_showing("Globex", "target") == set()
    address = {name: copy[name] for name in ("feature_name", "context_type", "context_key")}
    assert (await office.api.call("GET", "/context", **address))[0] == 404
    assert "target = Globex" in (await office.do(office.cy, office.board, "history", original)).shown


@pytest.mark.parametrize("way", ["forget", "Undo"])
async def test_withdrawing_a_copy_leaves_the_original_at_home(any_office, way):
    original, _ = await withdrawn(any_office, way)
    assert (await any_office.chat.command(any_office.cy, any_office.board, "/recall target")).items == [original]
    assert await published(any_office) == []


@pytest.mark.parametrize("way", ["forget", "Undo", "a new value"])
async def test_writing_to_a_withdrawn_copys_address_brings_nothing_of_it_back(office, way):
    _, copy = await withdrawn(office, way)
    written = await office.api.put(copy["context_key"], "target = none", topic=copy["feature_name"])
    history = await office.api.get(f"/context/{written}/history")
    assert [version["context_data"]["content"] for version in history["versions"]] == ["target = none"]
    assert await office.ways_showing("Globex", "target") == set()
    assert await office.ways_knowing(copy["id"]) == set()


@pytest.mark.parametrize("way", ["forget", "Undo", "a new value"])
async def test_sharing_again_brings_nothing_of_a_withdrawn_copy_back(office, way):
    original, copy = await withdrawn(office, way)
    await office.chat.say(office.ana, office.board, "remember: target = Initech")
    again = await office.share(original)
    assert (await office.do(office.bo, office.dev, "history", again)).shown == ["target = Initech"]
    assert await office.ways_showing("Globex", "target") == set()
    assert await office.ways_knowing(copy["id"]) == set()


async def test_restoring_a_copy_does_not_publish_words_that_its_original_has_left_behind(office):
    original, copy = await withdrawn(office, "a new value")
    await office.do(office.ana, office.board, "restore", copy["id"])
    assert await published(office) == []
    assert (await office.chat.command(office.cy, office.board, "/recall target")).items == [original]


async def test_an_answer_or_a_handoff_made_from_a_copy_is_not_used_once_that_is_withdrawn(office):
    chat = office.chat
    said = await chat.say(office.ana, office.board, "remember decision: deals/target = Globex")
    copy = await office.share(said.item)
    asked = await chat.ask(office.bo, office.dev, "what is the target?")
    handed = await chat.command(office.bo, office.dev, "/handoff deals")
    assert ("Globex" in asked.text, "Globex" in handed.text) == (True, True)

    await office.do(office.ana, office.board, "forget", copy)

    await chat.ask(office.bo, office.dev, "say that again?", thread=asked.id)
    assert "Globex" not in office.model.prompts[-1]
    assert await office.ways_showing("Globex", "deals target handoff") == set()
    assert "Globex" not in await office.mcp.boot()
    assert (await chat.click(office.bo, asked.post, "Wrong")).post.form is None
