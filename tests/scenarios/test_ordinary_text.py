"""Everyday markup and edits that must be read as people read them."""

from tests.scenarios.content import only_slack


@only_slack
async def test_user_groups_are_named_or_at_least_told_apart_and_emoji_are_stored_as_themselves(chat, team):
    refunds, disputes = chat.user_group("refunds"), chat.user_group("disputes")
    tag = f"refunds go to <!subteam^{refunds}> and chargebacks go to <!subteam^{disputes}>"
    sent = await chat.say(team.ana, team.ops, "remember: ", raw=tag)
    assert (sent.saved, sent.post.pings) == (["refunds go to @refunds and chargebacks go to @disputes"], [])
    (unlisted,) = (await chat.say(team.ana, team.ops, "remember: ", raw="<!subteam^S0BBB> <!subteam^S0CCC>")).saved
    assert len(set(unlisted.split())) == 2
    sent = await chat.say(team.ana, team.ops, "remember: we launch :rocket: at 10:30:00 :our-logo: with `a:rocket:b`")
    assert sent.saved == ["we launch 🚀 at 10:30:00 :our-logo: with `a:rocket:b`"]


async def test_a_mention_that_an_edit_adds_is_answered_once(chat, team):
    await chat.say(team.bo, team.ops, "remember: the gate code is 1234")
    forgot = await chat.say(team.ana, team.ops, "what is the gate code?")
    answer = (await chat.edit(forgot, "@bot what is the gate code?")).post
    assert ("1234" in answer.text, answer.thread) == (True, forgot.id)
    assert (await chat.edit(forgot, "@bot what is the gate's code?")).posts == []
    asked = await chat.ask(team.ana, team.ops, "what is the gate cod?")
    assert (await chat.edit(asked, "@bot what is the gate code?")).posts == []
