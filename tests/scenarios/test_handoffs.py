import re
from contextlib import AsyncExitStack

import pytest

from adapters.briefs import BotKnowledge
from memory.agents import progress
from memory.values.records import Ref
from tests.scenarios.scripts import messages_in, note, prompt_of
from tests.support import Browser, slack_only, sql, tables_holding

WORK = (
    "We need the invoices off the old ledger before March",
    "the dry run on staging passed",
    "we tried a single big transaction and it timed out",
    "paused the cron for now",
    "I'll write the rollback script, and Bo checks the totals and emails the auditors",
    "who tells finance about the freeze?",
    "the copy is halfway through",
)
FIRST = {
    "goal": note("Get the 4200 invoices off the old ledger before March", "old ledger"),
    "stage": note("The copy is halfway through", "halfway"),
    "timeline": [note("The dry run passed", "dry run")],
    "failures": [note("A single big transaction timed out", "timed out")],
    "facts": [note("The budget is 77", "old ledger")],
    "open": [
        note("Write the rollback script", "rollback", kind="step", owner="Ana"),
        note("Check the totals", "rollback", kind="step", owner="bo"),
        note("Email the auditors", "rollback", kind="step", owner="Nobody Known"),
        note("Switch the cron on again", "paused the cron", kind="undo"),
        note("Who tells finance about the freeze?", "finance", kind="question"),
    ],
}
OPEN = "SELECT count(*) FROM entries WHERE context_type IN ('task', 'question') AND closed_at IS NULL"


@pytest.fixture
async def thread(chat, team, script):
    script.handoff = FIRST
    alert = await chat.bot_says(team.dev, "4200 invoices are stuck")
    for number, text in enumerate(WORK):
        await chat.say((team.ana, team.bo)[number % 2], team.dev, text, alert.id)
    return alert.id


def sections(post):
    """Without the items' numbers."""
    return {
        title: [line.partition(" (#")[0].removesuffix(" source") for line in one.lines]
        for title, one in post.sections.items()
    }


async def waiting_handoffs(chat, user, channel):
    status = await chat.command(user, channel, "/teamlore status")
    return [card for card in status.post.cards if card.kind == "handoff"]


async def test_a_threads_handoff_holds_what_the_model_wrote_and_is_accepted(chat, team, thread):
    handed = await chat.ask(team.ana, team.dev, "handoff to @bo", thread=thread)

    parts = sections(handed.post)
    (moment,) = parts.pop("Timeline")
    assert re.fullmatch(r"\w{3} [\d-]{10} \d\d:\d\d UTC The dry run passed", moment)
    assert parts == {
        "Goal": [FIRST["goal"]["text"]],
        "Where things stand": ["The copy is halfway through"],
        "Next steps": ["Ana: Write the rollback script", "Bo: Check the totals", "Email the auditors"],
        "Temporary changes to undo": ["Switch the cron on again"],
        "Open questions": ["Who tells finance about the freeze?"],
        "What failed": ["A single big transaction timed out"],
    }
    assert len(set(handed.post.links)) == 7
    assert (handed.post.thread, [ping.lstrip("@") for ping in handed.post.pings]) == (thread, [team.bo])

    assert "only they" in (await chat.click(team.ana, handed.post, "Accept")).text
    (waiting,) = await waiting_handoffs(chat, team.bo, team.ops)
    assert ("Bo" in waiting.text, waiting.labels) == (True, ["Accept"])
    accepted = await chat.click(team.bo, handed.post, "Accept")
    assert (accepted.post.thread, accepted.post.only_for) == (thread, None)
    assert ("Bo" in accepted.text, f"#{waiting.id}" in accepted.text) == (True, True)
    assert await waiting_handoffs(chat, team.bo, team.ops) == []


async def test_the_message_action_hands_off_its_thread(chat, team):
    thread = await team.discuss(team.dev, *WORK[:3])
    handed = await chat.shortcut(team.bo, thread[1], "Hand off this thread")
    assert (handed.post.thread, handed.post.only_for, handed.post.pings, WORK[0] in handed.text) == (
        thread[0].id,
        None,
        [],
        True,
    )


