"""`teamlore demo` in Chromium."""

import asyncio
import tempfile
from pathlib import Path

import pytest
from playwright.async_api import expect

from tests.adapters.web.browsing import needs_chromium, opened, picture
from tests.support import spawn


@pytest.fixture
async def link(monkeypatch):
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("TMPDIR", folder)
        process = await spawn("demo", "--no-browser", database_url="postgresql://unused@/unused?host=/nonexistent")
        monkeypatch.delenv("TMPDIR")
        try:
            yield (await asyncio.wait_for(process.stdout.readline(), 120)).decode().split()[1]
        finally:
            process.terminate()
            await process.communicate()
        assert (process.returncode, list(Path(folder).glob("teamlore-demo-*"))) == (0, [])


@needs_chromium
async def test_a_newcomer_sees_the_bot_at_work_and_is_never_stuck(link):
    async with opened(link) as page:
        said = page.locator(".bubble.bot")
        for button, reply in (
            ("Ask a question", "stg_crater2"),
            ("Catch up", "nightly job"),
            ("Get a brief", "What failed"),
            ("Settle a decision", "Noted from this conversation"),
            ("Ask a document", "seal heater"),
            ("Retry what failed", "PgBouncer"),
            ("Hand off", "Handoff of this thread"),
            ("Set a reminder", "Due "),
            ("Retry what failed", "PgBouncer"),
            ("Settle a decision", "Saved."),
            ("Hand off", "andoff"),
        ):
            await page.get_by_role("button", name=button).click()
            await expect(said.last).to_contain_text(reply)
            await picture(page, f"demo-{await said.count()}")
        await expect(page.locator("#glance")).to_contain_text("Redis")

        await page.route("**/chat", lambda route: route.abort())
        await (box := page.get_by_label("Your message")).fill("remember: the gate code is 1234")
        await box.press("Enter")
        await expect(page.get_by_role("alert")).to_contain_text("not sent")
        await page.unroute("**/chat")
        await box.press("Enter")
        await expect(said.last).to_contain_text("1234")

        await page.get_by_role("button", name="Sign out").click()
        await expect(page.get_by_role("main")).to_contain_text("Open the link")
        await page.goto(link)
        await expect(said.last).to_contain_text("1234")
