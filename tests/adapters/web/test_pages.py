import asyncio
import html
import re
from contextlib import AsyncExitStack
from types import SimpleNamespace

import pytest

from adapters import server
from adapters.settings import Settings
from adapters.terminal.platform import sign_in_link
from adapters.web import sessions
from tests.fakes.model import calls
from tests.support import Browser, eventually, sql

HOSTILE = '<script>alert(1)</script> <img src=x onerror="alert(2)"> [x](javascript:alert(3))'


def actions(page):
    """What the page's forms offer to do to an item."""
    return set(re.findall(r'action="/items/\d+/(\w+)"', page))


def cards(page):
    """The markup of each card, by the first item that it links to."""
    found = re.findall(r'<article class="card">(.*?)</article>', page, re.DOTALL)
    return {int(link[1]): card for card in found if (link := re.search(r'href="/items/(\d+)"', card))}


@pytest.fixture
async def stack():
    async with AsyncExitStack() as opened:
        yield opened


@pytest.fixture
async def ana(slack, stack):
    """Signed in, with Bo in #ops."""
    user, bo = slack.user("Ana"), slack.user("Bo")
    ops = slack.channel("ops", user, bo)

    async def saves(text, by=user, channel=ops):
        return (await slack.say(by, channel, text)).item

    web = await Browser.sign_in(stack, slack, user, ops)
    return SimpleNamespace(user=user, bo=bo, ops=ops, saves=saves, web=web)


async def test_a_link_is_private_works_once_and_lasts_ten_minutes(chat, stack, http, database_url):
    user = chat.user("Ana")
    ops = chat.channel("ops", user)

    async def link():
        post = (await chat.command(user, ops, "/teamlore web")).post
        assert post.only_for == user
        return post.links[0].removeprefix(chat.server.url)

    first, second = await Browser.open(stack, chat.server.url), await Browser.open(stack, chat.server.url)
    signed_out = await first.text("/")
    assert "/teamlore web" in signed_out
    assert (await first.get("/search"))[0] == 401
    path = await link()
    # A scanner that keeps no cookies gets nothing, and spends nothing.
    async with http.get(chat.server.url + path) as scanned:
        assert scanned.status == 401
    assert "Ana" in await first.text(path)
    status, spent = await second.get(path)
    assert (status, "no longer" in spent, "no longer" in signed_out) == (401, True, False)

    path = await link()
    await sql(database_url, "UPDATE web_tokens SET expires_at = expires_at - interval '10 minutes'")
    assert (await second.get(path))[0] == 401
    await first.post("/sign-out")
    assert (await first.get("/search"))[0] == 401


async def test_no_link_is_posted_where_others_could_use_it(teams):
    user = teams.user("Ana")
    asked = await teams.ask(user, teams.channel("ops", user), "web")
    assert (asked.post.is_bare, "direct message" in asked.text) == (True, True)


async def test_a_session_ends_for_good_when_the_account_is_deactivated(slack, ana):
    await slack.change_user(ana.user, deleted=True)
    assert (await ana.web.get("/search"))[0] == 401
    await slack.change_user(ana.user, deleted=False)
    assert (await ana.web.get("/search"))[0] == 401


async def test_a_change_needs_the_forms_token_and_our_own_origin(ana):
    item = await ana.saves("remember: the gate code is 1234")
    assert (await ana.web.post(f"/items/{item}/forget", csrf="wrong"))[0] == 403
    assert (await ana.web.post(f"/items/{item}/forget", {"Sec-Fetch-Site": "cross-site"}))[0] == 403
    assert "1234" in await ana.web.text("/search?q=gate")


async def test_what_people_typed_stays_text(slack, ana):
    items = [await ana.saves(f"remember {kind}: {HOSTILE}") for kind in ("decision", "failure", "task")]
    for path in ("/", "/decisions", "/failures", "/journal", f"/search?q={HOSTILE}", f"/items/{items[0]}"):
        async with ana.web.http.get(ana.web.url + path) as response:
            text = await response.text()
        assert "&lt;script&gt;" in text
        assert not re.search(r"<script>|<img src=x|href=\"javascript| style=", text)
        assert "default-src 'none'" in response.headers["Content-Security-Policy"]
    assert r"\<script\>alert(1)\</script\>" in (markdown := await ana.web.text("/decisions.md"))
    assert r"\[x\]" in markdown


