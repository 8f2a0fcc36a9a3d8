"""Whether a Slack user is a person or an app's own. That never changes, so Slack is asked once."""

import time
from collections.abc import Iterable
from contextlib import suppress

from adapters.parsing import PayloadError, parse
from adapters.slack import shapes
from adapters.slack.api import SlackApi
from bot.chat.platform import RefusedError
from memory.errors import UnavailableError

_DOUBT_HOLDS_SECONDS = 600


class Humans:
    def __init__(self, api: SlackApi) -> None:
        self._api = api
        self._known: dict[str, bool] = {}
        self._unknown_until: dict[str, float] = {}

    async def among(self, users: Iterable[str]) -> dict[str, bool]:
        """Those about whom Slack isn't certain are left out."""
        found = {}
        for user in users:
            if user not in self._known and self._unknown_until.get(user, 0) <= time.monotonic():
                with suppress(UnavailableError):
                    await self._ask(user)
            if user in self._known:
                found[user] = self._known[user]
        return found

    async def _ask(self, user: str) -> None:
        is_human = None
        with suppress(RefusedError, PayloadError):
            is_human = parse(shapes.User, (await self._api.read("users.info", user=user)).get("user")).is_human
        if is_human is None:
            self._unknown_until[user] = time.monotonic() + _DOUBT_HOLDS_SECONDS
        else:
            self._known[user] = is_human
