"""Running it: the doctor, metrics, logs, parked jobs and stopping."""

import asyncio
import json
import os
import pty
import re
import sys
from contextlib import AsyncExitStack

from bot.remember import messages
from memory.queue import inbox
from tests.operating import examined, scraped
from tests.support import Browser, Seeds, eventually, spawn, sql, teamlore


async def test_the_doctor_passes_a_sound_install_and_names_each_cure(
    store, database_url, model, fake_slack, fake_teams, monkeypatch, capsys
):
    sound = {"database_url": database_url, **model.settings, **fake_slack.settings, **fake_teams.settings}
    model.reading = "ok"
    await Seeds(store).item(await Seeds(store).place(), "the gate code is 1234")
    assert await examined(monkeypatch, capsys, **sound) == {}

    fake_slack.fake.scopes.remove("groups:history")
    await sql(database_url, "DELETE FROM passages")
    await sql(
        database_url, "INSERT INTO inbox (identity, queue, ordering_key, payload, state) VALUES (1, 1, 1, 1, 'parked')"
    )
    wrong = {"openai_api_key": "no", "teams_app_password": "no", "archive_day": 3, "rerank_model": "."}
    found = await examined(monkeypatch, capsys, **sound | wrong)
    cures = {
        "Settings": "Did you mean TEAMLORE_ARCHIVE_DAYS?",
        "Stored data": "teamlore reindex",
        "Queue": "teamlore retry",
        "Language model": "OPENAI_API_KEY",
        "Slack": "groups:history",
        "Teams": "TEAMS_APP_PASSWORD",
    }
    assert {name: cures[name] in detail for name, detail in found.items()} == dict.fromkeys(cures, True)

    await teamlore("reindex", database_url=database_url)
    assert list(await examined(monkeypatch, capsys, database_url=database_url)) == ["Queue"]
    ran = await teamlore("doctor", database_url="postgres://me:hunter2@/app?host=/nonexistent")
    assert (ran.code, "Check that it is running" in ran.out, "hunter2" in ran.out + ran.err) == (1, True, False)


async def test_a_bad_event_is_parked_and_counted_and_its_thread_moves_on_until_it_is_retried(
    slack, http, database_url, monkeypatch, caplog
):
    ana = slack.user("Ana")
    root = await slack.say(ana, ops := slack.channel("ops", ana), "remember: lunch is at noon")
    before, said = await scraped(http, slack.server.url), messages.said

    async def choking(turn, tagged, **how):
        if "1234" in turn.message.text:
            raise ValueError(turn.message.text)
        return await said(turn, tagged, **how)

    with monkeypatch.context() as patch:
        patch.setattr("bot.remember.messages.said", choking)
        await slack.say(ana, ops, "remember: the gate code is 1234", root.id, wait=False)
        assert "noon" in (await slack.ask(ana, ops, "when is lunch?", thread=root.id)).text
    after = await scraped(http, slack.server.url)
    for key, rise in {
        ("teamlore_parked_jobs",): 1,
        ("teamlore_jobs_total", "parked", "said"): 1,
        ("teamlore_model_calls_total", "ok"): 1,
        ("teamlore_model_tokens_total",): 120,
        ("teamlore_reply_seconds_count",): 1,
        ("teamlore_request_seconds_count", "/slack/events", "200"): 3,
    }.items():
        assert after[key] - before.get(key, 0) == rise, key
    assert ("is parked" in caplog.text, "1234" in caplog.text) == (True, False)

    assert "ValueError" in (await teamlore("retry", database_url=database_url)).out
    await slack.settle()
    assert "1234" in slack.posts[-1].text


async def test_the_queues_age_is_that_of_its_oldest_job(serve, http, database_url):
    await sql(
        database_url,
        "INSERT INTO inbox (identity, queue, ordering_key, received_at)"
        " VALUES ('1/a', 'teams', '', now() - interval '1 hour')",
    )
    assert 3600 <= (await scraped(http, (await serve()).url))["teamlore_queue_age_seconds",] < 7200


async def test_a_job_that_kills_its_process_is_singled_out_and_parked(serve, fake_slack, store, database_url):
    async with store.writing() as session:
        for name in ("deadly", "innocent"):
            payload = json.dumps({"type": "reread", "place": {"platform": "slack", "tenant": "T1", "id": "C1"}})
            await inbox.add(session, inbox.NewJob(name, "reread", "slack", name, payload))
        running = []
        for _ in range(6):
            running.append(len(await inbox.claim(session, ["slack"], 10)))
            await sql(database_url, "UPDATE inbox SET due_at = now()")
    assert running == [2, 2, 2, 1, 1, 1]
    await serve(fake_slack)
    await fake_slack.settle()
    assert await sql(database_url, "SELECT state FROM inbox ORDER BY id") == [("parked",), ("done",)]


async def test_sigterm_finishes_the_answer_under_way_and_logs_are_json_without_text(fake_slack, model, database_url):
    process = await spawn("serve", "--port", "0", database_url=database_url, **model.settings, **fake_slack.settings)
    first = json.loads(await process.stderr.readline())
    fake_slack.server = Browser(None, re.search(r"http://[\d.:]+\d", first["message"])[0])
    ana = fake_slack.user("Ana")
    model.gate.clear()
    await fake_slack.ask(ana, fake_slack.channel("ops", ana), "is Initech late?", wait=False)
    await model.until_asked()
    await fake_slack.request('{"type": "event_callback", "event": {"type": "message", "text": "Initech"}}')
    reader, writer = await asyncio.open_connection(*fake_slack.server.url[7:].split(":"))
    writer.write(b"GET /?Initech HTTP/9\r\nX-API-Key Initech\r\n\r\n")
    await reader.read()
    writer.close()
    process.terminate()
    await eventually(lambda: is_closed(fake_slack.server.url))
    model.gate.set()
    out, err = await process.communicate()

    assert (process.returncode, len(fake_slack.posts)) == (0, 1)
    lines = [json.loads(line) for line in err.splitlines()]
    assert {line["level"] for line in lines} >= {"info", "warning"}
    assert not re.search("Initech|xoxb|tlw_", (out + err).decode())


async def is_closed(url):
    try:
        (await asyncio.open_connection(*url[7:].split(":")))[1].close()
    except OSError:
        return True
    return False


async def test_in_a_terminal_serve_prints_a_link_with_the_terminals_audience(seeds, database_url):
    await seeds.item(await seeds.place(), "lunch is at noon")
    await seeds.item(await seeds.place("board", public=False), "Initech is late")
    ours, theirs = pty.openpty()
    command = (sys.executable, "-m", "adapters.cli", "serve", "--port", "0")
    environment = os.environ | {"DATABASE_URL": database_url}
    process = await asyncio.create_subprocess_exec(*command, stdout=theirs, stderr=theirs, env=environment)
    os.close(theirs)
    async with AsyncExitStack() as stack:
        stack.callback(os.close, ours)
        stack.push_async_callback(process.wait)
        stack.callback(process.terminate)
        printed = ""
        while not (link := re.search(r"(http\S+)(/sign-in/\w+)\s", printed)):
            printed += (await asyncio.to_thread(os.read, ours, 1000)).decode()
        await (browser := await Browser.open(stack, link[1])).text(link[2])
        page = await browser.text("/search")
    assert ("noon" in page, "Initech" in page) == (True, False)
