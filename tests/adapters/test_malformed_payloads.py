"""Only a payload that doesn't fit gets 400. A fault of our own asks the platform to send the event again."""

import io
import json
import zipfile
from copy import deepcopy
from urllib.parse import urlencode

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from adapters.slack import markup as slack_markup
from adapters.slack.export import SlackImport
from adapters.slack.payloads import Workspace
from adapters.teams import markup as teams_markup
from adapters.teams import payloads as teams_payloads
from bot.runtime import dispatch
from memory.access import places
from tests.fakes.slack import BOT_USER, TEAM
from tests.fakes.teams import BOT, TENANT
from tests.support import sql

ITEMS = "SELECT text FROM entries WHERE version_id IS NOT NULL ORDER BY id"
NOTHING_STORED = "SELECT FROM inbox UNION ALL SELECT FROM places WHERE platform IN ('slack', 'teams')"
OUR_FAULTS = [TypeError, KeyError, ValueError]
LONG = "".join(str(7**power) for power in range(120))
AWKWARD = ["", "a\0", "\ud83d", LONG, "U" * 97, "1e999", "NaN", "http://[", ";messageid=1", "0001-01-01T00:00:00+14:00"]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | st.sampled_from(AWKWARD),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["id", "ts", "type", "user", "text", "value", "\ud83d"]), inner, max_size=2)
    ),
    max_leaves=4,
)


def slack_payloads(slack, user, channel):
    names = {"name": "ci", "real_name": "CI"}
    said = {"type": "message", "user": user, "text": "hi", "ts": "1700000001.000100", "thread_ts": "1700000000.000100"}
    edited = said | {"text": "ho", "edited": {"ts": "1700000002.000000"}, "user_profile": names}
    by_app = {"ts": said["ts"], "subtype": "bot_message", "bot_id": "B9", "username": "CI", "bot_profile": names}
    by_app |= {"attachments": [{"fallback": "green", "text": "ok"}], "metadata": {"event_type": "build"}}
    left = slack.fake.users[user] | {"deleted": True, "profile": names, "enterprise_user": {"teams": [TEAM]}}
    events = [
        slack.in_channel(channel, **said),
        slack.in_channel(channel, **by_app),
        slack.in_channel(channel, subtype="message_changed", ts=said["ts"], message=edited, previous_message=said),
        slack.in_channel(channel, subtype="message_changed", message=said | {"subtype": "tombstone"}),
        slack.in_channel(channel, subtype="message_deleted", deleted_ts=said["ts"], previous_message=said),
        slack.in_channel(channel, subtype="channel_convert_to_private"),
        {"type": "member_joined_channel", "user": BOT_USER, "channel": channel},
        {"type": "channel_rename", "channel": {"id": channel, "name": "ops"}},
        {"type": "channel_deleted", "channel": channel},
        {"type": "channel_id_changed", "old_channel_id": "COLD", "new_channel_id": "CNEW"},
        {"type": "user_change", "user": left},
        {"type": "app_home_opened", "user": user, "tab": "home", "channel": "D1"},
    ]
    trigger = {"trigger_id": "1.2.a", "response_url": f"{slack.fake.url}/respond"}
    done = trigger | {"user": {"id": user}, "channel": {"id": channel, "name": "dev"}, "message": said}
    click = {"type": "block_actions", "actions": [{"value": "accept:1"}], "container": {"thread_ts": said["ts"]}}
    return [
        *map(slack.envelope, events),
        {"type": "url_verification", "challenge": "abc"},
        trigger | {"command": "/recall", "text": "x", "user_id": user, "channel_id": channel, "channel_name": "dev"},
        done | click | {"state": {"values": {"form": {"form": {"value": "typed"}}}}},
        click | {"user": {"id": user}, "view": {"type": "home"}, "trigger_id": "1.2.b"},
        *(done | {"type": "message_action", "callback_id": name} for name in ("remember_this", "hand_off")),
    ]


