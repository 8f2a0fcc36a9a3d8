"""The ways in which servers that are called OpenAI-compatible differ."""

import pytest
from aiohttp import web
from pydantic import BaseModel

from bot.llm import checkup
from bot.llm.client import LanguageModel, PromptTooLongError
from bot.llm.completions import DeclinedError, ModelError
from bot.llm.shapes import strict
from bot.settings import BotSettings
from memory.index.embedders import RemoteEmbedder
from tests.fakes.model import _is_strict, calls, size_of


@pytest.mark.parametrize(
    ("status", "body", "sort", "cause"),
    [
        (429, {"error": {"code": "insufficient_quota", "message": "x"}}, ModelError, "no credit.*insufficient_quota"),
        (400, {"error": {"message": "Your credit balance is too low"}}, ModelError, "no credit"),
        (429, {"error": {"code": "rate_limit_exceeded"}}, ModelError, "rate-limited.*rate_limit_exceeded"),
        (400, [{"error": {"code": 400, "message": "API key not valid."}}], ModelError, "OPENAI_API_KEY"),
        (400, {"error": {"code": "content_filter", "message": "x"}}, DeclinedError, "content filter"),
        (
            400,
            {"message": "The prompt is longer than the maximum model length of 4096"},
            PromptTooLongError,
            "too long",
        ),
        (404, {"error": {"code": "DeploymentNotFound"}}, ModelError, "DeploymentNotFound; check OPENAI_MODEL"),
        (400, {"error": {"code": "a b Initech", "message": "Initech"}}, ModelError, r"failed \(HTTP 400\)$"),
    ],
)
async def test_an_error_names_its_real_cause_and_quotes_nobody(model, status, body, sort, cause):
    model.reading = lambda _: web.json_response(body, status=status, headers={"retry-after-ms": "1"})
    async with LanguageModel.open(BotSettings(**model.settings), None) as client:
        with pytest.raises(sort, match=cause):
            await client.structured("s", "u", checkup.Colour)


async def test_an_address_keeps_its_query_and_may_end_in_its_route(model):
    model.reading, url = "ok", f"{model.url}/chat/completions?api-version=2024-10-21"
    async with LanguageModel.open(BotSettings(**model.settings | {"openai_base_url": url}), None) as client:
        await checkup.check_answers(client)
    assert model.queries == [{"api-version": "2024-10-21"}]


async def test_a_server_that_wants_a_strict_schema_gets_one_from_then_on(model):
    model.is_strict, model.reading = True, '{"colour": "green"}'
    async with LanguageModel.open(BotSettings(**model.settings), None) as client:
        assert [(await client.structured("s", "u", checkup.Colour)).colour for _ in range(2)] == ["green"] * 2
    assert ([one["response_format"]["json_schema"]["strict"] for one in model.readings], len(model.queries)) == (
        [True] * 2,
        3,
    )


def test_every_shape_that_the_model_is_asked_for_can_be_strict():
    def below(shape):
        return {shape}.union(*map(below, shape.__subclasses__()))

    modules = (
        "bot.capture.by",
        "bot.handoff.by",
        "bot.brief.by",
        "bot.answer.summ",
        "bot.answer.prop",
        "bot.answer.warn",
    )
    shapes = [one for one in below(BaseModel) if one.__module__.startswith((*modules, "bot.remember.conflicts"))]
    assert len(shapes) > 10
    assert [one for one in shapes if not _is_strict(strict(one))] == []


@pytest.mark.parametrize("context", [4096, 100_000])
async def test_a_prompt_that_was_silently_cut_is_shrunk_and_so_are_later_ones(slack, model, context):
    chat, ops = slack, slack.channel("ops", ana := slack.user("Ana"))
    await chat.say(ana, ops, "\n".join(f"remember: gateway {n} " + f"serves region {n} " * 25 for n in range(50)))
    model.context, model.default = context, lambda body: f"It read {'all' if size_of(body) <= context else 'part'}."
    assert "It read all." in (await chat.ask(ana, ops, "which region does a gateway serve?")).text
    first, model.requests = model.requests, []
    assert "It read all." in (await chat.ask(ana, ops, "what do gateways serve?")).text
    assert (size_of(first[0]) > 4096, len(model.requests)) == (True, 1)
    assert (size_of(model.requests[0]) > 4096) is (context > 4096)


async def test_the_doctor_says_what_a_model_can_not_do(model):
    async def warnings():
        await checkup.run(BotSettings(**model.settings), (found := []).append)
        return found

    model.reading = lambda body: calls(("get_time", {})) if "tools" in body else '{"colour": "green"}'
    model.context = 100_000
    assert await warnings() == []
    model.reading, model.context = "ok", 4096
    no_json, no_tools, too_small = await warnings()
    assert ("no usable JSON" in no_json, "does not use tools" in no_tools) == (True, True)
    assert ("read only 4,096 tokens" in too_small, "OLLAMA_CONTEXT_LENGTH" in too_small) == (True, True)


async def test_embeddings_are_asked_for_in_batches_that_every_server_takes(model):
    embedder = RemoteEmbedder("words-8", model.url, None)
    vectors = await embedder.embed([f"word{n}" for n in range(70)])
    assert (vectors.shape, model.embedding_requests) == ((70, 8), 3)
    assert (vectors[64] == (await embedder.embed(["word64"]))[0]).all()
    await embedder.close()
