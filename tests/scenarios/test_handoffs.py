import json

import pytest

from memory.agents import progress
from memory.agents.local import LocalKnowledge
from memory.values.records import Ref
from tests.fakes.model import records
from tests.support import sql, tables_holding

WORK = (
    "We need the invoices off the old ledger before March",
    "the dry run on staging passed",
    "we tried a single big transaction and it timed out",
    "let's go with batches of 500 rows",
    "I'll write the rollback script",
    "who tells finance about the freeze?",
    "the copy is halfway through, @ana is watching",
)


def sections(handed):
    return {title: section.text for title, section in handed.post.sections.items()}


async def waiting_handoffs(chat, user, channel):
    status = await chat.command(user, channel, "/teamlore status")
    return [card for card in status.post.cards if card.kind == "handoff"]


async def test_a_threads_handoff_has_every_part_linked_and_is_accepted(chat, team):
    thread = await team.discuss(team.dev, *WORK)
    handed = await chat.ask(team.ana, team.dev, "handoff to @bo", thread=thread[0].id)

    parts = sections(handed)
    titles = [
        "Goal",
        "Last thing that worked",
        "What failed",
        "Decisions",
        "Next steps",
        "Open questions",
        "Where things stand",
    ]
    assert [text.replace("@ana", "Ana") in parts[title] for title, text in zip(titles, WORK, strict=True)] == [True] * 7
    assert "Ana: I'll write" in parts["Next steps"]
    assert all(any(sent.id.replace(".", "") in link.partition("?")[0] for link in handed.post.links) for sent in thread)
    assert (handed.post.thread, [ping.lstrip("@") for ping in handed.post.pings]) == (thread[0].id, [team.bo])

    assert "only they" in (await chat.click(team.ana, handed.post, "Accept")).text
    (waiting,) = await waiting_handoffs(chat, team.bo, team.ops)
    assert ("Bo" in waiting.text, waiting.labels) == (True, ["Accept"])
    accepted = await chat.click(team.bo, handed.post, "Accept")
    assert (accepted.post.thread, accepted.post.only_for) == (thread[0].id, None)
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


async def test_a_channels_handoff_starts_a_thread_and_open_things_roll_forward(chat, team, database_url):
    thread = await team.discuss(team.dev, *WORK)
    task = await chat.say(team.ana, team.dev, "remember task: @bo archive the ledger")
    first = await chat.command(team.ana, team.dev, "/handoff")
    assert (first.post.thread, first.post.only_for) == (None, None)

    await chat.say(team.bo, team.dev, "the copy finished and the totals match")
    second = (await chat.command(team.ana, team.dev, "/handoff")).text
    assert (WORK[0] in second, "totals match" in second) == (False, True)
    assert ("tells finance" in second, "rollback script" in second, "Bo archive the ledger" in second) == (
        True,
        True,
        True,
    )

    await chat.command(team.bo, team.dev, f"/teamlore done {task.item}")
    await chat.say(team.bo, team.dev, "Cy tells finance about the freeze", thread[0].id)
    third = sections(await chat.command(team.ana, team.dev, "/handoff"))
    assert ("Open questions" in third, "archive" in third["Next steps"]) == (False, False)
    versions = """SELECT count(*) FROM versions v JOIN entries e ON e.id = v.item_id
                  WHERE context_type = 'handoff' GROUP BY e.id"""
    assert await sql(database_url, versions) == [(3,)]


async def test_a_topics_handoff_is_what_boot_and_snapshot_return_until_a_source_is_closed(slack):
    ana = slack.user("Ana")
    ops, dev = slack.channel("ops", ana), slack.channel("dev", ana)
    await slack.say(ana, ops, "remember decision: billing/vendor = Initech")
    await slack.say(ana, slack.channel("board", ana, private=True), "remember decision: billing/price = a secret")
    await slack.say(ana, dev, "billing export is halfway through")
    handed = await slack.command(ana, dev, "/handoff billing")
    assert ("Initech" in handed.text, "secret" in handed.text) == (True, False)
    agent = await LocalKnowledge.trusted(slack.server.bot.store, Ref("terminal", "", "agent"))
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


@pytest.mark.parametrize("with_model", [False, True])
async def test_the_start_of_a_500_message_thread_survives(chat, team, model, with_model):
    def reading(request):
        lines = records(request["messages"][1]["content"], "MESSAGES")
        if "handoff" not in request["messages"][0]["content"]:
            return json.dumps(
                {
                    "notes": [
                        {"kind": "decision", "text": one["text"], "message": one["n"]}
                        for one in lines
                        if "go with" in one["text"]
                    ]
                }
            )
        return json.dumps(
            {
                "stage": {"text": f"Summed up: {lines[-1]['text']}", "messages": [lines[-1]["n"]]},
                "facts": [{"text": "The budget is 77", "messages": [lines[0]["n"]]}],
            }
        )

    if with_model:
        model.reading = reading
    chat.fake.graph_allowed = True
    start = [
        "We are moving the warehouse feed",
        "Our contact is Rosalind at Fennick, budget 42000",
        "let's go with SFTP for the feed",
    ]
    root = chat.write(team.ana, team.dev, start[0])
    root = root["id"] if chat.platform == "teams" else root[0]["ts"]
    for number, text in enumerate(
        [*start[1:], *(f"checked batch {n} of the rows, all as expected" for n in range(497))]
    ):
        chat.write((team.ana, team.bo)[number % 2], team.dev, text, root)

    handed = await chat.ask(team.ana, team.dev, "handoff", thread=root)

    assert [word in handed.text for word in ("warehouse feed", "Rosalind", "42000", "SFTP", "batch 496", "is 77")] == [
        True
    ] * 5 + [False]
    assert ("Summed up" in handed.text, len(model.readings) > 6) == (with_model, with_model)


async def test_a_handoff_with_nothing_or_nobody_says_so(chat, team):
    assert "nothing" in (await chat.command(team.ana, team.dev, "/handoff")).notice
    assert "handoff to @" in (await chat.command(team.ana, team.dev, "/handoff to someone")).notice