def teams_activities(teams, user, channel):
    said = teams.write(user, channel, "@bot hi @ana")
    stored = teams.fake.conversations[channel].messages[-1]
    about = {"id": channel, "name": "ops", "type": "standard"}
    team = said["channelData"]["team"] | {"aadGroupId": "group"}
    members = {"membersAdded": [{"id": BOT}], "membersRemoved": [{"id": f"29:{user}", "aadObjectId": user}]}
    click = {"action": {"data": {"button": "correct:1", "private": True, "form": "typed"}}}
    chosen = {"commandId": "remember_this", "messagePayload": stored}
    others = [
        {"type": "messageDelete"},
        {"type": "messageReaction"},
        {"type": "installationUpdate", "action": "add"},
        {"type": "conversationUpdate", **members},
        *(
            {"type": "conversationUpdate", "channelData": {"eventType": name, "channel": about, "team": team}}
            for name in ("channelRenamed", "channelDeleted", "teamDeleted")
        ),
        {"type": "invoke", "name": "adaptiveCard/action", "replyToId": "1", "value": click},
        {"type": "invoke", "name": "composeExtension/submitAction", "value": chosen},
    ]
    return [
        said,
        said | {"type": "messageUpdate", "channelData": said["channelData"] | {"eventType": "editMessage"}},
        *(teams.activity(user, channel, **fields) for fields in others),
    ]


def paths_in(value):
    inner = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [(key, *path) for key, one in inner for path in [(), *paths_in(one)]]


def replaced(payload, path, value):
    holder = changed = deepcopy(payload)
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    return changed


async def status_of(chat, payload):
    if chat.platform == "slack":
        payload = urlencode({"payload": json.dumps(payload)}) if "user" in payload else json.dumps(payload)
    return (await chat.request(payload)).status


def delivery_of(chat, text):
    ana = chat.user("Ana")
    written = chat.write(ana, chat.channel("dev", ana), text)
    return chat.envelope(written[0]) if chat.platform == "slack" else written


def failing_with(fault):
    def fail(*_, **__):
        raise fault("ours")

    return fail


@pytest.fixture
def valid(chat, monkeypatch):
    """A payload of each shape. Their events are stored, and then dropped: the fakes know none of the odd ids."""

    async def drop(*_):
        pass

    monkeypatch.setattr(dispatch, "on_event", drop)
    ana = chat.user("Ana")
    return (slack_payloads if chat.platform == "slack" else teams_activities)(chat, ana, chat.channel("dev", ana))


@pytest.mark.parametrize("where", ["store", "conversion"])
async def test_our_own_fault_gives_503_and_the_retry_is_handled_once(chat, where, monkeypatch, database_url):
    payload = delivery_of(chat, "remember: precious")
    converting = (slack_markup, "without_mail_links") if chat.platform == "slack" else (teams_markup, "read")
    for fault in OUR_FAULTS:
        with monkeypatch.context() as patch:
            patch.setattr(*((places, "ensure") if where == "store" else converting), failing_with(fault))
            assert await status_of(chat, payload) == 503
    assert [await status_of(chat, payload) for _ in range(2)] == [200, 200]
    await chat.settle()
    assert (await sql(database_url, ITEMS), len(chat.posts)) == ([("precious",)], 1)


async def test_a_payload_of_every_shape_is_taken(chat, valid):
    assert [await status_of(chat, payload) for payload in valid] == [200] * len(valid)


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(data=st.data(), value=JSON)
async def test_any_json_in_any_field_is_taken_or_refused_and_never_a_fault(chat, valid, data, value):
    payload = valid[data.draw(st.integers(0, len(valid) - 1))]
    path = data.draw(st.sampled_from(paths_in(payload)))
    assert await status_of(chat, replaced(payload, path, value)) in (200, 400, 401, 501)


async def test_a_refused_payload_changes_nothing_and_is_logged_by_field_alone(chat, database_url, caplog):
    payload, path = delivery_of(chat, "hello"), ("text",)
    if chat.platform == "slack":
        # It also tells that its channel is shared, which would be stored first.
        payload, path = payload | {"is_ext_shared_channel": True}, ("event", "text")
    assert await status_of(chat, replaced(payload, path, {"wombat": "wombat"})) == 400
    assert await sql(database_url, NOTHING_STORED) == []
    assert f"It has no valid `{'.'.join(path)}`." in caplog.text
    assert "wombat" not in caplog.text


