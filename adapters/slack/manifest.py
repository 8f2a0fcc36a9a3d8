"""The Slack app's manifest."""

import json
from importlib import resources

from adapters.settings import Settings


def build(settings: Settings) -> str:
    """As kept, for Socket Mode. With a public address and no app token, for HTTP at that address."""
    kept = resources.files("manifest").joinpath("slack.json").read_text(encoding="utf-8")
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
