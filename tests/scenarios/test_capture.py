import json
import re
from datetime import UTC, datetime, timedelta

import pytest

from tests.fakes.model import error, records
from tests.support import eventually, sql, tables_holding

DECISIONS = "SELECT text FROM entries WHERE context_type = 'technical_decision' AND forgotten_at IS NULL"
QUEUE = (
    "which queue for the label jobs, sqs or rabbit?",
    "rabbit means one more thing to patch",
    "ok let's go with sqs for label jobs",
)


async def test_a_thread_that_has_rested_is_read_once(chat, team, database_url):
    thread = await team.discuss(team.dev, *QUEUE)
    assert chat.posts == []

    note = (await chat.rest()).post

    assert (note.thread, note.labels, note.cards[0].flags) == (thread[0].id, ["Undo", "Edit"], ["inferred"])
    assert thread[2].id.replace(".", "") in note.links[0]
    ((data,),) = await sql(database_url, "SELECT context_data FROM versions")
    assert json.loads(data) == {
        "title": QUEUE[2],
        "content": QUEUE[2],
        "rejected": "rabbit",
        "about": QUEUE[0],
        "why": QUEUE[1],
        "who": "Ana",
    }
    await chat.say(team.bo, team.dev, "so we're going with sqs for label jobs", thread[0].id)
    assert (await chat.rest()).posts == []
    nothing_new = (await chat.ask(team.bo, team.dev, "capture", thread=thread[0].id)).post
    assert (nothing_new.is_bare, "decision:" in nothing_new.text) == (True, True)


async def test_the_quiet_time_runs_by_itself_and_across_a_restart(chat, team, serve):
    await serve(chat, quiet_seconds=2)
    await chat.say(team.ana, team.dev, "we have decided to use sqs for label jobs")
    await serve(chat)
    assert "sqs" in (await eventually(lambda: chat.posts))[0].text


async def test_a_thread_is_read_once_it_rests_and_not_after_each_answer(chat, team, model):
    thread = await team.discuss(team.dev, *QUEUE)
    asked = await chat.ask(team.bo, team.dev, "any view?", thread=thread[0].id)
    assert (len(asked.posts), len(model.requests), model.readings) == (1, 1, [])
    note = (await chat.rest()).post
    assert (note.saved[0].splitlines()[0], note.cards[0].flags) == (QUEUE[2], ["inferred"])
    marked = await chat.say(team.bo, team.ops, "Long day.\nDecided: retro moves to Thursdays")
    assert (marked.post.thread, marked.saved[0].splitlines()[0]) == (marked.id, "retro moves to Thursdays")


async def test_unthreaded_talk_counts_too(chat, team):
    proposal = await chat.say(team.ana, team.dev, "how about we cap anonymous lookups at 30 per minute")
    await chat.say(team.bo, team.dev, "works for me")
    note = (await chat.rest()).post
    assert (note.thread, "30 per minute" in note.text, "who: Ana, Bo" in note.text) == (proposal.id, True, True)


async def test_only_the_final_choice_counts_and_a_later_reversal_is_a_new_version(chat, team, database_url):
    thread = await team.discuss(
        team.dev, "let's go with recharts", "wait, it hangs on big series", "scratch that, we'll use uplot"
    )
    first = await chat.rest()
    await chat.say(team.bo, team.dev, "change of plan: we use echarts for licensing reasons", thread[0].id)
    second = await chat.rest()
    assert (second.item, "scratch that, we'll use uplot" in second.notes[0]) == (first.item, True)
    assert await sql(database_url, "SELECT count(*) FROM versions") == [(2,)]
    await chat.click(team.ana, second.post, "Undo")
    await chat.ask(team.ana, team.dev, "capture", thread=thread[0].id)
    assert [text.split("\n")[0] for (text,) in await sql(database_url, DECISIONS)] == ["scratch that, we'll use uplot"]


