"""A company's proxy, a container, and Windows."""

import asyncio
import os
import re
import sys

import pytest

from adapters import server
from adapters.settings import Settings
from tests.support import Ran

_WITHOUT_POSIX = """
import asyncio, getpass, os, signal, subprocess, sys, tempfile, platformdirs.unix, mcp.server.stdio
for name in ("fcntl", "pwd", "termios", "resource"):
    sys.modules[name] = None
del os.geteuid, os.nice, signal.SIGHUP, type(asyncio.new_event_loop()).add_signal_handler
from adapters.cli import main
main()
"""


@pytest.fixture
async def proxy(monkeypatch):
    """All that clients sent through it. It passes on to loopback alone."""
    heard, tasks = bytearray(), set()

    async def pipe(reader, writer, keep):
        try:
            while data := await reader.read(65536):
                keep(data)
                writer.write(data)
        finally:
            writer.close()

    async def serve(reader, writer):
        tasks.add(asyncio.current_task())
        heard.extend(head := await reader.readuntil(b"\r\n\r\n"))
        port = int(re.match(rb"\w+ (?:http://)?127\.0\.0\.1:(\d+)", head)[1])
        from_target, to_target = await asyncio.open_connection("127.0.0.1", port)
        (writer if head.startswith(b"CONNECT") else to_target).write(
            b"HTTP/1.1 200 OK\r\n\r\n" if head.startswith(b"CONNECT") else head
        )
        await asyncio.gather(
            pipe(reader, to_target, heard.extend), pipe(from_target, writer, len), return_exceptions=True
        )

    listening = await asyncio.start_server(serve, "127.0.0.1", 0)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    for name in ("http_proxy", "https_proxy"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{listening.sockets[0].getsockname()[1]}")
    yield heard
    listening.close()
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


async def test_every_outbound_call_goes_through_the_proxy(proxy, serve, fake_slack, fake_teams, model):
    await serve(fake_slack, fake_teams, embedding_url=model.url, embedding_model="words-8")
    for chat in (fake_slack, fake_teams):
        ana = chat.user("Ana")
        await chat.share_file(ana, chat.direct(ana), "notes.txt", "the gate code is 1234")
        await chat.ask(ana, dev := chat.channel("dev", ana), "what is the gate code?")
        assert (await chat.command(ana, dev, "/recall gate code")).posts
    paths = [
        "/api/chat.postMessage",
        "/respon",
        "/files",
        "/keys",
        "/v3/conv",
        "/graph/",
        "/download/",
        "/v1/chat",
        "/v1/emb",
    ]
    assert [path for path in paths if not re.search(rf"(GET|POST) http://[\d.:]+{path}".encode(), proxy)] == []
    assert f"CONNECT {fake_teams.fake.login_url.removeprefix('https://')}".encode() in proxy


async def test_a_server_on_every_interface_gives_links_that_open(database_url, warm_models, monkeypatch):
    site = server.web.TCPSite
    monkeypatch.setattr(server.web, "TCPSite", lambda runner, _, port: site(runner, "127.0.0.1", port))
    async with server.run(Settings(database_url=database_url), "0.0.0.0", 0) as running:
        assert running.bot.url.startswith("http://localhost:")


async def test_without_posix_clients_work_and_the_rest_say_what_to_use(api):
    async def run(*arguments, **settings):
        environment = os.environ | {f"TEAMLORE_{name.upper()}": value for name, value in settings.items()}
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
        process = await asyncio.create_subprocess_exec(
            sys.executable, "-c", _WITHOUT_POSIX, *arguments, env=environment, **pipes
        )
        out, err = await process.communicate(b"")
        return Ran(process.returncode, out.decode(), err.decode())

    assert (await run("remember", "decision: we use SQS", **api.settings)).out == "Saved #1 (decision).\n"
    booted, mcp, serving, local = await asyncio.gather(
        run("boot", **api.settings), run("mcp", **api.settings), run("serve"), run("recall", "SQS")
    )
    assert ("we use SQS" in booted.out, mcp) == (True, Ran(0, "", ""))
    assert [(one.code, one.err.endswith("use WSL or a container.\n")) for one in (serving, local)] == [(1, True)] * 2
