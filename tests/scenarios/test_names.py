"""People who change their name, the names that `from:` knows, and mentions."""

from contextlib import AsyncExitStack

from memory.index import stale
from tests.support import Api, Browser, sql


async def test_a_renamed_person_goes_by_the_new_name(chat, database_url):
    ana, bo = chat.user("Ana"), chat.user("Bo")
    ops = chat.channel("ops", ana, bo)
    await chat.say(ana, ops, "remember: the gate code is 1234")
    await chat.say(bo, ops, "remember: vans use the gate at dock 9876")
    if chat.platform == "slack":
        await chat.change_user(ana, real_name="Anneke", name="anneke")
    else:
        # Teams sends no event. The name comes with whatever they write next.
        chat.fake.users[ana]["name"] = "Anneke"
        await chat.say(ana, ops, "good morning")
    await chat.say(bo, ops, "the plants are watered by @Anneke")
    assert await sql(database_url, "SELECT text FROM entries WHERE text LIKE 'the plants%'") == [
        ("the plants are watered by Anneke",)
    ]
    found = (await chat.command(bo, ops, "/recall gate from:Anneke")).text
    assert ("1234" in found, "Anneke" in found, "9876" in found) == (True, True, False)

    await stale.refresh(chat.server.bot.store.database)
    for name, first, second in (("Anneke", "1234", "9876"), ("Bo", "9876", "1234")):
        found = (await chat.command(bo, ops, f"/recall what did {name} say about the gate?")).text
        assert second not in found[: found.index(first)]


async def test_from_knows_handles_and_display_names_everywhere(chat, serve, http):
    api = Api(http, (await serve(chat, context_api_key=Api.KEY)).url)
    ana, bo = chat.user("Ana"), chat.user("Bo")
    if chat.platform == "slack":
        chat.fake.users[ana] |= {"real_name": "Ana Lima", "name": "a.lima", "profile": {"display_name": "Nita"}}
    else:
        chat.fake.users[ana] |= {
            "name": "Ana Lima",
            "userPrincipalName": "a.lima@acme.example",
            "email": "nita@acme.example",
        }
    ops = chat.channel("ops", ana, bo)
    await chat.say(ana, ops, "remember: the gate code is 1234 --everyone")
    await chat.say(bo, ops, "remember: vans use the gate at dock 9876 --everyone")
    async with AsyncExitStack() as stack:
        web = await Browser.sign_in(stack, chat, bo, chat.direct(bo))
        for name in ("a.lima", "@a.lima", "Nita", "@nita", "@Ana Lima", "lima"):
            for found in (
                (await chat.command(bo, ops, f'/recall gate from:"{name}"')).text,
                " ".join(await api.found("gate", author=name)),
                await web.text(f"/search?q=gate&from={name}"),
            ):
                assert ("1234" in found, "9876" in found) == (True, False), (name, found)
    assert await api.found("gate", author="@") == await api.found("gate", author="nit") == []


async def test_user_groups_and_emoji_are_stored_as_people_read_them(slack):
    ana = slack.user("Ana")
    ops = slack.channel("ops", ana)
    billing, risk = slack.user_group("billing"), slack.user_group("risk")
    sent = await slack.say(ana, ops, "hello")
    text = f"remember: refunds go to <!subteam^{billing}> and chargebacks go to <!subteam^{risk}> :rocket:"
    await slack.change(sent, text=text, edited={"user": ana, "ts": sent.id})
    assert await slack.recall(ana, ops, "chargebacks") == ["refunds go to @billing and chargebacks go to @risk 🚀"]


async def test_a_mention_that_an_edit_adds_is_answered_once(chat):
    ana = chat.user("Ana")
    ops = chat.channel("ops", ana)
    await chat.say(ana, ops, "remember: the gate code is 1234")
    sent, before = await chat.say(ana, ops, "what is the gate code?"), len(chat.posts)
    await chat.edit(sent, "@bot what is the gate code?")
    await chat.edit(sent, "@bot what is the gate code, please?")
    assert ["1234" in post.text for post in chat.posts[before:]] == [True]
