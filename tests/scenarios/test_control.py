"""Keeping things out and taking things out: secrets, pauses, the allow-list, erasure in bulk and the model's limits."""

import json

from memory.queue import inbox
from memory.text.masking import MASK, NOTICE
from tests.support import dump, sql, tables_holding, teamlore

TOKEN = "ghp_" + "q7Zk2Lw9" * 5


async def test_a_secret_reaches_no_table_embedder_or_model_and_its_author_is_told(
    serve, chat, team, model, database_url
):
    await sql(database_url, "DELETE FROM embedding_models")
    await serve(chat, embedding_url=model.url, embedding_model="bag-32")
    # Finished jobs and replies lose their text, so the test keeps a copy of all that was ever in them.
    await sql(database_url, "CREATE TABLE seen (payload text)")
    for table in ("inbox", "outbox"):
        await sql(
            database_url,
            f"""CREATE FUNCTION copy_{table}() RETURNS trigger LANGUAGE plpgsql
                AS 'BEGIN INSERT INTO seen VALUES (NEW.payload); RETURN NULL; END'""",
        )
        await sql(
            database_url, f"CREATE TRIGGER c AFTER INSERT ON {table} FOR EACH ROW EXECUTE FUNCTION copy_{table}()"
        )
    saved = await chat.say(team.ana, team.ops, f"remember: the deploy token is {TOKEN}")
    root = await chat.say(team.bo, team.ops, "the database is at postgres://app:hunter2@db.example/app")
    await chat.edit(await chat.say(team.bo, team.ops, "one moment", root.id), f"try {TOKEN}")
    await chat.ask(team.ana, team.ops, f"is the deploy token {TOKEN}?", thread=root.id)
    await chat.command(team.ana, team.ops, f"/recall {TOKEN}")
    await chat.rest()

    assert (saved.saved, saved.notes) == ([f"the deploy token is {MASK}"], [NOTICE])
    assert f"app:{MASK}@db.example" in model.prompts[-1]
    assert "seen" in await tables_holding(database_url, MASK)
    for secret in (TOKEN, "hunter2"):
        assert await tables_holding(database_url, secret) == []
        assert secret not in json.dumps([model.requests, model.readings, model.embedded])
    assert any(MASK in text for text in model.embedded)


async def test_a_password_that_slack_took_for_a_mail_address_is_masked(slack, database_url):
    ana = slack.user("Ana")
    (event,) = slack.write(ana, slack.channel("ops", ana), "")
    await slack.events(event | {"text": "remember: postgres://app:<mailto:hunter2@db.example|hunter2@db.example>/app"})
    await slack.settle()
    assert await sql(database_url, "SELECT text FROM entries") == [(f"postgres://app:{MASK}@db.example/app",)]


async def test_the_api_masks_and_says_so(api):
    body = {"feature_name": "ci", "context_type": "reference", "context_key": "k", "context_data": {"content": TOKEN}}
    _, done = await api.call("POST", "/context", body=body)
    assert "secret" in done["warning"]
    assert (await api.get(f"/context/{done['id']}"))["context_data"] == {"content": MASK}


async def test_what_is_said_during_a_pause_is_never_kept_or_read_back(chat, team, model, database_url):
    chat.fake.graph_allowed = True
    root = await chat.say(team.ana, team.ops, "remember: the gate code is 1234")
    paused = await chat.command(team.ana, team.ops, "/teamlore pause")
    assert (paused.post.only_for, "Ana" in paused.text, "/teamlore resume" in paused.text) == (None, True, True)
    during = await chat.say(team.bo, team.ops, "the Initech offer is low", root.id)
    for refused in (
        await chat.say(team.bo, team.ops, "remember: Initech pays late"),
        await chat.command(team.bo, team.ops, "/remember Initech pays late"),
        await chat.command(team.bo, team.ops, "/handoff"),
    ):
        assert (refused.post.is_bare, "/teamlore resume" in refused.text) == (True, True)
    assert "1234" in (await chat.ask(team.bo, team.ops, "what is the gate code at Initech?")).text
    assert (await chat.say(team.bo, team.dev, "remember: lunch is at noon")).saved == ["lunch is at noon"]

    await chat.ask(team.bo, team.ops, "resume")
    await chat.edit(during, "the Initech offer is very low")
    await chat.say(team.bo, team.ops, "the gate sticks", root.id)
    await chat.ask(team.ana, team.ops, "what is up with the gate?", thread=root.id)
    await chat.rest()
    assert "the gate sticks" in model.prompts[-1]
    assert "Initech" not in model.prompts[-1] + json.dumps(model.readings)
    assert await tables_holding(database_url, "Initech") == []


async def test_a_guest_cannot_pause(chat, team):
    guest = chat.user("Gus", guest=True)
    vendors = chat.channel("vendors", team.ana, guest)
    assert "Guests" in (await chat.command(guest, vendors, "/teamlore pause")).notice
    assert (await chat.say(team.ana, vendors, "remember: lunch is at noon")).saved == ["lunch is at noon"]


async def test_only_listed_channels_and_direct_chats_are_served(serve, chat, team, database_url):
    await serve(chat, channels=f"#Ops, {team.board}")
    for channel in (team.ops, team.board, chat.direct(team.ana)):
        assert (await chat.say(team.ana, channel, f"remember: {channel} is listed")).saved == [f"{channel} is listed"]
    assert (await chat.say(team.ana, team.dev, "remember: Initech is late")).posts == []
    assert (await chat.say(team.ana, team.dev, "Initech is very late")).posts == []
    assert "TEAMLORE_CHANNELS" in (await chat.ask(team.ana, team.dev, "is Initech late?")).text
    assert await tables_holding(database_url, "Initech") == []


