"""`teamlore demo` in Chromium. SCREENSHOTS names a folder to leave pictures in."""

import asyncio
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from playwright.async_api import async_playwright, expect

from tests.support import spawn

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on PATH")
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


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


@pytest.fixture
async def page(link):
    complaints = []
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
        opened = await browser.new_page(viewport={"width": 1320, "height": 860})
        expect.set_options(timeout=30_000)
        # A breach of the content security policy shows as an error here.
        opened.on("console", lambda said: said.type == "error" and complaints.append(said.text))
        opened.on("pageerror", complaints.append)
        opened.on("request", lambda sent: sent.url.startswith(link.partition("/sign-in")[0]) or complaints.append(sent))
        await opened.goto(link)
        yield opened
        await browser.close()
    assert complaints == []


async def picture(page, name, **options):
    if folder := os.environ.get("SCREENSHOTS"):
        await page.screenshot(path=Path(folder, f"{name}.png"), **options)


async def test_a_newcomer_sees_the_bot_at_work_and_can_use_every_page(page):
    said = page.locator(".bubble.bot")
    for button, reply in {
        "Ask a question": "stg_crater2",
        "Settle a decision": "Noted from this conversation",
        "Retry what failed": "PgBouncer",
        "Hand the thread off": "Handoff of this thread",
    }.items():
        await page.get_by_role("button", name=button).click()
        await expect(said.last).to_contain_text(reply)
        await picture(page, f"demo-{button.split()[0].lower()}")
    await expect(page.locator("#glance")).to_contain_text("Redis")

    # By keyboard alone: to Search, type, open the first result, and edit it.
    await page.goto(home := page.url)
    for key in ("Tab", "Tab", "Tab", "Tab", "Enter"):
        await page.keyboard.press(key)
    await expect(page.get_by_role("searchbox")).to_be_focused()
    await page.keyboard.type("pre-prod database")
    await expect(page.locator("#results .said").first).to_contain_text("stg_crater2")
    await page.locator("#results .said").first.press("Enter")
    await page.get_by_text("Edit", exact=True).press("Enter")
    for key in ("Tab", "End", "!", "Tab", "Enter"):
        await page.keyboard.press(key)
    await expect(page.get_by_role("heading", name="3 versions")).to_be_visible()
    item = page.url

    await page.goto(f"{home}decisions")
    async with page.expect_download() as download:
        await page.get_by_role("link", name="Download as Markdown").click()
    assert "## billing" in (await (await download.value).path()).read_text()

    pages = {name: home + name for name in ("search", "decisions", "failures", "journal", "review")}
    backgrounds = set()
    for scheme, width in (("light", 1100), ("dark", 360)):
        await page.emulate_media(color_scheme=scheme)
        await page.set_viewport_size({"width": width, "height": 760})
        for name, address in (pages | {"home": home, "item": item}).items():
            await page.goto(address)
            assert await page.evaluate("document.documentElement.scrollWidth") <= width, name
            backgrounds.add(await page.evaluate("getComputedStyle(document.body).backgroundColor"))
            await picture(page, f"{name}-{scheme}", full_page=True)
    assert len(backgrounds) == 2
