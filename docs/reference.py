"""Writes docs/reference.md from the code: python -m docs.reference"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import typer

from adapters.cli.app import app
from adapters.settings import Settings
from bot.commands.guide import HELP
from memory.settings import variable

PAGE = Path(__file__).with_suffix(".md")


def _default(value: Any) -> str:
    return f" Default: `{value}`." if value and isinstance(value, str | int | float) and value is not True else ""


def _settings() -> Iterator[str]:
    for name, field in Settings.model_fields.items():
        yield f"| `{variable(name)}` | {field.description}{_default(field.default)} |"


def _commands() -> Iterator[str]:
    group: Any = typer.main.get_command(app)
    for name, command in sorted(group.commands.items()):
        usage, details = ["teamlore", name], []
        for one in command.params:
            if one.param_type_name == "option":
                shown = " / ".join(one.opts + one.secondary_opts)
                usage.append(f"[{shown}]" if one.is_flag else f"[{shown} {one.name.upper()}]")
            else:
                usage.append(shown := one.metavar.replace("|", "\\|"))
            details += [f"`{shown.strip('[]')}`: {one.help}{_default(one.default)}"] * bool(one.help)
        yield f"| `{' '.join(usage)}` | {'<br>'.join([command.help, *details])} |"


def page() -> str:
    parts = [
        "# Reference",
        "`make docs` writes this page from the code, and a test fails if it is out of date.",
        "## Settings",
        "They come from the environment, or from `.env` in the current folder. Any name also works with `TEAMLORE_`\n"
        "in front, and that form wins. An empty value means unset.",
        "\n".join(["| Name | |", "|---|---|", *_settings()]),
        "## Command line",
        "\n".join(["| Command | |", "|---|---|", *_commands()]),
        "## Chat",
        f"```text\n{HELP}\n```",
    ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
