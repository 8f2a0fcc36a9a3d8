"""What the release stored opens whole, with its waiting jobs and the buttons in its old posts still working."""

import json
from collections import defaultdict
from contextlib import AsyncExitStack

import pytest

from tests import releases
from tests.installation import Installation, RemoteSlack, RemoteTeams
from tests.released_life import ERASED, GONE, PRIVATE, RETRY, Life, Team, live
from tests.scenarios.scripts import Script
from tests.support import Api, postgres_program, tables_holding

# Ranking may be tuned, and the size of a boot response follows its fields.
_MAY_DIFFER = ("score", "tokens")
_LABELS = {
    *("Undo", "Edit", "Wrong", "Save", "Forget it", "Restore", "Replace", "Both true", "Different failure"),
    *("Done", "Reopen", "Accept", "Not relevant", "No warnings here", "Share to channel", "Erase it all"),
}


@pytest.fixture
def release(tmp_path):
    return releases.unpack_or_skip(releases.RELEASE, tmp_path / "release")


async def test_a_data_folder_a_database_and_an_export_made_by_the_release_open_whole(
    release, fake_slack, fake_teams, model, http, new_database, tmp_path
):
    """One test, because the release's life is slow to make and xdist would make it again for each."""
    api, chats = Api(http, None), (RemoteSlack(fake_slack.fake, http), RemoteTeams(fake_teams.fake, http))
    life = Life([Team(chat, api) for chat in chats], api)
    settings = {"context_api_key": Api.KEY, **model.settings, **fake_slack.settings, **fake_teams.settings}
    home, external = tmp_path / "data", await new_database("template0")

    def present(**store):
        return Installation(releases.CHECKOUT, settings | store)

    async with AsyncExitStack() as browsers:
        released = Installation(release, settings | {"home": home})
        fake_teams.fake.tells_channel_types = True
        # The release's app didn't ask for it.
        fake_teams.fake.permissions.remove("ChannelMember.Read.Group")
        async with released.serve() as server:
            await live(life, server, model, browsers)
            fake_teams.fake.tells_channel_types = False
            # The jobs are held, so that the store can be compared before they change it.
            await server.reschedule("due_at + interval '1 day'")
            life.export = await released.run("export")
            dump = await postgres_program("pg_dump", server.dsn)
        await postgres_program("psql", "--set=ON_ERROR_STOP=1", external, stdin=dump)
        # The two erased items, and the private one on Teams.
        assert [status for status, _ in life.answers.values() if status != 200] == [404] * 3
        assert all(body["count"] for read, (_, body) in life.answers.items() if "/search" in read)
        assert {label for chat in chats for post in chat.posts for label in post.labels} == _LABELS

        await opens_whole(life, present(home=home), model)
        await opens_whole(life, present(database_url=external), model)

        (backup := tmp_path / "export.jsonl").write_text(life.export)
        await (restored := present(home=tmp_path / "empty")).run("import", backup)
        await opens_whole(life, restored, model, imported=True)


async def opens_whole(life, installation, model, *, imported=False):
    life.rewind_platforms()
    async with installation.serve() as server:
        life.connect(server)
        holds_every_record(await installation.run("export"), life.export)
        await server.until_embedded(life.api.http)
        answers = await life.read_api()
        for read, answer in life.answers.items():
            assert like(answers[read], answer) == like(answer, answer), read
        await life.each(private_stays_private, model)
        # An export holds neither the queue nor sessions.
        if not imported:
            await life.each(the_web_session_goes_on)
            script = Script(model)
            script.retries = True
            script.finds("decision", "We use uplot for the graphs", "go with uplot")
            await waiting_jobs_finish_once(life, installation, server)
        await life.each(what_was_kept_out_stays_out)
        assert {word: await tables_holding(server.dsn, word) for word in GONE} == {word: [] for word in GONE}
        for buttons in (undo_and_restore, corrections, choices, tasks_and_handoffs, warnings, sharing, erasing):
            await life.each(buttons)
        assert await server.jobs("state = 'parked'") == 0
        await server.until_embedded(life.api.http)
        await doctor_passes(installation, model)


