"""What an item keeps, and what it gives up, when it is corrected or gets a new value."""

import re

import pytest

from tests.fakes.chat import Sent
from tests.scenarios import offices
from tests.scenarios.offices import NEW, OLD, WAYS, day
from tests.support import tables_holding

office, any_office = offices.office, offices.any_office

QUEUE = (
    "which queue for the label jobs, sqs or rabbit?",
    "rabbit means one more thing to patch",
    "ok let's go with sqs for label jobs",
)


@pytest.mark.parametrize("way", ["Edit", "Wrong", "web"])
async def test_a_correction_keeps_the_date_author_and_source_and_records_who_made_it(office, way):
    chat, text = office.chat, "label jobs use SQS FIFO"
    tag = "decision" if way == "Edit" else "remember decision"
    said = await office.said_earlier(office.ana, office.ops, f"{tag}: label jobs use SQS", days_ago=40)
    before = await office.item(said.item)

    if way == "Edit":
        await chat.click(office.cy, (await chat.click(office.cy, said.post, "Edit")).post, "Save", form=text)
    elif way == "Wrong":
        await office.correct(office.cy, office.dev, said.item, "label jobs", text)
    else:
        await office.correct_on_the_web(office.cy, said.item, text)

    (card,) = (await chat.command(office.bo, office.dev, "/recall label jobs kind:decision")).cards
    assert (card.id, card.text, card.author, card.date, card.channel) == (said.item, text, "Ana", day(40), "ops")
    after = await office.item(said.item)
    assert (after["said_at"], after["source"]) == (before["said_at"], before["source"])
    assert (before["corrected_by"], after["corrected_by"]) == (None, "Cy")
    history = await office.do(office.bo, office.dev, "history", said.item)
    assert (history.shown, "Cy" in history.text) == ([text, "label jobs use SQS"], True)


async def test_a_second_correction_still_keeps_the_first_author(any_office):
    office = any_office
    said = await office.chat.say(office.ana, office.ops, "remember: the wifi is called Lighthouse")
    await office.correct(office.cy, office.ops, said.item, "the wifi", "the wifi is called Beacon")
    again = await office.correct(office.bo, office.ops, said.item, "the wifi", "the wifi is called Harbour")
    assert [(card.id, card.text, card.author) for card in again.cards] == [
        (said.item, "the wifi is called Harbour", "Ana")
    ]


async def reword(office, way, said, tag, text):
    if way == "message":
        await office.chat.edit(said, f"{tag}: {text}")
    else:
        await office.correct_on_the_web(office.cy, said.item, text)
    assert (await office.item(said.item))["context_data"]["content"] == text


@pytest.mark.parametrize("way", ["correction", "message"])
async def test_a_task_that_is_done_stays_done_in_other_words(office, way):
    said = await office.chat.say(office.ana, office.ops, "remember task: renew the certficate")
    await office.do(office.ana, office.ops, "done", said.item)
    await reword(office, way, said, "remember task", "renew the certificate")
    assert (await office.item(said.item))["done"]
    assert (await office.api.get("/boot"))["items"] == []


@pytest.mark.parametrize("way", ["correction", "message"])
@pytest.mark.parametrize("reworded", ["older", "newer"])
async def test_a_replaced_item_stays_replaced_when_either_side_gets_other_words(office, script, way, reworded):
    script.relation = "replaces"
    old = await office.chat.say(office.ana, office.ops, f"remember: {OLD}")
    new = await office.chat.say(office.bo, office.dev, f"remember: {NEW}")
    await office.chat.click(office.bo, new.posts[1], "Replace")
    said, text = (old, OLD) if reworded == "older" else (new, NEW)
    await reword(office, way, said, "remember", f"the {text}")
    assert [result["id"] for result in await office.results("sprint retro")] == [new.item]


@pytest.mark.parametrize("choice", [None, "Both true"])
async def test_a_correction_neither_settles_a_doubt_nor_raises_a_settled_one(office, script, choice):
    script.relation = "replaces"
    old = await office.chat.say(office.ana, office.ops, f"remember: {OLD}")
    new = await office.chat.say(office.bo, office.dev, f"remember: {NEW}")
    if choice:
        await office.chat.click(office.bo, new.posts[1], choice)
    await office.correct_on_the_web(office.cy, old.item, f"the {OLD}")
    doubts = {result["id"]: result["possibly_outdated_by"] for result in await office.results("sprint retro")}
    assert doubts == {new.item: None, old.item: None if choice else new.item}


