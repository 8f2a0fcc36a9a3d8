import asyncio
import io
import json
import re
import shutil
import sys

import pytest

from memory.views import budget
from tests.support import Api, sql, tables_holding

NAMES = {"feature_name": "Billing", "context_type": "my_own_type", "context_key": "Retry Policy"}
SECRET = "we are buying Initech in May"


async def key_for(chat, user, place):
    made = await chat.command(user, place, "/teamlore key")
    assert made.post.only_for == user
    return re.search(r"tlk_\w+", made.text)[0]


async def test_an_upsert_is_idempotent_and_its_data_comes_back_exactly(api):
    data = {"z": [1.0, 10**30, None, True, {"é": "🙂\r\n"}], "title": "Retries", "a": {}, "content": "back off"}
    saved = [await api.call("POST", "/context", body=NAMES | {"context_data": data}) for _ in range(2)]
    assert saved == [(200, {"ok": True, "id": 1})] * 2
    for item in (await api.get("/context/1"), await api.get("/context", **NAMES)):
        assert json.dumps(item["context_data"]) == json.dumps(data)
        assert (NAMES.items() <= item.items(), item["source"]) == (True, None)

    await asyncio.gather(*(api.put("Retry Policy", f"take {n}", "my_own_type", "Billing") for n in range(5)))
    history = await api.get("/context/1/history")
    assert (history["count"], history["versions"][0]) == (6, await api.get("/context/1"))


async def test_delete_forgets_until_it_is_written_again(api):
    item = await api.put("port", "the port is 80")
    assert await api.call("DELETE", f"/context/{item}") == (200, {"ok": True, "id": item})
    assert ((await api.call("GET", f"/context/{item}"))[0], await api.found("port")) == (404, [])
    assert (await api.get(f"/context/{item}/history"))["forgotten"] is True
    assert await api.put("port", "the port is 80") == item
    assert await api.found("port") == ["the port is 80"]


async def test_chat_and_the_api_share_one_memory(api, fake_slack, fake_teams):
    ana = fake_slack.user("Ana")
    ops = fake_slack.channel("ops", ana)
    said = await fake_slack.say(ana, ops, "remember decision: we use SQS for label jobs")
    await fake_slack.say(ana, ops, "label jobs are slow today")
    command = ["curl", "-sS", "-H", f"X-API-Key: {api.KEY}", f"{api.url}/api/v1/knowledge/search?query=label+queue"]
    if shutil.which("curl"):
        found = json.loads((await (await asyncio.create_subprocess_exec(*command, stdout=-1)).communicate())[0])
    else:
        found = await api.get("/search", query="label queue")
    (result,) = found["results"]
    assert (result["context_type"], result["feature_name"], result["id"]) == ("technical_decision", "ops", said.item)
    assert result["source"] == {
        "platform": "slack",
        "channel": ops,
        "message_id": said.id,
        "author": "Ana",
        "url": said.post.links[0],
    }
    assert await api.found("label jobs", include="messages", channel="ops") == [
        "we use SQS for label jobs",
        "label jobs are slow today",
    ]
    assert await api.found("label jobs", channel="nowhere") == []

    await api.put("flaky", "the checkout test is flaky because of a timezone bug")
    bo = fake_teams.user("Bo")
    for chat, user, place in ((fake_slack, ana, ops), (fake_teams, bo, fake_teams.channel("dev", bo))):
        assert "timezone bug [" in (await chat.ask(user, place, "why does the checkout test fail sometimes?")).text


async def test_search_filters_and_snippets(api):
    await api.put("a", "Filler words here. " * 20 + "The invoice run starts at midnight. " + "More filler. " * 30)
    await api.put("b", "the invoice run failed twice", "failure", "ops")
    (snippet,) = await api.found("invoice run", feature_name="billing", context_type="", limit="5")
    assert len(snippet) <= 180
    assert "invoice run starts" in snippet
    assert (
        await api.found("invoice", importance="5")
        == await api.found("invoice", context_type="failure")
        == ["the invoice run failed twice"]
    )
    assert (
        await api.found("invoice", until="yesterday"),
        len(await api.found("invoice", since="today", until="today")),
    ) == ([], 2)