def like(value, released):
    """A value without the fields that have been added since the release."""
    if isinstance(value, dict) and isinstance(released, dict):
        # The release left a doubt out of lists that had no query. One that it gave must still be there.
        released = {name: one for name, one in released.items() if (name, one) != ("possibly_outdated_by", None)}
        return {
            name: like(value[name], released[name]) for name in released if name in value and name not in _MAY_DIFFER
        }
    if isinstance(value, list) and isinstance(released, list) and len(value) == len(released):
        return [like(*pair) for pair in zip(value, released, strict=True)]
    return value


def holds_every_record(export, released_export):
    def by_type(text):
        header, *records, _ = map(json.loads, text.splitlines())
        grouped = defaultdict(list, last_ids=[header["last_ids"]])
        for record in records:
            grouped[record["type"]].append(record)
        return grouped

    now = by_type(export)
    for kind, records in by_type(released_export).items():
        kept = [{name: record[name] for name in records[0] if name in record} for record in now[kind]]
        if kind == "person":
            # A server has listed the workspace since, and so knows more people.
            kept = [one for one in kept if one["id"] in {record["id"] for record in records}]
        assert sorted(kept, key=json.dumps) == sorted(records, key=json.dumps), kind


async def private_stays_private(team, model):
    path = f"/context/{team.items['private']}"
    keys = (team.keys[team.ana], team.keys[team.bo], Api.KEY)
    # Without its roster, no key reaches a private channel of Teams.
    sees = [team.chat.platform == "slack", False, False]
    assert [(await team.api.call("GET", path, key))[0] for key in keys] == [200 if one else 404 for one in sees]
    assert [PRIVATE in await team.api.found(PRIVATE, key) for key in keys] == sees
    inside = await team.chat.ask(team.ana, team.board, "who is the acquisition target?")
    assert "Initech" in inside.text
    question, asked = f"who is the acquisition target, {team.chat.platform} people?", len(model.prompts)
    assert "Initech" not in (await team.chat.ask(team.ana, team.channel("lobby"), question)).post.text
    assert {"Initech" in prompt for prompt in model.prompts[asked:] if question in prompt} == {False}


async def the_web_session_goes_on(team):
    assert "stg_eu3" in await team.browser.text(f"/items/{team.items['versioned']}")


async def waiting_jobs_finish_once(life, installation, server):
    slack = life.teams[0]
    before = {team: len(team.chat.posts) for team in life.teams}

    def posted(team, name):
        """The buttons of each new post in that thread."""
        new = {id(post) for post in team.chat.posts[before[team] :]}
        return [post.labels for post in team.posts_under(team.said[name]) if id(post) in new]

    # The day is given back, and the dead process's leases run out. What the present code scheduled stays.
    held = "due_at > now() + interval '12 hours'"
    await server.reschedule(f"CASE WHEN {held} THEN due_at - interval '1 day 20 seconds' ELSE due_at END")
    await server.settle()
    assert posted(slack, "unconfirmed") == [["Undo"]]
    for team in life.teams:
        # The answer, the tag's confirmation, and the confirmation that Undo rewrote.
        assert posted(team, "lunch") == [["Wrong", "Helpful", "Not helpful"], ["Undo"], []]
        assert (await team.history("to undo"))["forgotten"]
        dessert = await team.get("/context", feature_name="canteen", context_type="reference", context_key="dessert")
        assert (await team.get(f"/context/{dessert['id']}/history"))["count"] == 1
        assert posted(team, "unread") == []

    await server.reschedule("now()")
    await server.settle()
    for team in life.teams:
        assert posted(team, "unread") == [["Undo", "Edit"]]
        (decision,) = (await team.found("", channel=team.channel("charts"))).values()
        assert (decision["context_type"], decision["inferred"]) == ("technical_decision", True)

    assert (posted(slack, "parked"), await server.jobs("state = 'parked'")) == ([], 1)
    await installation.run("retry")
    await server.settle()
    assert posted(slack, "parked") == [["Undo"]]
    assert [len(team.chat.posts) - before[team] for team in life.teams] == [6, 4]


