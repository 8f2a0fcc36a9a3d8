"""The commands and their options. Each imports what it runs, so that `--help` and small commands start fast."""

import io
import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from adapters.cli.running import run
from adapters.settings import Settings
from memory.errors import InputError, TeamloreError
from memory.settings import DEFAULT_BOOT_TOKENS, IS_POSIX, check_posix, login_name

app = typer.Typer(
    help="A memory for your team's Slack and Microsoft Teams. With no command, it opens the terminal chat.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


# These can work through a server, or need no store.
_CLIENTS = ("remember", "recall", "boot", "snapshot", "mcp", "import", "doctor", "manifest")


class Platform(StrEnum):
    SLACK = "slack"
    TEAMS = "teams"


@app.callback(invoke_without_command=True)
def _default(context: typer.Context) -> None:
    if context.invoked_subcommand not in _CLIENTS:
        check_posix()
    if context.invoked_subcommand is None:
        chat()


@app.command()
def chat(
    user: Annotated[str | None, typer.Option(help="Who you are. Default: your login name.")] = None,
    channel: Annotated[str, typer.Option(help="The terminal channel to talk in.")] = "general",
) -> None:
    """Talk to the bot. Every line is said to it, from the keyboard or a pipe."""
    from adapters.terminal import chat as terminal

    settings = Settings.load()
    settings.check_local("The terminal chat")
    run(terminal.chat(settings, user or login_name(), channel))


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")] = 3978,
) -> None:
    """Run the bot, the API and the web page. Sets up the database if need be."""
    from adapters.cli import serving

    settings = Settings.load()
    as_json = settings.log_format == "json" if settings.log_format else not sys.stderr.isatty()
    run(serving.serve(settings, host, port), ends_by_signal=True, json_logs=as_json)


@app.command()
def demo(
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on. 0: any free one.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in your browser.")] = True,
) -> None:
    """Try the bot and the web page on a fictional team, in a store that is thrown away afterwards."""
    from adapters.cli import serving

    run(serving.demo(Settings.load(), port, browser=browser), ends_by_signal=True)


@app.command(context_settings={"ignore_unknown_options": True})
def remember(text: Annotated[list[str], typer.Argument(metavar="TEXT", help="[kind:] [[topic/]key = ]text")]) -> None:
    """Save an item, organisation-wide. It takes --importance N, as in chat. With - as TEXT, it reads standard input."""
    from adapters.cli import remembering

    run(remembering.remember(Settings.load(), remembering.with_standard_input(text)))


@app.command()
def recall(
    words: Annotated[list[str] | None, typer.Argument(metavar="[WORDS]", help="With the filters of /recall.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print what the API's search returns.")] = False,
) -> None:
    """Search items, documents and archived messages. With no words, list the latest items."""
    from adapters.cli import recalling

    run(recalling.recall(Settings.load(), " ".join(words or ()), as_json=as_json))


@app.command()
def boot(
    topic: Annotated[str | None, typer.Argument(metavar="[TOPIC]", help="Default: every topic.")] = None,
    budget: Annotated[
        int, typer.Option(min=100, max=200_000, help="In tokens. The default fits a hook.")
    ] = DEFAULT_BOOT_TOKENS,
    file: Annotated[Path | None, typer.Option("--from", help="A progress file to start from.")] = None,
) -> None:
    """Print what an agent with no context needs first."""
    from adapters.cli import booting

    run(booting.boot(Settings.load(), topic, budget) if file is None else booting.boot_from(file, topic, budget))


@app.command()
def snapshot(topic: Annotated[str, typer.Argument(metavar="TOPIC")]) -> None:
    """Print a topic's progress file."""
    from adapters.cli import booting

    run(booting.snapshot(Settings.load(), topic))


@app.command()
def mcp() -> None:
    """Serve the memory to a coding agent, over standard input and output."""
    from adapters.mcp import stdio

    run(stdio.serve(Settings.load()), ends_by_signal=True)


@app.command()
def export() -> None:
    """Print the whole store, private channels included, as JSON Lines."""
    from adapters.cli import upkeep

    run(upkeep.export(Settings.load()))


