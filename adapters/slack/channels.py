"""Which channels a Slack workspace has: which are public, and which the bot is in."""

from contextlib import suppress
from datetime import datetime, timedelta

from adapters.slack.api import Json, SlackApi
from adapters.slack.listing import Listing
from adapters.slack.payloads import PLATFORM, Workspace
from bot.chat.platform import Presence, RateLimitedError, RefusedError
from memory.access import listeners, listings, places, rosters, tenants
from memory.database.session import Session
from memory.queue import catch_ups
from memory.store import Store
from memory.values.records import Place, PlaceKind

ALL_TYPES = "public_channel,private_channel,mpim,im"
_PUBLIC_EVERY, _JOINED_EVERY = timedelta(minutes=1), timedelta(minutes=4)
# A list of public channels that is older than this is read again before it is relied on, if that is quick.
_LISTING_HOLDS = timedelta(minutes=4)
_LISTING_SECONDS = 5
_SHARED = ("is_ext_shared", "is_pending_ext_shared", "is_org_shared", "is_shared")


def _kind(info: Json) -> PlaceKind:
    return "direct" if info.get("is_im") else "group" if info.get("is_mpim") else "channel"


class Channels:
    def __init__(self, api: SlackApi, store: Store, workspace: Workspace) -> None:
        self._api = api
        self._store = store
        self._workspace = workspace
        # Slack announces that a channel went private only where the bot is a member, so the rest are polled.
        self._public = Listing(
            *(api, store, workspace.id, "conversations.list", "channels", {"types": "public_channel", "limit": 999}),
            *(_PUBLIC_EVERY, self._open_listed, self._close_unlisted),
        )
        self._joined = Listing(
            *(api, store, workspace.id, "users.conversations", "channels", {"types": ALL_TYPES, "limit": 999}),
            *(_JOINED_EVERY, self._note_joined, self._note_absent),
        )

    async def describe(self, place: Place) -> Place:
        async with self._store.reading() as session:
            read_at = await places.now(session)
        info = (await self._api.read("conversations.info", channel=place.ref.id))["channel"]
        async with self._store.writing() as session:
            return await self._record(session, place, info, read_at)

    async def _record(self, session: Session, place: Place, info: Json, read_at: datetime) -> Place:
        kind, shared = _kind(info), any(info.get(flag) for flag in _SHARED)
        open_to = self._workspace.circle if kind == "channel" and info.get("is_private") is False else None
        name = info.get("name") if kind == "channel" else None
        if "described" in place.details and (place.kind, place.name, place.open_to, place.shared) == (
            kind,
            name,
            open_to,
            shared,
        ):
            return place
        await places.set_privacy(session, place.id, open_to, read_at)
        await places.set_shared(session, place.id, shared, read_at)
        return await places.describe(session, place.id, kind=kind, name=name, details={"described": True})

    async def is_shared(self, place: Place) -> bool:
        async with self._store.reading() as session:
            place = await places.get(session, place.id)
        try:
            return (await self.describe(place)).shared is not False
        except RateLimitedError:
            if place.shared is None or not (await self._joined.progress()).is_kept:
                raise
            return place.shared

    # Public channels

    async def _are_listed(self, within: timedelta = _LISTING_HOLDS) -> bool:
        async with self._store.reading() as session:
            return await tenants.listed_within(session, PLATFORM, self._workspace.id, within)

    async def poll_public(self) -> None:
        await self._public.keep_fresh(at_once=not await self._are_listed(_PUBLIC_EVERY))

    async def require_public(self) -> None:
        """Raises unless it is known which channels are public."""

        async def is_needed() -> bool:
            return not await self._are_listed()

        with suppress(RateLimitedError):
            if not await is_needed() or await self._public.read_if_short(is_needed):
                return
        if not (await self._public.progress()).is_kept:
            raise RateLimitedError(_LISTING_SECONDS)

    async def _open_listed(self, session: Session, channels: list[Json], read_at: datetime) -> list[str]:
        public = {channel["id"]: channel["name"] for channel in channels if not channel.get("is_private")}
        await tenants.open_listed(session, PLATFORM, self._workspace.id, self._workspace.circle, public, read_at)
        return list(public)

    async def _close_unlisted(self, session: Session, public: list[str], read_at: datetime) -> None:
        await tenants.close_unlisted(session, PLATFORM, self._workspace.id, public, read_at)

    # Channels that the bot is in

    async def poll_joined(self) -> None:
        """At once if events may have been missed since it was last read."""
        async with self._store.reading() as session:
            resumed = await listeners.resumed_ago(session, PLATFORM)
        age = (await self._joined.progress()).age
        await self._joined.keep_fresh(at_once=resumed is not None and age is not None and age > resumed)

    async def _note_joined(self, session: Session, channels: list[Json], read_at: datetime) -> list[str]:
        ids = [channel["id"] for channel in channels]
        known = {place.ref.id: place for place in await places.among(session, PLATFORM, self._workspace.id, ids)}
        missed_since = await listeners.missed_since(session, PLATFORM)
        for info in channels:
            place = known.get(info["id"]) or await places.ensure(session, self._workspace.ref(info["id"]), _kind(info))
            await self._record(session, place, info, read_at)
            if place.removed or not place.joined:
                await places.set_presence(session, place.id, present=True, read_at=read_at)
                await rosters.void(session, place.id)
                if missed_since is not None:
                    is_new = place.removed or info["id"] not in known
                    await catch_ups.want(session, catch_ups.Wanted(place.id, missed_since, read_at, is_new))
        return ids

    async def _note_absent(self, session: Session, joined: list[str], read_at: datetime) -> None:
        """Catching up then asks about each by itself, since a listing can be short without saying so."""
        for place_id in await places.joined_besides(session, PLATFORM, self._workspace.id, joined):
            await catch_ups.want(session, catch_ups.Wanted(place_id, read_at, read_at, is_new=False))

    async def presence(self, place: Place) -> Presence | None:
        """Never `deleted`: Slack gives one error for a channel that is deleted and one that is hidden from the bot."""
        async with self._store.reading() as session:
            was_listed = await listings.has_seen(session, self._joined.name, place.ref.id)
        if place.kind == "direct" or place.removed or was_listed:
            return None
        try:
            info = (await self._api.in_background("conversations.info", channel=place.ref.id))["channel"]
        except RefusedError as error:
            return "left" if error.code == "channel_not_found" else None
        return "left" if info.get("is_member") is False and not info.get("is_archived") else None
