"""Every setting: those of the layers below, and those of the ways in and out."""

import ipaddress
from typing import Literal
from urllib.parse import urlsplit

from pydantic import Field, SecretStr

from bot.settings import BotSettings
from memory.errors import SetupError


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


class Settings(BotSettings):
    slack_bot_token: SecretStr | None = Field(None, description="The bot token, `xoxb-…`. Unset: no Slack.")
    slack_signing_secret: SecretStr | None = Field(None, description="To receive Slack's events over HTTP.")
    slack_app_token: SecretStr | None = Field(None, description="`xapp-…`, to receive them over Socket Mode.")
    slack_api_url: str = Field("https://slack.com/api/", pattern=r"^https?://.", description="For GovSlack.")
    teams_app_id: str | None = Field(None, description="The Azure bot's app id. Unset: no Teams.")
    teams_app_password: SecretStr | None = Field(None, description="Its client secret's value.")
    teams_tenant_id: str | None = Field(None, description="The one tenant that may use the bot.")
    teams_dev: bool = Field(False, description="Admit unsigned loopback traffic, for the Agents Playground.")
    teams_login_url: str = Field(
        "https://login.microsoftonline.com", pattern=r"^https://.", description="Where the bot gets its tokens."
    )
    teams_openid_url: str = Field(
        "https://login.botframework.com/v1/.well-known/openidconfiguration",
        pattern=r"^https?://.",
        description="Where the keys that sign activities are published.",
    )
    teams_graph_url: str = Field(
        "https://graph.microsoft.com/v1.0", pattern=r"^https?://.", description="Where earlier messages are read."
    )
    url: str | None = Field(
        None, pattern=r"^https?://.", description="A Teamlore server, for the command line and MCP to use."
    )

    log_format: Literal["json", "text"] | None = Field(
        None, description="Of `serve`: `json` or `text`. Unset: text in a terminal, and JSON elsewhere."
    )

    def check_local(self, command: str) -> None:
        if self.url is not None:
            raise SetupError(
                f"{command} works on the store itself, which TEAMLORE_URL doesn't reach. "
                "Run it where the server runs, with TEAMLORE_URL unset."
            )

    def check_slack(self) -> None:
        """Only `serve` needs these to agree."""
        receives = self.slack_signing_secret or self.slack_app_token
        if self.slack_bot_token and not receives:
            raise SetupError(
                "Slack has no way in. Set SLACK_APP_TOKEN for Socket Mode, or SLACK_SIGNING_SECRET for HTTP."
            )
        if receives and not self.slack_bot_token:
            raise SetupError("SLACK_BOT_TOKEN is not set. Copy it from the app's OAuth & Permissions page.")
        if self.slack_bot_token and self.slack_bot_token.get_secret_value().startswith(("xapp-", "xoxp-")):
            raise SetupError("SLACK_BOT_TOKEN is not a bot token. Use the one that starts with xoxb-.")

    def check_teams(self, host: str) -> None:
        credentials = {
            "TEAMS_APP_ID": self.teams_app_id,
            "TEAMS_APP_PASSWORD": self.teams_app_password,
            "TEAMS_TENANT_ID": self.teams_tenant_id,
        }
        missing = [name for name, value in credentials.items() if value is None]
        if self.teams_dev and len(missing) < len(credentials):
            raise SetupError(
                "TEAMLORE_TEAMS_DEV admits unsigned traffic, so it can't run with real credentials. "
                f"Unset it, or unset {', '.join(name for name in credentials if name not in missing)}."
            )
        if self.teams_dev and (
            not is_loopback(host) or not is_loopback(urlsplit(self.public_url or "//[::1]").hostname)
        ):
            raise SetupError(
                "TEAMLORE_TEAMS_DEV admits unsigned traffic, so it can't run on a public address. "
                "Unset it, or use --host 127.0.0.1 and no TEAMLORE_PUBLIC_URL."
            )
        if 0 < len(missing) < len(credentials):
            raise SetupError(
                f"Teams also needs {' and '.join(missing)}. Copy that from the app's registration in Azure."
            )
