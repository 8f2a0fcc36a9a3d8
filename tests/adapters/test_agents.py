"""The command line, MCP and Python: on the store itself and through a server."""

import asyncio
import json
import os
import re
import sys
import tempfile
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

import memory
from adapters import briefing, knowledge
from memory.agents import shapes
from tests.support import spawn, teamlore

PROGRESS = {
    "feature": "billing",
    "stage": "migrating invoices",
    "last_success": "dry run passed",
    "open_questions": ["who tells finance?"],
    "context_pointers": [
        {"feature_name": "billing", "context_type": "reference", "context_key": "owner"},
        {"feature_name": "billing", "context_type": "reference", "context_key": "gone"},
    ],
}


@pytest.fixture(params=["store", "server"])
def settings(request, api, database_url):
    return api.settings if request.param == "server" else {"database_url": database_url}


@pytest.mark.parametrize("way", ["store", "server", "http"])
async def test_a_real_mcp_client_uses_every_tool_and_sees_nothing_private(way, api, database_url, fake_slack):
    settings = {"database_url": database_url} if way == "store" else api.settings
    ana = fake_slack.user("Ana")
    await fake_slack.say(ana, fake_slack.channel("billing", ana), "remember decision: we use SQS for label jobs")
    board = fake_slack.channel("board", ana, private=True)
    secret = (await fake_slack.say(ana, board, "remember decision: billing/target = we are buying Initech")).item
    environment = os.environ | {f"TEAMLORE_{name.upper()}": value for name, value in settings.items()}

    root = await fake_slack.say(ana, ops := fake_slack.channel("ops", ana), "which port does the exporter use?")
    await fake_slack.say(ana, ops, "9187", root.id)
    await fake_slack.say(ana, board, "Initech has an exporter on another port")
    stdio = StdioServerParameters(command=sys.executable, args=["-m", "adapters.cli", "mcp"], env=environment)

    async with api.mcp() if way == "http" else Client(stdio) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert "Initech" not in result.model_dump_json()
            return result.structured_content or result.content[0].text

        async def found(**arguments):
            return [result["snippet"] for result in (await call("search", **arguments))["results"]]

        assert [tool.name for tool in (await client.list_tools()).tools] == [
            "search",
            "get",
            "remember",
            "boot",
            "save_progress",
            "read",
            "brief",
        ]
        saved = await call("remember", text="polling for label jobs got us banned", kind="failure", topic="billing")
        assert (await call("get", id=saved["id"]))["importance"] == 5
        assert await found(query="which queue for labels?", kind="decision", since="7d") == [
            "we use SQS for label jobs"
        ]
        assert await found(query="label jobs", importance=5) == ["polling for label jobs got us banned"]
        assert (
            await found(query="label jobs", until="2020-01-01")
            == await found(query="buying", include_messages=True)
            == []
        )
        assert "no item" in await call("get", id=secret)
        assert "no item" in await call("read", id=secret)
        in_chat = await call("search", query="the exporter's port")
        assert in_chat["results"] == []
        assert re.search(r"Ana, .*exporter use\?\n.*9187", await call("read", id=in_chat["elsewhere"][0]["id"]))
        assert "no item" in await call(
            "get", feature_name="billing", context_type="technical_decision", context_key="target"
        )
        assert "less than or equal to 5" in await call("remember", text="x", importance=9)
        await call("save_progress", **PROGRESS)
        assert "## Decisions\n\n- we use SQS" in await call("brief", topic="billing")
        booted = await call("boot", topic="billing")
    assert booted.index("migrating invoices") < booted.index("SQS") < booted.index("banned")


async def test_each_request_to_mcp_has_the_audience_of_its_own_key(api, fake_slack, http):
    ana = fake_slack.user("Ana")
    await fake_slack.say(ana, fake_slack.channel("board", ana, private=True), "remember: we are buying Initech")
    told = (await fake_slack.say(ana, fake_slack.direct(ana), "key")).text
    url, key = re.search(
        r'claude mcp add --transport http teamlore (\S+) --header "Authorization: Bearer (\w+)"', told
    ).groups()

    async def sees(key, mode):
        async with api.mcp(key, mode=mode) as client:
            return "Initech" in (await client.call_tool("search", {"query": "buying"})).model_dump_json()

    for mode in ("legacy", "auto"):
        assert await asyncio.gather(*(sees(one, mode) for one in (key, api.KEY) * 2)) == [True, False] * 2
    await fake_slack.say(ana, fake_slack.direct(ana), "key revoke")
    for headers, status in (({}, 401), ({"Authorization": f"Bearer {key}"}, 403)):
        async with http.post(url, json={}, headers=headers) as response:
            assert response.status == status


