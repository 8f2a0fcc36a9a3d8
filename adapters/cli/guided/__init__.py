"""`teamlore setup`. Each step is saved once it has passed its check, so stopping loses nothing."""

import secrets
import sys

import typer

from adapters.cli.guided import chat_apps, model
from adapters.cli.guided.answers import Answers
from memory.errors import InputError


def set_up() -> None:
    if not sys.stdin.isatty():
        raise InputError("`teamlore setup` asks questions, so it needs a terminal. Without one, write .env by hand.")
    answers = Answers()
    answers.settings().check_local("`teamlore setup`")
    typer.echo("This writes .env in this folder, and keeps all else that is in it. Enter takes the answer in brackets.")
    typer.echo("Secrets are not shown as you type. Ctrl-C stops, and keeps the steps that are done.")
    for step in (model.ask, chat_apps.ask_slack, chat_apps.ask_teams, _ask_agents):
        typer.echo()
        step(answers)
    typer.echo("\nChecking it all with `teamlore doctor`…")


def _ask_agents(answers: Answers) -> None:
    if answers.settings().context_api_key is None and typer.confirm("Let coding agents use the memory?", default=True):
        answers.save(context_api_key=secrets.token_urlsafe(32))
        typer.echo("Their shared key is CONTEXT_API_KEY in .env. In chat, `/teamlore key` gives a person their own.")
