"""Who is in which Slack conversation. Slack is asked while its limits allow, and after that what was kept serves."""

import time
from collections.abc import Awaitable, Callable

from adapters.slack.api import Json, SlackApi
from adapters.slack.channels import ALL_TYPES
from adapters.slack.payloads import PLATFORM
from bot.chat.platform import RateLimitedError, RefusedError
from memory.access import places, rosters, tenants
from memory.store import Store
from memory.values.records import Person, Place, Ref

_JOINED_HOLDS_SECONDS = 60
_READ_AT_A_TIME = 10


class Members:
    def __init__(self, api: SlackApi, store: Store, tenant: str) -> None:
        self._api = api
        self._store = store
        self._tenant = tenant
        # For each person: the state of the workspace and the time when Slack was last asked, and its answer.
        self._joined: dict[Ref, tuple[object, float, frozenset[int]]] = {}

    async def of_place(self, place: Place) -> list[str]:
        async with self._store.reading() as session:
            kept = await rosters.kept(session, PLATFORM, place.id)
        if kept and len(kept) > rosters.LARGE:
            return kept
        try:
            return await self._read(place.id, place.ref.id, self._api.read)
        except RateLimitedError:
            if not kept:
                raise
            return kept

    async def _read(self, place_id: int, channel: str, call: Callable[..., Awaitable[Json]]) -> list[str]:
        async with self._store.reading() as session:
            read_at = await places.now(session)
        pages = self._api.each("conversations.members", "members", call, channel=channel, limit=rosters.LARGE)
        members = [user async for user in pages]
        async with self._store.writing() as session:
            await rosters.record(session, place_id, members, read_at)
        return members

    async def keep_fresh(self) -> None:
        async with self._store.reading() as session:
            due = await rosters.due(session, PLATFORM, self._tenant, _READ_AT_A_TIME)
        for place_id, channel in due:
            try:
                await self._read(place_id, channel, self._api.at_leisure)
            except RefusedError:
                # Slack wouldn't name it among anyone's conversations either.
                async with self._store.writing() as session:
                    await rosters.record(session, place_id, [], await places.now(session))

    async def places_of(self, person: Person, *, afresh: bool) -> frozenset[int]:
        """An agent asks far more often than Slack allows, so its answer is reused until something changes."""
        ref = person.ref
        async with self._store.reading() as session:
            state, asked_at = await tenants.last_change(session, PLATFORM, ref.tenant), time.monotonic()
        then, answered_at, answer = self._joined.get(ref, (None, 0, frozenset()))
        still_holds = then == state and asked_at - answered_at < _JOINED_HOLDS_SECONDS
        if still_holds and not afresh:
            return answer
        try:
            joined = self._api.each("users.conversations", "channels", user=ref.id, types=ALL_TYPES, limit=999)
            ids = [channel["id"] async for channel in joined]
        except RateLimitedError:
            if still_holds:
                return answer
            async with self._store.reading() as session:
                kept = await rosters.places_of(session, PLATFORM, ref.tenant, ref.id, public_too=not person.is_member)
            if kept is None:
                raise
            return frozenset(kept)
        async with self._store.reading() as session:
            answer = await places.ids(session, PLATFORM, ref.tenant, ids)
        self._joined[ref] = state, asked_at, answer
        return answer
