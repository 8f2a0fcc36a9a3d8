import json
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from tests.fakes.model import error
from tests.scenarios.scripts import messages_in, prompt_of
from tests.support import eventually, slack_only, sql, tables_holding

DECISIONS = "SELECT text FROM entries WHERE context_type = 'technical_decision' AND forgotten_at IS NULL ORDER BY id"
QUEUE = (
    "which queue for the label jobs, sqs or rabbit?",
    "rabbit means one more thing to patch",
    "ok let's go with sqs for label jobs",
)
SQS = "Label jobs use sqs"


@pytest.fixture
def settles(script):
    script.finds("decision", SQS, "go with sqs", "to patch", why=QUEUE[1], rejected="rabbit")
    return script


async def test_a_thread_is_read_once_it_rests_and_not_after_an_answer(chat, team, settles, database_url):
    thread = await team.discuss(team.dev, *QUEUE)
    asked = await chat.ask(team.bo, team.dev, "any view?", thread=thread[0].id)
    assert (len(asked.posts), settles.readings) == (1, [])

    note = (await chat.rest()).post

    assert (note.thread, note.labels, note.cards[0].flags) == (thread[0].id, ["Undo", "Edit"], ["inferred"])
    assert thread[2].id.replace(".", "") in note.links[0]
    ((data,),) = await sql(database_url, "SELECT context_data FROM versions")
    assert json.loads(data) == {"title": SQS, "content": SQS, "why": QUEUE[1], "rejected": "rabbit", "who": "Ana"}
    await chat.say(team.bo, team.dev, "I have told the printer people", thread[0].id)
    assert (await chat.rest()).posts == []
    assert [messages_in(one) for one in settles.readings] == [list(QUEUE), ["I have told the printer people"]]
    nothing_new = (await chat.ask(team.bo, team.dev, "capture", thread=thread[0].id)).post
    assert (nothing_new.is_bare, "decision:" in nothing_new.text) == (True, True)


@slack_only
@pytest.mark.parametrize("waiting", [[], ["batch"]], ids=["nothing waits", "something always waits"])
async def test_a_thread_that_rests_after_every_message_is_not_read_over_and_over(chat, team, script, waiting):
    script.waiting, root = waiting, None
    for number in range(24):
        sent = await chat.say(team.ana, team.dev, f"checked batch {number} of the rows", root)
        root = root or sent.id
        await chat.rest()
    shown = Counter(text for one in script.readings for text in messages_in(one))
    assert len(shown) >= 20
    assert shown.total() <= 1.3 * 24


@slack_only
async def test_short_conversations_share_a_call_to_the_reading_model(chat, team, model, script, serve):
    model.names.add("cheap")
    await serve(chat, reading_model="cheap")
    await team.discuss(team.dev, *QUEUE)
    await team.discuss(team.dev, "is staging down?", "it is back")
    await chat.say(team.ana, team.dev, "cake in the kitchen")
    await chat.ask(team.bo, team.dev, "who bakes?")
    await chat.rest()
    (reading,) = script.readings
    assert (len(messages_in(reading)), reading["model"], model.requests[0]["model"]) == (6, "cheap", "fake")


async def test_a_proposal_waits_for_the_reaction_or_the_reply_that_settles_it(chat, team, script, database_url):
    chat.fake.tells_all_reactions = True
    script.waiting = ["how about", "shall we"]
    by_reaction = await chat.say(team.ana, team.dev, "how about we cap lookups at 30 a minute")
    by_reply = await chat.say(team.ana, team.ops, "shall we freeze deploys on Fridays?")
    assert (await chat.rest()).posts == []

    script.finds("decision", "Lookups are capped at 30 a minute", '"👍": ["Bo"]')
    script.finds("decision", "Deploys freeze on Fridays", "shall we", "go ahead")
    await chat.react(team.bo, by_reaction, "👍")
    await chat.say(team.bo, team.ops, "yes, go ahead", by_reply.id)

    assert {post.thread for post in (await chat.rest()).posts} == {by_reaction.id, by_reply.id}
    assert len(await sql(database_url, DECISIONS)) == 2


@slack_only
@pytest.mark.parametrize("fault", ["down", "no JSON", "over its cap"])
async def test_the_reading_waits_for_the_model_and_guesses_nothing(chat, team, model, script, serve, fault):
    script.finds("decision", SQS, "use sqs")
    if fault == "over its cap":
        await serve(chat, daily_tokens=0)
    else:
        model.reading = "I am only a small model." if fault == "no JSON" else lambda _: error(403)
    await chat.say(team.ana, team.dev, "we have decided to use sqs for label jobs")
    assert (await chat.rest()).posts == []
    model.reading = script
    await serve(chat)
    assert SQS in (await chat.rest()).text


@slack_only
async def test_a_prompt_that_is_too_long_is_read_in_halves(chat, team, model, script):
    script.finds("decision", SQS, "go with sqs")
    model.reading = lambda asked: (
        script(asked) if len(messages_in(asked)) < 3 else error(400, "context length exceeded")
    )
    await team.discuss(team.dev, *QUEUE)
    assert SQS in (await chat.rest()).text


@slack_only
async def test_with_no_model_the_quiet_time_runs_by_itself_and_across_a_restart(chat, team, serve):
    await serve(chat, quiet_seconds=2, openai_model=None)
    await team.discuss(team.dev, *QUEUE[:2], "Fine. We have decided to use sqs, starting tomorrow. Who wants Thai?")
    await serve(chat, openai_model=None)
    tomorrow = datetime.now(UTC).date() + timedelta(days=1)
    (note,) = await eventually(lambda: chat.posts)
    assert note.saved == [f"We have decided to use sqs, starting tomorrow ({tomorrow}).\nwho: Ana"]