@slack_only
@pytest.mark.parametrize("of", ["thread", "channel"])
async def test_the_next_handoff_closes_what_is_done_and_rolls_the_rest(chat, team, script, thread, database_url, of):
    async def hand_off():
        asking = chat.ask(team.ana, team.dev, "handoff", thread=thread) if of == "thread" else None
        return (await (asking or chat.command(team.ana, team.dev, "/handoff"))).post

    await hand_off()
    for text in ("cron is back on", "Cy has told them", "Bo takes the script"):
        await chat.say(team.bo, team.dev, text, thread)
    script.handoff = {
        "stage": note("The cron is back on", "back on"),
        "changed": [note("The cron is back on", "back on")],
        "open": [note("", id="rollback", owner="Bo")],
        "finished": [note("", "back on", id="cron"), note("", "has told", id="finance"), note("", id="totals")],
    }

    second = await hand_off()

    parts = sections(second)
    assert (parts["Goal"], parts["Since the last handoff"]) == ([FIRST["goal"]["text"]], ["The cron is back on"])
    assert sorted(parts["Next steps"]) == [
        "Bo: Check the totals",
        "Bo: Write the rollback script",
        "Email the auditors",
    ]
    assert {"Open questions", "Temporary changes to undo"}.isdisjoint(parts)
    assert "Bo: “cron is back on”" in parts["Closed by this handoff"][0]
    assert await sql(database_url, OPEN) == [(3,)]
    await chat.click(team.ana, second, second.labels[1])
    await chat.say(team.bo, team.dev, "still copying", thread)
    third = sections(await hand_off())
    assert {"Switch the cron on again", "Bo: Write the rollback script"} <= {*third["Next steps"]}


@slack_only
@pytest.mark.parametrize("why", ["no language model", "refused the key"])
async def test_without_a_model_it_lists_and_quotes_and_keeps_the_warning(chat, team, script, database_url, why):
    script.retries = True
    if why == "no language model":
        chat.drop_model()
    await chat.say(team.ana, team.ops, "remember failure: raised the connection limit to 500. Use a pooler.")
    said = ("the site is down", "ack, looking", "remember task: @bo read the logs", "let's raise the connection limit")
    root, *_ = await team.discuss(team.dev, *said)
    script.is_down = True

    handed = (await chat.ask(team.ana, team.dev, "handoff", thread=root.id)).post

    parts = sections(handed)
    assert list(parts) == ["Next steps", "What failed", "How it began", "Latest messages"]
    assert ("“the site is down”" in parts["How it began"][0], "pooler" in parts["What failed"][0]) == (True, True)
    assert (why in handed.notes[1], await sql(database_url, OPEN)) == (True, [(1,)])


async def test_a_draft_is_private_and_saves_nothing_until_it_is_edited_and_posted(chat, team, thread, database_url):
    draft = (await chat.ask(team.ana, team.dev, "handoff draft to @bo", thread=thread)).post
    assert (draft.only_for, draft.labels, draft.pings) == (team.ana, ["Edit", "Post"], [])
    form = (await chat.click(team.ana, draft, "Edit")).post
    typed = form.form.replace("- Email the auditors", "- Bo: Book the room").replace("halfway through", "stuck")
    edited = next(iter((await chat.click(team.ana, form, "Save", form=typed)).posts), form)
    assert (edited.only_for, await sql(database_url, "SELECT count(*) FROM versions")) == (team.ana, [(0,)])

    (posted,) = [post for post in (await chat.click(team.ana, edited, "Post")).posts if post.only_for is None]

    parts = sections(posted)
    assert (posted.thread, len(posted.pings), parts["Where things stand"]) == (thread, 1, ["The copy is stuck"])
    assert parts["Next steps"] == ["Ana: Write the rollback script", "Bo: Check the totals", "Bo: Book the room"]
    assert await sql(database_url, OPEN) == [(5,)]
    assert "draft" in (await chat.click(team.ana, draft, "Post")).notice


@slack_only
async def test_rewording_a_saved_step_in_a_draft_corrects_it(chat, team, database_url):
    task = await chat.say(team.ana, team.dev, "remember task: check the nightly bakups")
    form = await chat.click(team.ana, (await chat.command(team.ana, team.dev, "/handoff draft")).post, "Edit")
    typed = form.post.form.replace("Ana: check the nightly bakups", "Bo: check the nightly backups")
    await chat.click(team.ana, form.post, "Save", form=typed)
    await chat.click(team.ana, form.post, "Post")
    tasks = await sql(database_url, "SELECT id, text FROM entries WHERE context_type = 'task'")
    assert tasks == [(task.item, "check the nightly backups\nowner: Bo")]


@slack_only
@pytest.mark.parametrize("change", ["its source is deleted", "a guest joins", "it is forgotten"])
async def test_a_draft_cannot_be_posted_once_the_place_may_not_see_a_source(chat, team, database_url, change):
    source = await chat.say(team.ana, team.ops, "remember decision: billing/vendor = Initech")
    draft = (await chat.command(team.ana, team.dev, "/handoff draft billing")).post
    assert "Initech" in draft.text
    if change == "a guest joins":
        await chat.join(chat.user("Gus", guest=True), team.dev)
    elif change == "it is forgotten":
        await chat.command(team.ana, team.ops, f"/teamlore forget {source.item}")
    else:
        await chat.delete(source)
        assert await tables_holding(database_url, "Initech") == []
    assert "Initech" not in (await chat.click(team.ana, draft, "Post")).notice


