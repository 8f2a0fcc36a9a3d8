import pytest
from aiohttp import web

from tests.fakes.model import completion, error, records
from tests.support import sql

FACT = "the staging database is stg_eu2"
QUESTION = "which db do we use for pre-prod?"


async def test_a_fact_from_one_channel_answers_a_question_in_another(chat, team, model):
    saved = await chat.say(team.ana, team.ops, f"remember: {FACT}")
    assert model.requests == []

    asked = await chat.ask(team.bo, team.dev, QUESTION)

    assert [(one["author"], one["text"]) for one in records(model.prompts[0], "MEMORY")] == [("Ana", FACT)]
    assert (asked.post.channel, asked.post.thread, asked.post.only_for) == (team.dev, asked.id, None)
    assert f"From memory: {FACT} {chat.citation(saved.item)}" in asked.text
    assert [(card.id, card.text, card.author) for card in asked.cards] == [(saved.item, FACT, "Ana")]
    assert saved.id.replace(".", "") in asked.post.links[0]


async def test_memory_outlives_the_server(chat, team, serve):
    await chat.say(team.ana, team.ops, f"remember: {FACT}")
    await serve(chat)
    assert FACT in (await chat.say(team.bo, chat.direct(team.bo), QUESTION)).text


async def test_it_is_quiet_unless_asked(chat, team, model):
    assert (await chat.say(team.ana, team.ops, "I can't remember: was it Tuesday?")).posts == []
    assert model.requests == []


async def test_chat_is_recalled_after_items(chat, team, model):
    await chat.say(team.bo, team.ops, "the staging database is stg_eu1 I think")
    await chat.say(team.ana, team.ops, f"remember: {FACT}")
    await chat.ask(team.bo, team.dev, "what is the staging database?")
    assert [one["kind"] for one in records(model.prompts[0], "MEMORY")] == ["fact", "message"]


async def test_a_reply_uses_its_own_thread_and_no_other(chat, team, model):
    first = await chat.say(team.ana, team.dev, "the lorry is blue")
    second = await chat.say(team.ana, team.dev, "pancakes on friday")
    model.script = ["Noted, blue."]
    await chat.ask(team.bo, team.dev, "got that?", thread=first.id)
    await chat.ask(team.bo, team.dev, "sure?", thread=first.id)
    await chat.ask(team.bo, team.dev, "really?", thread=second.id)

    threads = [[one["text"] for one in records(prompt, "THREAD")] for prompt in model.prompts]
    assert threads[1:] == [["the lorry is blue", "got that?", "Noted, blue."], ["pancakes on friday"]]


async def test_threads_run_side_by_side_and_keep_their_replies(chat, team, model):
    model.gate.clear()
    model.default = lambda request: f"About {records(request['messages'][-1]['content'], 'QUESTION')[0]['text']}"
    asked = {topic: await chat.ask(team.bo, team.dev, topic, wait=False) for topic in ("apples", "pears")}
    await model.until_asked(2)
    model.gate.set()
    await chat.settle()
    assert {post.thread: post.text.split("\n")[0] for post in chat.posts} == {
        sent.id: f"About {topic}" for topic, sent in asked.items()
    }


async def test_the_same_event_during_a_slow_answer_gets_one_reply(chat, team, model):
    model.gate.clear()
    await chat.ask(team.bo, team.dev, QUESTION, wait=False, times=3)
    await model.until_asked()
    model.gate.set()
    await chat.settle()
    assert (len(model.requests), len(chat.posts)) == (1, 1)


async def test_a_long_thread_loses_old_chat_but_not_its_rules_or_decisions(chat, team, model, serve):
    await serve(chat, context_tokens=700)
    await chat.say(team.ana, team.dev, "remember rule: answer in British English")
    root = await chat.say(team.ana, team.dev, "kicking off with zebras")
    await chat.say(team.ana, team.dev, "remember decision: we use SQS for label jobs", root.id)
    for number in range(25):
        await chat.say(team.bo, team.dev, f"filler {number} " + "lorem ipsum " * 12, root.id, wait=False)
    await chat.ask(team.bo, team.dev, "any thoughts?", thread=root.id)

    prompt = model.prompts[-1]
    assert [one["text"] for one in records(prompt, "RULES")] == ["answer in British English"]
    assert records(prompt, "MEMORY")[0]["text"] == "we use SQS for label jobs"
    assert "filler 24" in records(prompt, "THREAD")[-1]["text"]
    assert ("THREAD (older messages left out)" in prompt, prompt.count("filler") < 15) == (True, True)


async def test_a_rule_applies_only_in_its_own_place(chat, team, model):
    await chat.say(team.ana, team.ops, "remember rule: answer in haiku")
    await chat.ask(team.bo, team.dev, "what time is lunch?")
    assert "haiku" not in model.prompts[0]


async def test_a_citation_of_something_not_recalled_is_removed(chat, team, model):
    saved = await chat.say(team.ana, team.ops, f"remember: {FACT}")
    secret = await chat.say(team.ana, team.board, "remember: we are buying Initech")
    model.script = [f"It is stg_eu2 [#{saved.item}], and more [#{secret.item}][#999]."]
    asked = await chat.ask(team.bo, team.dev, QUESTION)
    assert asked.text.startswith(f"It is stg_eu2 {chat.citation(saved.item)}, and more.")
    assert "Initech" not in asked.text


