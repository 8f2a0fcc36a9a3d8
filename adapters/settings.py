"""Every setting: those of the layers below, and those of the ways in and out."""

from pydantic import Field, SecretStr

from bot.settings import BotSettings
from memory.errors import SetupError


class Settings(BotSettings):
    slack_bot_token: SecretStr | None = Field(None, description="The bot token, `xoxb-…`. Unset: no Slack.")
    slack_signing_secret: SecretStr | None = Field(None, description="To receive Slack's events over HTTP.")
    slack_app_token: SecretStr | None = Field(None, description="`xapp-…`, to receive them over Socket Mode.")
    slack_api_url: str = Field("https://slack.com/api/", pattern=r"^https?://.", description="For GovSlack.")
    public_url: str | None = Field(
        None, pattern=r"^https?://.", description="The address at which others reach this server."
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