async def what_was_kept_out_stays_out(team):
    """Each is offered again: by an edit, by the platform's retry, and in the channel that is paused."""
    await team.chat.edit(team.said["erased"], f"{ERASED}!")
    await team.chat.send(team.deleted)
    await team.chat.say(team.bo, team.channel("paused"), "remember: the numbat is still off the record")
    assert (await team.api.call("GET", f"/context/{team.items['erased']}", team.keys[team.ana]))[0] == 404


async def press(team, post, label, user=None, **typed):
    return await team.chat.click(user or team.ana, team.posts[post], label, **typed)


async def content(team, name):
    return (await team.current(name))["context_data"]["content"]


async def undo_and_restore(team):
    await press(team, "versioned", "Undo")
    assert "stg_eu2" in await content(team, "versioned")
    for name, label, forgotten in (("mistake", "Undo", True), ("copy", "Undo", True), ("forgotten", "Restore", False)):
        assert (await team.history(name))["forgotten"] != forgotten
        await press(team, name, label)
        assert (await team.history(name))["forgotten"] == forgotten


async def corrections(team):
    await press(team, "form", "Save", team.bo, form="the wifi is called Beacon")
    assert await content(team, "wifi") == "the wifi is called Beacon"
    for post, label, name, text in (
        ("answer", "Wrong", "wifi", "the wifi is called Lighthouse again"),
        ("decision", "Edit", "decision", "label jobs use SQS FIFO"),
    ):
        form = (await press(team, post, label, team.bo)).post
        await team.chat.click(team.bo, form, "Save", form=text)
        assert await content(team, name) == text


async def choices(team):
    async def doubts(query, *names):
        """For each that is found, the item that seems to outdate it."""
        found = await team.found(query)
        return {name: found[team.items[name]]["possibly_outdated_by"] for name in names if team.items[name] in found}

    for matter, query, label, left in (
        ("retro", "sprint retro", "Replace", ["new retro"]),
        ("limit", "upload limit", "Both true", ["old limit", "new limit"]),
    ):
        old, new = f"old {matter}", f"new {matter}"
        assert await doubts(query, old, new) == {old: team.items[new], new: None}
        await press(team, new, label, team.bo)
        assert await doubts(query, old, new) == dict.fromkeys(left)

    assert len(await team.found("kafka spot", context_type="failure", channel=team.channel("infra"))) == 1
    await press(team, "repeat", "Different failure", team.bo)
    assert len(await team.found("kafka spot", context_type="failure", channel=team.channel("infra"))) == 2


async def tasks_and_handoffs(team):
    for name, label, user, done in (
        ("task", "Done", team.bo, True),
        ("closed task", "Reopen", team.ana, False),
        ("handoff", "Accept", team.bo, True),
    ):
        assert (await team.current(name))["done"] != done
        await press(team, name, label, user)
        assert (await team.current(name))["done"] == done


async def warnings(team):
    await press(team, "warning", "Not relevant", team.bo)
    assert team.posts["warning"].labels == []
    assert "Not relevant" in (await team.chat.say(team.bo, team.channel("infra"), RETRY)).post.labels
    await press(team, "second warning", "No warnings here", team.bo)
    assert (await team.chat.say(team.bo, team.channel("infra"), RETRY)).posts == []


async def sharing(team):
    shared = (await press(team, "recall", "Share to channel", team.bo)).post
    assert (shared.channel, shared.only_for, "Lighthouse" in shared.text) == (team.channel("office"), None, True)


async def erasing(team):
    await press(team, "second form", "Forget it", team.bo)
    assert (await team.history("wifi"))["forgotten"]
    assert (await team.current("by Cy"))["author"] == "Cy"
    await press(team, "erase Cy", "Erase it all", team.cy)
    assert (await team.api.call("GET", f"/context/{team.items['by Cy']}/history", team.keys[team.ana]))[0] == 404


async def doctor_passes(installation, model):
    reading, model.reading = model.reading, "ok"
    await installation.run("doctor")
    model.reading = reading