async def test_an_item_shows_its_versions_and_is_edited_shared_and_forgotten(slack, ana, database_url):
    await ana.saves("remember: gate = code 1234")
    item = await ana.saves("remember: gate = code 5678")
    page = await ana.web.text(f"/items/{item}")
    assert "<ins>5678</ins>" in page
    assert "acme.slack.example/archives" in page
    version = re.search(r'name="version" value="(\d+)"', page)[1]
    _, page = await ana.web.post(f"/items/{item}/edit", text="gate = code 9999", version=version)
    assert re.findall(r"<(ins|del)>(\d+)", page) == [("del", "5678"), ("ins", "9999"), ("del", "1234"), ("ins", "5678")]
    status, page = await ana.web.post(f"/items/{item}/edit", text="gate = code 0", version=version)
    assert (status, "<ins>9999</ins>" in page, "gate = code 0</textarea>" in page) == (409, True, True)
    assert "organisation-wide" in (await ana.web.post(f"/items/{item}/share"))[1]
    (shared,) = (await slack.command(ana.bo, ana.ops, "/recall gate")).cards
    assert (shared.text, "organisation-wide" in shared.flags) == ("gate = code 9999", True)
    await ana.web.post(f"/items/{item}/forget")
    assert "9999" not in (await slack.command(ana.bo, ana.ops, "/recall gate")).text
    await ana.web.post(f"/items/{item}/restore")
    assert "9999" in (await slack.command(ana.bo, ana.ops, "/recall gate")).text


async def test_what_may_not_be_changed_is_not_offered_and_is_refused(slack, ana):
    elsewhere = await ana.saves("remember: lunch is at noon", ana.bo, slack.channel("dev", ana.bo))
    hidden = await ana.saves("remember: Initech is late", ana.bo, slack.channel("board", ana.bo, private=True))
    own = await ana.saves("remember: the gate code is 1234")
    assert "forget" in actions(await ana.web.text(f"/items/{own}"))
    assert actions(await ana.web.text(f"/items/{elsewhere}")) == set()
    assert (await ana.web.post(f"/items/{elsewhere}/forget"))[0] == 403
    missing, forbidden = await ana.web.get("/items/999"), await ana.web.get(f"/items/{hidden}")
    assert (404, missing[1].replace("999", str(hidden))) == forbidden
    assert "board" not in await ana.web.text("/search") + await ana.web.text("/journal")


async def test_review_lists_conflicts_inferences_and_stale_items_until_they_are_settled(slack, ana, database_url):
    slack.drop_model()
    old = await ana.saves("remember: the standup is at 9:30")
    new = await ana.saves("remember: the standup is now at 10:00")
    await slack.say(ana.user, ana.ops, "we decided to use SQS for label jobs")
    inferred = (await slack.rest()).item
    aged = await ana.saves("remember: the fax number is 555 0100")
    await sql(database_url, "UPDATE entries SET said_at = now() - interval '200 days' WHERE id = $1", aged)
    orphan = await ana.saves("remember: lunch comes from the deli", ana.bo)
    await slack.change_user(ana.bo, deleted=True)

    page = await ana.web.text("/review")
    assert {int(one) for one in re.findall(r'href="/items/(\d+)"', page)} == {old, new, inferred, aged, orphan}
    assert re.search(r'class="caveat">[^<]*Bo', cards(page)[orphan])
    older = re.search(r'name="older" value="(\d+)"', page)[1]
    await ana.web.post(f"/items/{new}/replace", older=older)
    for item, action in ((inferred, "confirm"), (aged, "confirm"), (orphan, "forget")):
        _, page = await ana.web.post(f"/items/{item}/{action}", back="/review")
    assert (page.count('class="empty"'), cards(page)) == (1, {})
    assert "inferred" not in await ana.web.text(f"/items/{inferred}")
    assert list(cards(await ana.web.text("/review?list=forgotten"))) == [orphan]
    assert "9:30" in cards(await ana.web.text(f"/items/{new}"))[old]


