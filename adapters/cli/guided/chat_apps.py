"""The steps for Slack and for Teams."""

from pathlib import Path

import typer

from adapters.cli.guided.answers import Answers, refuse_unless
from adapters.settings import Settings
from adapters.slack import checkup as slack_checkup
from adapters.slack import manifest
from adapters.teams import checkup as teams_checkup
from adapters.teams import package

_PACKAGE = Path("teamlore-teams.zip")


def _is_wanted(name: str, *, is_set: bool, by_default: bool) -> bool:
    question = f"{name} is set up. Change it?" if is_set else f"Connect {name}?"
    return typer.confirm(question, default=by_default and not is_set)


def ask_slack(answers: Answers) -> None:
    before = answers.settings()
    if not _is_wanted("Slack", is_set=before.slack_bot_token is not None, by_default=True):
        return
    if before.slack_bot_token is None:
        typer.echo(f"Open this link, choose your workspace, and create the app:\n\n{manifest.creation_link()}\n")
    typer.echo("Under Install App, install it to the workspace.")
    question = "Its Bot User OAuth Token (xoxb-…)"
    typer.echo(answers.until_right(lambda: answers.ask_secret("slack_bot_token", question), _check_bot_token))
    if before.slack_signing_secret is None or before.slack_app_token is not None:
        typer.echo("Under Basic Information, App-Level Tokens, make one with the scope connections:write.")
        answers.until_right(lambda: answers.ask_secret("slack_app_token", "That token (xapp-…)"), _check_app_token)
    answers.save()
    typer.echo("Slack works. Saved. Once the server runs, type `/invite @Teamlore` in a channel.")


async def _check_bot_token(settings: Settings) -> str:
    token = settings.slack_bot_token.get_secret_value() if settings.slack_bot_token else ""
    refuse_unless(token.startswith("xoxb-") and token.isascii(), "That is no bot token. It starts with xoxb-.")
    found = await slack_checkup.run(settings.model_copy(update={"slack_app_token": None}), typer.echo)
    return f"{found.rpartition('. ')[0]}."


async def _check_app_token(settings: Settings) -> None:
    token = settings.slack_app_token.get_secret_value() if settings.slack_app_token else ""
    refuse_unless(token.startswith("xapp-") and token.isascii(), "That is no app-level token. It starts with xapp-.")
    await slack_checkup.run(settings, lambda _: None)


def ask_teams(answers: Answers) -> None:
    before = answers.settings()
    if not _is_wanted("Teams", is_set=before.teams_app_id is not None, by_default=before.slack_bot_token is None):
        return
    typer.echo("Teams must reach this server over HTTPS, through a proxy in front of port 3978.")
    answers.until_right(lambda: answers.ask("public_url", "Its public address (https://…)"), _check_address)
    typer.echo(
        "In the Azure portal, create an Azure Bot of the type Single Tenant. Under Channels, add Microsoft Teams.\n"
        f"Under Configuration, set the messaging endpoint to {answers.current('public_url').rstrip('/')}/api/messages"
    )
    answers.until_right(lambda: answers.ask("teams_app_id", "Its Microsoft App ID"), _check_app_id)
    answers.until_right(lambda: answers.ask("teams_tenant_id", "Its App Tenant ID"), teams_checkup.tenant)
    typer.echo("Follow Manage Password, and make a client secret.")

    def ask_secret() -> None:
        if "teams_app_password" in answers.typed:
            answers.ask("teams_app_id", "Its Microsoft App ID")
            answers.ask("teams_tenant_id", "Its App Tenant ID")
        answers.ask_secret("teams_app_password", "The secret's value")

    answers.until_right(ask_secret, teams_checkup.run)
    built = package.build(answers.settings())
    answers.save()
    _PACKAGE.write_bytes(built)
    typer.echo(
        f"Teams works. Saved. Upload {_PACKAGE} in the Teams admin center under Manage apps, and add it to a team."
    )


async def _check_address(settings: Settings) -> None:
    refuse_unless((settings.public_url or "").startswith("https://"), "Teams takes only an address with https://.")


async def _check_app_id(settings: Settings) -> None:
    package.build(settings)