@app.command()
def reindex() -> None:
    """Fill in what the search index lacks, or move the store to TEAMLORE_EMBEDDING_MODEL. Safe to interrupt."""
    from adapters.cli import upkeep

    run(upkeep.reindex(Settings.load()))


@app.command()
def setup() -> None:
    """Ask for a language model and the Slack or Teams app, check each answer, and write .env. Safe to repeat."""
    from adapters.cli import doctor, guided

    guided.set_up()
    run(doctor.examine())
    print("\nAll is well. Start it with `teamlore serve`, or try it here with `teamlore chat`.")


@app.command()
def doctor() -> None:
    """Check the settings, the database and its data, the models, Slack and Teams. It names the cure for each fault."""
    from adapters.cli import doctor

    run(doctor.examine())


@app.command()
def retry(discard: Annotated[bool, typer.Option("--discard", help="Drop them instead, for good.")] = False) -> None:
    """List the jobs that were parked after failing, and queue them again."""
    from adapters.cli import operating

    run(operating.retry(Settings.load(), discard=discard))


@app.command()
def erase(
    person: Annotated[str | None, typer.Option(help="Their id or name.")] = None,
    channel: Annotated[str | None, typer.Option(help="Its id or name.")] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do it. Without this, only say what would go.")] = False,
) -> None:
    """Erase all that one person wrote, or all of one channel."""
    from adapters.cli import operating

    run(operating.erase(Settings.load(), person, channel, sure=yes))


@app.command()
def audit(since: Annotated[str | None, typer.Option(help="Such as 2026-03-01 or 7d.")] = None) -> None:
    """Print who changed what, as JSON Lines. It holds no one's text."""
    from adapters.cli import operating

    run(operating.show_audit(Settings.load(), since))


@app.command("import")
def import_file(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="PATH",
            help="A document, a folder of them, a Slack export, an export, a progress file, JSON or CSV.",
        ),
    ],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check it and store nothing.")] = False,
) -> None:
    """Read a file or a folder into memory. Safe to interrupt and to repeat. It never posts."""
    from adapters.cli import importing

    # Embedding takes every core, and a server on the same machine has only seconds to acknowledge an event.
    if IS_POSIX:
        os.nice(10)
    run(importing.import_file(Settings.load(), file, dry_run=dry_run))


@app.command()
def learn(
    since: Annotated[str | None, typer.Option(help="Such as 2026-03-01 or 90d. Default: the whole archive.")] = None,
    channel: Annotated[str | None, typer.Option(help="Its id or name. Default: every channel, and no chats.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say how many tokens it would take.")] = False,
) -> None:
    """Read the archive for decisions and failures. Safe to interrupt and to repeat. It never posts."""
    from adapters.cli import learning

    run(learning.learn(Settings.load(), since, channel, dry_run=dry_run))


@app.command()
def manifest(
    platform: Annotated[Platform, typer.Argument(metavar="slack|teams")],
    output: Annotated[Path | None, typer.Option(help="Write it to this file.")] = None,
) -> None:
    """Print the Slack app's manifest, or build the Teams app package."""
    from adapters.slack import manifest as slack
    from adapters.teams import package

    settings = Settings.load()
    content = slack.build(settings).encode() if platform is Platform.SLACK else package.build(settings)
    if platform is Platform.TEAMS and settings.teams_app_id is None:
        print("TEAMS_APP_ID is not set, so this package is for review only. Set it and build again.", file=sys.stderr)
    if output is None:
        if platform is Platform.TEAMS and sys.stdout.isatty():
            raise InputError("The Teams package is a ZIP file. Add --output app.zip.")
        sys.stdout.buffer.write(content)
        return
    try:
        output.write_bytes(content)
    except OSError as error:
        raise InputError(f"Can't write {output} ({error.strerror}). Choose another --output.") from error


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A terminal that can't show a character is no reason to fail.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="teamlore")
    except TeamloreError as error:
        sys.exit(str(error))
