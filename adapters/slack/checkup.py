"""Slack's part of `teamlore doctor`."""

import json
from collections.abc import Callable

from adapters import outbound
from adapters.settings import Settings
from adapters.slack import manifest
from adapters.slack.api import BOT_TOKEN_CURE, REINSTALL, SlackApi
from adapters.slack.fetching import CANVASES_SCOPE, FILES_SCOPE
from bot.chat.platform import RefusedError
from memory.errors import SetupError

APP_TOKEN_CURE = "SLACK_APP_TOKEN must be an app-level token with connections:write."
# The scopes that an app works without, and what it then misses.
_OPTIONAL = {
    FILES_SCOPE: "files are known by name only",
    CANVASES_SCOPE: "canvases are known by name only",
    "reactions:read": "reactions are not heard, and 🧠 saves nothing",
    "pins:read": "a pin saves nothing",
    "usergroups:read": "a user group may be stored as its id",
}


async def run(settings: Settings, warn: Callable[[str], None]) -> str:
    assert settings.slack_bot_token is not None
    async with outbound.session(10) as http:
        api = SlackApi(settings.slack_bot_token.get_secret_value(), settings.slack_api_url, http)
        try:
            me = await api.read("auth.test")
        except RefusedError as error:
            raise SetupError(f"{error} {BOT_TOKEN_CURE}") from None
        scopes = _check_scopes(settings, api.scopes, warn) if api.scopes else "with scopes that Slack doesn't list"
        if token := settings.slack_app_token:
            try:
                await api.read("apps.connections.open", app_token=token.get_secret_value())
            except RefusedError as error:
                raise SetupError(f"{error} {APP_TOKEN_CURE}") from None
    way_in = "Socket Mode works" if token else "The signing secret can't be checked until Slack sends an event"
    return f"Installed in {me.get('team') or me['team_id']}, {scopes}. {way_in}."


def _check_scopes(settings: Settings, granted: set[str], warn: Callable[[str], None]) -> str:
    missing = set(json.loads(manifest.build(settings))["oauth_config"]["scopes"]["bot"]) - granted
    if missing - _OPTIONAL.keys():
        raise SetupError(
            f"The app lacks the scopes {', '.join(sorted(missing))}. "
            "Update it from `teamlore manifest slack`, and reinstall it."
        )
    unwanted = set() if settings.files else {FILES_SCOPE, CANVASES_SCOPE}
    if missed := [f"Without {scope}, {loss}." for scope, loss in _OPTIONAL.items() if scope in missing - unwanted]:
        warn(" ".join([*missed, REINSTALL]))
    return "with the scopes that it needs to run" if missing else "with every scope"
