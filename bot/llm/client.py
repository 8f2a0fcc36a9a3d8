"""The language model: any server that speaks OpenAI's Chat Completions."""

import asyncio
import json
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import BaseModel

from bot import metrics
from bot.llm.limits import Limits
from bot.settings import BotSettings
from memory.errors import TeamloreError
from memory.store import Store
from memory.text.masking import mask
from memory.text.strings import storable
from memory.views import budget

Shape = TypeVar("Shape", bound=BaseModel)
_RETRIES = 2
_TRIES_FOR_JSON = 2
_LONGEST_ANSWER = 100_000
_TOO_LONG = re.compile(
    r"context[ _](length|window|size)|maximum (context|number of tokens)|too (long|large|many tokens)|token limit",
    re.IGNORECASE,
)
# Reasoning models on local servers think aloud first.
_THINKING = re.compile(r"\A\s*<think>.*?(</think>|\Z)", re.DOTALL)


class ModelError(TeamloreError):
    """Its message completes "The language model …", and quotes nothing that the server sent."""


class PromptTooLongError(ModelError):
    pass


class RequestRejectedError(ModelError):
    pass


@dataclass(frozen=True)
class Completion:
    text: str
    cut_off: bool


class LanguageModel:
    def __init__(self, settings: BotSettings, name: str, limits: Limits | None) -> None:
        # Slow to import and large in memory, and Teamlore runs without a model too.
        import openai

        self._openai = openai
        self._name = name
        self._limits = limits
        self._first_format = 0
        self._seconds = settings.model_seconds
        self._client = openai.AsyncOpenAI(
            base_url=settings.openai_base_url,
            api_key=settings.openai_api_key.get_secret_value() if settings.openai_api_key else "unused",
            max_retries=_RETRIES,
            timeout=settings.model_seconds,
        )

    @classmethod
    @asynccontextmanager
    async def open(cls, settings: BotSettings, store: Store | None) -> AsyncIterator["LanguageModel | None"]:
        """With no store, nothing is counted or limited."""
        if settings.openai_model is None:
            yield None
            return
        model = cls(settings, settings.openai_model, Limits(settings, store) if store else None)
        async with model._client:
            yield model

    def deadline(self) -> float:
        return asyncio.get_running_loop().time() + self._seconds

    async def complete(self, system: str, user: str, deadline: float, **options: Any) -> Completion:
        if self._limits and (refusal := await self._limits.refusal()):
            metrics.MODEL_CALLS.labels("limited").inc()
            raise ModelError(refusal)
        outcome = "failed"
        try:
            with metrics.MODEL_SECONDS.time():
                response = await self._request(system, user, deadline, options)
            metrics.MODEL_TOKENS.inc(tokens := _tokens(response, system + user))
            if self._limits:
                await self._limits.spend(tokens)
            completion, outcome = _completion(response), "ok"
            return completion
        finally:
            metrics.MODEL_CALLS.labels(outcome).inc()

    async def _request(self, system: str, user: str, deadline: float, options: dict[str, Any]) -> Any:
        try:
            async with asyncio.timeout_at(deadline):
                return await self._client.chat.completions.create(
                    model=self._name,
                    messages=[{"role": "system", "content": system}, {"role": "user", "content": user}],
                    **options,
                )
        except (TimeoutError, self._openai.APITimeoutError):
            raise ModelError("did not answer in time") from None
        except self._openai.APIStatusError as error:
            raise _explained(error.status_code, str(error)) from None
        except self._openai.APIConnectionError:
            raise ModelError("could not be reached (check OPENAI_BASE_URL)") from None
        except (self._openai.OpenAIError, ValueError):
            raise ModelError("sent something that is not an answer") from None

    async def structured(self, system: str, user: str, shape: type[Shape]) -> Shape:
        """An answer in a given shape, from servers that have JSON schemas and from those that don't."""
        deadline, schema = self.deadline(), shape.model_json_schema()
        system = f"{system}\nReply with one JSON object and nothing else. Its schema:\n{json.dumps(schema)}"
        formats: list[dict[str, Any]] = [
            {"response_format": {"type": "json_schema", "json_schema": {"name": shape.__name__, "schema": schema}}},
            {"response_format": {"type": "json_object"}},
            {},
        ]
        position, tries = self._first_format, _TRIES_FOR_JSON
        while tries:
            try:
                text = (await self.complete(system, user, deadline, **formats[position])).text
            except RequestRejectedError:
                if (position := position + 1) == len(formats):
                    raise
                continue
            self._first_format, tries = position, tries - 1
            # Models wrap JSON in fences and remarks.
            with suppress(ValueError, RecursionError):
                return shape.model_validate(json.JSONDecoder().raw_decode(text, text.index("{"))[0])
        raise ModelError("sent no usable JSON")


def _explained(status: int, message: str) -> ModelError:
    if status == 413 or (status in (400, 422, 500) and _TOO_LONG.search(message)):
        return PromptTooLongError("found the prompt too long (lower TEAMLORE_CONTEXT_TOKENS)")
    if status in (401, 403):
        return ModelError("refused the key (check OPENAI_API_KEY)")
    if status == 404:
        return ModelError("was not found (check OPENAI_MODEL and OPENAI_BASE_URL)")
    if status == 429:
        return ModelError("is rate-limited")
    return (RequestRejectedError if status in (400, 422, 501) else ModelError)(f"failed with HTTP {status}")


def _tokens(response: Any, prompt: str) -> int:
    """Estimated, if the server doesn't say."""
    counted = getattr(getattr(response, "usage", None), "total_tokens", None)
    if type(counted) is int and 0 < counted < 10**9:
        return counted
    return budget.tokens(prompt) + budget.tokens(str(getattr(response, "choices", "")))


def _completion(response: Any) -> Completion:
    # The SDK validates nothing, and servers that are nearly compatible leave out what they like.
    try:
        choice = response.choices[0]
        if choice.finish_reason == "content_filter" or getattr(choice.message, "refusal", None):
            raise ModelError("declined to answer")
        content = choice.message.content or ""
        if isinstance(content, list):
            content = "".join(part.get("text", "") for part in content)
        text = mask(storable(_THINKING.sub("", content))).strip()
    except (AttributeError, IndexError, KeyError, TypeError):
        raise ModelError("sent something that is not an answer") from None
    if not text:
        raise ModelError("gave an empty answer")
    return Completion(text[:_LONGEST_ANSWER], choice.finish_reason == "length" or len(text) > _LONGEST_ANSWER)
