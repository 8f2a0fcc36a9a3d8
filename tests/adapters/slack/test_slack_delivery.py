"""Receiving and posting, with Slack's quirks and failures."""

import asyncio
import json
import time

import pytest

from adapters.settings import Settings
from adapters.slack import manifest
from bot.turn import delivery
from memory.errors import SetupError
from tests.fakes.slack import APP_TOKEN, MANIFEST
from tests.support import eventually, sql, tables_holding

ITEMS = "SELECT text FROM entries WHERE version_id IS NOT NULL ORDER BY id"


@pytest.fixture
def ana(fake_slack):
    return fake_slack.user("Ana")


@pytest.fixture
def dev(fake_slack, ana):
    return fake_slack.channel("dev", ana)


@pytest.mark.parametrize("order", [1, -1])
async def test_message_and_mention_a_retry_and_a_preview_give_one_reply(slack, ana, dev, model, order):
    events = slack.write(ana, dev, "@bot what is at https://wiki.example?")
    envelopes = [slack.envelope(event) for event in events[::order]]
    for envelope in envelopes:
        await slack.deliver(envelope)
    await slack.request(json.dumps(envelopes[0]), {"X-Slack-Retry-Num": "1"})
    message = slack.fake.channels[dev].messages[0]
    previewed = message | {"attachments": [{"title": "Wiki"}]}
    await slack.events(slack.in_channel(dev, subtype="message_changed", message=previewed, previous_message=message))
    await slack.settle()
    await slack.events(slack.in_channel(dev, **slack.fake.channels[dev].messages[-1]))
    await slack.settle()
    assert (len(slack.posts), len(model.requests)) == (1, 1)


@pytest.mark.parametrize("subtype", ["file_share", "thread_broadcast", "me_message"])
async def test_tags_in_peoples_subtypes_are_saved(slack, ana, dev, database_url, subtype):
    root = await slack.say(ana, dev, "hello")
    said = await slack.say(ana, dev, "remember: a < b && c > d", root.id, subtype=subtype)
    assert said.post.thread == root.id
    assert await sql(database_url, ITEMS) == [("a < b && c > d",)]


async def test_an_edit_or_deletion_that_arrives_first_prevails(slack, ana, dev, database_url):
    edited, deleted = (slack.write(ana, dev, f"remember: {word} wombat")[0] for word in ("one", "two"))
    now = edited | {"text": "remember: one koala", "edited": {"ts": slack.fake.ts()}}
    await slack.events(
        slack.in_channel(dev, subtype="message_changed", message=now, previous_message=edited),
        slack.in_channel(dev, subtype="message_deleted", deleted_ts=deleted["ts"]),
        edited,
        deleted,
    )
    await slack.settle()
    assert await sql(database_url, ITEMS) == [("one koala",)]
    assert await tables_holding(database_url, "wombat") == []


async def test_only_requests_that_slack_signed_just_now_are_taken(slack, ana, dev, http, database_url):
    body = json.dumps(slack.envelope(slack.write(ana, dev, "remember: forged")[0]))
    assert (await slack.request(body, secret="guess")).status == 401
    assert (await slack.request(body, age=600)).status == 401
    async with http.post(f"{slack.server.url}/slack/events", data=body) as unsigned:
        assert unsigned.status == 401
    for broken in ("{", '{"type": "event_callback"}', '{"type": "event_callback", "event": {"type": "message"}}'):
        assert (await slack.request(broken)).status == 400
    assert await sql(database_url, "SELECT count(*) FROM inbox") == [(0,)]


async def test_url_verification_and_unknown_events_are_acknowledged(slack):
    challenge = await slack.request('{"type": "url_verification", "challenge": "abc"}')
    assert await challenge.json() == {"challenge": "abc"}
    assert (await slack.request('{"type": "event_callback", "event": {"type": "pin_added"}}')).status == 200


async def test_another_workspaces_events_are_ignored(slack, ana, dev, database_url):
    envelope = slack.envelope(slack.write(ana, dev, "remember: theirs")[0])
    await slack.deliver(envelope | {"authorizations": [{"team_id": "T9"}]})
    assert await sql(database_url, "SELECT count(*) FROM inbox") == [(0,)]


