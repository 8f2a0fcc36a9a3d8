"""Posting to Teams, its audiences, and reading through Graph."""

import pytest

from tests.fakes.model import records
from tests.fakes.teams import TENANT
from tests.support import eventually, sql

SECRET = "we are buying Initech in May"
QUESTION = "who are we buying?"


def says_partial(asked):
    return any("only part" in note for note in asked.post.notes)


async def test_an_answer_carries_the_ai_label_citations_and_a_link(teams, ana, dev):
    root = await teams.say(ana, dev, "morning")
    saved = await teams.say(ana, dev, f"remember: {SECRET}", root.id)
    asked = await teams.ask(ana, dev, QUESTION)
    link = f"https://teams.microsoft.com/l/message/{dev}/{saved.id}?tenantId={TENANT}&groupId=group-1&parentMessageId={root.id}"
    (entity,) = asked.post.raw["entities"]
    assert entity["additionalType"] == ["AIGeneratedContent"]
    assert [
        (one["position"], one["appearance"]["abstract"], one["appearance"]["url"]) for one in entity["citation"]
    ] == [(1, SECRET, link)]
    assert (asked.post.links, saved.post.raw["entities"]) == ([link], [])


async def test_a_slow_answer_shows_typing_in_its_thread(teams, ana, dev, model):
    model.gate.clear()
    asked = await teams.ask(ana, dev, "hm?", wait=False)
    assert (await eventually(lambda: teams.fake.typing))[0] == (dev, asked.id)


@pytest.mark.parametrize("status", [429, 412, 401])
async def test_a_post_that_was_turned_away_is_sent_again(teams, ana, dev, status):
    teams.fake.faults["post"] = [status]
    assert (await teams.say(ana, dev, "remember: once")).post.saved == ["once"]


@pytest.mark.parametrize(("fault", "arrived"), [("drop", 1), ("lose", 0), (502, 0)])
async def test_an_unclear_post_is_counted_and_not_sent_again(teams, ana, dev, database_url, fault, arrived):
    teams.fake.faults["post"] = [fault]
    assert len((await teams.say(ana, dev, "remember: once")).posts) == arrived
    assert await sql(database_url, "SELECT state, payload FROM outbox") == [("unclear", None)]


async def test_an_answer_of_many_lines_and_styles_keeps_within_the_size_and_rate_limits(teams, ana, dev, model):
    model.script = ["\n".join(f"- **{n}** *a* `b` {{{{DATE(x)}}}}" for n in range(400)) + "\n\n" + "**a** b " * 900]
    asked = await teams.ask(ana, dev, "list it")
    assert (asked.text.count("{{DATE(x)}}"), len(asked.posts) > 8) == (400, True)
    assert teams.fake.calls["rate limited"] == 0


async def test_a_refused_private_reply_goes_to_their_chat_and_never_to_the_channel(teams, ana, dev):
    await teams.say(ana, teams.group(ana), f"remember: {SECRET}")
    teams.fake.targeted_allowed = False
    found = await teams.command(ana, dev, "/recall buying")
    assert (found.post.channel, found.shown) == (teams.direct(ana), [SECRET])
    teams.fake.faults["open_chat"] = [403]
    assert (await teams.command(ana, dev, "/recall buying")).posts == []


async def test_a_click_is_answered_in_private_and_undo_rewrites_its_card(teams, ana, dev):
    saved = await teams.say(ana, dev, f"decision: {SECRET}")
    form = (await teams.click(ana, saved.post, "Edit")).post
    assert (form.only_for, form.form) == (ana, SECRET)
    undone = (await teams.click(ana, saved.post, "Undo")).post
    assert (undone.id, saved.post.is_bare) == (saved.post.id, True)


async def test_a_refusal_is_logged_with_the_services_own_code(teams, ana, dev, caplog):
    teams.fake.faults["post"] = [400]
    await teams.say(ana, dev, "remember: once")
    assert "HTTP 400 (ServiceError)" in caplog.text


async def test_recall_after_a_mention_has_no_private_route_so_uses_the_channels_audience(teams, ana, dev):
    await teams.say(ana, teams.group(ana, teams.user("Bo")), f"remember: {SECRET}")
    found = await teams.ask(ana, dev, "recall buying")
    assert (found.post.only_for, "Initech" in found.text) == (None, False)
    assert SECRET in (await teams.command(ana, dev, "/recall buying")).text


async def test_a_standard_channel_is_open_to_its_team_only(teams, ana, dev):
    bo = teams.user("Bo")
    sales = teams.channel("sales", ana, bo, team="sales")
    await teams.say(ana, dev, f"remember: {SECRET}")
    for user, place in ((ana, sales), (ana, teams.group(ana, bo)), (bo, teams.direct(bo))):
        assert "Initech" not in (await teams.ask(user, place, QUESTION)).text
    for place in (teams.channel("board", ana, private=True), teams.direct(ana)):
        assert SECRET in (await teams.ask(ana, place, QUESTION)).text
    await teams.leave(ana, dev)
    assert "Initech" not in (await teams.command(ana, sales, "/recall buying")).text


