from types import SimpleNamespace

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from adapters import downloads
from adapters.slack import fetching
from adapters.slack.api import SlackApi
from adapters.teams import fetching as teams_fetching
from bot.chat.events import File
from bot.chat.platform import RefusedError
from memory.errors import UnavailableError
from memory.formats.parts import UnreadableError


@pytest.mark.parametrize(
    ("api", "url", "is_owned"),
    [
        ("https://slack.com/api/", "https://files.slack.com/files-pri/T1-F1/ü x.pdf", True),
        ("https://slack.com/api/", "http://files.slack.com/a", False),
        ("https://slack.com/api/", "https://files.slack.com:8443/a", False),
        ("https://slack.com/api/", "https://files.slack.com.other.example/a", False),
        ("https://slack.com/api/", "https://files.slack.com@other.example/a", False),
        ("https://slack.com/api/", "https://[", False),
        ("https://slack-gov.com/api/", "https://files.slack-gov.com/a", True),
        ("https://slack-gov.com/api/", "https://files.slack.com/a", False),
        ("http://proxy.example:81/api/", "http://proxy.example:81/a", True),
        ("http://proxy.example:81/api/", "http://proxy.example:82/a", False),
        ("https://proxy.example/api/", "https://files.proxy.example/a", False),
    ],
)
def test_slack_owns_only_its_file_host_and_the_apis_origin(api, url, is_owned):
    target = downloads.address(url)
    assert bool(target and fetching.file_host(api, "xoxb-1").owns(target)) == is_owned


async def test_download_stays_on_its_host_and_says_why_it_failed():
    asked = []

    async def serve(request):
        asked.append((request.url.port, request.headers.get("Authorization")))
        match request.match_info["what"]:
            case "moved" | "away" | "round" as what:
                raise web.HTTPFound({"moved": "file", "away": other.make_url("/file"), "round": "round"}[what])
            case "sign-in":
                return web.Response(text="<h1>Sign in</h1>", content_type="text/html")
            case "file":
                response = web.Response(text="a" * 5000)
                response.enable_compression()
                return response
            case status:
                return web.Response(status=int(status))

    app = web.Application()
    app.router.add_get("/{what}", serve)
    async with TestServer(app) as own, TestServer(app) as other, aiohttp.ClientSession() as http:
        api = SlackApi("xoxb-1", str(own.make_url("/api/")), http)

        def download(what, **fields):
            file = {"id": "F1", "name": "a.txt", "download_url": str(own.make_url(what))} | fields
            return fetching.download(api, File(**file))

        assert (await download("/moved")).content == b"a" * 5000
        assert (await download("/sign-in", name="a.html", size=16)).content == b"<h1>Sign in</h1>"
        for what, fields, error, why in (
            ("/away", {}, UnreadableError, "not Slack's own"),
            ("/round", {}, UnreadableError, "again and again"),
            ("/404", {}, UnreadableError, "deleted"),
            ("/file", {"form": "external"}, UnreadableError, "another service"),
            ("/403", {}, RefusedError, "files:read"),
            ("/sign-in", {}, RefusedError, "files:read.*reinstall"),
            ("/sign-in", {"name": "a.html", "size": 900}, RefusedError, "files:read"),
            ("/503", {}, UnavailableError, "503"),
        ):
            with pytest.raises(error, match=why):
                await download(what, **fields)
        with pytest.raises(UnreadableError, match="larger than"):
            await downloads.fetch(
                http, fetching.file_host(api.client.base_url, "xoxb-1"), str(own.make_url("/file")), 1000
            )
        assert set(asked) == {(own.port, "Bearer xoxb-1")}

        def from_teams(url, kind="direct"):
            place = SimpleNamespace(kind=kind, details={"service_url": str(own.make_url("/"))})
            return teams_fetching.download(http, place, File(id="1", name="a.txt", download_url=str(url)))

        asked.clear()
        assert (await from_teams(own.make_url("/moved"))).content == b"a" * 5000
        for url, kind, why in (
            (own.make_url("/away"), "direct", "not Microsoft's own"),
            (other.make_url("/file"), "direct", "not Microsoft's own"),
            (own.make_url("/file"), "channel", "only in a 1:1 chat"),
        ):
            with pytest.raises(UnreadableError, match=why):
                await from_teams(url, kind)
        assert asked == [(own.port, None)] * 3
