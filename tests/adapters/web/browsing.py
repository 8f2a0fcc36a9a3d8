"""Chromium. SCREENSHOTS names a folder to leave pictures in."""

import os
import shutil
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from playwright.async_api import async_playwright, expect

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
needs_chromium = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on PATH")
OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@asynccontextmanager
async def opened(link):
    complaints, origin = [], "/".join(link.split("/")[:3])
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
        page = await browser.new_page(viewport={"width": 1320, "height": 900}, base_url=origin)
        expect.set_options(timeout=15_000)
        # A breach of the content security policy shows as an error here. A refusal's status is the test's to judge.
        page.on(
            "console",
            lambda said: said.type == "error" and "Failed to load" not in said.text and complaints.append(said.text),
        )
        page.on("pageerror", complaints.append)
        page.on("request", lambda sent: sent.url.startswith(origin) or complaints.append(sent))
        await page.goto(link)
        yield page
        await browser.close()
    assert complaints == []


async def picture(page, name, **options):
    if folder := os.environ.get("SCREENSHOTS"):
        await page.screenshot(path=Path(folder, f"{name}.png"), **options)
