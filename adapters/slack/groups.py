"""What Slack's user groups are called. A name is a nicety, so no message waits long for one."""

import asyncio
import time
from collections.abc import Set
from contextlib import suppress

from adapters.parsing import Key, Loose, LooseItems, Shape, parse
from adapters.slack.api import SlackApi
from adapters.slack.content_shapes import Id
from memory.errors import TeamloreError

_SCOPE = "usergroups:read"
# In seconds. A group that isn't listed may be new, or another organisation's.
_NAMES_HOLD, _ASK_AGAIN_AFTER, _PATIENCE = 3600, 60, 2


class _Group(Shape):
    id: Id
    handle: Loose[Key] = None
    name: Loose[Key] = None


class _Listed(Shape):
    usergroups: LooseItems[_Group] = ()


class Groups:
    def __init__(self, api: SlackApi) -> None:
        self._api = api
        self._names: dict[str, str] = {}
        self._fresh_until = self._quiet_until = 0.0
        self._asking = asyncio.Lock()

    async def names(self, ids: Set[str]) -> dict[str, str]:
        # No scopes at all means that they are unknown.
        if ids and (_SCOPE in self._api.scopes or not self._api.scopes):
            async with self._asking:
                now = time.monotonic()
                if now >= self._quiet_until and (now >= self._fresh_until or not ids <= self._names.keys()):
                    self._quiet_until = now + _ASK_AGAIN_AFTER
                    await self._read()
        return {group: self._names[group] for group in ids if group in self._names}

    async def _read(self) -> None:
        with suppress(TeamloreError, TimeoutError):
            async with asyncio.timeout(_PATIENCE):
                listed = parse(_Listed, await self._api.call("usergroups.list", include_disabled=True))
            self._names = {group.id: group.handle or group.name or group.id for group in listed.usergroups}
            self._fresh_until = time.monotonic() + _NAMES_HOLD
