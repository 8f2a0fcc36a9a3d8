"""Slack's part of `teamlore doctor`."""

import json

import aiohttp

from adapters.settings import Settings
from adapters.slack import manifest
from adapters.slack.api import BOT_TOKEN_CURE, SlackApi
from bot.chat.platform import RefusedError
from memory.errors import SetupError

APP_TOKEN_CURE = "SLACK_APP_TOKEN must be an app-level token with connections:write."


async def run(settings: Settings) -> str:
    assert settings.slack_bot_token is not None
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=10)) as http:
        api = SlackApi(settings.slack_bot_token.get_secret_value(), settings.slack_api_url, http)
        try:
            me = await api.read("auth.test")
        except RefusedError as error:
            raise SetupError(f"{error} {BOT_TOKEN_CURE}") from None
        if missing := set(json.loads(manifest.build(settings))["oauth_config"]["scopes"]["bot"]) - api.scopes:
            raise SetupError(
                f"The app lacks the scopes {', '.join(sorted(missing))}. "
                "Update it from `teamlore manifest slack`, and reinstall it."
            )
        if token := settings.slack_app_token:
            try:
                await api.read("apps.connections.open", app_token=token.get_secret_value())
            except RefusedError as error:
                raise SetupError(f"{error} {APP_TOKEN_CURE}") from None
    way_in = "Socket Mode works" if token else "The signing secret can't be checked until Slack sends an event"
    return f"Installed in {me.get('team') or me['team_id']}, with every scope. {way_in}."
