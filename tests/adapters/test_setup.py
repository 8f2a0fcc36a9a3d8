"""`teamlore setup`, typed at in a real terminal."""

import asyncio
import fcntl
import json
import os
import pty
import re
import sys
import termios
import zipfile
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import unquote

from adapters import server
from adapters.settings import Settings
from tests.fakes.slack import APP_TOKEN, MANIFEST, TOKEN
from tests.fakes.teams import APP_ID, DOMAIN, PASSWORD
from tests.support import eventually, teamlore


class Terminal:
    def __init__(self, ours):
        self.ours, self.shown, self.read_to = ours, "", 0

    def hear(self):
        self.shown += os.read(self.ours, 65536).decode(errors="replace")

    async def until(self, words):
        try:
            await eventually(lambda: words in self.shown[self.read_to :], 90)
        except TimeoutError:
            raise AssertionError(f"{words!r} is not in {self.shown[self.read_to :]!r}") from None
        self.read_to = self.shown.index(words, self.read_to) + len(words)

    async def answer(self, *pairs):
        for question, typed in pairs:
            await self.until(question)
            await self.until(": ")
            os.write(self.ours, f"{typed}\n".encode())


@asynccontextmanager
async def setting_up():
    ours, theirs = pty.openpty()
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "adapters.cli", "setup"),
        **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY),
    )
    asyncio.get_running_loop().add_reader(ours, (terminal := Terminal(ours)).hear)
    try:
        yield terminal
        await terminal.until("All is well")
        assert await process.wait() == 0
    finally:
        asyncio.get_running_loop().remove_reader(ours)
        os.close(ours)
        os.close(theirs)
        await process.wait()


async def test_from_nothing_to_a_first_answer_and_then_again(fake_slack, fake_teams, model, store, database_url):
    fakes = {
        name: value for name, value in (fake_slack.settings | fake_teams.settings).items() if name.endswith("_url")
    }
    earlier = "".join(["# ours\n", *(f"TEAMLORE_{name.upper()}={value}\n" for name, value in fakes.items())])
    Path(".env").write_text(earlier + f"DATABASE_URL={database_url}")
    model.reading = "ok"

    async with setting_up() as terminal:
        await terminal.answer(
            ("Which?", "another"),
            ("Its address", model.url.removesuffix("/v1")),
            ("API key", "wrong-key"),
            ("refused the key", ""),
            ("API key", " model-key "),
            ("It offers fake", "fkae"),
            ("was not found", "fake"),
            ("Connect Slack?", ""),
            ("Bot User OAuth Token", APP_TOKEN),
            ("no bot token", "xoxb-wrong"),
            ("SLACK_BOT_TOKEN", f'"{TOKEN}"'),
            ("That token", "xapp-wrong"),
            ("SLACK_APP_TOKEN must", APP_TOKEN),
            ("Connect Teams?", ""),
            ("coding agents", ""),
        )
    assert json.loads(unquote(re.search(r"manifest_json=(\S+)", terminal.shown)[1])) == MANIFEST
    first, shown = Path(".env").read_text(), terminal.shown

    async with setting_up() as terminal:
        await terminal.answer(
            ("Keep fake", ""),
            ("Slack is set up", ""),
            ("Connect Teams?", "y"),
            ("public address", "https://lore.example"),
            ("App ID", "12"),
            ("not a GUID", APP_ID),
            ("Tenant ID", "acme.example"),
            ("no such tenant", DOMAIN),
            ("secret's value", "its-id"),
            ("TEAMS_APP_PASSWORD is wrong", ""),
            ("Tenant ID", ""),
            ("secret's value", PASSWORD),
        )
    assert json.loads(zipfile.ZipFile("teamlore-teams.zip").read("manifest.json"))["id"] == APP_ID
    assert first.startswith(earlier)
    assert Path(".env").read_text().startswith(first)
    settings = Settings.load()
    secrets = ("model-key", "wrong-key", TOKEN, APP_TOKEN, PASSWORD, settings.context_api_key.get_secret_value())
    assert [secret for secret in secrets if secret in shown + terminal.shown] == []

    async with server.run(settings, "127.0.0.1", 0) as fake_slack.server:
        fake_slack.deliver = fake_slack.over_socket
        await eventually(lambda: fake_slack.fake.sockets)
        dev = fake_slack.channel("dev", ana := fake_slack.user("Ana"))
        await fake_slack.say(ana, dev, "remember: the staging database is stg_eu2")
        assert "From memory: the staging database" in (await fake_slack.ask(ana, dev, "which db is for pre-prod?")).text


async def test_it_needs_a_terminal():
    assert "needs a terminal" in (await teamlore("setup")).err