@pytest.mark.parametrize("body", [{"type": "event_callback", "event": 5}, {"type": "block_actions", "actions": []}])
async def test_a_body_that_bolt_trips_on_gets_400(slack, body):
    assert await status_of(slack, body) == 400


async def test_what_is_not_read_may_hold_anything(chat, database_url):
    payload = delivery_of(chat, "remember: precious \ud83d")
    odd = {"files": 7, "reactions": "x", "localTimestamp": "soon", "edited": None, "username": [1], "locale": {}}
    unread = {"type": "somethingNew", "ts": {}, "text": [1], "user": {"id": 5}, "timestamp": "soon", "from": 5}
    for fields in (odd, unread):
        changed = payload | ({"event": payload["event"] | fields} if chat.platform == "slack" else fields)
        assert await status_of(chat, changed) == 200
    await chat.settle()
    assert await sql(database_url, ITEMS) == [("precious \ufffd",)]


async def test_a_malformed_message_in_history_costs_only_itself(chat, database_url):
    ana = chat.user("Ana")
    channel = chat.channel("dev", ana)
    for text in ("before", "broken", "after"):
        chat.write(ana, channel, text)
    held = chat.fake.channels if chat.platform == "slack" else chat.fake.conversations
    held[channel].messages[1] |= {"text": [1], "body": {"content": [1]}}
    chat.fake.graph_allowed = True
    await chat.invite_bot(channel)
    archived = await sql(database_url, "SELECT text FROM entries WHERE role = 'chat' ORDER BY said_at")
    assert archived == [("before",), ("after",)]


def test_an_odd_field_hides_no_departure_and_makes_nobody_a_member():
    user = {"id": "U1", "team_id": "T1", "real_name": 5, "profile": [1], "tz": {}}
    changes = ({}, {"deleted": 1}, {"is_restricted": "yes"}, {"team_id": ["T1"]})
    assert [Workspace("T1").profile(user | one).status for one in changes] == ["member", "gone", "guest", "guest"]
    member = {"id": "29:a", "aadObjectId": None, "name": 5, "userRole": "user", "tenantId": None}
    changes = ({}, {"tenantId": 5}, {"userRole": ["user"]}, {"userPrincipalName": ["a#EXT#"]})
    assert [teams_payloads.profile(TENANT, member | one).status for one in changes] == ["member", *["guest"] * 3]


def checked_export(*messages):
    with zipfile.ZipFile(io.BytesIO(), "w") as archive:
        archive.writestr("channels.json", '[{"id": "C1", "name": "ops"}]')
        archive.writestr("ops/2015-01-01.json", json.dumps(messages))
        (export := SlackImport(archive, lambda _: None)).check()
    return export.outcome


@pytest.mark.parametrize("padding", [0, 2**21], ids=["read whole", "streamed"])
def test_an_export_takes_a_numeric_ts_and_names_the_fields_at_fault(padding):
    old = {"ts": 1420070400.000002, "user": "U1", "text": "hi", "padding": "x" * padding}
    outcome = checked_export(old, old | {"ts": "wombat", "user": 5}, old | {"subtype": "pinned_item", "ts": []}, 7)
    assert (outcome.read, outcome.faults) == (
        1,
        [
            "ops/2015-01-01.json: message 2 can't be read. It has no valid `ts`, `user`.",
            "ops/2015-01-01.json: message 4 can't be read. It is not a JSON object.",
        ],
    )


@pytest.mark.parametrize("fault", OUR_FAULTS)
def test_our_own_fault_is_not_blamed_on_an_export(fault, monkeypatch):
    monkeypatch.setattr(slack_markup, "to_plain", failing_with(fault))
    with pytest.raises(fault):
        checked_export({"ts": "1.5", "user": "U1", "text": "hi"})