async def test_an_event_that_cannot_be_committed_is_not_acknowledged(slack, ana, dev, database_url):
    body = json.dumps(slack.envelope(slack.write(ana, dev, "remember: precious")[0]))
    await sql(database_url, "ALTER TABLE inbox ADD CONSTRAINT broken CHECK (false)")
    assert (await slack.request(body)).status == 503
    await sql(database_url, "ALTER TABLE inbox DROP CONSTRAINT broken")
    assert (await slack.request(body, {"X-Slack-Retry-Num": "1"})).status == 200
    await slack.settle()
    assert await sql(database_url, ITEMS) == [("precious",)]


async def test_nothing_is_acknowledged_and_dropped_while_auth_test_fails(fake_slack, serve, ana, dev):
    fake_slack.fake.faults["auth.test"] = [503] * 100
    await serve(fake_slack)
    body = json.dumps(fake_slack.envelope(fake_slack.write(ana, dev, "remember: precious")[0]))
    assert (await fake_slack.request(body)).status == 503
    fake_slack.fake.faults.clear()
    assert (await fake_slack.request(body)).status == 200
    await fake_slack.settle()
    assert fake_slack.posts[0].saved == ["precious"]


async def test_oauth_variables_do_not_switch_the_bot_token_off(fake_slack, serve, ana, dev, monkeypatch):
    monkeypatch.setenv("SLACK_CLIENT_ID", "1.2")
    monkeypatch.setenv("SLACK_CLIENT_SECRET", "s")
    await serve(fake_slack)
    assert (await fake_slack.say(ana, dev, "remember: it works")).saved == ["it works"]


@pytest.mark.parametrize(
    ("settings", "cure"),
    [
        ({"slack_bot_token": "xoxb-wrong"}, "Copy SLACK_BOT_TOKEN"),
        ({"slack_signing_secret": None}, "Set SLACK_APP_TOKEN"),
        ({"slack_app_token": "xapp-wrong"}, "connections:write"),
    ],
)
async def test_wrong_credentials_stop_the_start_with_the_cure(fake_slack, serve, settings, cure):
    with pytest.raises(SetupError, match=cure):
        await serve(fake_slack, **settings)


@pytest.mark.parametrize("fault", ["drop", "lose", 429, 500, "internal_error"])
async def test_a_failed_post_arrives_exactly_once(slack, ana, dev, fault):
    slack.fake.faults["chat.postMessage"] = [fault]
    assert (await slack.say(ana, dev, "remember: once")).post.saved == ["once"]


def after_the_next_post(slack, monkeypatch, then):
    post, waiting = slack.server.bot.platforms["slack"].post, [then]

    async def posting(*arguments):
        try:
            return await post(*arguments)
        finally:
            if waiting:
                await waiting.pop()()

    monkeypatch.setattr(slack.server.bot.platforms["slack"], "post", posting)


@pytest.mark.parametrize(("fault", "told"), [("drop", "It is 1234."), ("lose", "held my reply back")])
async def test_a_reply_is_said_to_be_held_back_only_if_it_never_arrived(
    slack, ana, dev, model, database_url, monkeypatch, fault, told
):
    await slack.say(ana, dev, "the gate code is 1234")
    erasing = "UPDATE people SET erased_at = now() WHERE name = 'Ana'"
    after_the_next_post(slack, monkeypatch, lambda: sql(database_url, erasing))
    slack.fake.faults["chat.postMessage"], model.script = [fault], ["It is 1234."]
    (post,) = (await slack.ask(ana, dev, "what is the gate code?")).posts
    assert told in post.text


async def test_a_worker_whose_claim_was_undone_does_not_post_beside_the_next(
    slack, ana, dev, model, database_url, monkeypatch
):
    platform, bot = slack.server.bot.platforms["slack"], slack.server.bot
    still_allowed, post, tries = delivery._still_allowed, platform.post, []
    overtaken = asyncio.Event()

    async def losing_the_claim(*arguments):
        tries.append(asyncio.current_task())
        if len(tries) == 1:
            # As a crash of the database would.
            await sql(database_url, "UPDATE inbox SET lease = NULL, due_at = now() WHERE kind = 'post'")
            return True
        return await still_allowed(*arguments)

    async def slowly(*arguments):
        if asyncio.current_task() is tries[0]:
            bot.wake.set()
            await overtaken.wait()
        try:
            return await post(*arguments)
        finally:
            overtaken.set()

    monkeypatch.setattr(delivery, "_still_allowed", losing_the_claim)
    monkeypatch.setattr(platform, "post", slowly)
    before = len(slack.posts)
    await slack.ask(ana, dev, "hm?")
    await asyncio.wait(tries)
    assert (len(tries), len(slack.posts) - before) == (2, 1)