async def test_twenty_questions_about_a_fact_leave_one_item(chat, team, database_url):
    await chat.say(team.ana, team.ops, f"remember: {FACT}")
    for number in range(20):
        await chat.ask(
            team.bo, (team.dev, team.ops)[number % 2], f"what is the staging database, take {number}?", wait=False
        )
    await chat.settle()
    assert len(chat.posts) == 21
    assert await sql(database_url, "SELECT count(*) FROM versions") == [(1,)]
    assert await chat.recall(team.bo, team.dev, "staging database") == [FACT]


async def test_with_no_model_the_reply_is_the_cited_items(chat, team, serve):
    await serve(chat, openai_model=None)
    await chat.say(team.ana, team.ops, f"remember: {FACT}")
    found = await chat.ask(team.bo, team.dev, QUESTION)
    nothing = await chat.ask(team.bo, team.dev, "who waters the plants?")
    assert found.shown == [FACT]
    assert "No language model" in found.notes[-1]
    assert (nothing.cards, "remember:" in nothing.text) == ([], True)
    assert FACT not in nothing.text


@pytest.mark.parametrize(
    ("answer", "said", "calls"),
    [
        (lambda _: error(500), "HTTP 500", 3),
        (lambda _: error(401), "refused the key", 1),
        (lambda _: "  ", "empty", 1),
        (lambda _: "<think>hm", "empty", 1),
        (lambda _: completion(None, refusal="no"), "declined", 1),
        (lambda _: {"choices": []}, "not an answer", 1),
        (lambda _: web.Response(text="<html>", content_type="text/html"), "not an answer", 1),
        (lambda _: error(400, "maximum context length is 8 tokens"), "too long", 4),
    ],
)
async def test_when_the_model_fails_the_reply_is_the_cited_items(chat, team, model, answer, said, calls):
    await chat.say(team.ana, team.ops, f"remember: {FACT}")
    model.default = answer
    asked = await chat.ask(team.bo, team.dev, QUESTION)
    assert asked.shown == [FACT]
    assert said in asked.post.notes[-1]
    assert len(model.requests) == calls


async def test_a_hanging_model_stops_no_save(chat, team, model, serve):
    await serve(chat, model_seconds=0.3)
    model.gate.clear()
    said = await chat.ask(team.ana, team.ops, f"remember: {FACT}. What is the staging database?")
    confirmation, answer = said.posts
    assert confirmation.saved == [f"{FACT}."]
    assert answer.cards[0].id == said.item
    assert (FACT in answer.text, "in time" in answer.notes[-1]) == (True, True)


async def test_a_prompt_that_is_too_long_is_built_again_smaller(chat, team, model):
    root = await chat.say(team.ana, team.dev, "word " * 900)
    for _ in range(3):
        await chat.say(team.ana, team.dev, "more " * 900, root.id)
    model.script = [error(400, "This model's maximum context length is 2048 tokens"), "Fits now."]
    assert "Fits now." in (await chat.ask(team.bo, team.dev, "so?", thread=root.id)).text
    assert len(model.prompts[1]) < len(model.prompts[0]) * 0.7


async def test_a_cut_off_answer_says_so(chat, team, model):
    model.script = [completion("It begins", "length")]
    assert "stopped" in (await chat.ask(team.bo, team.dev, "go on")).notes[0]


@pytest.mark.parametrize("length", [13_000, 60_000])
async def test_a_long_answer_arrives_whole_and_in_order(chat, team, model, length):
    words = [f"w{number:05}🙂&" for number in range(length // 9 + 1)]
    model.script = [" ".join(words)]
    asked = await chat.ask(team.bo, team.dev, "tell me everything")
    assert [word for word in asked.text.split() if word.endswith("🙂&")] == words
    assert {post.thread for post in asked.posts} == {asked.id}


async def test_neither_the_model_nor_stored_text_can_ping_or_link(chat, team, model):
    hostile = (
        f"<!channel> <@{team.bo}> <at>Bo</at> @here [click](https://evil.example/?q=1) ![x](https://evil.example/i.png)"
    )
    saved = await chat.say(
        team.ana, team.ops, "remember: outage text is <!channel> <at>Bo</at> [a](https://evil.example/s)"
    )
    model.script = [f"{hostile} [#{saved.item}]"]
    asked = await chat.ask(team.bo, team.dev, "what is the outage text?")
    assert asked.text.count("<!channel>") == 2
    assert [post.pings for post in chat.posts] == [[], []]
    assert not any("evil" in link for post in chat.posts for link in post.links)


async def test_an_address_from_memory_is_a_link(chat, team):
    await chat.say(team.ana, team.ops, "remember: the runbook is at https://wiki.example/run?a=1&b=2")
    assert "https://wiki.example/run?a=1&b=2" in (await chat.ask(team.bo, team.dev, "where is the runbook?")).post.links
