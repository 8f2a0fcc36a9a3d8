"""The language model: any server that speaks OpenAI's Chat Completions."""

import asyncio
import copy
import json
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar, cast

from pydantic import BaseModel

from bot import metrics
from bot.llm import completions
from bot.llm.completions import Completion, ModelError, ToolsError
from bot.llm.limits import Limits
from bot.llm.shapes import Terse
from bot.settings import BotSettings
from memory.store import Store
from memory.text.masking import mask_within
from memory.views import budget

Json = dict[str, Any]
Shape = TypeVar("Shape", bound=BaseModel)
_RETRIES = 2
_TRIES_FOR_JSON = 2
# A server that refused tools may since have been given them.
_WITHOUT_TOOLS_SECONDS = 3600
_TOO_LONG = re.compile(
    r"context[ _](length|window|size)|maximum (context|number of tokens)|too (long|large|many tokens)|token limit",
    re.IGNORECASE,
)


class PromptTooLongError(ModelError):
    pass


class TooSlowError(ModelError):
    pass


class NoJsonError(ModelError):
    pass


class RequestRejectedError(ModelError):
    def __init__(self, message: str, *, is_about_tools: bool) -> None:
        super().__init__(message)
        self.is_about_tools = is_about_tools


def opening(system: str, user: str) -> list[Json]:
    return [{"role": "system", "content": system}, {"role": "user", "content": user}]


class LanguageModel:
    def __init__(self, settings: BotSettings, name: str, limits: Limits | None) -> None:
        # Slow to import and large in memory, and Teamlore runs without a model too.
        import openai

        self._openai = openai
        self._name = name
        self._limits = limits
        self._first_format = 0
        self._without_tools_until = 0.0
        self._seconds = settings.model_seconds
        self._client = openai.AsyncOpenAI(
            base_url=settings.openai_base_url,
            api_key=settings.openai_api_key.get_secret_value() if settings.openai_api_key else "unused",
            max_retries=_RETRIES,
            timeout=settings.model_seconds,
        )
        # For what the bot reads and judges unasked.
        self.reader = self
        if settings.reading_model not in (None, name):
            self.reader = copy.copy(self)
            self.reader._name = settings.reading_model or name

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

    async def has_room(self, tokens: int) -> bool:
        """For work that can wait for another day."""
        return self._limits is None or await self._limits.has_room(tokens)

    @property
    def has_tools(self) -> bool:
        return asyncio.get_running_loop().time() >= self._without_tools_until

    async def complete(self, system: str, user: str, deadline: float) -> Completion:
        response = await self._call(opening(system, user), deadline)
        return await asyncio.to_thread(completions.read, response)

    async def converse(
        self, messages: list[Json], tools: Sequence[Json], deadline: float, *, may_call: bool = True
    ) -> Completion:
        """Raises ToolsError if the same prompt may work without tools."""
        try:
            response = await self._call(messages, deadline, tools=tools, **{} if may_call else {"tool_choice": "none"})
        except RequestRejectedError as error:
            if error.is_about_tools and len(messages) == 2:
                self._without_tools_until = asyncio.get_running_loop().time() + _WITHOUT_TOOLS_SECONDS
            raise ToolsError(str(error)) from None
        return await asyncio.to_thread(completions.read, response, [tool["function"]["name"] for tool in tools])

    async def _call(self, messages: list[Json], deadline: float, **options: Any) -> Any:
        if self._limits and (refusal := await self._limits.refusal()):
            metrics.MODEL_CALLS.labels("limited").inc()
            raise ModelError(refusal)
        outcome = "failed"
        try:
            with metrics.MODEL_SECONDS.time():
                response = await self._request(messages, deadline, options)
            metrics.MODEL_TOKENS.inc(tokens := _tokens(response, messages))
            if self._limits:
                await self._limits.spend(tokens)
            outcome = "ok"
            return response
        finally:
            metrics.MODEL_CALLS.labels(outcome).inc()

    async def _request(self, messages: list[Json], deadline: float, options: dict[str, Any]) -> Any:
        try:
            async with asyncio.timeout_at(deadline):
                return await self._client.chat.completions.create(
                    model=self._name, messages=cast(Any, messages), **options
                )
        except (TimeoutError, self._openai.APITimeoutError):
            raise TooSlowError("did not answer in time") from None
        except self._openai.APIStatusError as error:
            raise _explained(error.status_code, str(error)) from None
        except self._openai.APIConnectionError:
            raise ModelError("could not be reached (check OPENAI_BASE_URL)") from None
        except (self._openai.OpenAIError, ValueError):
            raise ModelError("sent something that is not an answer") from None

    async def structured(self, system: str, user: str, shape: type[Shape], *, described: bool = False) -> Shape:
        """An answer in a given shape, from servers that have JSON schemas and from those that don't.

        `described` is whether `system` says what the shape is, which takes fewer tokens than its schema.
        """
        deadline, schema = self.deadline(), shape.model_json_schema(schema_generator=Terse)
        if not described:
            system = f"{system}\nReply with one JSON object and nothing else. Its schema:\n{json.dumps(schema)}"
        formats: list[dict[str, Any]] = [
            {"response_format": {"type": "json_schema", "json_schema": {"name": shape.__name__, "schema": schema}}},
            {"response_format": {"type": "json_object"}},
            {},
        ]
        position, tries = self._first_format, _TRIES_FOR_JSON
        while tries:
            try:
                text = completions.unmasked_text(await self._call(opening(system, user), deadline, **formats[position]))
            except RequestRejectedError:
                if (position := position + 1) == len(formats):
                    raise
                continue
            self._first_format, tries = position, tries - 1
            # Models wrap JSON in fences and remarks. It is masked once parsed, since escapes can hide a secret.
            with suppress(ValueError, RecursionError):
                return shape.model_validate(mask_within(json.JSONDecoder().raw_decode(text, text.index("{"))[0]))
        raise NoJsonError("sent no usable JSON")


def _explained(status: int, message: str) -> ModelError:
    if status == 413 or (status in (400, 422, 500) and _TOO_LONG.search(message)):
        return PromptTooLongError("found the prompt too long (lower TEAMLORE_CONTEXT_TOKENS)")
    if status in (401, 403):
        return ModelError("refused the key (check OPENAI_API_KEY)")
    is_about_tools = re.search(r"tool|function.call", message, re.IGNORECASE) is not None
    if status in (400, 422, 501) or (status in (404, 500) and is_about_tools):
        return RequestRejectedError(f"failed with HTTP {status}", is_about_tools=is_about_tools)
    if status == 404:
        return ModelError("was not found (check OPENAI_MODEL and OPENAI_BASE_URL)")
    if status == 429:
        return ModelError("is rate-limited")
    return ModelError(f"failed with HTTP {status}")


def _tokens(response: Any, messages: list[Json]) -> int:
    """Estimated, if the server doesn't say."""
    counted = getattr(getattr(response, "usage", None), "total_tokens", None)
    if type(counted) is int and 0 < counted < 10**9:
        return counted
    return budget.tokens(str(messages)) + budget.tokens(str(getattr(response, "choices", "")))
