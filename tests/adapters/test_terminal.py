import asyncio
import json
import os
import pty
import shlex
import signal
import sys
import termios
from datetime import UTC, datetime

from tests.fakes.model import records
from tests.support import spawn, sql, teamlore


async def test_a_fact_survives_a_restart_and_is_found_in_other_words(tmp_path):
    saved = await teamlore(
        "chat", "--user", "Ana", "--channel", "ops", stdin="\ufeffremember: the staging database is stg_eu2\r\n\r\n"
    )
    asked = await teamlore(stdin="which db do we use for pre-prod?\n")
    assert (saved.code, asked.code) == (0, 0)
    assert saved.out.startswith("Saved.")
    assert "the staging database is stg_eu2" in asked.out
    assert f"Ana · {datetime.now(UTC).astimezone().date()} · #ops" in asked.out
    assert not (tmp_path / "home" / "postgres" / "postmaster.pid").exists()


async def test_buttons_commands_and_the_conversation_work_in_the_terminal(database_url, model):
    lines = ["remember: [red]a\x1b]0;title\x07", "/1", "/recall red", "who is red", "again", "/quit", "never read"]
    ran = await teamlore("chat", stdin="\n".join(lines), database_url=database_url, **model.settings)
    assert "[red]a" in ran.out
    assert "\x1b" not in ran.out
    assert "#1 is forgotten" in ran.out
    assert "Nothing found" in ran.out
    assert [line["text"] for line in records(model.prompts[-1], "THREAD")] == ["who is red", "I don't know."]


async def test_serve_answers_and_stops_cleanly_on_sigterm(database_url, http):
    process = await spawn("serve", "--port", 0, database_url=database_url)
    while "http://" not in (message := json.loads(await process.stderr.readline())["message"]):
        pass
    url = message.split()[4].rstrip(".")
    async with http.get(f"{url}/readyz") as ready:
        assert await ready.json() == {"ok": True, "database": True, "embedder": True}
    process.send_signal(signal.SIGTERM)
    out, err = await process.communicate()
    assert (out, {json.loads(line)["level"] for line in err.splitlines()}, process.returncode) == (b"", {"info"}, 0)


async def test_the_manifest_is_printed():
    assert json.loads((await teamlore("manifest", "slack")).out)["display_information"]["name"] == "Teamlore"


async def test_lines_are_still_saved_when_nobody_reads_the_replies(database_url):
    command = f"printf 'remember: one\\nremember: two\\n' | {shlex.quote(sys.executable)} -m adapters.cli chat | true"
    process = await asyncio.create_subprocess_shell(command, stderr=-1, env=os.environ | {"DATABASE_URL": database_url})
    assert (await process.communicate())[1] == b""
    assert await sql(database_url, "SELECT count(*) FROM versions") == [(2,)]


async def test_ctrl_c_leaves_the_terminal_as_it_was(database_url):
    ours, theirs = pty.openpty()
    process = await asyncio.create_subprocess_exec(
        sys.executable,
        "-m",
        "adapters.cli",
        stdin=theirs,
        stdout=theirs,
        env=os.environ | {"DATABASE_URL": database_url},
    )
    shown = b""
    while not shown.endswith(b"> "):
        shown += await asyncio.wait_for(asyncio.to_thread(os.read, ours, 1000), 60)
    process.send_signal(signal.SIGINT)
    assert await process.wait() == 130
    assert termios.tcgetattr(theirs)[3] & termios.ECHO
    os.close(ours)
    os.close(theirs)
