"""A published copy holds the words that someone chose to publish, and gives away nothing else of its place."""

import json

import pytest

from tests.scenarios import offices
from tests.scenarios.offices import NEW, OLD, WAYS, day
from tests.scenarios.scripts import note
from tests.support import tables_holding

office, any_office = offices.office, offices.any_office

SHUT, SECRET = "the office is shut on Friday", "we are buying Initech in May"
TYPO = SECRET.replace("buying", "bying")


def tags(*texts):
    return "\n".join(f"remember: {text}" for text in texts)


async def published(office):
    return sorted(result["snippet"] for result in await office.results())


async def test_dropping_a_published_tag_does_not_publish_the_one_below(any_office, database_url):
    office = any_office
    said = await office.chat.say(office.ana, office.board, tags(f"{SHUT} --everyone", TYPO))
    assert await published(office) == [SHUT]
    await office.chat.edit(said, tags(SECRET))
    assert await office.ways_showing("Initech", "buying Initech") == set()
    assert await office.chat.recall(office.cy, office.board, "buying Initech") == [SECRET]
    assert await tables_holding(database_url, "shut on") == []


EDITS = {
    "a tag is added above": ([f"{SHUT} --everyone"], [SECRET, f"{SHUT} too --everyone"], [f"{SHUT} too"]),
    "the tags change places": (
        [f"{SHUT} --everyone", TYPO],
        [SECRET, f"{SHUT} too --everyone"],
        [f"{SHUT} too"],
    ),
    "the tags only change places": ([f"{SHUT} --everyone", SECRET], [SECRET, f"{SHUT} --everyone"], [SHUT]),
    "the tag becomes another": ([f"{SHUT} --everyone"], [SECRET], []),
    "words are added as the flag goes": ([f"{SHUT} --everyone"], [f"{SHUT} as {SECRET}"], []),
    "a key gets another value as the flag goes": (["target = none --everyone"], ["target = Initech"], []),
    "the flag goes": ([f"{SHUT} --everyone", SECRET], [SHUT, SECRET], []),
    "the flag comes": ([SHUT, SECRET], [f"{SHUT} --everyone", SECRET], [SHUT]),
    "the flag comes with other words": ([TYPO], [f"{SECRET} --everyone"], [SECRET]),
    "the flag moves": ([f"{SHUT} --everyone", SECRET], [SHUT, f"{SECRET} --everyone"], [SECRET]),
    "the flag stays with other words": ([f"{TYPO} --everyone", SHUT], [f"{SECRET} --everyone", SHUT], [SECRET]),
    "the other tag changes": ([f"{SHUT} --everyone", TYPO], [f"{SHUT} --everyone", SECRET], [SHUT]),
}


@pytest.mark.parametrize(("before", "after", "expected"), EDITS.values(), ids=EDITS)
async def test_after_an_edit_only_the_tags_that_say_everyone_are_published(office, before, after, expected):
    said = await office.chat.say(office.ana, office.board, tags(*before))
    await office.chat.edit(said, tags(*after))
    assert await published(office) == expected
    at_home = await office.chat.recall(office.cy, office.board, "kind:fact")
    assert sorted(at_home) == sorted(text.removesuffix(" --everyone") for text in after)


async def test_taking_everyone_out_withdraws_a_copy_that_was_first_shared_by_hand(office):
    said = await office.chat.say(office.ana, office.board, tags(SHUT))
    await office.share(said.item, office.cy)
    await office.chat.edit(said, tags(f"{SHUT} --everyone"))
    assert await published(office) == [SHUT]
    await office.chat.edit(said, tags(SHUT))
    assert await published(office) == []


@pytest.mark.parametrize("after", [[SECRET], [f"{SHUT} as {SECRET}", TYPO], [SECRET, f"{SHUT} too"]])
async def test_an_edit_publishes_nothing_through_a_copy_that_someone_else_made(office, after):
    said = await office.chat.say(office.ana, office.board, tags(SHUT, TYPO))
    await office.share(said.item, office.cy)
    await office.chat.edit(said, tags(*after))
    assert await published(office) == []


@pytest.mark.parametrize("after", [[SHUT, SECRET], [SECRET, SHUT], [SHUT]])
async def test_an_unchanged_tag_keeps_the_copy_that_someone_made_of_it(office, after):
    said = await office.chat.say(office.ana, office.board, tags(SHUT, TYPO))
    copy = await office.share(said.item, office.cy)
    await office.chat.edit(said, tags(*after))
    assert [(result["id"], result["snippet"]) for result in await office.results()] == [(copy, SHUT)]