@pytest.mark.parametrize("platform", ["slack", "teams"])
async def test_a_private_item_is_reached_by_no_route_without_a_members_key(api, request, database_url, platform):
    chat = request.getfixturevalue(f"fake_{platform}")
    ana, bo = chat.user("Ana"), chat.user("Bo")
    dev, closed = chat.channel("dev", ana, bo), chat.group(ana)
    anas, bos = await key_for(chat, ana, dev), await key_for(chat, bo, dev)
    assert (await api.found("buying", anas), await tables_holding(database_url, anas)) == ([], [])
    item = (await chat.say(ana, closed, f"Initech is cheap. remember decision: deals/target = {SECRET}")).item
    address = {"feature_name": "deals", "context_type": "technical_decision", "context_key": "target"}

    async def everything(key):
        calls = [("GET", f"/context/{number}{tail}", {}) for number in (item, item + 1) for tail in ("", "/history")]
        calls += [("GET", "/context", address), ("GET", "/boot", {}), ("GET", "/boot", {"feature_name": "deals"})]
        calls += [("GET", "/search", {"query": words, "include": "messages"}) for words in ("buying", "target", "")]
        calls += [("GET", "/search", {"query": "buying", "channel": closed})]
        return [
            "Initech" in json.dumps((await api.call(method, path, key, **query))[1]) for method, path, query in calls
        ]

    assert all(await everything(anas))
    for key in (api.KEY, bos):
        assert not any(await everything(key))
        forbidden, missing = [await api.call("DELETE", f"/context/{number}", key) for number in (item, 99)]
        assert (forbidden[0], forbidden[1]["detail"]) == (404, missing[1]["detail"].replace("99", str(item)))
        assert (await api.get("/boot", key, budget="100"))["left_out"] == {}
    await chat.leave(ana, closed)
    assert not any(await everything(anas))


async def test_keys_change_only_organisation_wide_items_and_their_owners(api, fake_slack):
    ana, bo, gus = fake_slack.user("Ana"), fake_slack.user("Bo"), fake_slack.user("Gus", guest=True)
    dev = fake_slack.channel("dev", ana, bo, gus)
    anas, bos, guss = [await key_for(fake_slack, user, dev) for user in (ana, bo, gus)]
    item = (await fake_slack.say(ana, dev, "remember: a thing")).item
    assert [(await api.call("DELETE", f"/context/{item}", key))[0] for key in (api.KEY, bos, anas)] == [403, 403, 200]
    assert (await api.get(f"/context/{await api.put('k', 'x', key=bos)}"))["author"] == "Bo"
    rule = {"feature_name": "t", "context_type": "rule", "context_key": "k", "context_data": {}}
    assert (await api.call("POST", "/context", guss, rule | {"context_type": "reference"}))[0] == 403
    assert [(await api.call("POST", "/context", key, rule))[0] for key in (bos, api.KEY)] == [403, 200]


async def test_a_key_ends_when_replaced_revoked_or_its_account_is_closed(api, fake_slack, fake_teams):
    ana, bo = fake_slack.user("Ana"), fake_teams.user("Bo")
    dev, team = fake_slack.channel("dev", ana), fake_teams.channel("dev", bo)

    async def status(key):
        return (await api.call("GET", "/boot", key))[0]

    first, second = await key_for(fake_slack, ana, dev), await key_for(fake_slack, ana, dev)
    assert [await status(key) for key in (None, "wrong", "é", first, second)] == [401, 403, 403, 403, 200]
    await fake_slack.command(ana, dev, "/teamlore key revoke")
    assert await status(second) == 403
    third, bos = await key_for(fake_slack, ana, dev), await key_for(fake_teams, bo, team)
    assert (await status(third), await status(bos)) == (200, 200)
    await fake_slack.change_user(ana, deleted=True)
    await fake_teams.leave(bo, team)
    assert (await status(third), await status(bos)) == (403, 403)


async def test_a_key_is_never_posted_where_others_see_it(api, fake_teams):
    bo = fake_teams.user("Bo")
    asked = await fake_teams.ask(bo, fake_teams.channel("dev", bo), "key")
    assert ("direct message" in asked.text, "tlk_" in asked.text) == (True, False)


