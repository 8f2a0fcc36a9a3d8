"""Catching up, and the journal."""

import json

from tests.fakes.model import entries


def summing_up(body):
    """The first message happened, and one point rests on nothing that was read."""
    prompt = body["messages"][-1]["content"]
    shown = entries(prompt)[1:]
    if "\nPOINTS\n" in prompt:
        happened = [point for part in shown for point in part["happened"]]
    else:
        happened = [{"text": f"So: {one['text']}", "ids": [one["id"]]} for one in shown if one["kind"] == "message"][:1]
    return json.dumps(
        {"happened": happened, "decided": [], "open": [{"text": "made up", "ids": [999_999]}], "for_reader": []}
    )


async def a_day(chat, team):
    thread = await team.discuss(
        team.ops, "the importer drops rows", "it chokes on tabs", "decision: we rewrite the importer"
    )
    await chat.say(team.ana, team.ops, "remember task: @bo write the parser")
    await chat.say(team.ana, team.board, "remember decision: we buy Initech")
    return thread


async def test_a_catch_up_links_each_point_and_adds_what_was_saved(chat, team, model):
    root, *_ = await a_day(chat, team)
    model.reading = summing_up
    for told in (
        await chat.ask(team.bo, team.dev, "catch me up on #ops this week"),
        await chat.command(team.bo, team.dev, "/teamlore catchup #ops 2d"),
        await chat.say(team.bo, chat.direct(team.bo), "what did I miss?"),
    ):
        happened, decided, mine = (section.text for section in told.post.sections.values())
        assert ("So: the importer drops" in happened, "we rewrite" in decided, "the parser" in mine) == (True,) * 3
        assert ("made up" in told.text, root.id.replace(".", "") in told.post.links[0]) == (False, True)
    assert ("Initech" in str(model.readings), model.requests) == (False, [])
    assert "nothing from a channel" in (await chat.ask(team.bo, team.dev, "catch me up on #board")).text

    await chat.say(team.ana, team.ops, "pancakes")
    summary = await chat.ask(team.bo, team.ops, "summarise this thread", thread=root.id)
    assert ("drops rows" in summary.text, "pancakes" in str(model.readings[-1])) == (True, False)


async def test_a_long_period_is_read_in_pieces_and_says_what_was_left_out(slack, model, serve):
    await serve(slack, context_tokens=300)
    ana = slack.user("Ana")
    ops = slack.channel("ops", ana)
    for number in range(40):
        await slack.say(ana, ops, f"note {number} " + "lorem ipsum " * 15, wait=False)
    await slack.settle()
    model.reading = summing_up
    told = await slack.ask(ana, ops, "what did I miss?")
    assert (len(model.readings), len(told.post.sections["What happened"].lines)) == (7, 6)
    assert ("of 40 messages" in told.notes[0], "note 39 " in str(model.readings), "note 0 " in str(model.readings)) == (
        True,
        True,
        False,
    )


async def test_with_no_model_it_is_the_items_and_then_peoples_own_words(chat, team, serve):
    await serve(chat, openai_model=None)
    await a_day(chat, team)
    await chat.bot_says(team.dev, "disk 91% full on db-2")
    for told in (
        await chat.command(team.bo, team.ops, "/teamlore journal"),
        await chat.ask(team.bo, team.ops, "what happened today?"),
    ):
        wanted = ("Decided: we rewrite", "Task opened: ", "Ana: the importer drops rows", "Bo: it chokes on tabs")
        assert all(text in line for text, line in zip(wanted, told.post.sections["#ops"].lines, strict=True))
    assert "disk 91% full" in (await chat.command(team.bo, team.dev, "/teamlore journal")).text
    assert "nothing that was said" in (await chat.command(team.bo, team.dev, "/teamlore journal 2020-01-01")).notice
    assert "Write it like" in (await chat.command(team.bo, team.dev, "/teamlore catchup whenever")).notice


async def test_a_catch_up_that_leaves_saved_decisions_out_says_so(slack, model):
    ana = slack.user("Ana")
    ops = slack.channel("ops", ana)
    await slack.say(ana, ops, "busy day\n" + "\n".join(f"decision: wall {n} is painted" for n in range(17)))
    model.reading = summing_up
    assert "15 of 17 saved decisions" in (await slack.ask(ana, ops, "what did I miss?")).text
