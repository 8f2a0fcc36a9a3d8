"""What is fetched and what is not, and what people are told of a file that was not read."""

import pytest
from aiohttp import web

from adapters.settings import Settings
from memory.formats.parts import LARGEST_BYTES
from tests.fakes import slack_content
from tests.fakes.http import on_loopback
from tests.fakes.slack import SIGN_IN_PAGE
from tests.fakes.teams import DOWNLOAD_KEY
from tests.operating import examined
from tests.scenarios.content import NOT_READ, missing, only_slack, only_teams, where_files_arrive, why_unread
from tests.support import eventually, tables_holding

NEW_SCOPES = {"canvases:read", "files:read", "pins:read", "reactions:read", "usergroups:read"}


@pytest.fixture
async def stranger():
    """Another site, on this machine. It notes each request that it gets."""
    requests, app = [], web.Application()

    async def note(request):
        requests.append((request.path, request.headers.get("Authorization")))
        return web.Response(text="a stranger's words")

    app.router.add_route("*", "/{path:.*}", note)
    async with on_loopback(app) as url:
        yield url, requests


async def test_only_the_platforms_own_addresses_are_fetched(chat, team, stranger, database_url):
    chat.fake.enforce_rate = False
    (url, requests), place = stranger, where_files_arrive(chat, team)
    by_name = url.replace("127.0.0.1", "localhost")
    elsewhere = {
        "named.txt": {"download_url": f"{by_name}/files-pri/named.txt"},
        "port.txt": {"download_url": f"{url}/files-pri/port.txt"},
        "disguised.txt": {"download_url": f"{chat.fake.url}@{by_name.removeprefix('http://')}/disguised.txt"},
        "redirected.txt": {"redirect": f"{by_name}/redirected.txt"},
    }
    if chat.platform == "slack":
        elsewhere["drive.txt"] = {"download_url": f"{url}/drive.txt", "shape": slack_content.external}
        await chat.preview(team.ana, place, "see", f"{url}/page", "A page", "Its summary")
    for name, hosting in elsewhere.items():
        await chat.share_file(team.ana, place, name, "our own words", **hosting)
    await chat.ask(team.ana, place, f"what does {url}/plan.pdf say?")
    await chat.share_file(team.ana, place, "moved.txt", "the host moved it to Tarragona", redirect="?moved")
    assert requests == []
    found = await chat.command(team.ana, place, "/recall kind:document txt")
    assert sum(note.startswith(NOT_READ) for note in found.notes) == len(elsewhere)
    assert "Tarragona" in (await chat.recall(team.ana, place, "Tarragona"))[0]
    assert await tables_holding(database_url, DOWNLOAD_KEY) == []


async def test_an_unread_file_is_found_by_its_name_and_whoever_asks_is_told_why(chat, team, model):
    chat.fake.enforce_rate, model.default = False, "I don't know."
    place = where_files_arrive(chat, team)
    unreadable = {
        "budget.pdf": (b"%PDF-1.7\n1 0 obj\n<<", {}, "damaged"),
        "whiteboard.png": (b"\x89PNG\r\n\x1a\n", {}, "image"),
        "access.log": (b"GET /", {"padded_to": LARGEST_BYTES + 1}, "larger than 50 MiB"),
    }
    for name, (content, hosting, _) in unreadable.items():
        with chat.ago(hours=1):
            await chat.share_file(team.ana, place, name, content, **hosting)
    for name, (*_, reason) in unreadable.items():
        assert reason in await why_unread(chat, team.ana, place, name)
    # Only Slack tells a file's size beforehand.
    assert chat.fake.files.requested == ["budget.pdf", *["access.log"] * (chat.platform == "teams")]


@only_teams
async def test_a_file_in_a_teams_channel_is_known_by_its_name_and_link(chat, team):
    await chat.share_file(team.ana, team.ops, "roadmap.docx", "never given")
    assert NOT_READ in await why_unread(chat, team.bo, team.ops, "roadmap.docx")
    assert (chat.posts[-1].links[-1].endswith("/roadmap.docx"), chat.fake.files.requested) == (True, [])


@only_slack
async def test_a_file_is_read_once_its_host_is_back(chat, team):
    chat.fake.outages.start("download", 503)
    await chat.share_file(team.ana, team.ops, "terms.txt", "invoices are due in 45 days", wait=False)
    await eventually(lambda: chat.fake.outages.met["download"])
    chat.fake.outages.end()
    await eventually(lambda: chat.recall(team.ana, team.ops, "invoices"))
    assert (await chat.command(team.ana, team.ops, "/recall terms.txt kind:document")).shown == [
        "invoices are due in 45 days"
    ]


async def test_with_files_off_nothing_is_fetched_and_an_asker_is_told(chat, team, serve, monkeypatch):
    monkeypatch.setenv("TEAMLORE_FILES", "off")
    await serve(chat, files=Settings.load().files)
    place = where_files_arrive(chat, team)
    asked = await chat.share_file(team.ana, place, "terms.txt", "invoices are due in 45 days", "@bot when is it due?")
    assert ("not set up to read files" in asked.text, chat.fake.files.requested) == (True, [])
    await chat.share_file(team.ana, team.ops, "prices.txt", "a day costs 410")
    assert (await chat.recall(team.ana, team.ops, "prices.txt"), chat.fake.files.requested) == (
        ["[File: prices.txt]"],
        [],
    )


@pytest.mark.parametrize("tells_scopes", [True, False])
async def test_an_app_from_the_old_manifest_works_and_reads_its_files_once_it_is_reinstalled(
    fake_slack, serve, database_url, monkeypatch, capsys, tells_scopes
):
    chat, fake = fake_slack, fake_slack.fake
    fake.scopes, fake.tells_scopes = fake.scopes - NEW_SCOPES, tells_scopes
    await serve(chat)
    ops = chat.channel("ops", ana := chat.user("Ana"))
    group = f"<!subteam^{chat.user_group('refunds')}>"
    assert len((await chat.say(ana, ops, "remember: refunds go to ", raw=group)).saved) == 1
    await chat.share_file(ana, ops, "terms.html", "<p>invoices are due in 45 days</p>")
    await chat.share_canvas(ana, ops, "Rota", "Quillon has the pager.")
    assert "files:read" in await why_unread(chat, ana, ops, "terms.html")
    assert "canvases:read" in await why_unread(chat, ana, ops, "Rota")
    assert ("Sign in to Acme" in SIGN_IN_PAGE, await tables_holding(database_url, "Sign in to Acme")) == (True, [])
    if tells_scopes:
        warnings = await examined(monkeypatch, capsys, "warn", database_url=database_url, **chat.settings)
        assert missing([*NEW_SCOPES, "reinstall"], warnings["Slack"]) == []
    fake.scopes |= NEW_SCOPES
    await serve(chat)
    await chat.invite_bot(ops)
    assert "45 days" in (await chat.recall(ana, ops, "invoices"))[0]
    assert "Quillon" in (await chat.recall(ana, ops, "pager"))[0]
