"""Opt-in: one turn against a real server. It proves the protocol, not the answer. See docs/development.md."""

import os

import pytest

URL, NAME = os.environ.get("REAL_MODEL_URL"), os.environ.get("REAL_MODEL", "HuggingFaceTB/SmolLM2-135M-Instruct")


@pytest.mark.skipif(not URL, reason="set REAL_MODEL_URL to an OpenAI-compatible server")
async def test_a_turn_against_a_real_model(fake_slack, serve):
    await serve(fake_slack, openai_base_url=URL, openai_model=NAME, model_seconds=280)
    ana = fake_slack.user("Ana")
    dev = fake_slack.channel("dev", ana)
    await fake_slack.say(ana, dev, "remember: the staging database is stg_eu2")
    await fake_slack.ask(ana, dev, "What is the staging database called?", wait=False)
    await fake_slack.server.worker.until_idle()

    answer = "\n".join(post.text for post in fake_slack.posts[1:])
    print(answer)
    assert "straight from memory" not in answer
    assert "the staging database is stg_eu2" in answer
