"""The model's tools that read, and their bounds."""

import pytest

from tests.fakes.model import calls, completion, entries, error, results


def texts(result):
    return [one["text"] for one in entries(result)]


async def test_tools_read_what_the_audience_may_see_and_it_can_be_cited(chat, team, model, serve):
    await serve(chat, context_tokens=1500, model_calls_per_minute=1)
    await team.discuss(team.ops, "the pump is leaking", "it is the seal")
    task = await chat.say(team.ana, team.ops, "remember task: @bo order a seal\nremember task: mop the floor")
    secret = await chat.say(team.ana, team.board, "remember task: buy Initech, who make the pump")

    def then_read(request):
        first = next(one for one in entries(results(request)[0]) if one["kind"] == "message")
        return calls(("read", {"id": f"#{first['id']}"}), ("read", {"id": secret.item}), ("read", {"id": "x"}))

    model.script = [
        calls(
            ("read_channel", {"channel": "#ops", "since": "yesterday"}),
            ("read_channel", {"channel": "board"}),
            ("list_items", {"kind": "tasks", "owner": "me", "topic": None}),
            ("search", {"query": "Initech pump"}),
        ),
        then_read,
        f"Order a seal [#{task.item}].",
    ]
    asked = await chat.ask(team.bo, team.dev, "anything up with the plumbing?")

    channel, hidden, listed, _, thread, missing, garbled = results(model.requests[-1])
    assert texts(channel)[-2:] == texts(thread) == ["the pump is leaking", "it is the seal"]
    assert (listed.startswith("All 1 items"), "order a seal" in listed) == (True, True)
    assert ("nothing from a channel" in hidden, texts(missing), garbled.startswith("id:")) == (True, [], True)
    assert ("who make" in str(model.requests), asked.items) == (False, [task.item])
    assert "limited" in (await chat.ask(team.bo, team.dev, "and now?")).text


async def test_a_document_is_read_on_from_one_of_its_parts(slack, model):
    ana = slack.user("Ana")
    dev = slack.channel("dev", ana)
    pages = "\n\n".join(f"# Step {n}\n\n" + f"Turn valve {n} slowly. " * 30 for n in range(4))
    await slack.share_file(ana, dev, "valves.md", pages.encode())
    first = (await slack.command(ana, dev, "/recall kind:document")).item
    model.script = [calls(("read", {"id": first, "skip": 2})), "Done."]
    await slack.ask(ana, dev, "how do the valves end?")
    (result,) = results(model.requests[-1])
    assert ("valve 3" in result, "valve 0" in result, result.startswith("2 of 4 parts")) == (True, False, True)


async def test_a_model_that_never_stops_calling_is_stopped_and_shows_progress(slack, model):
    ana = slack.user("Ana")
    dev = slack.channel("dev", ana)
    model.default = lambda body: calls(("search", {"query": "secret words"})) if "tools" in body else "Enough."
    asked = await slack.ask(ana, dev, "well?")
    offered = [(bool(body.get("tools")), body.get("tool_choice")) for body in model.requests]
    assert (offered, "Enough." in asked.text) == ([*[(True, None)] * 4, (True, "none"), (False, None)], True)
    assert slack.fake.statuses[-2:] == [(dev, asked.id, "is searching memory…"), (dev, asked.id, "")]


@pytest.mark.parametrize(
    ("garbled", "tools_next_time"),
    [
        (lambda: error(400, "this model does not support tools"), False),
        (lambda: '<tool_call>{"name": "search", "arguments": {}}</tool_call>', True),
        (lambda: calls(("drop_table", {})), True),
        (lambda: completion(None, tool_calls=[{"function": {"name": "search", "arguments": "{"}}]), True),
    ],
)
async def test_a_server_without_working_tools_gets_the_first_prompt_alone(slack, model, garbled, tools_next_time):
    ana = slack.user("Ana")
    dev = slack.channel("dev", ana)
    model.script = [garbled(), "Let me think. It may be 7.</think>It is 8."]
    asked = await slack.ask(ana, dev, "how many?")
    await slack.ask(ana, dev, "how many more?")
    assert asked.text.splitlines()[0] == "It is 8."
    assert ["tools" in body for body in model.requests] == [True, False, tools_next_time]
