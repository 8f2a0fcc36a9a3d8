"""The Slack app's manifest."""

import json
from importlib import resources
from urllib.parse import quote

from adapters.settings import Settings


def _kept() -> str:
    return resources.files("manifest").joinpath("slack.json").read_text(encoding="utf-8")


def creation_link() -> str:
    """Opens Slack's page for a new app, with the manifest for Socket Mode filled in."""
    compact = json.dumps(json.loads(_kept()), separators=(",", ":"))
    return f"https://api.slack.com/apps?new_app=1&manifest_json={quote(compact, safe='')}"


def build(settings: Settings) -> str:
    """As kept, for Socket Mode. With a public address and no app token, for HTTP at that address."""
    kept = _kept()
    if settings.public_url is None or settings.slack_app_token is not None:
        return kept
    manifest = json.loads(kept)
    url = f"{settings.public_url.rstrip('/')}/slack/events"
    manifest["settings"]["socket_mode_enabled"] = False
    for section in ("event_subscriptions", "interactivity"):
        manifest["settings"][section]["request_url"] = url
    for command in manifest["features"]["slash_commands"]:
        command["url"] = url
    return json.dumps(manifest, indent=2) + "\n"