async def test_a_long_answer_arrives_whole_at_one_post_a_second(slack, ana, dev, model):
    slack.fake.one_post_a_second = True
    model.script = ["```\n" + "\n".join(f"if a < {number}: pass" for number in range(900)) + "\n```"]
    asked = await slack.ask(ana, dev, "show me")
    assert asked.text.count(": pass") == 900
    sections = [block["text"]["text"] for post in asked.posts for block in post.raw["blocks"] if "text" in block]
    assert all(section.count("```") == 2 for section in sections)


async def test_a_slow_answer_shows_a_reaction_until_it_is_ready(slack, ana, dev, model):
    model.gate.clear()
    asked = await slack.ask(ana, dev, "hm?", wait=False)
    assert await eventually(lambda: list(slack.fake.reactions)) == [(asked.id, "eyes")]
    model.gate.set()
    await slack.settle()
    assert slack.fake.reactions == []


async def test_commands_work_where_the_bot_is_not_a_member(slack, ana, dev):
    elsewhere = slack.channel("elsewhere", ana, private=True, bot=False)
    assert (await slack.command(ana, elsewhere, "/remember the safe is blue")).saved == ["the safe is blue"]
    assert "blue" in (await slack.command(ana, elsewhere, "/recall safe")).text
    assert "blue" not in (await slack.ask(ana, dev, "what colour is the safe?")).text


async def test_an_invitation_reads_the_last_ninety_days_without_posting_more(slack, ana, database_url):
    channel = slack.channel("history", ana, bot=False)

    def write(text, days, thread=None, **fields):
        return slack.write(ana, channel, text, thread, ts=f"{time.time() - days * 86400:.6f}", **fields)[0]["ts"]

    write("too old", 100)
    root = write("a thread", 30)
    for number in range(5):
        write(f"reply {number}", 29 - number, root)
        write(f"talk {number}", 20 - number)
    write("remember: the gate code is 1234", 10)
    write("@bot an old question?", 9)
    write("an old answer of ours", 8, bot_id="BBOT")
    slack.fake.faults["conversations.history"] = [429]

    invited = await slack.invite_bot(channel)

    assert "last 90 days" in invited.post.text
    archived = await sql(database_url, "SELECT text FROM entries WHERE role = 'chat' ORDER BY text")
    assert [text for (text,) in archived] == [
        "a thread",
        *(f"{word} {n}" for word in ("reply", "talk") for n in range(5)),
    ]
    assert await sql(database_url, "SELECT (now() - said_at) > interval '9 days' FROM versions") == [(True,)]
    assert await tables_holding(database_url, "of ours") == []


async def test_socket_mode_commits_before_it_acknowledges_and_shows_a_dead_socket(
    fake_slack, serve, ana, dev, http, database_url
):
    slack, fake = fake_slack, fake_slack.fake
    running = await serve(slack, slack_signing_secret=None, slack_app_token=APP_TOKEN)

    async def status(path="/readyz"):
        async with http.get(running.url + path) as response:
            return response.status

    async def over_socket(body):
        await slack.over_socket(body)
        assert await sql(database_url, "SELECT count(*) > 0 FROM inbox") == [(True,)]

    slack.deliver = over_socket
    await eventually(lambda: fake.sockets)
    saved = await slack.say(ana, dev, "remember: sockets work")
    assert await slack.recall(ana, dev, "sockets") == ["sockets work"]
    await slack.click(ana, saved.post, "Undo")
    assert (saved.post.is_bare, await slack.recall(ana, dev, "sockets")) == (True, [])
    assert (await status(), await status("/slack/events")) == (200, 404)

    fake.faults["apps.connections.open"] = [503] * 100
    await fake.sockets[0].close()

    async def is_unready():
        return await status() == 503

    await eventually(is_unready)


def test_the_manifest_switches_to_http_for_a_public_address():
    assert json.loads(manifest.build(Settings())) == MANIFEST
    built = json.loads(manifest.build(Settings(public_url="https://lore.example/")))
    assert built["settings"]["socket_mode_enabled"] is False
    urls = [built["settings"][name]["request_url"] for name in ("event_subscriptions", "interactivity")]
    assert {*urls, *(command["url"] for command in built["features"]["slash_commands"])} == {
        "https://lore.example/slack/events"
    }
    assert all(command["should_escape"] for command in built["features"]["slash_commands"])