async def test_an_old_item_that_was_confirmed_does_not_return_to_review_once_corrected(office):
    browser = await office.browser(office.ana)
    confirmed = await office.said_earlier(office.ana, office.ops, "remember: the fax is in the cellar", days_ago=200)
    left = await office.said_earlier(office.ana, office.ops, "remember: lunch comes from the deli", days_ago=200)
    await browser.post(f"/items/{confirmed.item}/confirm")
    await office.correct_on_the_web(office.cy, confirmed.item, "the fax machine is in the cellar")
    assert set(re.findall(r'href="/items/(\d+)"', await browser.text("/review"))) == {str(left.item)}
    assert (await office.item(confirmed.item))["said_at"].startswith(day(200))


@pytest.mark.parametrize(
    ("typed", "parts"),
    [
        ("why: it is managed\nrejected: kafka", {"why": "it is managed", "rejected": "kafka"}),
        ("why: it is managed", {"why": "it is managed"}),
        ("", {}),
    ],
)
@pytest.mark.parametrize("source", ["inferred", "agent"])
async def test_why_and_rejected_are_in_the_form_and_can_be_changed_or_removed(office, script, source, typed, parts):
    if source == "inferred":
        script.finds("decision", QUEUE[2], QUEUE[2], QUEUE[1], why=QUEUE[1], rejected="rabbit")
        await office.discuss(office.dev, *QUEUE)
        note = await office.chat.rest()
        item, form = note.item, (await office.chat.click(office.bo, note.post, "Edit")).post
    else:
        item = await office.api.put("queue", QUEUE[2], "technical_decision", why=QUEUE[1], rejected="rabbit")
        form = await office.form(office.bo, office.dev, item, "the label jobs")
    content, *lines = form.form.splitlines()
    assert (content, {f"why: {QUEUE[1]}", "rejected: rabbit"} - set(lines)) == (QUEUE[2], set())

    await office.chat.click(office.bo, form, "Save", form=f"label jobs use SQS\n{typed}")

    data = (await office.item(item))["context_data"]
    assert {name: data[name] for name in ("content", "why", "rejected") if data.get(name)} == {
        "content": "label jobs use SQS",
        **parts,
    }


async def test_the_web_form_holds_why_and_rejected_and_a_correction_keeps_an_agents_other_fields(office):
    item = await office.api.put("queue", "we use SQS", "technical_decision", why="cheap", rejected="rabbit", ticket=7)
    page = await (await office.browser(office.cy)).text(f"/items/{item}")
    boxes = dict(re.findall(r'<textarea name="(\w+)"[^>]*>(.*?)</textarea>', page, re.DOTALL))
    assert boxes == {"text": "we use SQS", "why": "cheap", "rejected": "rabbit"}
    await office.correct_on_the_web(office.cy, item, **boxes | {"why": "managed"})
    data = (await office.item(item))["context_data"]
    kept = [data.get(name) for name in ("content", "why", "rejected", "ticket")]
    assert kept == ["we use SQS", "managed", "rabbit", 7]


async def test_deleting_the_source_message_erases_the_item_with_its_corrections(any_office, database_url):
    office = any_office
    said = await office.chat.say(office.ana, office.ops, "remember: the wombat cluster is in Perth")
    for user, city in ((office.cy, "Hobart"), (office.bo, "Darwin")):
        await office.correct(user, office.ops, said.item, "the cluster", f"the wombat cluster is in {city}")
    await office.chat.delete(said)
    assert await tables_holding(database_url, "wombat") == []


async def test_erasing_the_corrector_takes_the_correction_away(office, database_url):
    said = await office.chat.say(office.ana, office.ops, "remember: the cluster is in Perth")
    await office.correct(office.cy, office.ops, said.item, "the cluster", "the cluster is in Hobart")
    await office.erase_all_of(office.cy)
    item = await office.item(said.item)
    assert await tables_holding(database_url, "Hobart") == []
    assert (item["context_data"]["content"], item["corrected_by"]) == ("the cluster is in Perth", None)


async def test_erasing_the_author_takes_what_others_corrected_under_their_name(office, database_url):
    said = await office.chat.say(office.ana, office.ops, "remember: the wombat cluster is in Perth")
    await office.correct(office.cy, office.ops, said.item, "the cluster", "the wombat cluster is in Hobart")
    await office.erase_all_of(office.ana)
    assert await tables_holding(database_url, "wombat") == []


