"""The language model's step."""

import typer
from yarl import URL

from adapters.cli.guided.answers import Answers, choose
from adapters.settings import Settings
from bot.llm import checkup
from bot.llm.client import LanguageModel
from bot.llm.completions import ModelError
from memory.errors import SetupError

_ADDRESSES = {
    "OpenAI": "https://api.openai.com/v1",
    "Azure OpenAI": "",
    "Anthropic": "https://api.anthropic.com/v1/",
    "Gemini": "https://generativelanguage.googleapis.com/v1beta/openai/",
    "Ollama": "http://localhost:11434/v1",
    "Another OpenAI-compatible server": "",
}
_HOSTED = ("OpenAI", "Anthropic", "Gemini")
_MOST_NAMES = 30


def ask(answers: Answers) -> None:
    typer.echo("A language model writes answers, handoffs and briefs, and finds decisions in ordinary talk.")
    typer.echo("It is sent the messages of the channels that the bot is in.")
    before = answers.settings()
    last = f"Keep {before.openai_model}" if before.openai_model else "None for now"
    provider = choose("Which?", [*_ADDRESSES, last], len(_ADDRESSES) if before.openai_model else 0)
    if provider == last:
        return
    is_azure = provider == "Azure OpenAI"

    def ask_server() -> None:
        if provider in _HOSTED:
            answers.typed["openai_base_url"] = _ADDRESSES[provider]
        else:
            question = "The resource's endpoint" if is_azure else "Its address"
            answers.ask("openai_base_url", question, answers.typed.get("openai_base_url", _ADDRESSES[provider]))
            answers.typed["openai_base_url"] = _completed(answers.typed["openai_base_url"], is_azure=is_azure)
        # One provider's key and models are not offered to another.
        if answers.typed["openai_base_url"] != before.openai_base_url:
            answers.typed |= {"openai_api_key": "", "openai_model": "", "reading_model": ""}
        if provider != "Ollama":
            answers.ask_secret("openai_api_key", "Its API key", needed=provider in _HOSTED or is_azure)

    names = answers.until_right(ask_server, _names)
    if names and not is_azure:
        typer.echo(f"It offers {', '.join(names[:_MOST_NAMES])}{' and more' * (len(names) > _MOST_NAMES)}.")

    def ask_model() -> None:
        # A server that lists no models has not checked the key yet.
        if not names and answers.typed.get("openai_model") and provider != "Ollama":
            answers.ask_secret("openai_api_key", "Its API key", needed=False)
        answers.ask("openai_model", "The deployment's name" if is_azure else "The model's name")

    answers.until_right(ask_model, _answers)
    answers.save()
    typer.echo("The model answers. Saved.")


def _completed(address: str, *, is_azure: bool) -> str:
    """A bare host gets the usual path."""
    try:
        url = URL(address if "://" in address else f"http{'s' * is_azure}://{address}")
    except ValueError:
        return address
    return str(url.with_path("/openai/v1/" if is_azure else "/v1") if url.path == "/" else url)


async def _names(settings: Settings) -> list[str]:
    """Not every server lists its models, so only a refused key or no answer at all counts against it."""
    async with LanguageModel.open(settings.model_copy(update={"openai_model": "any"}), None) as model:
        assert model is not None
        try:
            return await model.names()
        except ModelError as error:
            is_sure = "anthropic" not in settings.openai_base_url and "OPENAI_API_KEY" in str(error)
            if is_sure or "reached" in str(error):
                raise SetupError(f"The server {error}.") from None
            return []


async def _answers(settings: Settings) -> None:
    async with LanguageModel.open(settings, None) as model:
        assert model is not None
        await checkup.check_answers(model, "The model")
