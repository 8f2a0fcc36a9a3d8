"""The language model: any server that speaks OpenAI's Chat Completions."""

import asyncio
import copy
import json
import logging
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any, TypeVar, cast

from pydantic import BaseModel

from bot import metrics
from bot.llm import completions
from bot.llm.completions import Completion, DeclinedError, ModelError, ToolsError
from bot.llm.limits import Limits
from bot.llm.shapes import Terse, strict
from bot.llm.window import PADDING, PADDING_TOKENS, Window
from bot.settings import BotSettings
from memory.index import endpoint
from memory.store import Store
from memory.text.masking import mask_within
from memory.views import budget

Json = dict[str, Any]
Outcome = TypeVar("Outcome")
Shape = TypeVar("Shape", bound=BaseModel)
_RETRIES, _SHRINKINGS = 2, 3
_TRIES_FOR_JSON = 2
# A server that refused tools may since have been given them.
_WITHOUT_TOOLS_SECONDS = 3600
_TOO_LONG = re.compile(
    r"context[ _](length|window|size)|maximum (context|number of tokens|model length)"
    r"|too (long|large|many tokens)|token limit",
    re.IGNORECASE,
)
_FILTERED = re.compile(r"content_(filter|policy)|ResponsibleAI")
_SETTINGS = "OPENAI_BASE_URL OPENAI_API_KEY OPENAI_MODEL"
logger = logging.getLogger(__name__)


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
        self.window = Window()
        self._url, key = settings.openai_base_url, settings.openai_api_key
        options = endpoint.client_options(self._url, key.get_secret_value() if key else None)
        self._client = openai.AsyncOpenAI(**options, max_retries=_RETRIES, timeout=settings.model_seconds)
        # For what the bot reads and judges unasked.
        self.reader = self
        if settings.reading_model not in (None, name):
            self.reader = copy.copy(self)
            self.reader._name, self.reader.window = settings.reading_model or name, Window()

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

    async def within_window(self, wanted: int, attempt: Callable[[int], Awaitable[Outcome]]) -> Outcome:
        """Gives `attempt` its budget of tokens, and a smaller one for as long as the server finds it too long."""
        tokens = self.window.room(wanted)
        for _ in range(_SHRINKINGS):
            try:
                return await attempt(tokens)
            except PromptTooLongError:
                tokens = min(tokens // 2, self.window.room(wanted))
        return await attempt(tokens)

    async def names(self) -> list[str]:
        """The server's models. Raises ModelError."""
        with self._explaining():
            return sorted(one.id.removeprefix("models/") for one in (await self._client.models.list()).data or ())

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
            await self._check_whole(response, messages, deadline, options)
            outcome = "ok"
            return response
        finally:
            metrics.MODEL_CALLS.labels(outcome).inc()

    async def _check_whole(self, response: Any, messages: list[Json], deadline: float, options: Json) -> None:
        """If a longer prompt counts no more, this one was cut. So a size is asked about only once."""
        counted, window = _counted(response, "prompt_tokens"), self.window
        is_cut = window.limit is not None and counted > window.whole and abs(counted - window.limit) < 16
        if not is_cut and window.may_have_cut(counted, _estimated(messages, options)):
            longer, again = [*messages[:-1], messages[-1] | {"content": messages[-1]["content"] + PADDING}], 0
            with suppress(ModelError):
                again = _counted(await self._request(longer, deadline, options | {"max_tokens": 1}), "prompt_tokens")
            if self._limits and again:
                await self._limits.spend(again)
            is_cut = 0 < again < counted + PADDING_TOKENS // 2
            window.whole = window.whole if is_cut else counted
        if is_cut:
            logger.warning("The language model read only %s tokens of a prompt, so prompts are shrunk.", counted)
            window.ends_by(counted)
            raise PromptTooLongError(f"read only {counted:,} tokens of its prompt (give it a larger context)")

    async def _request(self, messages: list[Json], deadline: float, options: Json) -> Any:
        try:
            with self._explaining():
                async with asyncio.timeout_at(deadline):
                    # The SDK passes an extra body on as it is, but would walk the tools' schemas on every call.
                    return await self._client.chat.completions.create(
                        model=self._name, messages=cast(Any, messages), extra_body=options
                    )
        except PromptTooLongError:
            self.window.ends_by(_estimated(messages, options))
            raise

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (TimeoutError, self._openai.APITimeoutError):
            raise TooSlowError("did not answer in time") from None
        except (self._openai.APIStatusError, self._openai.APIConnectionError) as error:
            raise _explained(error, self._url) from None
        except (self._openai.OpenAIError, ValueError, AttributeError):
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
            # Anthropic takes only a strict one, which costs more tokens since no field may be left out.
            {"response_format": {"type": "json_schema", "json_schema": {"name": shape.__name__, **strict(shape)}}},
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


def _explained(error: Exception, url: str) -> ModelError:
    status, said = getattr(error, "status_code", None), endpoint.words_of(error)
    cause = endpoint.cause_of(error, _SETTINGS, url)
    if status == 413 or (status in (400, 422, 500) and _TOO_LONG.search(said)):
        return PromptTooLongError("found the prompt too long (lower TEAMLORE_CONTEXT_TOKENS)")
    if status == 400 and _FILTERED.search(said):
        return DeclinedError(f"declined to answer, because of its content filter ({endpoint.code_of(error)})")
    is_about_tools = re.search(r"tool|function.call", said, re.IGNORECASE) is not None
    if (status in (400, 422, 501) and cause.startswith("failed")) or (status in (404, 500) and is_about_tools):
        return RequestRejectedError(cause, is_about_tools=is_about_tools)
    return ModelError(cause)


def _counted(response: Any, name: str) -> int:
    """0 if the server doesn't say."""
    counted = getattr(getattr(response, "usage", None), name, None)
    return counted if type(counted) is int and 0 < counted < 10**9 else 0


def _estimated(messages: list[Json], options: Json) -> int:
    return budget.tokens(str(options.get("tools", ""))) + sum(
        budget.tokens(one.get("content") or "") for one in messages
    )


def _tokens(response: Any, messages: list[Json]) -> int:
    answered = getattr(response, "choices", "")
    return _counted(response, "total_tokens") or budget.tokens(str(messages)) + budget.tokens(str(answered))
