"""Words that one message repeats from another: forwards, quotes and the previews of links."""

import pytest

from tests.fakes import slack_content
from tests.scenarios.content import archive, cite_what_says, given, items, missing, only_slack
from tests.support import tables_holding

SECRET = "we are buying Initech in May"


async def test_a_forward_or_a_quote_holds_no_tags_and_no_mention(chat, team, database_url):
    with chat.undelivered():
        original = await chat.say(team.bo, team.ops, "@bot remember: gate = 1234\ndecision: we drop Redis")
    forward, quote = await chat.forward(team.ana, team.dev, original), await chat.quote(team.ana, original, "really?")
    await chat.rest()
    archived = await archive(database_url)
    assert ["gate = 1234" in archived[sent.id] for sent in (forward, quote)] == [True, True]
    assert (chat.posts, await items(database_url)) == ([], [])


async def test_remember_this_on_a_forward_saves_what_was_forwarded_under_its_author(chat, team, database_url):
    with chat.ago(days=2):
        original = await chat.say(team.bo, team.ops, "the vendor's pager is 555-0199")
    day = (await chat.command(team.bo, team.ops, "/recall pager")).cards[0].date
    kept = await chat.shortcut(team.ana, await chat.forward(team.ana, team.dev, original), "Remember this")
    assert [(card.text, card.author, card.date) for card in kept.cards] == [
        ("the vendor's pager is 555-0199", "Bo", day)
    ]
    with_words = await chat.forward(team.ana, team.dev, original, "only at night")
    (saved,) = (await chat.shortcut(team.ana, with_words, "Remember this")).saved
    assert missing(["only at night", "Bo", "555-0199"], saved) == []
    await chat.delete(original)
    assert await items(database_url) == []


@only_slack
@pytest.mark.parametrize("removal", ["delete", "edit", "erase", "erase me", "delete the channel"])
async def test_repeated_words_go_with_their_source_and_stay_gone(chat, team, model, database_url, removal):
    original = await chat.say(team.bo, team.dev, SECRET)
    entry = (await chat.command(team.bo, team.dev, "/recall Initech")).item
    root = await chat.forward(team.ana, team.ops, original, "big news")
    link = await chat.paste_link(team.ana, team.ops, original, "see", root.id)
    await chat.shortcut(team.ana, root, "Remember this")
    assert "Initech" in (await chat.ask(team.ana, team.ops, "what is the big news?", thread=root.id)).text
    removals = {
        "delete": lambda: chat.delete(original),
        "edit": lambda: chat.edit(original, "never mind"),
        "erase": lambda: chat.command(team.bo, team.dev, f"/teamlore erase {entry}"),
        "erase me": lambda: chat.erase_all_of(team.bo, team.dev),
        "delete the channel": lambda: chat.delete_channel(team.dev, team.ops),
    }
    await removals[removal]()
    assert await tables_holding(database_url, "Initech") == []
    # Slack still shows both, so each of these is given the words again.
    await chat.edit(root, "old news")
    await chat.shortcut(team.ana, link, "Remember this")
    await chat.ask(team.ana, team.ops, "and now?", thread=root.id)
    await chat.invite_bot(team.ops)
    assert ("old news" in given(model), "Initech" in given(model)) == (True, False)
    assert await tables_holding(database_url, "Initech") == []


@only_slack
async def test_the_preview_of_a_message_that_the_place_may_not_see_keeps_only_its_link(chat, team, model, database_url):
    unknown = chat.channel("merger", team.ana, private=True, bot=False)
    with_guest = chat.channel("agency", team.ana, chat.user("Gus", guest=True))
    for source, place in ((team.board, team.ops), (unknown, team.ops), (team.dev, with_guest)):
        with chat.undelivered():
            original = await chat.say(team.ana, source, SECRET)
        link = await chat.paste_link(team.ana, place, original, "see")
        await chat.ask(team.ana, place, "what is behind the link?", thread=link.id)
        await chat.shortcut(team.ana, link, "Remember this")
        await chat.invite_bot(place)
        assert slack_content.permalink(source, {"ts": original.id}) in (await archive(database_url))[link.id]
    await chat.rest()
    assert "Initech" not in f"{model.requests} {model.readings} {chat.posts}"
    assert await tables_holding(database_url, "Initech") == []


@only_slack
async def test_a_preview_is_used_only_while_its_channel_is_open_but_a_forward_was_chosen(chat, team, model):
    with chat.undelivered():
        linked = await chat.say(team.bo, team.dev, SECRET)
        forwarded = await chat.say(team.ana, team.board, "the offsite is in Ghent")
    link = await chat.paste_link(team.ana, team.ops, linked, "see")
    await chat.forward(team.ana, team.ops, forwarded)
    await chat.ask(team.ana, team.ops, "whom are we buying?", thread=link.id)
    assert SECRET in given(model)
    await chat.make_private(team.dev)
    await chat.ask(team.ana, team.ops, "whom are we buying, again?", thread=link.id)
    assert "Initech" not in given(model)
    assert "Initech" not in str(await chat.recall(chat.user("Cy"), team.ops, "Initech"))
    assert "Ghent" in (await chat.recall(team.bo, team.ops, "offsite"))[0]


@only_slack
async def test_a_preview_that_is_taken_off_is_erased_and_neither_change_repeats_a_reply(
    chat, team, model, database_url
):
    page = "https://wiki.example/leave", "Leave policy", "remember: thirty days a year"
    sent = await chat.preview(team.ana, team.ops, "remember: the policy is at", *page)
    assert (len(sent.posts), await items(database_url)) == (1, [f"the policy is at {page[0]}"])
    await cite_what_says(model, database_url, "thirty days")
    assert "thirty days" in (await chat.ask(team.bo, team.dev, "how many days of leave a year?")).shown[0]
    assert (await chat.remove_preview(sent)).posts == []
    assert (await tables_holding(database_url, "thirty days"), len(await items(database_url))) == ([], 1)