async def test_editing_another_tag_does_not_publish_again_what_was_withdrawn(office):
    said = await office.chat.say(office.ana, office.board, tags(f"{SHUT} --everyone", TYPO))
    (copy,) = await office.results()
    await office.do(office.cy, office.board, "forget", copy["id"])
    await office.chat.edit(said, tags(f"{SHUT} --everyone", SECRET))
    assert await published(office) == []


@pytest.mark.parametrize("before", [f"{SHUT} --everyone", SECRET])
async def test_a_guests_edit_publishes_nothing(office, before):
    said = await office.chat.say(office.ana, office.board, tags(before))
    await office.chat.change_user(office.ana, is_restricted=True)
    await office.chat.edit(said, tags(f"{SECRET} --everyone"))
    assert await published(office) == []


@pytest.mark.parametrize("way", ["share", "--everyone"])
async def test_two_places_publish_the_same_key_side_by_side(any_office, way):
    office, both = any_office, ["budget = 10k", "budget = 70k"]
    homes = (office.ana, office.board), (office.bo, office.legal)
    for (user, channel), text in zip(homes, both, strict=True):
        said = await office.chat.say(user, channel, tags(text if way == "share" else f"{text} --everyone"))
        if way == "share":
            await office.share(said.item, user, channel)
    copies = await office.results("budget")
    assert len({(copy["feature_name"], copy["context_key"]) for copy in copies}) == 2
    for user, channel in (*homes, (office.cy, office.dev)):
        assert sorted(await office.chat.recall(user, channel, "budget")) == both
    await office.chat.delete(said)
    assert await published(office) == both[:1]


async def test_the_same_words_published_from_two_places_are_withdrawn_apart(office):
    ours = await office.chat.say(office.ana, office.board, tags(SHUT))
    theirs = await office.chat.say(office.bo, office.legal, tags(SHUT))
    await office.share(ours.item)
    await office.share(theirs.item, office.bo, office.legal)
    await office.do(office.ana, office.board, "forget", ours.item)
    assert await published(office) == [SHUT]
    await office.do(office.bo, office.legal, "forget", theirs.item)
    assert await published(office) == []


async def test_publishing_does_not_overwrite_what_an_agent_wrote(office):
    agents = await office.api.put("budget", "budget = 10k", topic="billing")
    await office.chat.say(office.ana, office.board, tags("billing/budget = 70k --everyone"))
    assert (await office.item(agents))["context_data"]["content"] == "budget = 10k"
    assert len(await office.results("budget")) == 2


@pytest.mark.parametrize("way", ["share", "--everyone", "web"])
async def test_a_copy_has_its_originals_date_and_author(office, way):
    flag = " --everyone" if way == "--everyone" else ""
    said = await office.said_earlier(office.ana, office.board, f"remember decision: {SHUT}{flag}", days_ago=40)
    if way == "share":
        await office.share(said.item, office.cy)
    elif way == "web":
        await (await office.browser(office.cy)).post(f"/items/{said.item}/share")
    outside = await office.chat.command(office.bo, office.dev, "/recall office Friday")
    assert [(card.author, card.date, card.channel) for card in outside.cards] == [("Ana", day(40), None)]
    assert outside.post.links == []
    inside = await office.chat.command(office.cy, office.board, "/recall office Friday")
    assert [said.id.replace(".", "") in link for link in inside.post.links] == [True]


async def test_a_copy_of_an_inference_is_marked_as_one_and_goes_with_its_sources(office, script, database_url):
    script.finds("decision", "We go with sqs", "go with", "to patch", why="rabbit means one more thing to patch")
    thread = await office.discuss(
        office.board, "sqs or rabbit?", "rabbit means one more thing to patch", "let's go with sqs"
    )
    copy = await office.item(await office.share((await office.chat.rest()).item))
    assert (copy["inferred"], copy["context_data"]["why"]) == (True, "rabbit means one more thing to patch")
    await office.chat.delete(thread[1])
    assert await tables_holding(database_url, "thing to patch") == []


