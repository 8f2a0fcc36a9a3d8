"""Asking for settings, checking them, and keeping them in `.env`."""

import asyncio
import os
from collections.abc import Callable, Coroutine
from pathlib import Path
from typing import Any, TypeVar

import dotenv
import typer
from pydantic import SecretStr

from adapters.settings import Settings
from memory.errors import InputError, SetupError, TeamloreError
from memory.settings import environment, variable

Found = TypeVar("Found")
_FILE = Path(".env")


class Answers:
    def __init__(self) -> None:
        # By field: typed, and not yet saved. An empty one is to be unset.
        self.typed: dict[str, str] = {}

    def settings(self) -> Settings:
        given = {f"TEAMLORE_{field.upper()}": value for field, value in self.typed.items()}
        return Settings.load(environment(Settings.channel_lists) | given)

    def current(self, field: str) -> str:
        if field in self.typed:
            return self.typed[field]
        value = getattr(Settings.load(), field)
        return value.get_secret_value() if isinstance(value, SecretStr) else value or ""

    def ask(self, field: str, question: str, default: str | None = None) -> None:
        default = self.current(field) if default is None else default
        self.typed[field] = _tidied(typer.prompt(question, default=default or None))

    def ask_secret(self, field: str, question: str, *, needed: bool = True) -> None:
        known = self.current(field)
        hint = " [the one that is set]" if known else "" if needed else " [none]"
        default = known or (None if needed else "")
        self.typed[field] = _tidied(typer.prompt(question + hint, default=default, hide_input=True, show_default=False))

    def until_right(self, ask: Callable[[], None], check: Callable[[Settings], Coroutine[Any, Any, Found]]) -> Found:
        while True:
            ask()
            try:
                return asyncio.run(check(self.settings()))
            except TeamloreError as error:
                typer.secho(f"That did not work. {error}", fg="red")

    def save(self, **more: str) -> None:
        try:
            _FILE.touch(0o600)
            written = dotenv.dotenv_values(_FILE, encoding="utf-8-sig")
            for field, value in (self.typed | more).items():
                # The form with the prefix outranks the conventional one.
                name = prefixed if (prefixed := f"TEAMLORE_{field.upper()}") in written else variable(field)
                if value or name in written:
                    # Quoted only where need be, since Docker takes quotes as part of the value.
                    quotes = "never" if all(sign.isalnum() or sign in "-_.~:/?=&+@%," for sign in value) else "always"
                    dotenv.set_key(_FILE.resolve(), name, value, quote_mode=quotes)
                if any(os.environ.get(one, value) != value for one in (name, prefixed)):
                    typer.secho(f"{name} is also set in your shell, which outranks .env. Unset it there.", fg="yellow")
        except OSError as error:
            raise SetupError(f"Can't write .env ({error.strerror}). Run this in a folder of your own.") from None
        self.typed = {}


def choose(question: str, options: list[str], default: int) -> str:
    """By its number or its name."""
    typer.echo("\n".join(f"  {number}  {option}" for number, option in enumerate(options, 1)))
    while True:
        said = typer.prompt(question, default=str(default + 1)).strip().lower()
        for number, option in enumerate(options, 1):
            if said == str(number) or (said and option.lower().startswith(said)):
                return option
        typer.echo(f"Type a number from 1 to {len(options)}.")


def refuse_unless(holds: object, reason: str) -> None:
    if not holds:
        raise InputError(reason)


def _tidied(typed: str) -> str:
    return typed.strip().strip("\"'")
