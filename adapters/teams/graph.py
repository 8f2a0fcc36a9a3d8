"""What only Microsoft Graph tells: earlier messages, and a channel's type and own members."""

import logging
import time
from datetime import UTC, datetime

from adapters.parsing import PayloadError, parse, peek, size_of
from adapters.teams import payloads, shapes
from adapters.teams.api import GRAPH, NotThereError, TeamsApi, path
from adapters.teams.payloads import Json
from adapters.waiting import Pace
from bot.chat.events import CatchUp, Deleted, Message, ReadBack
from bot.chat.platform import LONGEST_THREAD, Changes, Page, RefusedError
from memory.errors import UnavailableError
from memory.text import offloading
from memory.values.records import Place

_PAGE = "?$top=50"
# After a refusal, how long Graph is not asked again about that place.
_REFUSAL_HOLDS_SECONDS = 300
# Graph allows an app about one call a second for each channel or chat.
_BACKGROUND_PER_MINUTE = 45
# Unless asked for newer values, Graph calls a shared channel unknown.
_CHANNEL_TYPES = {"standard": "standard", "private": "private", "shared": "shared", "unknownFutureValue": "shared"}
logger = logging.getLogger(__name__)


class Graph:
    def __init__(self, api: TeamsApi, url: str, app_id: str) -> None:
        self._api = api
        self._url = url.rstrip("/")
        self._app_id = app_id
        self._refused_until: dict[tuple[int, str], float] = {}
        self._pace = Pace()

    def _address(self, place: Place) -> str:
        if place.kind == "group":
            return f"{self._url}/{path('chats', place.ref.id)}"
        if not place.details.get("group_id"):
            raise RefusedError("Graph has no address for that place.")
        return f"{self._url}/{path('teams', place.details['group_id'], 'channels', place.ref.id)}"

    def _messages_of(self, place: Place) -> str:
        return f"{self._address(place)}/messages"

    async def channel_type(self, place: Place) -> str | None:
        """None if Graph won't say now. Every message asks until it does, so any failure holds for a while."""
        if self._refused_until.get((place.id, "type"), 0) > time.monotonic():
            return None
        try:
            found = await self._get(place, f"{self._address(place)}?$select=membershipType", "type")
        except (RefusedError, UnavailableError) as error:
            logger.warning("The type of channel %s is unknown, so it counts as private. %s", place.id, error)
            found = {}
        if (known := _CHANNEL_TYPES.get(str(found.get("membershipType")))) is None:
            self._refused_until[place.id, "type"] = time.monotonic() + _REFUSAL_HOLDS_SECONDS
        return known

    async def members(self, place: Place) -> set[str]:
        found, url = set[str](), f"{self._address(place)}/allMembers"
        while url:
            page = await self._get(place, url, "members")
            found |= {str(peek(member, "userId")) for member in page.get("value") or ()}
            url = page.get("@odata.nextLink", "")
        return found

    async def _get(self, place: Place, url: str, what: str = "messages") -> Json:
        # A next link is followed with our token, so it must not lead elsewhere.
        if self._refused_until.get((place.id, what), 0) > time.monotonic() or not url.startswith(f"{self._url}/"):
            raise RefusedError(f"The app may not read that place's {what}.")
        try:
            return await self._api.get(url, GRAPH)
        except RefusedError as error:
            if not isinstance(error, NotThereError):
                self._refused_until[place.id, what] = time.monotonic() + _REFUSAL_HOLDS_SECONDS
            raise

    async def _read(self, place: Place, entries: list[shapes.GraphEntry]) -> list[Message]:
        def read() -> list[Message]:
            found = (payloads.from_graph(place.ref, place.kind, entry, self._app_id) for entry in entries)
            linked = [one.model_copy(update={"url": payloads.link(place, one)}) for one in found if one]
            return sorted(linked, key=lambda message: message.said_at)

        return await offloading.by_size(size_of(entries), read)

    async def message(self, place: Place, message_id: str, thread_id: str | None) -> Message | None:
        is_reply = place.kind == "channel" and thread_id not in (None, message_id)
        within = path(thread_id or "", "replies", message_id) if is_reply else path(message_id)
        found = await self._read(place, [_entry(await self._get(place, f"{self._messages_of(place)}/{within}"))])
        return next((one for one in found if one.id == message_id), None)

    async def check(self, place: Place) -> None:
        await self._get(place, f"{self._messages_of(place)}?$top=1")

    async def thread(self, place: Place, thread_id: str) -> list[Message]:
        root = f"{self._messages_of(place)}/{path(thread_id)}"
        raws, url = [await self._get(place, root)], f"{root}/replies{_PAGE}"
        while url and len(raws) < LONGEST_THREAD:
            page = await self._get(place, url)
            raws += page.get("value") or ()
            url = page.get("@odata.nextLink", "")
        return await self._read(place, [_entry(raw) for raw in raws])

    async def history(self, place: Place, request: ReadBack) -> Page:
        is_top = place.kind == "channel" and not request.thread_id
        page = await self._get(place, request.cursor or self._first_page(place, request.thread_id))
        raws = page.get("value") or ()
        entries = list(map(_entry, raws))
        recent = [one for one in entries if one.created_date_time and one.created_date_time >= request.since]
        messages = [message for message in await self._read(place, recent) if message.said_at < request.until]
        threads = [
            one.id
            for one, raw in zip(entries, raws, strict=True)
            if is_top and one.id and self._has_replies(one, raw, request.since, datetime.min.replace(tzinfo=UTC))
        ]
        # The most recently active come first, so a page with nothing recent is the end.
        goes_on = recent or threads or not any(one.created_date_time for one in entries)
        return Page(messages, threads, page.get("@odata.nextLink") if goes_on else None)

    def _first_page(self, place: Place, thread_id: str | None) -> str:
        if thread_id:
            return f"{self._messages_of(place)}/{path(thread_id)}/replies{_PAGE}"
        return f"{self._messages_of(place)}{_PAGE}{'&$expand=replies' if place.kind == 'channel' else ''}"

    async def changes(self, place: Place, request: CatchUp) -> Changes:
        """Graph is documented to order threads by their latest change, but has been seen to go by their first post."""
        thread_id, is_top = request.thread_id, place.kind == "channel" and request.thread_id is None
        self._pace.take(place.ref.id, _BACKGROUND_PER_MINUTE)
        page = await self._get(place, request.cursor or self._first_page(place, thread_id))
        raws = page.get("value") or ()
        entries = list(map(_entry, raws))
        threads, lively = (
            [
                one.id
                for one, raw in zip(entries, raws, strict=True)
                if is_top and one.id and self._has_replies(one, raw, since, request.earliest)
            ]
            for since in (request.since, request.missed_since)
        )
        reach = request.earliest if is_top else request.since
        goes_on = thread_id or threads or any(one.changed_since(reach) or not one.created_date_time for one in entries)
        return Changes(
            messages=await self._read(place, entries),
            listed=[one.id for one in entries if one.id],
            deleted=[
                Deleted(place=place.ref, message_id=one.id, thread_id=thread_id, at=one.deleted_date_time)
                for one in entries
                if one.id and one.deleted_date_time
            ],
            threads=threads,
            lively=lively,
            cursor=page.get("@odata.nextLink") if goes_on else None,
        )

    def _has_replies(self, first: shapes.GraphEntry, raw: object, since: datetime, earliest: datetime) -> bool:
        """Besides our own. A thread whose replies are not all there to be seen may have some."""
        replies = peek(raw, "replies")
        if not isinstance(replies, list) or peek(raw, "replies@odata.nextLink"):
            return first.changed_since(earliest)
        return any(one.changed_since(since) and payloads.is_others(one, self._app_id) for one in map(_entry, replies))


def _entry(raw: object) -> shapes.GraphEntry:
    """A malformed message counts as a notice, so that its replies and the rest of its page are read."""
    try:
        return shapes.read_graph_entry(raw)
    except PayloadError as error:
        logger.warning("A message from Graph was passed over. %s", error)
        return parse(shapes.GraphEntry, raw if isinstance(raw, dict) else {})
