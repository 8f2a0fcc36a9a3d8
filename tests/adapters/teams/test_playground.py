"""Opt-in: Microsoft's Agents Playground, driven in Chromium. See docs/development.md."""

import asyncio
import json
import os
import shutil
import socket
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from tests.fakes.model import records
from tests.support import eventually, sql

CLI = os.environ.get("PLAYGROUND_CLI")
SCREENSHOTS = Path(os.environ.get("PLAYGROUND_SCREENSHOTS", "."))
PORT = 56150


def person(number):
    guid = f"00000000-0000-0000-0000-00000000002{number}"
    names = {"name": f"Tester {number}", "givenName": "Tester", "surname": str(number)}
    mail = f"tester{number}@example.com"
    return {"id": f"user-id-{number}", "userPrincipleName": mail, "email": mail, "aadObjectId": guid, **names}


CONFIG = {
    "version": "0.1.1",
    "tenantId": "00000000-0000-0000-0000-000000000001",
    "bot": {"id": "00000000-0000-0000-0000-000000000011", "name": "Teamlore"},
    "currentUser": person(1),
    "users": [person(number) for number in range(2, 7)],
    "personalChat": {"id": "personal-chat-id"},
    "groupChat": {"id": "group-chat-id", "name": "Group chat"},
    "team": {
        "id": "team-id",
        "name": "Platform",
        "aadGroupId": "00000000-0000-0000-0000-000000000031",
        "channels": [{"id": "channel-releases-id", "name": "Releases"}],
    },
}


@asynccontextmanager
async def playground(bot_url):
    assert [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))] == [], (
        "The Playground listens on every interface, so run this test inside `unshare -n`."
    )
    Path(".m365agentsplayground.yml").write_text(json.dumps(CONFIG))
    options = f"start -e {bot_url}/api/messages -c msteams -p {PORT} --disable-telemetry".split()
    process = await asyncio.create_subprocess_exec(
        "node", CLI, *options, env=os.environ | {"TEAMSAPPTESTER_BROWSER": "none"}
    )

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", PORT)) == 0

    try:
        await eventually(is_listening, 60)
        yield f"http://127.0.0.1:{PORT}"
    finally:
        process.terminate()
        await process.wait()


@pytest.mark.skipif(not CLI, reason="set PLAYGROUND_CLI to the Playground's cli.js")
async def test_remember_ask_in_a_thread_and_click_a_button(serve, model, database_url):
    from playwright.async_api import async_playwright, expect

    expect.set_options(timeout=30_000)
    running = await serve(teams_dev=True)

    def answer(request):
        recalled = records(request["messages"][-1]["content"], "MEMORY")[0]
        return f"Use **stg_eu2**, the staging database in Frankfurt [#{recalled['id']}]."

    model.default = answer
    async with playground(running.url) as url, async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = await browser.new_page(viewport={"width": 1280, "height": 1500})
        await page.goto(url)
        await expect(page.get_by_text("Hello, I am Teamlore")).to_be_visible()
        await page.get_by_role("button", name="Hide log panel").click()
        await page.get_by_role("treeitem", name="Platform - General").click()

        async def write(box, text, button, mention=False):
            await box.click()
            if mention:
                await page.keyboard.type("@")
                await page.wait_for_timeout(1000)
                await page.get_by_text("Teamlore", exact=True).last.click()
            await page.keyboard.type(text)
            await button.click()

        boxes, post = page.get_by_role("textbox"), page.get_by_role("button", name="Post", exact=True)
        # The Playground delivers only those channel messages that mention the bot.
        await write(boxes.first, " remember: the staging database is stg_eu2, in Frankfurt", post, mention=True)
        await expect(page.get_by_role("button", name="Undo")).to_be_visible()
        await write(boxes.first, "I need to test the migration before Thursday.", post)
        thread = page.get_by_role("group").filter(has_text="before Thursday")
        send = thread.get_by_role("button", name="Send Message")
        await write(thread.get_by_role("textbox"), " which database do we use for pre-prod?", send, mention=True)
        await expect(thread.get_by_text("the staging database in Frankfurt")).to_be_visible()
        await expect(thread.get_by_text("#1 fact · Tester 1")).to_be_visible()
        await page.mouse.click(200, 900)
        await page.screenshot(path=SCREENSHOTS / "answer.png", clip={"x": 350, "y": 305, "width": 910, "height": 905})

        await thread.get_by_role("button", name="Wrong").click()
        await thread.locator("textarea").fill("the staging database is stg_eu3, in Paris")
        await thread.get_by_role("button", name="Save").click()
        await expect(thread.get_by_text("Corrected by Tester 1")).to_be_visible()
        await write(
            thread.get_by_role("textbox").last, " we'll go with stg_eu3. I'll run it on Wednesday", send, mention=True
        )
        await write(thread.get_by_role("textbox").last, " handoff", send, mention=True)
        await thread.get_by_role("button", name="Accept").click()
        await expect(thread.get_by_text("accepted the handoff")).to_be_visible()
        await page.screenshot(path=SCREENSHOTS / "handoff.png")
        await write(boxes.first, " remember rule: be brief", post, mention=True)
        await expect(page.get_by_text("rule · Tester 1")).to_be_attached()
        await browser.close()
    assert await sql(database_url, "SELECT text FROM entries WHERE id = 1") == [
        ("the staging database is stg_eu3, in Paris",)
    ]
