import asyncio

from tests.fakes.chat import Sent
from tests.support import sql, tables_holding

CURRENT = "SELECT text FROM entries WHERE version_id IS NOT NULL AND forgotten_at IS NULL ORDER BY id"


async def test_one_message_can_hold_several_tags(chat, team, database_url):
    said = await chat.say(
        team.ana, team.ops, "Busy day. Remember: @bo owns billing\nremember failure: polling got us banned"
    )
    assert said.saved == ["Bo owns billing", "polling got us banned"]
    assert (said.post.thread, said.post.labels) == (said.id, ["Undo", "Undo"])
    assert await sql(database_url, "SELECT context_type, feature_name, importance, text FROM entries ORDER BY id") == [
        ("reference", "ops", 3, "Bo owns billing"),
        ("failure", "ops", 5, "polling got us banned"),
        ("message", "ops", 1, "Busy day."),
    ]


async def test_the_same_fact_twice_is_one_item_that_outlives_either_message(chat, team, database_url):
    first = await chat.say(team.ana, team.ops, "remember: Standup is at ten.")
    second = await chat.say(team.bo, team.ops, "remember: standup is  at ten")
    assert (second.items, second.saved) == ([first.item], [])
    await chat.delete(first)
    assert await sql(database_url, CURRENT) == [("standup is  at ten",)]


async def test_a_key_replaces_and_says_what_it_replaced(chat, team):
    first = await chat.say(team.ana, team.ops, "remember: Staging-DB = stg_eu1")
    second = await chat.say(team.bo, team.ops, "remember: staging-db = stg_eu2")
    assert second.item == first.item
    (replaced,) = second.notes
    assert [part for part in ("Staging-DB = stg_eu1", "Ana", first.cards[0].date) if part not in replaced] == []
    assert "stg_eu1" not in (await chat.command(team.ana, team.dev, "/recall staging-db")).text
    history = await chat.command(team.ana, team.ops, f"/teamlore history {first.item}")
    assert history.shown == ["staging-db = stg_eu2", "Staging-DB = stg_eu1"]


async def test_two_writers_to_one_key_leave_one_current_version(chat, team, database_url):
    writers = [
        chat.say(user, team.ops, f"remember: owner = {n}", wait=False) for n, user in enumerate([team.ana, team.bo] * 5)
    ]
    await asyncio.gather(*writers)
    await chat.settle()
    assert await sql(database_url, CURRENT) == [("owner = 9",)]
    assert await sql(database_url, "SELECT count(*) FROM versions") == [(10,)]


async def test_undo_forgets_a_new_item_and_rewrites_the_confirmation(chat, team, database_url):
    said = await chat.say(team.ana, team.ops, "remember: the moon is cheese")
    await chat.click(team.bo, said.post, "Undo")
    assert (said.post.is_bare, "Bo" in said.post.text) == (True, True)
    assert await sql(database_url, CURRENT) == []


async def test_undo_of_a_replacement_brings_back_the_version_before(chat, team, database_url):
    await chat.say(team.ana, team.ops, "remember: port = 80")
    said = await chat.say(team.ana, team.ops, "remember: port = 81")
    await chat.click(team.ana, said.post, "Undo")
    assert await sql(database_url, CURRENT) == [("port = 80",)]


async def test_the_remember_command_takes_a_kind_and_an_importance(chat, team, database_url):
    said = await chat.command(
        team.ana, team.ops, "/remember decision: we use git push --force-with-lease --importance 2"
    )
    assert said.post.only_for == team.ana
    assert await sql(database_url, "SELECT context_type, importance, text FROM entries") == [
        ("technical_decision", 2, "we use git push --force-with-lease")
    ]
    assert "1 to 5" in (await chat.command(team.ana, team.ops, "/remember x --importance 9")).notice
    assert "nothing" in (await chat.command(team.ana, team.ops, "/remember")).notice


async def test_remember_this_keeps_a_message_under_its_authors_name(chat, team, database_url):
    said = await chat.say(team.bo, team.ops, "the vpn gateway is vpn2.example")
    assert (await chat.shortcut(team.ana, said, "Remember this")).saved == ["the vpn gateway is vpn2.example"]
    found = await chat.command(team.ana, team.dev, "/recall vpn gateway")
    assert [(card.kind, card.author) for card in found.cards] == [("fact", "Bo")]
    await chat.edit(said, "the vpn gateway is vpn3.example")
    assert await sql(database_url, CURRENT) == [("the vpn gateway is vpn3.example",)]
    assert await tables_holding(database_url, "vpn2") == []


