"""When the bot speaks, and what becomes of a question."""

import re
from contextlib import AsyncExitStack

from tests.support import Browser


async def test_only_the_askers_next_question_needs_no_mention(chat, team, model):
    async def replies(*lines):
        asked = await chat.ask(team.bo, team.dev, "which database is staging?")
        return [len((await chat.say(person, team.dev, text, asked.id)).posts) for person, text in lines]

    assert await replies((team.bo, "and prod?"), (team.bo, "what about dev")) == [1, 1]
    assert await replies((team.ana, "is that so?"), (team.bo, "why do you ask?")) == [0, 0]
    for text in ("@ana do you know?", "ana, do you know?", "ok, I'll go and look", "thanks!"):
        assert await replies((team.bo, text)) == [0]
    model.script = ["It is stg.", "[silent]"]
    assert await replies((team.bo, "anyone up for lunch?")) == [0]


async def test_a_bare_mention_asks_the_question_above_it(chat, team, model):
    root, *_ = await team.discuss(team.dev, "who has the keys to the shed?", "no idea")
    await chat.say(team.bo, team.dev, "@bot", root.id)
    assert model.prompts[0].endswith('"text": "who has the keys to the shed?"}')
    assert "/recall" in (await chat.say(team.bo, team.ops, "@bot")).text


async def test_thanks_gets_no_search(chat, team, model):
    await chat.say(team.ana, team.ops, "remember: thanks go to the cleaners")
    assert ((await chat.ask(team.bo, team.dev, "thanks!")).post.is_bare, model.requests) == (True, [])


async def test_unanswered_and_unhelpful_questions_are_kept_for_their_places_review(chat, team, model):
    model.script = ["Nobody has said. [unknown]", "I don't know. [unknown]", "Blue."]
    unknown = await chat.ask(team.bo, team.dev, "who waters the ferns?")
    await chat.ask(team.ana, team.board, "what does Initech cost?")
    poor = await chat.ask(team.bo, team.dev, "what colour is the van?")
    await chat.click(team.ana, poor.post, "Not helpful")
    assert unknown.text == "Nobody has said."

    async with AsyncExitStack() as stack:
        browser = await Browser.sign_in(stack, chat, team.bo, chat.direct(team.bo))
        page = await browser.text("/review")
        assert [word in page for word in ("ferns", "the van", "Initech")] == [True, True, False]
        await browser.post(re.search(r"/items/\d+/dismiss", (await browser.get("/review"))[1])[0])
        await chat.delete(poor)
        page = await browser.text("/review")
        assert ("ferns" in page, "the van" in page) == (False, False)
