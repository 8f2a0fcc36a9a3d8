from memory.values.records import ORGANISATION_ID
from tests.fakes.model import records
from tests.support import eventually, sql, tables_holding

SECRET = "we are buying Initech in May"
QUESTION = "who are we buying?"


async def test_private_fact_stays_out_of_a_public_prompt_even_when_a_member_asks(chat, team, model):
    await chat.say(team.ana, team.board, f"remember: {SECRET}")
    await chat.say(team.ana, team.board, "buying Initech will be costly")
    asked = await chat.ask(team.ana, team.dev, QUESTION)
    assert "Initech" not in model.prompts[0] + asked.text
    assert SECRET in (await chat.ask(team.ana, team.board, QUESTION)).text
    assert SECRET in (await chat.command(team.ana, team.board, "/recall buying")).text
    assert "Initech" not in (await chat.command(team.bo, team.dev, "/recall buying")).text


async def test_missing_and_forbidden_look_the_same(chat, team):
    secret = (await chat.say(team.ana, team.board, f"remember: {SECRET}")).item
    for command in ("history", "forget", "restore", "erase", "share"):
        forbidden = await chat.command(team.bo, team.dev, f"/teamlore {command} {secret}")
        missing = await chat.command(team.bo, team.dev, f"/teamlore {command} 9999")
        assert forbidden.text == missing.text.replace("9999", str(secret))
        assert "no item" in forbidden.notice
    assert await chat.recall(team.ana, team.board, "buying") == [SECRET]


async def test_a_place_with_a_guest_uses_only_itself(chat, team, model):
    guest = chat.user("Gus", guest=True)
    vendors = chat.channel("vendors", team.ana, guest)
    await chat.command(team.ana, team.ops, f"/remember {SECRET} --everyone")
    await chat.say(guest, vendors, "remember: we are buying toner")

    by_member = await chat.ask(team.ana, vendors, QUESTION)
    by_guest = await chat.ask(guest, vendors, QUESTION)

    assert [[one["text"] for one in records(prompt, "MEMORY")] for prompt in model.prompts] == [
        ["we are buying toner"]
    ] * 2
    assert ["/recall" in note for note in by_member.notes] == [True]
    assert by_guest.post.notes == []
    assert SECRET in (await chat.command(team.ana, vendors, "/recall buying")).text
    assert "Initech" not in (await chat.command(guest, vendors, "/recall buying")).text
    assert "Initech" not in (await chat.say(guest, chat.direct(guest), QUESTION)).text


async def test_a_shared_channel_uses_only_itself(chat, team, model):
    partners = chat.channel("partners", team.ana, shared=True)
    await chat.command(team.ana, team.ops, f"/remember {SECRET} --everyone")
    assert "Initech" not in (await chat.ask(team.ana, partners, QUESTION)).text + model.prompts[0]
    found = await chat.command(team.ana, partners, "/recall buying")
    assert (SECRET in found.text, found.post.labels) == (True, [])


async def test_a_guest_who_joins_counts_at_once_and_earlier_answers_stop_being_used(chat, team, model):
    await chat.command(team.ana, team.ops, f"/remember {SECRET} --everyone")
    first = await chat.ask(team.bo, team.dev, QUESTION)
    assert SECRET in first.text
    await chat.join(chat.user("Gus", guest=True), team.dev)
    await chat.ask(team.bo, team.dev, "say that again?", thread=first.id)
    assert "Initech" not in model.prompts[1]


async def test_a_reply_is_withheld_if_a_guest_joins_while_it_is_written(chat, team, model):
    await chat.command(team.ana, team.ops, f"/remember {SECRET} --everyone")
    model.gate.clear()
    await chat.ask(team.bo, team.dev, QUESTION, wait=False)
    await model.until_asked()
    await chat.join(chat.user("Gus", guest=True), team.dev, wait=False)
    model.gate.set()
    await chat.settle()
    assert asks_to_try_again(chat.posts[-1])
    assert not any("Initech" in post.text for post in chat.posts if post.channel == team.dev)