async def test_lists_are_narrowed_by_topic_period_day_and_filters(slack, ana):
    await ana.saves("remember decision: billing/queue = SQS")
    await ana.saves("remember decision: search/engine = Postgres", ana.bo)
    for path, wanted in {
        "/decisions": ["Postgres", "SQS"],
        "/decisions?topic=billing": ["SQS"],
        "/decisions.md?topic=search": ["Postgres"],
        "/decisions?when=last quarter": [],
        "/search?from=Bo": ["Postgres"],
        "/search?q=topic:billing": ["SQS"],
        "/search?q=since:nonsense": [],
        "/journal": ["Postgres", "SQS"],
        "/journal?day=yesterday": [],
    }.items():
        assert sorted(set(re.findall("SQS|Postgres", await ana.web.text(path)))) == wanted, path
    assert (await ana.web.get("/journal?day=never"))[0] == 422


def form_of(page, action):
    """The address and the hidden fields of the first such form."""
    address, fields = re.search(rf'action="(/items/\d+/{action})">(.*?)</form>', page, re.DOTALL).groups()
    return address, {name: html.unescape(value) for name, value in re.findall(r'name="(\w+)" value="([^"]*)"', fields)}


async def press(web, page, action, **typed):
    address, fields = form_of(page, action)
    return await web.post(address, **fields | typed)


async def test_every_part_can_be_edited_and_the_edit_undone(slack, ana):
    item = await ana.saves("decision: We use SQS")
    _, page = await press(
        ana.web, await ana.web.text(f"/items/{item}"), "edit", text="We use SQS", why="cost", rejected="Kafka"
    )
    typed = {"text": "We use Kafka", "why": "cost", "rejected": "SQS"}
    for _ in range(2):
        _, edited = await press(ana.web, page, "edit", **typed)
        assert "Corrected." in edited
    assert await slack.recall(ana.bo, ana.ops, "Kafka") == ["We use Kafka\nwhy: cost\nrejected: SQS"]
    assert "Nothing was changed" in (await press(ana.web, edited, "edit", **typed))[1]
    await press(ana.web, edited, "undo")
    assert await slack.recall(ana.bo, ana.ops, "Kafka") == ["We use SQS\nwhy: cost\nrejected: Kafka"]


async def test_a_form_from_before_other_words_is_refused(slack, ana):
    said = await slack.say(ana.user, ana.ops, "remember: budget = 40k")
    page = await ana.web.text(f"/items/{said.item}")
    await slack.edit(said, "remember: budget = 90k, and Cy is leaving")
    for action in ("share", "forget"):
        status, refused = await press(ana.web, page, action)
        assert (status, "Cy is leaving" in refused) == (409, True)
    assert [card.flags for card in (await slack.command(ana.bo, ana.ops, "/recall budget")).cards] == [["ops/budget"]]


async def test_a_choice_between_two_items_is_undone(slack, ana):
    slack.drop_model()
    old, new = (
        await ana.saves("remember: the standup is at 9:30"),
        await ana.saves("remember: the standup is now at 10:00"),
    )
    _, page = await press(ana.web, await ana.web.text("/review"), "replace")
    assert cards(page) == {}
    assert set(cards((await press(ana.web, page, "unchoose"))[1])) == {old, new}


async def test_an_answer_has_the_visitors_audience_and_only_known_links(slack, ana, model, database_url):
    await ana.saves("remember: the runbook is at https://wiki.example/run")
    await ana.saves("remember: the runbook of Initech is late", ana.bo, slack.channel("board", ana.bo, private=True))
    model.script = [
        calls(("forget", {"id": 1})),
        f"See https://wiki.example/run [#1] ![x](https://evil.example/a) {HOSTILE}\n\n|a|\n|:-:|\n|b|",
    ]
    page = await ana.web.text("/ask?q=forget the runbook")
    written = re.search(r'<div class="written">(.*?)</div>', page, re.DOTALL)[1]
    assert re.findall(r'(?:href|src|style)="([^"]*)"', written) == ["https://wiki.example/run", "/items/1"]
    assert ("<script>" in written, "Initech" in str(model.requests)) == (False, False)
    assert await sql(database_url, "SELECT count(*) FROM entries WHERE forgotten_at IS NULL") == [(2,)]


async def test_an_answer_is_held_back_if_its_source_goes_private_meanwhile(slack, ana, model):
    await ana.saves("remember: we are buying Initech", ana.bo, deals := slack.channel("deals", ana.bo))
    model.gate.clear()
    asking = asyncio.ensure_future(ana.web.get("/ask?q=who are we buying?"))
    await model.until_asked()
    await slack.make_private(deals)
    model.gate.set()
    status, page = await asking
    assert (status, "Initech" in page) == (503, False)


