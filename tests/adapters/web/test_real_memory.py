"""The page in Chromium, on a real Slack export and 2,000 items."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.async_api import expect

from adapters.cli.importing import import_file
from adapters.settings import Settings
from memory.access import people, places
from memory.content import write
from memory.text.deadlines import Deadline
from memory.values import kinds
from memory.values.entries import as_data
from memory.values.records import Address, Ref
from tests.adapters.web.browsing import needs_chromium, opened, picture
from tests.fakes.slack import TEAM
from tests.scenarios.test_whole_messages import REAL_EXPORT
from tests.support import sql

pytestmark = [
    needs_chromium,
    pytest.mark.skipif(not REAL_EXPORT.exists(), reason="Set DATA to the folder that holds slack-export/."),
]
_KINDS = [kinds.FACT] * 5 + [kinds.DECISION] * 2 + [kinds.TASK] * 2 + [kinds.FAILURE]
_THINGS = [
    "invoice export",
    "search index",
    "login page",
    "nightly backup",
    "label printer",
    "refund queue",
    "status page",
]
_WORDS = {
    kinds.FACT: "The {thing} for region {n} runs on host {n}-b",
    kinds.DECISION: "We move the {thing} to version {n}",
    kinds.TASK: "Check the {thing} for customer {n}",
    kinds.FAILURE: "Tried caching the {thing} for {n} minutes. It failed because people saw stale data.",
}


async def fill(store, chat, ana, bo, hers, his):
    """Ana is in one of the two channels. Of the 500 that are old, 60 are hers, and the least important."""
    now = datetime.now(UTC)
    async with store.transaction(embed=False) as session:
        authors = [await people.find(session, Ref("slack", TEAM, one)) for one in (ana, bo)]
        homes = [await places.ensure(session, Ref("slack", TEAM, one)) for one in (hers, his)]
        for n in range(2000):
            is_old, kind, mine = n < 500, kinds.FACT if n < 500 else _KINDS[n % 10], n % 25 < 3
            more = {"why": "it is cheaper", "rejected": "the old version"} if kind == kinds.DECISION else {}
            more |= {"owner": "Ana", "owner_id": ana} if kind == kinds.TASK and n % 100 == 7 else {}
            topic = "Billing" if n % 68 == 0 else "billing" if n % 34 == 0 else f"project-{n % 34}"
            address = Address(homes[not mine].id, topic, kind, f"item-{n}")
            data = as_data(_WORDS[kind].format(thing=_THINGS[n % 7], n=n), **more)
            due = Deadline(now + timedelta(days=n % 9 - 2)) if kind == kinds.TASK and n % 3 else None
            said_at = now - timedelta(days=200 if is_old else n % 150, minutes=n)
            await write.put(
                session,
                write.Draft(address, data, authors[not mine], said_at, 2 if mine else 3, deadline=due),
                changed_by=authors[0],
            )
    await store.analyse()


@pytest.fixture
async def page(slack, database_url):
    ana, bo = slack.user("Ana"), slack.user("Bo")
    hers, his = slack.channel("ops", ana, bo), slack.channel("dev", bo)
    await slack.say(bo, his, "remember: the staging database is stg_eu2")
    await slack.share_file(
        ana, hers, "runbook.md", "".join(f"# Step {n}\n\n{f'Turn valve {n} slowly. ' * 25}\n\n" for n in range(30))
    )
    for n in range(23):
        await slack.say(ana, hers, f"remember: gate = it is {'not ' * (n < 22)}code {min(n, 21)}")
    await fill(slack.server.bot.store, slack, ana, bo, hers, his)
    await import_file(Settings(database_url=database_url), REAL_EXPORT, dry_run=False)
    # The export is of another workspace, which Ana is let into.
    opening = "UPDATE places SET open_to = (SELECT open_to FROM places WHERE name = 'ops') WHERE tenant NOT IN ('', $1)"
    await sql(database_url, opening, TEAM)
    (link,) = (await slack.command(ana, hers, "/teamlore web")).post.links
    async with opened(link) as found:
        yield found


async def test_a_member_can_ask_read_and_change_all_of_it(page):
    main, toast, keys = page.get_by_role("main"), page.locator(".toast"), page.keyboard

    await keys.press("/")
    await keys.type("which db is for pre-prod?\n")
    await expect(page.locator(".written")).to_contain_text("stg_eu2")
    await page.locator(".written a").press("Enter")
    await expect(page.get_by_role("heading", level=1)).to_have_text("Fact #1")

    await page.goto("/journal?day=2016-03-17")
    await expect(main).to_contain_text("We do GA")
    await page.goto("/journal?day=2016-02-09")
    await page.get_by_role("link", name="10 messages").press("Enter")
    await expect(page.locator(".speaker b")).to_have_text(["github app"] * 10)
    await page.locator(".speaker a").nth(9).press("Enter")
    await expect(page.locator(".asked")).to_be_focused()
    await expect(page.locator(".asked")).to_be_in_viewport()
    message = page.url

    await page.goto("/search?kind=document")
    await keys.type("valve 17")
    await expect(page.locator("#results .said").first).to_contain_text("valve 17")
    await page.locator("#results .said").first.press("Enter")
    await expect(page.locator(".asked")).to_contain_text("Step 17")
    await expect(page.locator(".asked")).to_be_in_viewport()
    document = page.url

    await page.goto("/review?list=stale")
    await expect(page.locator(".pager")).to_contain_text("1 to 25 of 500")
    await page.get_by_role("button", name="Forget").nth(20).press("Enter")
    await expect(toast).to_contain_text("Forgotten")
    await expect(page.locator("#stale-21")).to_be_in_viewport()
    await picture(page, "forgotten")
    for key in ("u", "Enter"):
        await keys.press(key)
    await expect(page.locator(".pager")).to_contain_text("of 500")
    await expect(toast).to_contain_text("Restored")

    await page.goto("/tasks?mine=1")
    await page.get_by_role("button", name="Done").first.press("Enter")
    await expect(page.get_by_role("heading", level=1)).to_have_text("Tasks 14")
    await toast.get_by_role("button", name="Undo").press("Enter")
    await expect(page.get_by_role("heading", level=1)).to_have_text("Tasks 15")

    await page.goto("/search?q=gate")
    await page.locator("#results .said").first.press("Enter")
    await expect(page.locator("del").first).to_have_text(re.compile("not"))
    await page.get_by_role("link", name="Next").first.press("Enter")
    await expect(page.locator("#versions")).to_contain_text("it is not code 0")
    await page.get_by_text("Edit", exact=True).press("Enter")
    for key in ("Tab", "End", "!"):
        await keys.press(key)
    await page.get_by_role("button", name="Save").dblclick()
    await expect(toast).to_contain_text("Corrected")
    item = page.url.partition("?")[0]

    await page.goto("/decisions?when=this year")
    async with page.expect_download() as download:
        await page.get_by_role("link", name="Download as Markdown").click()
    assert re.fullmatch(r"decisions-\d{4}-01-01-to-[\d-]{10}\.md", (await download.value).suggested_filename)

    pages = {name: f"/{name}" for name in ("topics", "tasks", "decisions", "failures", "review")}
    pages |= {"home": "/", "item": item, "message": message, "document": document, "brief": "/brief?topic=billing"}
    pages |= {
        "journal": "/journal?day=2016-03-17",
        "search": "/search?in=enrique",
        "ask": "/ask?q=which db is for pre-prod?",
    }
    backgrounds = set()
    for scheme, width in (("light", 1100), ("dark", 360)):
        await page.emulate_media(color_scheme=scheme)
        await page.set_viewport_size({"width": width, "height": 760})
        for name, address in pages.items():
            assert (await page.goto(address)).ok, name
            assert await page.evaluate("document.documentElement.scrollWidth") <= width, name
            backgrounds.add(await page.evaluate("getComputedStyle(document.body).backgroundColor"))
            await picture(page, f"{name}-{scheme}")
    assert len(backgrounds) == 2
    await page.goto("/decisions")
    await expect(page.locator(".card").first).to_be_in_viewport(ratio=0.5)