async def test_erasing_a_person_takes_all_they_wrote_and_nothing_else(serve, chat, team, model, database_url):
    chat.fake.graph_allowed = True
    await serve(chat, admins=team.ana)
    await chat.say(team.ana, team.ops, "remember: gate = 1234")
    await chat.say(team.bo, team.ops, "remember: gate = Initech-9 --everyone")
    await chat.command(team.bo, team.dev, "/remember the Initech contact is Zed")
    thread = await team.discuss(team.ops, "We need a courier.", "I propose we use Initech for parcels.", "Agreed.")
    await chat.rest()
    await chat.ask(team.ana, team.ops, "handoff", thread=thread[0].id)
    await chat.ask(team.ana, team.dev, "who is the contact?")
    # As when the archive has expired, and only what was made from it is left.
    await sql(database_url, "DELETE FROM entries WHERE role = 'chat' AND text LIKE '%propose%'")
    assert "Initech" in await dump(database_url)

    assert "admin" in (await chat.command(team.bo, team.ops, "/teamlore erase @Ana")).notice
    offer = await chat.command(team.ana, team.ops, "/teamlore erase @Bo")
    assert "Bo" in (await chat.click(team.ana, offer.post, "Erase it all")).notice
    assert "Initech" not in await dump(database_url)
    assert "1234" in (await chat.command(team.ana, team.ops, "/recall gate")).text

    await chat.ask(team.ana, team.ops, "which courier?", thread=thread[0].id)
    await chat.rest()
    assert "Initech" not in model.prompts[-1] + await dump(database_url)
    assert (await chat.say(team.bo, team.ops, "remember: I am back")).saved == ["I am back"]


async def test_a_deleted_channel_is_erased(chat, team, database_url):
    await chat.say(team.ana, team.ops, "remember: Initech pays late --everyone")
    await chat.say(team.ana, team.ops, "Initech has called twice")
    await chat.say(team.ana, team.dev, "remember: lunch is at noon")
    assert "Initech" in (await chat.ask(team.bo, team.dev, "which customer pays late?")).text
    late = chat.write(team.ana, team.ops, "remember: Initech is gone")
    await chat.delete_channel(team.ops, told_in=team.dev)
    await (chat.events(*late) if chat.platform == "slack" else chat.deliver(late))
    await chat.settle()
    assert "Initech" not in await dump(database_url)
    assert await tables_holding(database_url, "lunch") == ["entries", "versions"]


async def test_erasing_an_item_reaches_the_parked_command_that_saved_it(chat, team, database_url, monkeypatch):
    with monkeypatch.context() as patch:
        finish = inbox.finish

        async def park_commands(session, jobs):
            for job in jobs:
                await (inbox.park(session, job, "died") if "Initech" in job.payload else finish(session, [job]))

        patch.setattr(inbox, "finish", park_commands)
        saved = await chat.command(team.ana, team.ops, "/remember Initech pays late")
    assert "inbox" in await tables_holding(database_url, "Initech")
    await chat.command(team.ana, team.ops, f"/teamlore erase {saved.item}")
    assert "Initech" not in await dump(database_url)


async def test_the_operator_erases_and_reads_the_audit_trail(slack, database_url):
    ana, bo = slack.user("Ana"), slack.user("Bo")
    await slack.say(ana, slack.channel("ops", ana), "remember: Initech pays late")
    await slack.say(bo, slack.channel("dev", bo, private=True), "remember: Globex pays early")
    assert "--yes" in (await teamlore("erase", "--person", "ana", database_url=database_url)).err
    assert await tables_holding(database_url, "Initech") != []
    for target in (("--person", "ana"), ("--channel", "#dev")):
        assert (await teamlore("erase", *target, "--yes", database_url=database_url)).code == 0
    assert await tables_holding(database_url, " pays ") == []
    trail = map(json.loads, (await teamlore("audit", "--since", "1d", database_url=database_url)).out.splitlines())
    assert [(change["action"], change["place"]) for change in trail] == [
        ("saved", "ops"),
        ("saved", "dev"),
        ("erased all by slack:T1:UANA", None),
        ("erased the place", "dev"),
    ]


async def test_past_the_limits_answers_come_from_memory(serve, fake_slack, model, database_url):
    await serve(chat := fake_slack, model_calls_per_minute=2, daily_tokens=4 * 120)
    ana, bo = chat.user("Ana"), chat.user("Bo")
    await chat.say(ana, ops := chat.channel("ops", ana, bo), "remember: the gate code is 1234")

    async def answer(user):
        asked = await chat.ask(user, ops, "what is the gate code?")
        assert asked.shown == ["the gate code is 1234"]
        if not asked.notes:
            return "model"
        (why,) = asked.notes
        return "person" if "2 requests" in why else "day" if "today" in why else why

    assert [await answer(user) for user in (ana, ana, ana, bo)] == ["model", "model", "person", "model"]
    await sql(database_url, "UPDATE model_calls SET at = at - interval '61 seconds'")
    assert [await answer(ana), await answer(bo)] == ["model", "day"]
    await sql(database_url, "UPDATE model_tokens SET day = day - 1")
    assert (await answer(bo), len(model.requests)) == ("model", 5)