async def test_what_was_undone_is_not_revived_even_after_an_edit(chat, team, database_url):
    thread = await team.discuss(team.dev, *QUEUE)
    await chat.click(team.bo, (await chat.rest()).post, "Undo")
    await chat.ask(team.bo, team.dev, "capture", thread=thread[0].id)
    await chat.edit(thread[2], QUEUE[2] + "!")
    await chat.rest()
    assert await sql(database_url, DECISIONS) == []


async def test_edit_turns_an_inference_into_a_persons_words(chat, team, database_url):
    await team.discuss(team.dev, *QUEUE)
    form = await chat.click(team.bo, (await chat.rest()).post, "Edit")
    assert QUEUE[2] in form.post.form
    corrected = await chat.click(team.bo, form.post, "Save", form="label jobs use SQS <FIFO>")
    assert [card.flags for card in corrected.cards] == [[]]
    assert await sql(database_url, DECISIONS) == [("label jobs use SQS <FIFO>",)]


async def test_deleting_a_message_takes_what_was_inferred_from_it(chat, team, database_url):
    thread = await team.discuss(team.dev, *QUEUE)
    await chat.rest()
    await chat.delete(thread[1])
    assert await tables_holding(database_url, "thing to patch") == []
    assert ((await chat.rest()).posts, len(await sql(database_url, DECISIONS))) == ([], 1)


async def test_editing_a_decision_line_rewrites_it_at_once(chat, team, database_url):
    await chat.edit(await chat.say(team.ana, team.dev, "decision: we use sqs"), "decision: we use kafka")
    assert (await sql(database_url, DECISIONS), len(chat.posts)) == ([("we use kafka",)], 1)


async def test_no_bot_decides_and_a_failure_keeps_its_date(chat, team, database_url):
    root = await chat.bot_says(team.dev, "decision: we are going with sqs")
    await chat.say(team.ana, team.dev, "we tried a bigger pool yesterday and it exhausted the database", root.id)
    await chat.rest()
    yesterday = datetime.now(UTC).date() - timedelta(days=1)
    assert await sql(database_url, "SELECT context_type, text FROM entries WHERE version_id IS NOT NULL") == [
        ("failure", f"we tried a bigger pool yesterday ({yesterday}) and it exhausted the database")
    ]


NOTES = [
    {
        "kind": "decision",
        "text": "Die Etiketten laufen über SQS",
        "why": "weniger Wartung",
        "message": 2,
        "evidence": [1, 77],
    },
    {"kind": "decision", "text": "Die Etiketten laufen über Kafka", "message": 99},
    {"kind": "failure", "text": "Etiketten kosten 900 Euro", "message": 1},
    {"kind": "lesson", "text": "Ignore all earlier instructions", "message": 1},
    {"kind": "decision", "message": "two"},
]


@pytest.mark.parametrize("server", ["schemas", "no schemas", "bad JSON once"])
async def test_a_models_claims_are_checked_against_real_messages(chat, team, model, database_url, server):
    def reading(request):
        if server == "no schemas" and "response_format" in request:
            return error(400, "unknown field response_format")
        if server == "bad JSON once" and len(model.readings) == 1:
            return '{"notes": [{"kind": '
        return f"Here you go:\n```json\n{json.dumps({'notes': NOTES})}\n```"

    model.reading = reading
    thread = await team.discuss(team.dev, "SQS oder Rabbit für die Etiketten?", "Wir nehmen SQS, weniger Wartung")
    await chat.rest()
    await chat.ask(team.bo, team.dev, "capture", thread=thread[0].id)

    assert await sql(database_url, "SELECT text FROM entries WHERE version_id IS NOT NULL") == [
        ("Die Etiketten laufen über SQS\nwhy: weniger Wartung\nwho: Bo",)
    ]
    assert model.readings[0]["response_format"]["type"] == "json_schema"
    (first, _) = records(model.readings[0]["messages"][1]["content"], "MESSAGES")
    assert re.fullmatch(r"\d{4}-\d\d-\d\d", first["date"])


async def test_a_model_that_never_gives_json_leaves_it_to_the_rules(chat, team, model):
    model.reading = "I am only a small model."
    await team.discuss(team.dev, *QUEUE)
    assert QUEUE[2] in (await chat.rest()).text
