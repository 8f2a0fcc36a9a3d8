"""The language model's part of `teamlore doctor`: whether it answers, and how much of Teamlore it can serve."""

from collections.abc import Callable

from pydantic import BaseModel

from bot.llm.client import LanguageModel, PromptTooLongError, TooSlowError, opening
from bot.llm.completions import ModelError, ToolsError
from bot.settings import BotSettings
from memory.errors import SetupError

NO_MODEL = (
    "No language model is set. One writes answers, and finds decisions in ordinary talk: run `teamlore setup`, "
    "or set OPENAI_MODEL."
)
# What an answer's instructions and tools add to the recalled text.
_BESIDE_MEMORY = 1500
_LARGER = "Give it a larger context. For Ollama, start it with OLLAMA_CONTEXT_LENGTH=24576."
_NO_ARGUMENTS = {"type": "object", "properties": {}}
_TOOL = {
    "type": "function",
    "function": {"name": "get_time", "description": "Tells the time.", "parameters": _NO_ARGUMENTS},
}


class Colour(BaseModel):
    colour: str


async def check_answers(model: LanguageModel, name: str = "It") -> None:
    try:
        await model.complete("This is a test.", "Reply with the word ok.", model.deadline())
    except ModelError as error:
        raise SetupError(f"{name} {error}.") from None


async def run(settings: BotSettings, warn: Callable[[str], None]) -> str:
    async with LanguageModel.open(settings, None) as model:
        if model is None:
            return NO_MODEL
        await check_answers(model)
        if model.reader is not model:
            await check_answers(model.reader, "TEAMLORE_READING_MODEL")
        found = [await _without_json(model.reader), await _without_tools(model)]
        found += [await _too_small(one, settings.context_tokens) for one in {model, model.reader}]
    for warning in dict.fromkeys(filter(None, found)):
        warn(warning)
    reader = f", and so does {settings.reading_model}" if model.reader is not model else ""
    return f"{settings.openai_model} answers{reader}."


async def _without_json(model: LanguageModel) -> str | None:
    try:
        await model.structured("This is a test.", "What colour is grass?", Colour)
    except ModelError as error:
        return f"Asked for JSON, it {error}. Decisions, handoffs and catch-ups need that, so choose a larger model."
    return None


async def _without_tools(model: LanguageModel) -> str | None:
    try:
        if (await model.converse(opening("This is a test.", "Call get_time."), [_TOOL], model.deadline())).calls:
            return None
    except ToolsError:
        pass
    except ModelError as error:
        return f"Offered a tool, it {error}."
    return "It does not use tools, so it answers from the first search alone, and acts only on plain English requests."


async def _too_small(model: LanguageModel, wanted: int) -> str | None:
    filler = "one two three four five " * ((wanted + _BESIDE_MEMORY) // 5)
    try:
        await model.complete("This is a test.", f"{filler}\nReply with the word ok.", model.deadline())
    except PromptTooLongError as error:
        return f"It {str(error).partition(' (')[0]}, so prompts are shrunk, and answers draw on less memory. {_LARGER}"
    except TooSlowError:
        return "It did not read a full prompt in time. Raise TEAMLORE_MODEL_SECONDS, or lower TEAMLORE_CONTEXT_TOKENS."
    except ModelError as error:
        return f"Given a full prompt, it {error}."
    return None
