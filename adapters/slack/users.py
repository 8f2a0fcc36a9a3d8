"""Who is who in a Slack workspace. Slack is asked when that is quick, and otherwise what was kept serves."""

import logging
from contextlib import suppress
from datetime import datetime, timedelta

from adapters.parsing import PayloadError
from adapters.slack.api import Json, SlackApi
from adapters.slack.listing import Listing
from adapters.slack.payloads import PLATFORM, Workspace
from bot.chat.platform import RateLimitedError, RefusedError
from memory.access import people, places
from memory.database.session import Session
from memory.errors import UnavailableError
from memory.store import Store
from memory.values.records import MembershipStatus, Person

# For more people than this, users.list is cheaper than a users.info each.
_ONE_BY_ONE = 20
_PROBES = 3
_LIST_EVERY, _LIST_HOLDS = timedelta(minutes=2), timedelta(minutes=3)
_LISTING_SECONDS = 5
logger = logging.getLogger(__name__)


class Users:
    def __init__(self, api: SlackApi, store: Store, workspace: Workspace) -> None:
        self._api = api
        self._store = store
        self._workspace = workspace
        self.listing = Listing(
            api, store, workspace.id, "users.list", "members", {"limit": 1000}, _LIST_EVERY, self._record
        )

    async def _record(self, session: Session, users: list[Json], read_at: datetime) -> list[str]:
        profiles = []
        for user in users:
            # One who can't be read stays unknown, which counts as a guest.
            with suppress(PayloadError):
                profiles.append(self._workspace.profile(user))
        await people.record(session, profiles, read_at)
        return []

    async def _trusted(self, ids: list[str], within: timedelta = places.TRUSTED_FOR) -> dict[str, Person]:
        async with self._store.reading() as session:
            return await people.trusted(session, PLATFORM, self._workspace.id, ids, within)

    async def _kept(self, ids: list[str]) -> dict[str, Person]:
        async with self._store.reading() as session:
            return await people.kept(session, PLATFORM, self._workspace.id, ids)

    async def person(self, user: str) -> Person:
        return (await self._trusted([user])).get(user) or await self._look_up(user)

    async def _look_up(self, user: str) -> Person:
        ref = self._workspace.ref(user)
        async with self._store.reading() as session:
            read_at = await places.now(session)
        try:
            profile = self._workspace.profile((await self._api.read("users.info", user=user))["user"])
        except UnavailableError:
            if kept := await self._kept([user]):
                return kept[user]
            raise
        except RefusedError:
            async with self._store.reading() as session:
                known = await people.find(session, ref)
            profile = people.Profile(ref, known.name if known else user, "guest")
        async with self._store.writing() as session:
            return (await people.record(session, [profile], read_at))[0]

    async def statuses(self, ids: list[str]) -> list[MembershipStatus]:
        """Of a place's members. Once one is known to be a guest, others may be left out."""
        known = await self._trusted(ids, places.TRUSTED_FOR if len(ids) <= _ONE_BY_ONE else _LIST_HOLDS)
        if len(set(ids) - known.keys()) > _ONE_BY_ONE:
            known = await self._from_listing(ids)
        found = [person.status for person in known.values()]
        unknown = sorted(set(ids) - known.keys())
        for user in unknown if len(unknown) <= _ONE_BY_ONE else unknown[:_PROBES]:
            if "guest" not in found:
                found.append((await self._look_up(user)).status)
        if len(unknown) > _ONE_BY_ONE and "guest" not in found:
            # They are members whom the listing has yet to reach.
            raise RateLimitedError(_LISTING_SECONDS)
        return found

    async def _from_listing(self, ids: list[str]) -> dict[str, Person]:
        async def is_needed() -> bool:
            return len(set(ids) - (await self._trusted(ids, _LIST_HOLDS)).keys()) > _ONE_BY_ONE

        with suppress(RateLimitedError):
            if await self.listing.read_if_short(is_needed):
                return await self._trusted(ids, _LIST_HOLDS)
        return await self._kept(ids)