async def test_a_copy_of_a_task_that_is_done_is_done(office):
    said = await office.chat.say(office.ana, office.board, "remember task: renew the certificate")
    await office.do(office.ana, office.board, "done", said.item)
    assert (await office.item(await office.share(said.item)))["done"]


@pytest.mark.parametrize("closed", ["original", "copy"])
async def test_a_task_and_its_copy_are_closed_and_reopened_together(office, closed):
    said = await office.chat.say(office.ana, office.ops, "remember task: renew the certificate")
    pair = {"original": said.item, "copy": await office.share(said.item, channel=office.ops)}
    closing = await office.do(office.ana, office.ops, "done", pair[closed])
    assert [(await office.item(item))["done"] for item in pair.values()] == [True, True]
    await office.chat.click(office.ana, closing.post, "Reopen")
    assert [(await office.item(item))["done"] for item in pair.values()] == [False, False]


async def test_sharing_the_older_side_of_a_conflict_leaves_it_in_doubt(office):
    office.chat.drop_model()
    old = await office.chat.say(office.ana, office.ops, tags(OLD))
    new = await office.chat.say(office.bo, office.dev, tags(NEW))
    copy = await office.share(old.item, channel=office.ops)

    async def doubts():
        return [(result["id"], result["possibly_outdated_by"]) for result in await office.results(OLD)]

    assert await doubts() == [(new.item, None), (copy, new.item)]
    await office.chat.click(office.bo, new.post, "Replace")
    assert await doubts() == [(new.item, None)]


@pytest.mark.parametrize("way", ["chat", "web"])
async def test_a_replaced_item_cannot_be_shared(office, way):
    office.chat.drop_model()
    old = await office.chat.say(office.ana, office.board, tags(OLD))
    new = await office.chat.say(office.cy, office.board, tags(NEW))
    await office.chat.click(office.cy, new.post, "Replace")
    if way == "chat":
        assert (await office.do(office.ana, office.board, "share", old.item)).post.is_bare
    else:
        assert (await (await office.browser(office.ana)).post(f"/items/{old.item}/share"))[0] == 422
    assert await published(office) == []


@pytest.mark.parametrize("what", ["thread's handoff", "channel's handoff", "next step", "keyed fact", "inference"])
async def test_no_field_of_a_copy_names_its_private_channel(office, script, what):
    script.finds("decision", "We go with batches of 500", "batches")
    script.handoff = {"open": [note("Write the rollback script", "rollback", kind="step")]}
    chat, home = office.chat, office.chat.channel("skunkworks", office.ana, office.cy, private=True)
    thread = await office.discuss(
        home, "We need the invoices off the ledger", "let's go with batches of 500", "I'll write the rollback script"
    )
    if what == "keyed fact":
        await chat.say(office.ana, home, tags("invoices = 500 a batch"))
    elif what == "inference":
        await chat.rest()
    elif what == "channel's handoff":
        await chat.command(office.ana, home, "/handoff")
    else:
        await chat.ask(office.ana, home, "handoff", thread=thread[0].id)
    kind = {"next step": "task", "keyed fact": "fact", "inference": "decision"}.get(what, "handoff")
    copy = await office.share((await chat.command(office.ana, home, f"/recall kind:{kind}")).item, channel=home)

    browser = await office.browser(office.bo)
    shown = await office.searches("invoices rollback batches") | {
        "history": (await office.do(office.bo, office.dev, "history", copy)).text,
        "status": (await chat.command(office.bo, office.dev, "/teamlore status")).text,
        "api item": json.dumps(await office.item(copy)),
        "api history": json.dumps(await office.api.get(f"/context/{copy}/history")),
        "boot": await office.mcp.boot(),
        "web item": await browser.text(f"/items/{copy}"),
        "web home": await browser.text("/"),
    }
    assert {way for way, text in shown.items() if "skunkworks" in text.lower()} == set()
    assert {way for way, text in shown.items() if "acme.slack.example" in text} == set()


async def test_a_copy_is_found_in_every_way_and_once_at_home(any_office):
    office = any_office
    said = await office.chat.say(office.ana, office.board, tags(SECRET))
    copy = await office.share(said.item)
    assert await office.ways_showing("Initech", "buying Initech") == WAYS
    assert await office.chat.recall(office.cy, office.board, "buying Initech") == [SECRET]
    assert await office.ways_knowing(said.item) == set()
    assert {"api ", "api /history", "mcp", "web", "history"} <= await office.ways_knowing(copy)
