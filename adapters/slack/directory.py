"""Who is who in Slack, and who can see what. What it learns is kept in the database, for every replica."""

import asyncio
import logging
import time
from datetime import timedelta

from adapters.slack.api import Json, SlackApi
from adapters.slack.payloads import PLATFORM, Workspace
from bot.chat.platform import Memberships, RefusedError, Roster
from memory.access import people, places, tenants
from memory.errors import UnavailableError
from memory.store import Store
from memory.values.records import Person, Place, PlaceKind, Ref

POLL_EVERY = timedelta(minutes=1)
# A list of public channels that is older than this says nothing.
_LISTING_HOLDS = timedelta(minutes=4)
# For more people than this, one users.list is cheaper than a users.info each.
_ASK_ONE_BY_ONE = 20
_JOINED_HOLDS_SECONDS = 60
_SHARED = ("is_ext_shared", "is_pending_ext_shared", "is_org_shared", "is_shared")
logger = logging.getLogger(__name__)


class Directory:
    def __init__(self, api: SlackApi, store: Store) -> None:
        self._api = api
        self._store = store
        self._workspace: Workspace | None = None
        self._listing = asyncio.Lock()
        self._joined: dict[Ref, tuple[object, list[str]]] = {}

    async def workspace(self) -> Workspace:
        if self._workspace is None:
            me = await self._api.read("auth.test")
            bot_ids = [found for found in (me["user_id"], me.get("bot_id")) if found]
            async with self._store.writing() as session:
                await tenants.connect(session, PLATFORM, me["team_id"], bot_ids)
            self._workspace = Workspace(me["team_id"], frozenset(bot_ids), me.get("url") or Workspace.url)
        return self._workspace

    async def place(self, place: Place) -> Place:
        if "described" in place.details:
            return place
        try:
            return (await self._describe(place))[0]
        except RefusedError:
            # A command can come from a conversation that the bot is not in. It stays private.
            return place

    async def _describe(self, place: Place) -> tuple[Place, Json]:
        workspace = await self.workspace()
        async with self._store.reading() as session:
            read_at = await places.now(session)
        info = (await self._api.read("conversations.info", channel=place.ref.id))["channel"]
        kind: PlaceKind = "direct" if info.get("is_im") else "group" if info.get("is_mpim") else "channel"
        public = kind == "channel" and info.get("is_private") is False
        async with self._store.writing() as session:
            await places.set_privacy(session, place.id, workspace.circle if public else None, read_at)
            name = info.get("name") if kind == "channel" else None
            return await places.describe(session, place.id, kind=kind, name=name, details={"described": True}), info

    async def person(self, ref: Ref) -> Person:
        return (await self._people([ref.id]))[ref.id]

    async def _people(self, ids: list[str]) -> dict[str, Person]:
        workspace = await self.workspace()
        async with self._store.reading() as session:
            known = await people.trusted(session, PLATFORM, workspace.id, ids)
            if not (wanted := set(ids) - known.keys()):
                return known
            read_at = await places.now(session)
        if len(wanted) > _ASK_ONE_BY_ONE:
            profiles = [workspace.profile(user) async for user in self._api.each("users.list", "members", limit=1000)]
            # Whoever the workspace doesn't list is from outside it.
            outside = wanted - {profile.ref.id for profile in profiles}
            profiles += [await self._profile(workspace, user) for user in sorted(outside)[:_ASK_ONE_BY_ONE]]
        else:
            profiles = [await self._profile(workspace, user) for user in wanted]
        async with self._store.writing() as session:
            return known | {person.ref.id: person for person in await people.record(session, profiles, read_at)}

    async def _profile(self, workspace: Workspace, user: str) -> people.Profile:
        try:
            return workspace.profile((await self._api.read("users.info", user=user))["user"])
        except RefusedError:
            async with self._store.reading() as session:
                known = await people.find(session, workspace.ref(user))
            return people.Profile(workspace.ref(user), known.name if known else user, "guest")

    async def memberships(self, ref: Ref, *, afresh: bool) -> Memberships:
        ids = await self._conversations(ref, afresh=afresh)
        async with self._store.reading() as session:
            return Memberships(await places.ids(session, PLATFORM, ref.tenant, ids))

    async def _conversations(self, ref: Ref, *, afresh: bool) -> list[str]:
        """An agent asks far more often than Slack allows, so its answer is reused until something changes."""
        async with self._store.reading() as session:
            state = await tenants.last_change(session, PLATFORM, ref.tenant), time.monotonic() // _JOINED_HOLDS_SECONDS
        if not afresh and ref in self._joined and self._joined[ref][0] == state:
            return self._joined[ref][1]
        joined = self._api.each(
            "users.conversations", "channels", user=ref.id, types="public_channel,private_channel,mpim,im", limit=999
        )
        ids = [channel["id"] async for channel in joined]
        if not afresh:
            self._joined[ref] = state, ids
        return ids

    async def roster(self, place: Place) -> Roster:
        _, info = await self._describe(place)
        if any(info.get(flag) for flag in _SHARED):
            return Roster(shared=True)
        members = self._api.each("conversations.members", "members", channel=place.ref.id, limit=1000)
        ids = [user async for user in members]
        found = await self._people(ids)
        return Roster([found[user].status if user in found else "guest" for user in ids])

    async def circles(self) -> frozenset[str]:
        """The workspace, unless it isn't known which of its channels are public."""
        workspace = await self.workspace()
        try:
            await self.list_channels(_LISTING_HOLDS)
        except (RefusedError, UnavailableError) as error:
            logger.warning("Leaving public channels out, as they can't be listed. %s", error)
            return frozenset()
        return frozenset({workspace.circle})

    async def list_channels(self, unless_within: timedelta = POLL_EVERY) -> None:
        """Slack announces that a channel went private only where the bot is a member, so the rest are polled."""
        workspace = await self.workspace()
        if await self._is_listed(workspace, unless_within):
            return
        async with self._listing:
            if await self._is_listed(workspace, unless_within):
                return
            async with self._store.reading() as session:
                read_at = await places.now(session)
            listed = self._api.each("conversations.list", "channels", types="public_channel", limit=999)
            public = {channel["id"]: channel["name"] async for channel in listed if not channel.get("is_private")}
            async with self._store.transaction() as session:
                await tenants.record_listing(session, PLATFORM, workspace.id, workspace.circle, public, read_at)

    async def _is_listed(self, workspace: Workspace, age: timedelta) -> bool:
        async with self._store.reading() as session:
            return await tenants.listed_within(session, PLATFORM, workspace.id, age)