async def test_with_no_key_configured_the_api_is_closed(slack, http):
    api, ana = Api(http, slack.server.url), slack.user("Ana")
    assert [(await api.call("GET", "/boot", key))[0] for key in (None, "", "None", "anything")] == [401, 401, 403, 403]
    assert "API is closed" in (await slack.command(ana, slack.channel("dev", ana), "/teamlore key")).text


async def test_boot_keeps_its_order_and_budget_and_says_what_it_left_out(api):
    for kind in (
        "user_feedback",
        "code_pattern",
        "failure",
        "technical_decision",
        "implementation_plan",
        "task",
        "reference",
    ):
        await api.put(kind, f"one {kind} " + "word " * 30, kind)
    await api.put("old", "the old handoff", "handoff")
    await api.put("new", "the new handoff", "handoff")
    await api.put("finished", "a finished task", "task", status="Done")
    await api.put("rule", "a rule for all", "rule", "general")
    await api.put("other", "another topic's", "failure", "search")
    order = [
        "rule",
        "task",
        "new",
        "implementation_plan",
        "technical_decision",
        "failure",
        "code_pattern",
        "user_feedback",
    ]

    for allowed in (100, 300, 500, 700, 4000):
        booted = await api.get("/boot", feature_name="billing", budget=allowed)
        keys = [item["context_key"] for item in booted["items"]]
        assert (keys, len(keys) + sum(booted["left_out"].values())) == (order[: len(keys)], 8)
        assert budget.tokens(json.dumps(booted, separators=(",", ":"))) <= booted["tokens"] <= allowed
    assert keys == order


async def test_a_bad_body_gets_a_4xx_that_names_the_cause(api, database_url):
    def body(data):
        return json.dumps(NAMES)[:-1].encode() + b', "context_data": ' + data + b"}"

    bodies = {
        b"{nope": "not valid JSON",
        b"\xff\xfe\xfd": "not valid JSON",
        b"[]": "Expected a JSON object",
        b"{}": "feature_name: Field required",
        body(b'"text"'): "context_data",
        body(b'{"a": ' * 100 + b"1" + b"}" * 100): "nested more than 64",
        body(b"[" * 100_000): "nested more than 64",
        body(b'{"a": "x\\u0000"}'): "NUL",
        body(b'{"\\ud800": 1}'): "surrogate",
        body(b'{"a": NaN}'): "NaN",
        body(b'{"a": 1e999}'): "too large",
        body(b'{"a": "%s"}' % (b"x" * 300_000)): "at most 200,000",
        body(b'{"a": "%s"}' % (b"x" * 2**20)): "larger than 1 MiB",
        body(b"{}").replace(b"my_own_type", b"message"): "reserved",
        body(b"{}").replace(b"Billing", b" "): "blank",
    }
    for data, cause in bodies.items():
        status, failure = await api.call("POST", "/context", data=io.BytesIO(data))
        assert (status // 100, cause in failure["detail"]) == (4, True), (data[:80], failure)
    for path, query in (
        ("/search", {"query": "a\x00"}),
        ("/search", {"query": "a", "since": "soon"}),
        ("/context/x", {}),
        ("/nope", {}),
    ):
        status, failure = await api.call("GET", path, **query)
        assert (status // 100, list(failure)) == (4, ["detail"])
    assert await sql(database_url, "SELECT FROM entries") == []


async def test_schemathesis_finds_no_fault(api):
    await api.put("k", "something to find")
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    options = (
        f"--checks {checks} --seed 1 --max-examples 25 --phases coverage,fuzzing --generation-database none".split()
    )
    process = await asyncio.create_subprocess_exec(
        sys.executable,
        "-m",
        "schemathesis.cli",
        "run",
        f"{api.url}/openapi.json",
        "-H",
        f"X-API-Key: {api.KEY}",
        *options,
        stdout=-1,
    )
    report = (await process.communicate())[0].decode()
    assert process.returncode == 0, report
    assert "Tested: 9" in report