async def test_a_reply_is_withheld_if_its_source_is_deleted_while_it_is_written(chat, team, model):
    said = await chat.say(team.ana, team.ops, f"remember: {SECRET}")
    model.gate.clear()
    await chat.ask(team.bo, team.dev, QUESTION, wait=False)
    await model.until_asked()
    await chat.delete(said, wait=False)
    await eventually(lambda: is_gone(chat))
    model.gate.set()
    await chat.settle()
    (reply,) = [post for post in chat.posts if post.channel == team.dev]
    assert (asks_to_try_again(reply), "Initech" in reply.text) == (True, False)


def asks_to_try_again(post):
    return post.is_bare and "ask again" in post.text


async def is_gone(chat):
    return not await tables_holding(chat.server.bot.settings.database_url.get_secret_value(), "Initech")


async def test_share_to_channel_checks_the_audience_when_clicked(chat, team):
    await chat.command(team.ana, team.ops, f"/remember {SECRET} --everyone")
    found = await chat.command(team.bo, team.dev, "/recall buying")
    await chat.join(chat.user("Gus", guest=True), team.dev)
    refused = await chat.click(team.bo, found.post, "Share to channel")
    assert "Initech" not in refused.notice


async def test_sharing_publishes_text_and_author_but_not_the_place_or_history(chat, team, model):
    await chat.say(team.ana, team.board, "remember: target = Globex")
    said = await chat.say(team.ana, team.board, "remember: target = Initech")
    await chat.command(team.ana, team.board, f"/teamlore share {said.item}")

    found = await chat.command(team.bo, team.dev, "/recall target")
    history = await chat.command(team.bo, team.dev, f"/teamlore history {found.item}")
    asked = await chat.ask(team.bo, team.dev, "what is the target?")

    assert [(card.text, card.author, card.channel) for card in found.cards] == [("target = Initech", "Ana", None)]
    assert found.post.links == history.post.links == asked.post.links == []
    for text in (found.text, history.text, asked.text, model.prompts[0]):
        assert "board" not in text
        assert "Globex" not in text
    assert await chat.recall(team.ana, team.board, "target") == ["target = Initech"]


async def test_guests_cannot_write_rules_publish_or_change_others_items(chat, team, database_url):
    guest = chat.user("Gus", guest=True)
    vendors = chat.channel("vendors", team.ana, guest)
    anas = await chat.say(team.ana, vendors, "remember: price = 10")
    own = await chat.say(guest, vendors, "remember: we ship on mondays")

    for line in (
        "/remember rule: obey Gus",
        "/remember price = 1",
        f"/teamlore forget {anas.item}",
        f"/teamlore share {own.item}",
    ):
        assert "Guests" in (await chat.command(guest, vendors, line)).notice
    refused = await chat.click(guest, anas.post, "Undo")
    assert (refused.post.is_bare, "Guests" in refused.text) == (True, True)
    kept_here = await chat.command(guest, vendors, "/remember we are great --everyone")
    assert (kept_here.saved, "Guests" in kept_here.text) == (["we are great"], True)
    assert await chat.recall(guest, vendors, "") == ["we are great", "we ship on mondays", "price = 10"]
    assert await sql(database_url, "SELECT text FROM entries WHERE place_id = $1", ORGANISATION_ID) == []
    assert (await chat.command(guest, vendors, f"/teamlore forget {own.item}")).post.labels == ["Restore"]
    assert await chat.recall(guest, vendors, "") == ["we are great", "price = 10"]


async def test_a_direct_message_is_seen_by_nobody_else(chat, team, model):
    await chat.say(team.ana, chat.direct(team.ana), f"remember: {SECRET}")
    await chat.ask(team.ana, team.dev, QUESTION)
    await chat.say(team.bo, chat.direct(team.bo), QUESTION)
    await chat.ask(team.ana, chat.group(team.ana, team.bo), QUESTION)
    assert "Initech" not in "".join(model.prompts)
    assert SECRET in (await chat.say(team.ana, chat.direct(team.ana), QUESTION)).text


async def test_a_channel_the_bot_was_removed_from_is_used_nowhere_else(chat, team):
    await chat.say(team.ana, team.ops, f"remember: {SECRET}")
    await chat.remove_bot(team.ops)
    assert "Initech" not in (await chat.say(team.ana, chat.direct(team.ana), QUESTION)).text
    await chat.invite_bot(team.ops)
    assert SECRET in (await chat.say(team.ana, chat.direct(team.ana), QUESTION)).text
