"""Who is let in, and how activities are read. Each fault of botbuilder's has its test here or in the next file."""

import asyncio
import time

import jwt
import pytest

from adapters import server
from adapters.settings import Settings
from adapters.teams import markup
from memory.errors import SetupError
from tests.fakes.teams import APP_ID, BOT, DOMAIN, TENANT
from tests.support import eventually, sql, tables_holding

ITEMS = "SELECT text FROM entries WHERE version_id IS NOT NULL ORDER BY id"
NOTHING_STORED = "SELECT FROM inbox UNION ALL SELECT FROM places WHERE platform = 'teams'"


async def test_every_bad_token_gets_401_and_leaves_no_trace(teams, ana, dev, database_url, caplog):
    fake, activity = teams.fake, teams.write(ana, dev, "remember: forged")
    fake.published["second"] = ["webchat"]
    claims = jwt.decode(fake.sign(), options={"verify_signature": False})
    elsewhere = activity | {
        "conversation": activity["conversation"] | {"tenantId": "other"},
        "channelData": {"tenant": {"id": "other"}},
    }
    attempts = {
        "unsigned": (activity, ""),
        "garbage": (activity, "a.b.c"),
        "expired": (activity, fake.sign(exp=int(time.time()) - 400)),
        "never expiring": (activity, fake.sign(exp=None)),
        "wrongly signed": (activity, fake.sign("stranger", kid="first")),
        "unknown key": (activity, fake.sign("stranger")),
        "key not endorsed for Teams": (activity, fake.sign("second")),
        "no algorithm": (activity, jwt.encode(claims, None, "none", {"kid": "first"})),
        "shared secret": (activity, jwt.encode(claims, "s" * 32, "HS256", {"kid": "first"})),
        "another app": (activity, fake.sign(aud="other")),
        "another issuer": (activity, fake.sign(iss=f"https://sts.windows.net/{TENANT}/")),
        "another serviceUrl": (activity | {"serviceUrl": f"{fake.url}/elsewhere"}, fake.sign()),
        "no serviceurl claim": (activity, fake.sign(serviceurl=None)),
        "another tenant's token": (activity, fake.sign(tid="other")),
        "another tenant's activity": (elsewhere, fake.sign()),
        "another channel": (activity | {"channelId": "webchat"}, fake.sign()),
    }
    assert {name: (await teams.request(*attempt)).status for name, attempt in attempts.items()} == dict.fromkeys(
        attempts, 401
    )
    assert await sql(database_url, NOTHING_STORED) == []
    assert [caplog.text.count(cure) for cure in ("machine's clock", "TEAMS_APP_ID", "TEAMS_TENANT_ID")] == [1, 1, 1]


async def test_a_clock_that_is_minutes_out_and_a_tenants_domain_name_both_work(fake_teams, serve, ana, dev):
    await serve(fake_teams, teams_tenant_id=DOMAIN)
    early = fake_teams.fake.sign(nbf=int(time.time()) + 200)
    assert (await fake_teams.request(fake_teams.write(ana, dev, "hello"), early)).status == 200
    assert (await fake_teams.say(ana, dev, "remember: once")).saved == ["once"]


async def test_a_rotated_key_works_at_once_and_the_old_one_stops(teams, ana, dev):
    activity = teams.write(ana, dev, "hello")
    assert (await teams.request(activity)).status == 200
    teams.fake.published = {"second": ["msteams"]}
    assert (await teams.request(activity, teams.fake.sign("second"))).status == 200
    assert (await teams.request(activity, teams.fake.sign("first"))).status == 401


async def test_a_flood_of_unknown_keys_shares_its_fetches(teams, ana, dev):
    activity, token = teams.write(ana, dev, "hello"), teams.fake.sign("stranger")
    responses = await asyncio.gather(*(teams.request(activity, token) for _ in range(30)))
    assert {response.status for response in responses} == {401}
    assert teams.fake.calls["keys"] <= 3


async def test_keys_that_cannot_be_fetched_ask_for_a_retry(teams, ana, dev):
    teams.fake.faults["keys"] = [500]
    activity = teams.write(ana, dev, "hello")
    assert [(await teams.request(activity)).status for _ in range(2)] == [503, 200]


@pytest.mark.parametrize("stalled", ["keys", "token"])
async def test_fetching_keys_or_a_token_does_not_block_the_loop_and_is_not_repeated(teams, ana, dev, http, stalled):
    # The fake shares this event loop, so a blocking fetch could never be let through.
    gate = teams.fake.gates[stalled]
    saying = asyncio.create_task(teams.say(ana, dev, "remember: one"))
    await eventually(lambda: teams.fake.calls[stalled])
    async with http.get(f"{teams.server.url}/healthz") as health:
        assert health.status == 200
    gate.set()
    assert (await saying).saved == ["one"]
    await teams.say(ana, dev, "remember: two")
    # One token for the connector, and one for Graph.
    assert (teams.fake.calls["keys"], teams.fake.calls["token"]) == (1, 2)


async def test_with_teams_not_configured_the_route_takes_nothing(fake_teams, serve, ana, dev, database_url):
    fake_teams.server = await serve()
    assert (await fake_teams.request(fake_teams.write(ana, dev, "@bot hello"), "")).status == 404
    assert (await sql(database_url, NOTHING_STORED), fake_teams.fake.calls) == ([], {})


