"""The audience rules that only Slack has."""

import pytest

from tests.support import sql, tables_holding

SECRET = "we are buying Initech in May"
QUESTION = "who are we buying?"
FIVE_MINUTES_PASS = [
    "UPDATE tenants SET listed_at = listed_at - interval '5 minutes'",
    "UPDATE places SET checked_at = checked_at - interval '5 minutes'",
    "UPDATE people SET checked_at = checked_at - interval '5 minutes'",
]


@pytest.fixture
def ana(slack):
    return slack.user("Ana")


@pytest.fixture
def dev(slack, ana):
    return slack.channel("dev", ana)


@pytest.fixture
async def ops(slack, ana, dev):
    """A public channel whose fact has been shown to reach #dev."""
    channel = slack.channel("ops", ana)
    await slack.say(ana, channel, f"remember: {SECRET}")
    assert SECRET in (await slack.ask(ana, dev, QUESTION)).text
    return channel


async def test_a_members_recall_finds_a_private_fact_from_anywhere_until_they_leave(slack, ana, dev):
    board = slack.channel("board", ana, private=True)
    await slack.say(ana, board, f"remember: {SECRET}")
    for found in (await slack.command(ana, dev, "/recall buying"), await slack.ask(ana, dev, "recall buying")):
        assert (SECRET in found.text, found.post.only_for, found.post.labels) == (True, ana, [])
    assert SECRET in (await slack.say(ana, slack.direct(ana), QUESTION)).text

    await slack.leave(ana, board)

    assert "Initech" not in (await slack.command(ana, dev, "/recall buying")).text
    assert "Initech" not in (await slack.say(ana, slack.direct(ana), "and again, who are we buying?")).text


async def test_an_earlier_direct_answer_is_not_used_after_leaving(slack, ana, model):
    board = slack.channel("board", ana, private=True)
    await slack.say(ana, board, f"remember: {SECRET}")
    await slack.say(ana, slack.direct(ana), QUESTION)
    await slack.say(ana, slack.direct(ana), "are you sure?")
    assert "From memory" in model.prompts[-1]
    await slack.leave(ana, board)
    await slack.say(ana, slack.direct(ana), "once more please")
    assert "Initech" not in model.prompts[-1]


async def test_a_channel_that_goes_private_is_closed_at_once(slack, ana, dev, ops, model):
    await slack.make_private(ops)
    assert "Initech" not in (await slack.ask(ana, dev, QUESTION)).text + model.prompts[-1]
    assert SECRET in (await slack.command(ana, dev, "/recall buying")).text


@pytest.mark.parametrize("change", ["private", "guest", "shared"])
async def test_an_unannounced_change_applies_within_five_minutes(slack, ana, dev, ops, database_url, change):
    if change == "private":
        slack.fake.channels[ops].type = "private_channel"
    elif change == "guest":
        slack.fake.channels[dev].members.add(slack.user("Gus", guest=True))
    else:
        slack.fake.channels[dev].shared = True
    for statement in FIVE_MINUTES_PASS:
        await sql(database_url, statement)
    assert "Initech" not in (await slack.ask(ana, dev, QUESTION)).text


async def test_a_member_who_becomes_a_guest_counts_at_once(slack, ana, dev, ops):
    bo = slack.user("Bo")
    await slack.join(bo, dev)
    assert SECRET in (await slack.ask(ana, dev, QUESTION)).text
    await slack.change_user(bo, is_restricted=True)
    assert "Initech" not in (await slack.ask(ana, dev, QUESTION)).text


async def test_one_outsider_among_many_members_closes_the_audience(slack, ana, dev, ops):
    crowd = [slack.user(f"Person{number}") for number in range(40)]
    assert SECRET in (await slack.ask(ana, slack.channel("all", ana, *crowd), QUESTION)).text
    mixed = slack.channel("mixed", ana, *crowd, slack.user("Zed", outsider=True))
    assert "Initech" not in (await slack.ask(ana, mixed, QUESTION)).text
    assert slack.fake.calls["users.info"] < 10


async def test_a_group_of_full_members_sees_public_channels(slack, ana, ops):
    assert SECRET in (await slack.ask(ana, slack.group(ana, slack.user("Bo")), QUESTION)).text
    assert "Initech" not in (await slack.ask(ana, slack.group(ana, slack.user("Gus", guest=True)), QUESTION)).text


@pytest.mark.parametrize("method", ["conversations.members", "conversations.list", "users.info"])
async def test_unknown_means_no(slack, ana, dev, ops, database_url, method):
    slack.fake.faults[method] = ["access_denied"] * 50
    for statement in FIVE_MINUTES_PASS:
        await sql(database_url, statement)
    assert "Initech" not in (await slack.ask(ana, dev, QUESTION)).post.text


async def test_a_renumbered_channel_keeps_its_memory(slack, ana):
    old = slack.channel("board", ana, private=True)
    await slack.say(ana, old, f"remember: {SECRET}")
    channel = slack.fake.channels["CNEW"] = slack.fake.channels.pop(old)
    channel.id = "CNEW"
    await slack.events({"type": "channel_id_changed", "old_channel_id": old, "new_channel_id": "CNEW"})
    assert SECRET in (await slack.ask(ana, "CNEW", QUESTION)).text


async def test_a_private_channels_name_is_not_filled_into_a_public_fact(slack, ana, dev, ops):
    await slack.say(ana, slack.channel("layoffs", ana, private=True), "hello")
    said = await slack.say(ana, dev, "remember: ask in #ops or #layoffs")
    assert "ask in #ops or #C" in said.text


async def test_only_those_in_a_channel_may_forget_there(slack, ana, dev, database_url):
    bo, admin = slack.user("Bo"), slack.user("Root", admin=True)
    lobby = slack.channel("lobby", bo, admin)
    item = (await slack.say(ana, dev, "remember: a thing")).item
    assert "not in" in (await slack.command(bo, lobby, f"/teamlore forget {item}")).notice
    assert await slack.recall(ana, dev, "thing") == ["a thing"]
    assert f"#{item}" in (await slack.command(admin, lobby, f"/teamlore erase {item}")).notice
    assert await tables_holding(database_url, "a thing") == []


async def test_a_private_result_is_never_posted_to_the_channel_instead(slack, ana, dev, ops):
    slack.fake.faults["respond"] = ["expired_url"]
    slack.fake.faults["chat.postEphemeral"] = ["user_not_in_channel"]
    assert (await slack.command(ana, dev, "/recall buying")).posts == []


async def test_a_command_in_a_dm_between_two_people_posts_nothing_that_only_one_may_see(slack, ana, dev):
    await slack.say(ana, slack.channel("board", ana, private=True), f"remember decision: deals/target = {SECRET}")
    theirs = slack.direct(slack.user("Bo"))
    slack.fake.channels[theirs].members = {ana, "UBO"}
    assert "Initech" not in (await slack.command(ana, theirs, "/handoff deals")).text
    found = await slack.command(ana, theirs, "/recall target")
    assert (SECRET in found.text, found.post.only_for, found.post.labels) == (True, ana, [])
    assert SECRET in (await slack.command(ana, slack.direct(ana), "/handoff deals")).text