@pytest.mark.parametrize("text", ["word " * 150, "a\n" * 400])
async def test_the_default_boot_fits_a_hook(seeds, text):
    for number in range(40):
        await seeds.item(await seeds.place(), f"{number} {text}", kind="failure")
    printed = briefing.of_boot(await (await knowledge.on_store(seeds.store)).boot(shapes.BootRequest()))
    assert 6000 < len(printed) < 10_000


async def test_remember_recall_snapshot_and_boot(settings):
    assert (
        await teamlore("remember", "billing/owner = Ana", "--importance", "4", **settings)
    ).out == "Saved #1 (fact).\n"
    Path("progress.json").write_text(json.dumps(PROGRESS, indent=2), encoding="utf-8-sig")
    assert (await teamlore("import", "progress.json", **settings)).out == "Imported 1 item.\n"

    found = json.loads((await teamlore("recall", "who owns billing?", "importance:4", "--json", **settings)).out)
    assert [result["snippet"] for result in found["results"]] == ["billing/owner = Ana"]
    assert json.loads((await teamlore("snapshot", "billing", **settings)).out) == PROGRESS
    booted = (await teamlore("boot", "--from", "progress.json", **settings)).out
    assert "## What it points to\n- billing/owner = Ana (#1" in booted
    assert "that you can't see\n- billing / reference / gone" in booted


@pytest.mark.parametrize("down", ["server", "database"])
async def test_boot_from_a_file_prints_it_when_all_else_is_down(tmp_path, unused_tcp_port, down):
    Path("progress.json").write_text(json.dumps(PROGRESS))
    settings = {"url": f"http://127.0.0.1:{unused_tcp_port}", "context_api_key": "k"}
    ran = await teamlore(
        "boot",
        "--from",
        "progress.json",
        **settings if down == "server" else {"database_url": f"postgresql:///x?host={tmp_path}"},
    )
    assert ran.code == 0
    for text in (
        "migrating invoices",
        "dry run passed",
        "who tells finance?",
        "reference / owner",
        f"Can't reach the {'Teamlore ' * (down == 'server')}{down}",
    ):
        assert text in ran.out


async def test_a_few_lines_of_python_remember_and_recall(database_url):
    async with memory.open_store(database_url=database_url) as store:
        first = await store.remember("staging-db", "The staging database is stg_eu1")
        assert await store.remember("staging-db", "The staging database is stg_eu2") == first
        await store.remember("lunch", "Lunch is at noon")
        (found,) = await store.recall("which db do we use for pre-prod?", top_k=3)
        with pytest.raises(memory.TeamloreError, match="no text"):
            await store.remember("key", " ")
    assert (found.id, found.key, found.text) == (first, "staging-db", "The staging database is stg_eu2")


async def test_commands_ask_a_server_beside_them_and_open_the_store_once_it_is_gone(seeds, database_url, monkeypatch):
    await seeds.item(await seeds.place(), "lunch is at noon")
    await seeds.item(await seeds.place("board", public=False), "lunch with Initech is off")
    with tempfile.TemporaryDirectory() as home:
        settings = {"database_url": database_url, "home": home}
        process = await spawn("serve", "--port", "0", **settings)
        try:
            assert b"listening" in await process.stderr.readline()
            assert Path(home, "sockets").stat().st_mode & 0o077 == 0
            monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
            beside = await teamlore("recall", "lunch", **settings)
            booted = await teamlore("boot", **settings)
            refused = await teamlore("recall", "lunch since:whenever", **settings)
            elsewhere = await teamlore("boot", home=home, database_url=f"postgresql:///x?host={home}")
        finally:
            process.terminate()
            await process.communicate()
        alone = await teamlore("recall", "lunch", **settings)
    assert beside.out == alone.out
    assert ("lunch is at noon" in beside.out, "Initech" in beside.out) == (True, False)
    assert ["sqlalchemy" in ran.err for ran in (beside, booted, alone)] == [False, False, True]
    assert (booted.code, refused.code, elsewhere.code) == (0, 1, 1)
    assert "as a time" in refused.err
