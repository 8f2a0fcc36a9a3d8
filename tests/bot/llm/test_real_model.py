"""Opt-in, against a real server. They prove the protocol, not the answers. See docs/development.md."""

import os

import pytest

from bot.llm import checkup
from bot.llm.client import LanguageModel
from bot.settings import BotSettings
from tests.support import sql

URL, NAME = os.environ.get("REAL_MODEL_URL"), os.environ.get("REAL_MODEL", "smollm2:135m")
SETTINGS = {"openai_base_url": URL, "openai_model": NAME, "model_seconds": 280}
pytestmark = pytest.mark.skipif(not URL, reason="set REAL_MODEL_URL to an OpenAI-compatible server")


async def answer_among(others, chat, serve):
    await serve(chat, openai_model=None)
    dev = chat.channel("dev", ana := chat.user("Ana"))
    facts = [f"remember: database {n} " + f"holds the orders of region {n}, " * 15 for n in range(others)]
    await chat.say(ana, dev, "\n".join(["remember: the staging database is stg_eu2", *facts]))
    await sql(chat.server.bot.settings.database_url.get_secret_value(), "DELETE FROM unjudged")
    await serve(chat, **SETTINGS)
    await chat.ask(ana, dev, "What is the staging database called?", wait=False)
    await chat.server.worker.until_idle()
    print(answer := chat.posts[-1].text)
    return answer


async def test_a_model_that_can_not_use_tools_still_answers(fake_slack, serve):
    answer = await answer_among(0, fake_slack, serve)
    assert "straight from memory" not in answer
    assert "the staging database is stg_eu2" in answer


async def test_structured_output():
    async with LanguageModel.open(BotSettings(**SETTINGS), None) as model:
        assert (await model.structured("Answer briefly.", "What colour is grass?", checkup.Colour)).colour


async def test_a_context_that_is_too_small_shrinks_the_prompt(fake_slack, serve):
    answer = await answer_among(45, fake_slack, serve)
    assert fake_slack.server.bot.model.window.limit is not None
    assert "straight from memory" not in answer


async def test_the_doctor_tells_of_the_tools_and_the_context():
    await checkup.run(BotSettings(**SETTINGS), (warnings := []).append)
    print(warnings)
    assert ["does not use tools" in one or "prompts are shrunk" in one for one in warnings] == [True, True]