async def test_development_mode_admits_direct_loopback_traffic_only(fake_teams, serve, ana, dev):
    fake_teams.fake.signed = False
    fake_teams.server = await serve(teams_dev=True)
    activity = fake_teams.write(ana, dev, "remember: relayed")
    for headers in ({"X-Forwarded-For": "192.0.2.1"}, {"Origin": "https://page.example"}, {"Host": "tunnel.example"}):
        assert (await fake_teams.request(activity, headers=headers)).status == 401
    assert (await fake_teams.request(activity | {"serviceUrl": "https://connector.invalid/"})).status == 401
    assert (await fake_teams.say(ana, dev, "remember: local")).post.saved == ["local"]


@pytest.mark.parametrize(
    ("settings", "host", "cause"),
    [
        ({"teams_dev": True}, "0.0.0.0", "public address"),
        ({"teams_dev": True, "public_url": "https://lore.example"}, "127.0.0.1", "public address"),
        ({"teams_dev": True, "teams_app_id": APP_ID}, "127.0.0.1", "real credentials"),
        ({"teams_app_id": APP_ID}, "127.0.0.1", "TEAMS_APP_PASSWORD and TEAMS_TENANT_ID"),
    ],
)
async def test_unsafe_or_partial_settings_stop_the_start(settings, host, cause):
    with pytest.raises(SetupError, match=cause):
        async with server.run(Settings.load(**settings), host, 0):
            pass


async def test_what_is_no_activity_gets_400(teams, ana, dev):
    activity = teams.write(ana, dev, "hello")
    for broken in ([], {}, activity | {"id": None}, activity | {"timestamp": "soon"}, activity | {"from": None}):
        assert (await teams.request(broken)).status == 400
    assert (await teams.request(activity | {"type": "messageReaction"})).status == 200
    assert (await teams.request(activity | {"type": "invoke", "name": "signin/verifyState"})).status == 501


@pytest.mark.parametrize("with_html", [True, False])
async def test_only_the_mention_of_the_bot_is_removed(teams, ana, dev, database_url, with_html):
    activity = teams.write(
        ana, dev, "@bot remember: @ana owns Teamlore uptime", **({} if with_html else {"attachments": []})
    )
    assert activity["text"] == "<at>Teamlore</at> remember: <at>Ana</at> owns Teamlore uptime"
    await teams.deliver(activity)
    await teams.settle()
    assert await sql(database_url, ITEMS) == [("Ana owns Teamlore uptime",)]


@pytest.mark.parametrize(
    ("source", "is_html", "plain"),
    [
        ("<p>a&nbsp;&amp; b</p>\r\n<p>c<br>d</p>", True, "a & b\nc\nd"),
        ("<blockquote><strong>Bo</strong><p>remember: x</p></blockquote><p>no</p>", True, "> Bo\n> remember: x\nno"),
        (
            "<p>see <code>remember: x</code></p><pre><code>a\n b</code></pre>",
            True,
            "see `remember: x`\n```\na\n b\n```",
        ),
        (
            '<ul><li><a href="https://a.example/x">docs</a> <emoji alt="🙂"></emoji></li></ul>',
            True,
            "- docs (https://a.example/x) 🙂",
        ),
        ('<quoted messageId="1"/>use List<String> if a < b', False, "use List<String> if a < b"),
        ("<at>Team</at> <at>Lore</at> ask <at>Ana</at>&nbsp;<at>Lopez</at>", False, "@Teamlore  ask Ana Lopez"),
        ("<p>" * 500 + "deep", True, "deep"),
    ],
)
def test_html_becomes_plain_text(source, is_html, plain):
    mentioned = [markup.Mentioned(BOT, word, True) for word in ("Team", "Lore")]
    mentioned += [markup.Mentioned("a", word) for word in ("Ana", "Lopez")]
    text, mentions = markup.to_plain(source, mentioned, is_html=is_html)
    assert text == plain
    assert [mention.label for mention in mentions] == ["Ana Lopez"] * ("Ana" in plain)


async def test_a_tag_that_is_only_quoted_is_not_saved(teams, ana, dev, database_url):
    quote = {"contentType": "text/html", "content": "<blockquote><p>remember: theirs</p></blockquote><p>I doubt it</p>"}
    await teams.say(ana, dev, "remember: theirs\nI doubt it", attachments=[quote])
    assert await sql(database_url, ITEMS) == []


async def test_a_deletion_can_be_taken_back_and_made_again(teams, ana, dev, database_url):
    said = await teams.say(ana, dev, "remember: wombats dig")
    await teams.delete(said)
    await teams.edit(said, "remember: wombats dig", "undeleteMessage")
    assert await sql(database_url, ITEMS) == [("wombats dig",)]
    await teams.delete(said)
    assert await tables_holding(database_url, "wombat") == []


async def test_targeted_commands_work_with_or_without_the_slash(teams, ana, dev):
    for slash in ("/", ""):
        saved = await teams.command(ana, dev, f"{slash}remember the wifi is Lighthouse")
        found = await teams.command(ana, dev, f"{slash}recall wifi")
        forgot = await teams.command(ana, dev, f"{slash}teamlore forget {saved.item}")
        assert (found.shown, forgot.post.labels) == (["the wifi is Lighthouse"], ["Restore"])
        assert await teams.recall(ana, dev, "wifi") == []
    assert {post.only_for for post in teams.posts} == {ana}
