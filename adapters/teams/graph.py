"""Reads earlier messages from Microsoft Graph, which the Bot Connector can't do."""

import logging
import time

from adapters.parsing import PayloadError, parse
from adapters.teams import payloads, shapes
from adapters.teams.api import GRAPH, NotThereError, TeamsApi, path
from adapters.teams.payloads import Json
from bot.chat.events import Message, ReadBack
from bot.chat.platform import LONGEST_THREAD, Page, RefusedError
from memory.values.records import Place

_PAGE = "?$top=50"
# After a refusal, how long Graph is not asked again about that place.
_REFUSAL_HOLDS_SECONDS = 300
logger = logging.getLogger(__name__)


class Graph:
    def __init__(self, api: TeamsApi, url: str, app_id: str) -> None:
        self._api = api
        self._url = url.rstrip("/")
        self._app_id = app_id
        self._refused_until: dict[int, float] = {}

    def _messages_of(self, place: Place) -> str:
        if place.kind == "group":
            return f"{self._url}/{path('chats', place.ref.id, 'messages')}"
        if not place.details.get("group_id"):
            raise RefusedError("Graph has no address for that place.")
        return f"{self._url}/{path('teams', place.details['group_id'], 'channels', place.ref.id, 'messages')}"

    async def _get(self, place: Place, url: str) -> Json:
        # A next link is followed with our token, so it must not lead elsewhere.
        if self._refused_until.get(place.id, 0) > time.monotonic() or not url.startswith(f"{self._url}/"):
            raise RefusedError("The app may not read that place's messages.")
        try:
            return await self._api.get(url, GRAPH)
        except RefusedError as error:
            if not isinstance(error, NotThereError):
                self._refused_until[place.id] = time.monotonic() + _REFUSAL_HOLDS_SECONDS
            raise

    def _read(self, place: Place, entries: list[shapes.GraphEntry]) -> list[Message]:
        found = (payloads.from_graph(place.ref, place.kind, entry, self._app_id) for entry in entries)
        linked = [one.model_copy(update={"url": payloads.link(place, one)}) for one in found if one]
        return sorted(linked, key=lambda message: message.said_at)

    async def check(self, place: Place) -> None:
        await self._get(place, f"{self._messages_of(place)}?$top=1")

    async def thread(self, place: Place, thread_id: str) -> list[Message]:
        root = f"{self._messages_of(place)}/{path(thread_id)}"
        raws, url = [await self._get(place, root)], f"{root}/replies{_PAGE}"
        while url and len(raws) < LONGEST_THREAD:
            page = await self._get(place, url)
            raws += page.get("value") or ()
            url = page.get("@odata.nextLink", "")
        return self._read(place, [_entry(raw) for raw in raws])

    async def history(self, place: Place, request: ReadBack) -> Page:
        replies = f"/{path(request.thread_id)}/replies" if request.thread_id else ""
        page = await self._get(place, request.cursor or f"{self._messages_of(place)}{replies}{_PAGE}")
        dated = [(entry, at) for entry in map(_entry, page.get("value") or ()) if (at := entry.created_date_time)]
        recent = [entry for entry, at in dated if at >= request.since]
        messages = [message for message in self._read(place, recent) if message.said_at < request.until]
        threads = [one.id for one in recent if one.id] if place.kind == "channel" and not request.thread_id else []
        # The most recently active come first, so a page with nothing recent is the end.
        return Page(messages, threads, page.get("@odata.nextLink") if recent or not dated else None)


def _entry(raw: object) -> shapes.GraphEntry:
    """A malformed message counts as a notice, so that its replies and the rest of its page are read."""
    try:
        return shapes.read_graph_entry(raw)
    except PayloadError as error:
        logger.warning("A message from Graph was passed over. %s", error)
        return parse(shapes.GraphEntry, raw if isinstance(raw, dict) else {})