@slack_only
@pytest.mark.parametrize("way", ["another channel", "the web"])
async def test_accepting_a_handoff_anywhere_tells_its_thread(chat, team, way):
    await chat.say(team.ana, team.dev, WORK[0])
    handed = (await chat.command(team.ana, team.dev, "/handoff to @bo")).post
    (waiting,) = await waiting_handoffs(chat, team.bo, team.ops)
    if way == "the web":
        async with AsyncExitStack() as stack:
            browser = await Browser.sign_in(stack, chat, team.bo, team.ops)
            version = re.search(r'name="version" value="(\d+)"', await browser.text("/"))[1]
            await browser.post(f"/items/{waiting.id}/close", version=version)
        await chat.settle()
    else:
        await chat.command(team.bo, team.ops, f"/teamlore done {waiting.id}")
    (told,) = [post for post in chat.posts if "Bo accepted" in post.text and post.only_for is None]
    assert (told.channel, told.thread) == (team.dev, handed.id)


async def test_a_topics_handoff_is_what_boot_and_snapshot_return_until_a_source_is_closed(slack, script):
    script.handoff = {"stage": note("billing export is halfway through", "halfway")}
    ana = slack.user("Ana")
    ops, dev = slack.channel("ops", ana), slack.channel("dev", ana)
    await slack.say(ana, ops, "remember decision: billing/vendor = Initech")
    await slack.say(ana, slack.channel("board", ana, private=True), "remember decision: billing/price = a secret")
    await slack.say(ana, dev, "billing export is halfway through")
    handed = await slack.command(ana, dev, "/handoff billing")
    assert ("Initech" in handed.text, "secret" in handed.text) == (True, False)
    agent = await BotKnowledge.for_operator(slack.server.bot, Ref("terminal", "", "agent"))
    taken = await progress.snapshot(agent, "billing")
    assert (taken.stage, [pointer.context_key for pointer in taken.context_pointers]) == (
        "billing export is halfway through",
        ["vendor"],
    )

    await slack.make_private(ops)

    assert (await progress.snapshot(agent, "billing")).stage == ""
    assert (
        "Initech"
        not in (await slack.ask(ana, dev, "where were we?")).text
        + (await slack.ask(ana, dev, "billing handoff vendor?")).text
    )


async def test_a_handoff_is_unusable_once_its_audience_may_not_see_a_source(chat, team, model):
    await chat.say(team.ana, team.ops, "remember decision: billing/vendor = Initech")
    assert "Initech" in (await chat.command(team.ana, team.dev, "/handoff billing")).text
    await chat.join(chat.user("Gus", guest=True), team.dev)
    asked = await chat.ask(team.ana, team.dev, "what does the billing handoff say about the vendor?")
    assert "Initech" not in asked.text + model.prompts[-1] + (await chat.ask(team.ana, team.dev, "where were we?")).text


@pytest.mark.parametrize("how", ["erased", "deleted"])
async def test_a_handoff_and_the_journal_lose_a_source_that_is_removed(chat, team, database_url, how):
    thread = await team.discuss(team.dev, *WORK[:2], "remember decision: we move to Wombatbase")
    assert "Wombatbase" in (await chat.ask(team.ana, team.dev, "handoff", thread=thread[0].id)).text
    assert "Wombatbase" in (await chat.command(team.ana, team.dev, "/teamlore journal")).text
    await (
        chat.delete(thread[2])
        if how == "deleted"
        else chat.command(team.ana, team.dev, f"/teamlore erase {thread[2].item}")
    )
    assert await tables_holding(database_url, "Wombatbase") == []
    assert "Wombatbase" not in (await chat.command(team.ana, team.dev, "/teamlore journal")).text


async def test_a_long_threads_handoff_keeps_its_start_and_its_end_and_says_what_it_left_out(chat, team, script, serve):
    await serve(chat, context_tokens=600)
    chat.fake.graph_allowed = True
    script.handoff = {
        "goal": note("Move the warehouse feed", "warehouse feed"),
        "stage": note("Batch 299 is checked", "batch 299"),
        "open": [note("Check batch 3 again", "batch 3 ", kind="step")],
        "finished": [note("", "batch 299", id="batch 3")],
    }
    root = chat.write(team.ana, team.dev, "We are moving the warehouse feed")
    root = root["id"] if chat.platform == "teams" else root[0]["ts"]
    for number in range(300):
        chat.write(
            (team.ana, team.bo)[number % 2], team.dev, f"checked batch {number} of the rows, all as expected", root
        )

    handed = (await chat.ask(team.ana, team.dev, "handoff", thread=root)).post

    assert sections(handed) == {"Goal": ["Move the warehouse feed"], "Where things stand": ["Batch 299 is checked"]}
    asked = script.asked("BEFORE")
    assert (len(asked), "Check batch 3 again" in prompt_of(asked[-1])) == (6, True)
    assert f"I read {sum(len(messages_in(one)) for one in asked)} of 301 messages" in handed.notes[1]


async def test_a_handoff_with_nothing_or_nobody_says_so(chat, team):
    assert "nothing" in (await chat.command(team.ana, team.dev, "/handoff")).notice
    assert "handoff to @" in (await chat.command(team.ana, team.dev, "/handoff to someone")).notice