async def test_a_person_or_a_channel_is_enough_to_search_by(slack, ana):
    await slack.say(ana.bo, ana.ops, "run `make it` and then ```ls -l``` please")
    for query in ("from=@bo", "in=ops", "q=from:@Bo until:today"):
        assert '<code>make it</code> and then <code class="block">ls -l</code>' in await ana.web.text(
            f"/search?{query}"
        )
    await slack.say(None, ana.ops, "the build is green", bot_id="BHOOK", subtype="bot_message")
    assert "incoming-webhook" in await ana.web.text("/search?in=ops")
    assert "Nothing found" in await ana.web.text("/search?from=Bo&until=2020-01-01")
    assert "Nobody called “Zed”" in await ana.web.text("/search?from=Zed")
    status, page = await ana.web.get("/items/abc")
    assert (status, "no such page" in page) == (404, True)


async def test_topics_follow_the_period_and_ignore_case(slack, ana):
    await ana.saves("remember decision: Billing/queue = SQS")
    with slack.ago(days=400):
        await ana.saves("remember decision: billing/cache = Redis")
    assert "billing · 2" in await ana.web.text("/decisions")
    assert "billing · 1" in await ana.web.text("/decisions?when=this year")


async def test_home_counts_answers_and_what_awaits_the_visitor(slack, ana, model):
    await ana.saves("remember task: @ana rotate the keys", ana.bo)
    model.script = ["It is [#1].", "I don't know. [unknown]", "Nor that. [unknown]"]
    for question in ("who rotates the keys?", "who is the landlord?", "where is the safe?"):
        await slack.ask(ana.bo, ana.ops, question)
    assert re.findall(r"<b>(\d+)</b>", await ana.web.text("/")) == ["1", "0", "1", "2"]


async def test_while_slack_hangs_a_page_says_so_and_signing_out_works(slack, ana, monkeypatch, database_url):
    monkeypatch.setattr(sessions, "_PATIENCE_SECONDS", 0.2)
    monkeypatch.setattr(slack.server.bot.platforms["slack"], "person", lambda *_: asyncio.Event().wait())
    status, page = await ana.web.get("/")
    assert (status, "Slack is not answering" in page) == (503, True)
    async with ana.web.http.post(
        f"{ana.web.url}/sign-out", data={"csrf": re.search(r'name="csrf" value="(\w+)"', page)[1]}
    ) as left:
        assert left.status == 200
    assert await sql(database_url, "SELECT FROM web_tokens") == []


async def test_signing_in_on_another_port_signs_nobody_out(ana, new_database):
    async with (
        server.run(Settings(database_url=await new_database()), "127.0.0.1", 0) as other,
        ana.web.http.get(await sign_in_link(other.bot.store, other.url)) as response,
    ):
        assert "Sign out" in await response.text()
    assert "Ana" in await ana.web.text("/search")


@pytest.mark.parametrize("path", ["/brief?topic=board", "/ask?q=is+Initech+late"])
async def test_who_leaves_a_channel_while_the_model_writes_is_not_shown_it(slack, model, ana, path):
    board = slack.channel("board", ana.user, ana.bo, private=True)
    await slack.join(ana.user, board)
    await ana.saves("remember: Initech is late by a month", channel=board)
    model.gate.clear()
    model.reading_gate = model.gate
    page = asyncio.create_task(ana.web.get(path))

    async def is_writing():
        return "by a month" in str(model.requests + model.readings)

    await eventually(is_writing)
    await slack.leave(ana.user, board)
    model.gate.set()
    status, text = await page
    assert (status, "changed just now" in text, "by a month" in text) == (503, True, False)


async def test_channels_of_one_name_can_each_be_searched(slack, ana, database_url):
    other = slack.channel("other", ana.user)
    await ana.saves("remember: the valve is red")
    await ana.saves("remember: the valve is blue", channel=other)
    await sql(database_url, "UPDATE places SET name = 'ops' WHERE name = 'other'")
    values = re.findall(r'<option value="(\w+)">#ops<', await ana.web.text("/search"))
    pages = [await ana.web.text(f"/search?in={value}") for value in values]
    assert sorted(("is red" in page, "is blue" in page) for page in pages) == [(False, True), (True, False)]