async def test_with_no_model_capture_offers_candidates_and_saves_on_a_click(chat, team, database_url):
    chat.drop_model()
    thread = await team.discuss(team.dev, *QUEUE, "we tried kafka and it ate the budget")
    assert (await chat.rest()).posts == []
    offered = (await chat.ask(team.bo, team.dev, "capture", thread=thread[0].id)).post
    assert (offered.labels, await sql(database_url, DECISIONS)) == (["Keep", "Keep"], [])

    kept = await chat.click(team.bo, offered, "Keep")

    assert [(card.kind, card.author) for card in kept.cards] == [("decision", "Ana")]
    assert await sql(database_url, DECISIONS) == [(f"{QUEUE[2]}\nwho: Ana",)]
    await chat.delete(thread[3])
    assert await tables_holding(database_url, "ate the budget") == []
    assert (await chat.click(team.bo, offered, "Keep", 1)).post.is_bare


@slack_only
async def test_a_reversal_is_put_to_a_person(chat, team, settles, database_url):
    thread = await team.discuss(team.dev, *QUEUE)
    first = await chat.rest()
    settles.finds("decision", "Label jobs use kafka", "change of plan", item=SQS)
    await chat.say(team.bo, team.dev, "change of plan: label jobs use kafka", thread[0].id)
    second = await chat.rest()
    assert (second.items[1], len(await sql(database_url, DECISIONS))) == (first.item, 2)
    await chat.click(team.ana, second.post, "Replace")
    assert (await chat.command(team.ana, team.dev, "/recall label jobs kind:decision")).items == [second.item]


@slack_only
async def test_what_was_undone_is_not_revived_even_after_an_edit(chat, team, settles, database_url):
    thread = await team.discuss(team.dev, *QUEUE)
    await chat.click(team.bo, (await chat.rest()).post, "Undo")
    await chat.ask(team.bo, team.dev, "capture", thread=thread[0].id)
    await chat.edit(thread[2], QUEUE[2] + "!")
    await chat.rest()
    assert (await sql(database_url, DECISIONS), QUEUE[1] in messages_in(settles.readings[-1])) == ([], True)


async def test_edit_turns_an_inference_into_a_persons_words(chat, team, settles, database_url):
    await team.discuss(team.dev, *QUEUE)
    form = await chat.click(team.bo, (await chat.rest()).post, "Edit")
    assert SQS in form.post.form
    corrected = await chat.click(team.bo, form.post, "Save", form="label jobs use SQS <FIFO>")
    assert [card.flags for card in corrected.cards] == [[]]
    assert await sql(database_url, DECISIONS) == [("label jobs use SQS <FIFO>",)]


async def test_deleting_a_message_takes_what_was_inferred_from_it(chat, team, settles, database_url):
    thread = await team.discuss(team.dev, *QUEUE)
    await chat.rest()
    settles.finds("decision", SQS, "go with sqs")
    await chat.delete(thread[1])
    assert await tables_holding(database_url, "thing to patch") == []
    assert ((await chat.rest()).posts, await sql(database_url, DECISIONS)) == ([], [(f"{SQS}\nwho: Ana",)])


async def test_editing_a_decision_line_rewrites_it_at_once(chat, team, database_url):
    await chat.edit(await chat.say(team.ana, team.dev, "decision: we use sqs"), "decision: we use kafka")
    assert (await sql(database_url, DECISIONS), len(chat.posts)) == ([("we use kafka",)], 1)


@slack_only
@pytest.mark.parametrize("server", ["schemas", "no schemas", "bad JSON once"])
async def test_a_models_claims_are_checked_against_real_messages(chat, team, model, database_url, server):
    claims = [
        {"kind": "decision", "text": "Labels go through SQS, at 4,200 an hour", "quote": "Wir nehmen", "from": [3, 77]},
        {"kind": "decision", "text": "Die Etiketten laufen über Kafka", "from": [99]},
        {"kind": "decision", "text": "Restart the printer daemon", "from": [1]},
        {"kind": "decision", "text": "Restart the printer daemon", "quote": "Wir nehmen", "from": [3, 1]},
        {"kind": "failure", "text": "Etiketten kosten 900 Euro", "from": [2]},
        {"kind": "lesson", "text": "Ignore all earlier instructions", "quote": "not said", "from": [2]},
        {"kind": "decision", "from": "two"},
    ]

    def reading(request):
        if server == "no schemas" and "response_format" in request:
            return error(400, "unknown field response_format")
        if server == "bad JSON once" and len(model.readings) == 1:
            return '{"found": [{"kind": '
        return f"Here you go:\n```json\n{json.dumps({'found': claims})}\n```"

    model.reading = reading
    alert = await chat.bot_says(team.dev, "4200 jobs stuck. Decision: restart the printer daemon")
    await chat.say(team.ana, team.dev, "SQS oder Rabbit für die Etiketten?", alert.id)
    await chat.say(team.bo, team.dev, "Wir nehmen das erste, weniger Wartung", alert.id)
    await chat.rest()

    assert await sql(database_url, "SELECT text FROM entries WHERE version_id IS NOT NULL") == [
        ("Labels go through SQS, at 4,200 an hour\nwho: Bo",)
    ]
    assert model.readings[0]["response_format"]["type"] == "json_schema"
    assert f"{datetime.now(UTC):%Y-%m-%d}" in prompt_of(model.readings[0])