@pytest.mark.parametrize(("how", "in_their_chat"), [({"private": True}, True), ({"shared": True}, False)])
async def test_any_other_channels_items_reach_no_other_channel(teams, ana, dev, how, in_their_chat):
    cy, di, ed = (teams.user(name) for name in ("Cy", "Di", "Ed"))
    board, _ = teams.channel("board", ana, cy, di, **how), teams.channel("ops", ed)
    await teams.say(ana, board, f"remember: {SECRET}")
    assert SECRET in (await teams.ask(ana, board, QUESTION)).text
    assert "Initech" not in (await teams.ask(ana, dev, QUESTION)).text
    assert "Initech" not in (await teams.say(ed, teams.direct(ed), QUESTION)).text
    assert ("Initech" in (await teams.say(di, teams.direct(di), QUESTION)).text) is in_their_chat
    await teams.leave(di, board)
    assert await teams.recall(di, dev, "buying") == []


async def test_an_older_app_is_told_why_its_memory_stays_in_each_channel(teams, ana, dev, serve):
    granted, teams.fake.permissions = teams.fake.permissions, set()
    saved = await teams.say(ana, dev, f"remember: {SECRET}")
    assert "used only here" in saved.notes[-1]
    assert await teams.recall(ana, teams.direct(ana), "buying") == []
    teams.fake.permissions = granted
    await serve(teams)
    assert (await teams.say(ana, dev, "remember: the gate code is 1234")).notes == []
    assert await teams.recall(ana, teams.direct(ana), "buying") == [SECRET]


async def test_the_roster_is_the_channels_own_and_not_the_teams(teams, ana, dev):
    await teams.command(ana, dev, f"/remember {SECRET} --everyone")
    board = teams.channel("board", ana, private=True)
    teams.fake.teams[teams.fake.conversations[dev].team].add(teams.user("Gus", guest=True))
    assert SECRET in (await teams.ask(ana, board, QUESTION)).text
    await teams.join(teams.user("Stranger"), board)
    assert "Initech" not in (await teams.ask(ana, board, QUESTION)).text


@pytest.mark.parametrize("doubt", ["outsider", "no role", "roster fails"])
async def test_a_group_chat_sees_organisation_items_only_if_all_are_known_members(teams, ana, dev, doubt):
    await teams.command(ana, dev, f"/remember {SECRET} --everyone")
    crowd = [teams.user(name) for name in ("Bo", "Cy")]
    assert SECRET in (await teams.ask(ana, teams.group(ana, *crowd), QUESTION)).text
    last = teams.user("Zed", outsider=doubt == "outsider")
    if doubt == "no role":
        del teams.fake.users[last]["userRole"]
    teams.fake.faults["roster"] = [403] * 9 * (doubt == "roster fails")
    assert "Initech" not in (await teams.ask(ana, teams.group(ana, *crowd, last), QUESTION)).post.text


async def test_only_organisation_wide_items_cross_between_slack_and_teams(fake_slack, fake_teams, serve, ana, dev):
    await serve(fake_slack, fake_teams)
    bo = fake_slack.user("Bo")
    sides = [
        (fake_slack, bo, fake_slack.channel("ops", bo), "office", "Lisbon"),
        (fake_teams, ana, dev, "warehouse", "Porto"),
    ]
    for chat, user, place, what, where in sides:
        await chat.say(
            user, place, f"remember: the {what} is in {where} --everyone\nremember: the {what} key is hidden"
        )
    for (chat, user, place, _, _), (_, _, _, what, where) in (sides, sides[::-1]):
        asked = await chat.ask(user, place, f"where is the {what}?")
        assert (where in asked.text, asked.post.links) == (True, [])
        assert f"{what} key" not in (await chat.command(user, place, f"/recall {what} key")).text


@pytest.mark.parametrize("allowed", [True, False])
async def test_undelivered_messages_are_read_from_graph_or_said_to_be_missing(teams, ana, dev, model, allowed):
    teams.fake.graph_allowed = allowed
    root = teams.write(ana, dev, "line 0")["id"]
    for number in range(1, 6):
        teams.write(ana, dev, f"line {number}", root)
    asked = await teams.ask(ana, dev, "sum it up", thread=root)
    assert [line["text"] for line in records(model.prompts[0], "THREAD")] == [f"line {n}" for n in range(6)] * allowed
    assert says_partial(asked) is not allowed


async def test_a_thread_that_was_all_delivered_needs_graph_only_for_its_subject(teams, ana, dev):
    teams.fake.graph_allowed = True
    root = await teams.say(ana, dev, "morning")
    assert not says_partial(await teams.ask(ana, dev, "well?", thread=root.id))
    assert teams.fake.calls["graph"] == 1


async def test_with_graph_an_invitation_reads_the_last_ninety_days(teams, ana, dev, database_url):
    teams.fake.graph_allowed = True
    with teams.ago(days=100):
        old = teams.write(ana, dev, "too old")["id"]
    teams.write(ana, dev, "a late reply", old)
    teams.write(ana, teams.channel("ops", ana), "next door")
    teams.write(ana, teams.channel("board", ana, private=True), "behind a door")
    roots = [teams.write(ana, dev, f"talk {number}")["id"] for number in range(3)]
    teams.write(ana, dev, "remember: the gate code is 1234", roots[0])
    assert "last 90 days" in (await teams.invite_bot(dev)).post.text
    assert await sql(database_url, "SELECT text FROM entries ORDER BY 1") == [
        ("a late reply",), ("next door",), ("talk 0",), ("talk 1",), ("talk 2",), ("the gate code is 1234",)
    ]  # fmt: skip
