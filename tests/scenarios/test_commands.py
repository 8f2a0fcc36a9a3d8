import re

from tests.fakes.model import records
from tests.support import tables_holding


async def test_recall_is_private_and_filters(chat, team):
    await chat.say(team.ana, team.ops, "remember: the deploy window is tuesday")
    await chat.say(team.bo, team.dev, "remember failure: a deploy on friday broke billing")
    await chat.say(team.bo, team.dev, "remember: release/deploy-tool = argo")

    async def days(filters):
        found = await chat.command(team.ana, team.ops, f"/recall deploy {filters}")
        assert found.post.only_for == team.ana
        return [word for word in ("tuesday", "friday", "argo") if word in found.text]

    assert await days("") == ["tuesday", "friday", "argo"]
    assert await days("kind:failures") == await days("importance:5") == ["friday"]
    assert await days("from:@ana") == await days("in:#ops") == ["tuesday"]
    assert await days("topic:release") == ["argo"]
    assert await days("since:last week from:bo") == ["friday", "argo"]
    assert await days("since:2999-01-01") == []
    refused = await chat.command(team.ana, team.ops, "/recall deploy since:whenever")
    assert re.search(r"\d{4}-\d\d-\d\d", refused.notice), "it gives no example of a date"


async def test_recall_with_no_words_lists_the_latest_here(chat, team):
    await chat.say(team.ana, team.ops, "remember: first thing")
    await chat.say(team.ana, team.dev, "remember: elsewhere")
    await chat.say(team.ana, team.ops, "remember: second thing")
    assert (await chat.command(team.bo, team.ops, "/recall")).shown == ["second thing", "first thing"]


async def test_share_to_channel_posts_one_result(chat, team):
    await chat.say(team.ana, team.ops, "remember: the wifi is called Lighthouse")
    found = await chat.command(team.bo, team.dev, "/recall wifi")
    shared = await chat.click(team.bo, found.post, "Share to channel")
    assert (shared.post.channel, shared.post.only_for) == (team.dev, None)
    assert (shared.shown, "Bo" in shared.text) == (["the wifi is called Lighthouse"], True)


async def test_forget_hides_an_item_everywhere_and_restore_brings_it_back(chat, team, model):
    said = await chat.say(team.ana, team.ops, "remember: the wifi is called Lighthouse")
    await chat.ask(team.bo, team.ops, "what is the wifi called?", thread=said.id)
    forgot = await chat.command(team.bo, team.ops, f"/teamlore forget #{said.item}")
    await chat.ask(team.bo, team.ops, "what is the wifi called?", thread=said.id)
    assert "Lighthouse" not in model.prompts[-1]
    await chat.click(team.bo, forgot.post, "Restore")
    assert "Lighthouse" in (await chat.ask(team.bo, team.dev, "what is the wifi called?")).text
    history = await chat.command(team.ana, team.ops, f"/teamlore history {said.item}")
    assert [note.split()[:2] for note in history.notes] == [["Bo", "forgot"], ["Bo", "restored"]]


async def test_erase_reaches_every_table_and_spares_the_messages_other_items(chat, team, model, database_url):
    said = await chat.say(
        team.ana, team.ops, "On wombats. remember: the wombat code is 4711\nremember: lunch is at noon"
    )
    await chat.command(team.ana, team.ops, f"/teamlore share {said.item}")
    await chat.ask(team.bo, team.dev, "what is the code?")
    assert await tables_holding(database_url, "wombat") == ["entries", "versions"]

    assert "admin" in (await chat.command(team.bo, team.ops, f"/teamlore erase {said.item}")).notice
    assert await tables_holding(database_url, "wombat") == ["entries", "versions"]
    assert f"#{said.item}" in (await chat.command(team.ana, team.ops, f"/teamlore erase {said.item}")).notice

    assert await tables_holding(database_url, "wombat") == []
    await chat.ask(team.bo, team.ops, "when is lunch?", thread=said.id)
    assert "wombat" not in model.prompts[-1]
    assert "noon" in model.prompts[-1]
    await chat.edit(said, "On wombats. remember: the wombat code is 4711\nremember: lunch is at one")
    assert await tables_holding(database_url, "wombat") == []


async def test_a_listed_admin_may_erase_and_write_a_rule_for_everyone(chat, team, serve, model, database_url):
    said = await chat.say(team.ana, team.ops, "remember: a thing")
    assert "admin" in (await chat.command(team.bo, team.ops, "/remember rule: be brief --everyone")).text
    await serve(chat, admins=team.bo)
    assert f"#{said.item}" in (await chat.command(team.bo, team.ops, f"/teamlore erase {said.item}")).notice
    assert await tables_holding(database_url, "a thing") == []
    await chat.command(team.bo, team.ops, "/remember rule: be kind --everyone")
    await chat.ask(team.ana, team.dev, "hello?")
    assert [rule["text"] for rule in records(model.prompts[0], "RULES")] == ["be kind"]


async def test_commands_work_after_a_mention(chat, team, model):
    root = await chat.say(team.ana, team.ops, "morning")
    saved = await chat.ask(team.ana, team.ops, "remember the wifi is called Lighthouse", thread=root.id)
    assert "Lighthouse" in (await chat.ask(team.ana, team.ops, "recall wifi", thread=root.id)).shown[0]
    assert (await chat.ask(team.ana, team.ops, f"forget {saved.item}", thread=root.id)).post.labels == ["Restore"]
    assert saved.item not in (await chat.command(team.ana, team.ops, "/recall wifi")).items
    guide = (await chat.ask(team.ana, team.ops, "help")).text
    assert [name for name in ("/recall", "/remember", "/handoff", "/teamlore forget") if name not in guide] == []
    assert model.requests == []
    await chat.ask(team.ana, team.ops, "help me with the history of the wifi")
    assert len(model.requests) == 1


async def test_a_mistyped_command_names_the_cure(chat, team):
    assert "forget" in (await chat.command(team.ana, team.ops, "/teamlore forgte 1")).notice
    assert re.search(r"/teamlore forget \d", (await chat.command(team.ana, team.ops, "/teamlore forget it")).notice)
    assert "no item #999999999999" in (await chat.command(team.ana, team.ops, "/teamlore history 999999999999")).notice
