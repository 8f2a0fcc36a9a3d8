"""Who is who in Teams, and who can see what. Whatever can't be established counts as closed."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from adapters.teams import payloads
from adapters.teams.api import NotInstalledError, NotThereError, TeamsApi, path
from adapters.teams.graph import Graph
from adapters.teams.membership import CHANNEL_TYPES
from adapters.teams.payloads import PLATFORM, Json
from bot.chat.platform import Memberships, Presence, RefusedError, Roster
from memory.access import listeners, people, places
from memory.database.session import Session
from memory.errors import UnavailableError
from memory.queue import catch_ups
from memory.store import Store
from memory.text.strings import storable
from memory.values.records import Person, Place, Ref

_LOOKUPS_AT_ONCE = 8
_NOT_A_MEMBER = ("403", "404")
_OF_THE_TEAM = ("service_url", "bot_id", "team_id", "group_id")


def address(place: Place, *segments: str) -> str:
    """On the connector that last sent a verified activity from this place."""
    if "service_url" not in place.details:
        raise RefusedError("Teams has not yet sent anything from that place.")
    return f"{place.details['service_url'].rstrip('/')}/v3/{path(*segments)}"


async def _sibling(session: Session, known: Place, channel_id: str) -> Place:
    place = await places.ensure(session, payloads.ref(known.ref.tenant, channel_id))
    details = {name: known.details[name] for name in _OF_THE_TEAM if name in known.details}
    return await places.describe(session, place.id, details=details)


def is_of_unknown_type(place: Place) -> bool:
    """A team's first channel has the team's id, and is always standard."""
    return place.details.get("team_id", place.ref.id) != place.ref.id and "type" not in place.details


class Directory:
    def __init__(self, api: TeamsApi, graph: Graph | None, store: Store) -> None:
        self._api = api
        self._graph = graph
        self._store = store
        # The connector's own id for each person met. The Playground finds a member by no other.
        self._connector_ids: dict[str, str] = {}
        self._lookups = asyncio.Semaphore(_LOOKUPS_AT_ONCE)

    async def place(self, place: Place) -> Place:
        if place.kind != "channel" or "team_id" not in place.details:
            return place
        if "described" not in place.details:
            with suppress(RefusedError):
                place = await self._describe(place)
        if self._graph and is_of_unknown_type(place) and (told := await self._graph.channel_type(place)):
            async with self._store.writing() as session:
                await places.announce_change(session, place.id)
                place = await places.describe(session, place.id, details={"type": told})
        return await self._open_if_standard(place)

    async def alongside(self, place: Place) -> list[Place]:
        """The app is added to a team for all its standard channels."""
        if place.open_to is None:
            return []
        listed = await self._api.get(address(place, "teams", place.details["team_id"], "conversations"))
        ids = [one["id"] for one in listed.get("conversations") or () if isinstance(one.get("id"), str)]
        async with self._store.transaction() as session:
            found = [await _sibling(session, place, one) for one in ids if one != place.ref.id]
        return [described for one in found if (described := await self.place(one)).open_to is not None]

    async def _describe(self, place: Place) -> Place:
        team_id = place.details["team_id"]
        details: Json = {"described": True}
        if "group_id" not in place.details:
            with suppress(RefusedError):
                details["group_id"] = (await self._api.get(address(place, "teams", team_id))).get("aadGroupId")
        channels = (await self._api.get(address(place, "teams", team_id, "conversations"))).get("conversations") or ()
        listed: Json = next((channel for channel in channels if channel.get("id") == place.ref.id), {})
        if (listed_type := str(listed.get("type")).lower()) in CHANNEL_TYPES:
            details["type"] = listed_type
        # A team's first channel has the team's id and no name.
        name = listed.get("name") or ("General" if place.ref.id == team_id else None)
        async with self._store.writing() as session:
            # Who can see it may have been worked out before its type was known.
            await places.announce_change(session, place.id)
            return await places.describe(session, place.id, name=name and storable(name), details=details)

    async def _open_if_standard(self, place: Place) -> Place:
        """A channel of unknown type counts as private."""
        team_id = place.details["team_id"]
        standard = place.details.get("type", "standard" if place.ref.id == team_id else None) == "standard"
        open_to = payloads.circle(place.ref.tenant, team_id) if standard else None
        if open_to == place.open_to:
            return place
        async with self._store.writing() as session:
            await places.set_privacy(session, place.id, open_to, await places.now(session))
            return await places.get(session, place.id)

    async def member(self, place: Place, conversation_id: str, member_id: str) -> people.Profile:
        """Asked of the conversation itself: botbuilder's helpers would ask the team, even in a private channel."""
        member_id = self._connector_ids.get(member_id, member_id)
        async with self._lookups:
            found = await self._api.get(address(place, "conversations", conversation_id, "members", member_id))
        if "id" not in found:
            raise RefusedError("Teams did not say who that member is.")
        return payloads.profile(place.ref.tenant, found)

    def met(self, person: Ref, connector_id: str) -> None:
        self._connector_ids[person.id] = connector_id

    async def named(self, place: Place, ref: Ref, name: str, at: datetime) -> None:
        """An activity has its sender's name but no address, so that is asked for when the name is news."""
        async with self._store.writing() as session:
            if not await people.rename(session, ref, name, at):
                return
        with suppress(RefusedError, UnavailableError):
            profile = await self.member(place, place.ref.id, ref.id)
            async with self._store.writing() as session:
                await people.fill_handles(session, ref, profile.handles)

    async def person(self, ref: Ref, place: Place) -> Person:
        async with self._store.reading() as session:
            if known := await people.trusted(session, PLATFORM, ref.tenant, [ref.id]):
                return known[ref.id]
            read_at = await places.now(session)
        try:
            profile = replace(await self.member(place, place.ref.id, ref.id), ref=ref)
        except RefusedError as error:
            # That says nothing of their status elsewhere, so it is not recorded.
            async with self._store.writing() as session:
                person = await people.ensure(session, ref, ref.id)
            return replace(person, status="gone" if isinstance(error, NotThereError) else "guest")
        async with self._store.writing() as session:
            return (await people.record(session, [profile], read_at))[0]

    async def roster(self, place: Place) -> Roster:
        team_id = place.details.get("team_id")
        if place.details.get("type") == "shared":
            return Roster(shared=True)
        if place.kind == "direct" or (place.kind == "channel" and not team_id):
            return Roster()
        members, shared = await self._roster(place, place.ref.id), False
        if team_id and place.open_to is None:
            # Someone in the channel but not in its team would mean that it is shared after all.
            shared = not {one.ref for one in members} <= {one.ref for one in await self._roster(place, team_id)}
        return Roster([member.status for member in members], shared)

    async def _roster(self, place: Place, conversation_id: str) -> list[people.Profile]:
        url, query, members = address(place, "conversations", conversation_id, "pagedmembers"), {"pageSize": "500"}, []
        while True:
            page = await self._api.get(url, **query)
            members += [payloads.profile(place.ref.tenant, member) for member in page.get("members") or ()]
            if not page.get("continuationToken"):
                return members
            query["continuationToken"] = page["continuationToken"]

    async def presence(self, place: Place) -> Presence | None:
        if place.kind == "group":
            return await self._answers_for(place, "conversations", place.ref.id, "pagedmembers")
        if "team_id" not in place.details:
            return None
        if place.open_to is None:
            return await self._in_unlisted(place)
        try:
            listed = await self._api.get(address(place, "teams", place.details["team_id"], "conversations"))
        except RefusedError as error:
            return "left" if error.code in _NOT_A_MEMBER else None
        ids = {channel.get("id") for channel in listed.get("conversations") or ()}
        if place.ref.id in ids:
            await self._meet_channels(place, [one for one in ids if isinstance(one, str)])
            return "present"
        # Erasing can't be undone, so the channel itself must say that it is gone too.
        try:
            await self._api.get(address(place, "conversations", place.ref.id, "pagedmembers"), pageSize="50")
        except RefusedError as error:
            return "deleted" if ids and isinstance(error, NotThereError) else None
        return None

    async def _in_unlisted(self, place: Place) -> Presence | None:
        """A private or shared channel need not be in its team's list, so nothing would confirm that it was deleted."""
        try:
            await self._api.get(address(place, "conversations", place.ref.id, "pagedmembers"), pageSize="50")
        except RefusedError as error:
            # A shared channel refuses to list its members even to an app that is in it.
            return "left" if isinstance(error, NotInstalledError | NotThereError) else None
        return "present"

    async def _meet_channels(self, sibling: Place, ids: list[str]) -> None:
        """The app hears all of a team's standard channels, so one that it has never heard from may have been missed."""
        tenant = sibling.ref.tenant
        async with self._store.transaction() as session:
            known = {one.ref.id for one in await places.among(session, PLATFORM, tenant, ids)}
            missed_since, now = await listeners.missed_since(session, PLATFORM), await places.now(session)
            for channel_id in sorted(set(ids) - known):
                place = await _sibling(session, sibling, channel_id)
                await catch_ups.want(session, catch_ups.Wanted(place.id, missed_since or now, now, is_new=False))

    async def _answers_for(self, place: Place, *segments: str) -> Presence | None:
        try:
            await self._api.get(address(place, *segments), pageSize="50")
        except RefusedError as error:
            return "left" if error.code in _NOT_A_MEMBER else None
        return "present"

    async def memberships(self, person: Person, place: Place) -> Memberships:
        """Their teams' standard channels, their private channels and their group chats."""
        async with self._store.reading() as session:
            known = [one for one in await places.having(session, PLATFORM, person.ref.tenant, {}) if not one.removed]
        teams = {one.open_to: one for one in sorted(known, key=lambda one: -one.id) if one.open_to}
        groups = [one for one in known if one.kind == "group" or one.details.get("type") == "private"]
        present, failure = await self._joined(person, [*teams.values(), *groups])
        circles = {circle for circle, one in teams.items() if circle and one.id in present}
        own = {one.id for one in known if one.open_to in circles} | (present & {one.id for one in groups})
        own |= {place.id} if place.kind == "direct" else set()
        return Memberships(frozenset(own), frozenset(circles), failure)

    async def _is_in(self, place: Place, person: Person) -> bool:
        if place.details.get("type") != "private":
            return bool(await self.member(place, place.details.get("team_id", place.ref.id), person.ref.id))
        # The connector may answer with the whole team.
        async with self._lookups:
            return self._graph is not None and person.ref.id in await self._graph.members(place)

    async def _joined(self, person: Person, candidates: list[Place]) -> tuple[set[int], UnavailableError | None]:
        """The ids of those places whose team, channel or chat has this person in it, and why there may be more."""
        failures: list[UnavailableError] = []
        async with self._store.reading() as session:
            present = await people.memberships(session, person.id)
            read_at = await places.now(session)

        async def ask(place: Place) -> dict[int, bool]:
            try:
                return {place.id: await self._is_in(place, person)}
            except RefusedError:
                return {place.id: False}
            except UnavailableError as error:
                failures.append(error)
                return {}

        answers = await asyncio.gather(*(ask(place) for place in candidates if place.id not in present))
        if fresh := {place_id: found for answer in answers for place_id, found in answer.items()}:
            async with self._store.writing() as session:
                await people.record_memberships(session, person.id, fresh, read_at)
        return {place_id for place_id, found in (present | fresh).items() if found}, next(iter(failures), None)