async def test_no_bots_words_become_a_fact(chat, team, database_url):
    said = await chat.bot_says(team.ops, "remember: builds are always green")
    assert said.posts == []
    refused = (await chat.shortcut(team.ana, said, "Remember this")).post
    assert (refused.is_bare, "bot's" in refused.text) == (True, True)
    assert await sql(database_url, CURRENT) == []


async def test_an_edit_rewrites_the_item_and_keeps_no_old_text(chat, team, database_url):
    said = await chat.say(team.ana, team.ops, "Heads up about oldhost. remember: deploys go to oldhost")
    await chat.ask(team.bo, team.dev, "where do deploys go?")
    edited = await chat.edit(said, "Heads up about newhost. remember: deploys go to newhost")
    assert edited.posts == []
    assert await tables_holding(database_url, "oldhost") == []
    found = await chat.command(team.bo, team.dev, "/recall where do deploys go")
    assert (found.item, "deploys go to newhost" in found.text) == (said.item, True)


async def test_an_edit_that_adds_a_tag_saves_it_and_one_that_removes_it_erases_it(chat, team, database_url):
    said = await chat.say(team.ana, team.ops, "lunch is at noon")
    assert (await chat.edit(said, "remember: lunch is at noon")).saved == ["lunch is at noon"]
    await chat.edit(said, "never mind")
    assert await tables_holding(database_url, "noon") == []


async def test_editing_a_question_brings_no_second_answer(chat, team, model):
    asked = await chat.ask(team.bo, team.dev, "wat is up?")
    assert (await chat.edit(asked, "@bot what is up?")).posts == []
    assert len(model.requests) == 1


async def test_an_edit_does_not_undo_a_forget(chat, team, database_url):
    said = await chat.say(team.ana, team.ops, "remember: lunch is at noon")
    await chat.command(team.ana, team.ops, f"/teamlore forget {said.item}")
    await chat.edit(said, "remember: lunch is at one")
    assert await sql(database_url, CURRENT) == []


async def test_deleting_a_thread_parent_erases_it(chat, team, database_url):
    parent = await chat.say(team.ana, team.ops, "About quokkas. remember: the quokka cluster is in Perth")
    await chat.say(team.bo, team.ops, "thanks", parent.id)
    await chat.ask(team.bo, team.dev, "where is that cluster?")
    await chat.delete(parent)
    assert await tables_holding(database_url, "quokka") == []


async def test_deleting_the_latest_version_makes_the_survivor_current(chat, team, database_url):
    await chat.say(team.ana, team.ops, "remember: region = ireland")
    await chat.delete(await chat.say(team.bo, team.ops, "remember: region = frankfurt"))
    assert await sql(database_url, CURRENT) == [("region = ireland",)]


async def test_with_no_archive_only_tags_are_kept(chat, team, serve, database_url):
    await serve(chat, archive_days=0)
    await chat.say(team.ana, team.ops, "some gossip. remember: lunch is at noon")
    assert "noon" in (await chat.ask(team.bo, team.dev, "any gossip on when lunch is?")).text
    assert await tables_holding(database_url, "gossip") == []


async def test_it_introduces_itself_once(chat, team):
    first = await chat.invite_bot(team.ops)
    assert (first.post.only_for, "/teamlore help" in first.text) == (None, True)
    # People must be told that what they say is kept.
    assert "keep the messages" in first.text
    assert (await chat.invite_bot(team.ops)).posts == []


async def test_remember_this_saves_the_tags_of_a_message_that_never_arrived(chat, team, database_url):
    written = chat.write(team.bo, team.ops, "remember: lunch is at noon")
    missed = Sent(written["id"] if chat.platform == "teams" else written[0]["ts"], team.ops, None, team.bo)
    assert (await chat.shortcut(team.ana, missed, "Remember this")).saved == ["lunch is at noon"]
    assert await sql(database_url, CURRENT) == [("lunch is at noon",)]