async def test_undoing_a_correction_brings_back_the_words_before(office):
    said = await office.chat.say(office.ana, office.ops, "remember: the cluster is in Perth")
    corrected = await office.correct(office.cy, office.ops, said.item, "the cluster", "the cluster is in Hobart")
    await office.chat.click(office.cy, corrected.post, "Undo")
    item = await office.item(said.item)
    assert (item["context_data"]["content"], item["corrected_by"]) == ("the cluster is in Perth", None)


async def test_editing_another_tag_of_the_message_leaves_a_correction_standing(office):
    tags = "remember: the cluster is in Perth\nremember: lunch is at {}"
    said = await office.chat.say(office.ana, office.ops, tags.format("noon"))
    await office.correct(office.cy, office.ops, said.item, "the cluster", "the cluster is in Hobart")
    await office.chat.edit(said, tags.format("one"))
    assert {result["snippet"] for result in await office.results()} == {"the cluster is in Hobart", "lunch is at one"}


async def test_editing_the_message_keeps_each_items_number_and_date(office):
    perth, lunch = "remember: the cluster is in Perth", "remember: lunch is at noon"
    said = await office.said_earlier(office.ana, office.ops, f"{perth}\n{lunch}", days_ago=40)
    await office.chat.edit(said, f"remember: the gate sticks\n{lunch} sharp\n{perth}, WA")
    items = [await office.item(item) for item in said.items]
    assert [(item["context_data"]["content"], item["said_at"][:10]) for item in items] == [
        ("the cluster is in Perth, WA", day(40)),
        ("lunch is at noon sharp", day(40)),
    ]


async def test_a_new_value_for_a_key_is_a_statement_of_its_own(office):
    first = await office.said_earlier(office.ana, office.ops, "remember: region = irland", days_ago=40)
    await office.correct(office.cy, office.ops, first.item, "the region", "region = ireland")
    second = await office.chat.say(office.bo, office.ops, "remember: region = frankfurt")
    item = await office.item(first.item)
    assert (item["author"], item["said_at"][:10], item["source"]["message_id"]) == ("Bo", day(0), second.id)
    assert item["corrected_by"] is None

    await office.chat.delete(second)

    item = await office.item(first.item)
    assert (item["context_data"]["content"], item["author"]) == ("region = ireland", "Ana")


async def test_a_value_said_after_the_item_but_handled_after_its_correction_is_current(office):
    chat = office.chat
    first = await office.said_earlier(office.ana, office.ops, "remember: region = irland", days_ago=40)
    late = chat.write(office.bo, office.ops, "remember: region = frankfurt")
    await office.correct(office.cy, office.ops, first.item, "the region", "region = ireland")
    await chat.settled(Sent(None, office.ops, None, office.bo), chat.events(*late))
    assert (await office.item(first.item))["context_data"]["content"] == "region = frankfurt"


@pytest.mark.parametrize("way", ["chat", "web"])
async def test_replace_needs_the_right_to_change_the_older_item(office, way):
    (chat := office.chat).drop_model()
    old = await chat.say(office.ana, chat.channel("design", office.ana), f"remember: {OLD}")
    browser = await office.browser(office.ana)
    new = await chat.say(office.ana, office.dev, f"remember: {NEW}")
    older = re.search(r'name="older" value="(\d+)"', await browser.text("/review"))[1]

    async def found_after_replacing(user):
        if way == "chat":
            await chat.click(user, new.post, "Replace")
        else:
            await (await office.browser(user)).post(f"/items/{new.item}/replace", older=older)
        return {result["id"] for result in await office.results("sprint retro")}

    assert await found_after_replacing(office.bo) == {old.item, new.item}
    assert await found_after_replacing(office.ana) == {new.item}


async def test_a_kept_message_no_longer_answers_once_its_item_is_corrected(office):
    said = await office.chat.say(office.ana, office.ops, "the vpn gateway is vpn2.example")
    kept = await office.chat.shortcut(office.cy, said, "Remember this")
    await office.correct(office.cy, office.ops, kept.item, "the vpn gateway", "the vpn gateway is vpn3.example")
    assert await office.ways_showing("vpn3", "vpn gateway") == WAYS
    assert [result["id"] for result in await office.results("vpn gateway", include="messages")] == [kept.item]
