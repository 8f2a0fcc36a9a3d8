"""Teams, as the bot sees a platform."""

import asyncio
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from dataclasses import replace
from datetime import datetime

from adapters import waiting
from adapters.teams import cards, completing, fetching, payloads
from adapters.teams.api import NotThereError, TeamsApi
from adapters.teams.directory import Directory, address, is_of_unknown_type
from adapters.teams.graph import Graph
from adapters.teams.payloads import PLATFORM, Json
from bot.chat.events import CatchUp, File, Mention, Message, ReadBack
from bot.chat.platform import Changes, Download, Memberships, Page, Part, Presence, RefusedError, Roster
from bot.chat.replies import Envelope
from memory.access import people, places
from memory.content import traces
from memory.errors import TeamloreError, UnavailableError
from memory.store import Store
from memory.values.records import Person, Place, Ref

_SLOW_AFTER_SECONDS = 0.4
# The indicator fades after a few seconds.
_TYPING_EVERY_SECONDS = 3
_UNKNOWN_TYPE = (
    "Teams has not told me whether this channel is private, so what is said here is used only here. "
    "An admin can mend that by updating the app."
)


class Teams:
    name = PLATFORM
    queue = PLATFORM

    def __init__(self, api: TeamsApi, graph: Graph | None, store: Store) -> None:
        self._api = api
        self._graph = graph
        self._store = store
        self._directory = Directory(api, graph, store)

    async def _place_of(self, message: Message) -> Place:
        async with self._store.writing() as session:
            return await places.ensure(session, message.place)

    async def resolve(self, message: Message) -> Message:
        place = await self._directory.place(await self._place_of(message))
        if "recipient" in message.route:
            self._directory.met(message.author, message.route["recipient"])
            message = await completing.from_graph(self._graph, place, message) if self._graph else message
        (message,) = await self._credited(place, [message])
        if message.author_name and not message.from_bot:
            # The roster may be closed to the bot, and then this is the only name there is.
            async with self._store.writing() as session:
                await people.ensure(session, message.author, message.author_name)
            # Only an activity has a route. A message that is read back has the name of its day.
            if "recipient" in message.route:
                at = message.edited_at or message.said_at
                await self._directory.named(place, message.author, message.author_name, at)
        acted_on = message.to_bot or "remember" in message.text.lower()
        mentions = [await self._identified(place, one) if acted_on else one for one in message.mentions]
        return message.model_copy(update={"url": payloads.link(place, message), "mentions": tuple(mentions)})

    async def _credited(self, place: Place, messages: Sequence[Message]) -> list[Message]:
        return [await completing.with_authors(self._directory, self._store, place, one) for one in messages]

    async def _identified(self, place: Place, mention: Mention) -> Mention:
        """A mention carries the connector's id for a person, and people are known by their directory id."""
        if mention.id.startswith("29:"):
            with suppress(RefusedError, UnavailableError):
                member = await self._directory.member(place, place.ref.id, mention.id)
                return mention.model_copy(update={"id": member.ref.id})
        return mention

    async def place(self, place: Place) -> Place:
        return await self._directory.place(place)

    async def person(self, ref: Ref, place: Place) -> Person:
        return await self._directory.person(ref, place)

    async def roster(self, place: Place) -> Roster:
        return await self._directory.roster(place)

    async def circles(self, place: Place | None) -> frozenset[str]:
        if place is None or place.kind != "channel":
            return frozenset()
        return frozenset({payloads.circle(place.ref.tenant, place.details["team_id"])})

    async def memberships(self, person: Person, place: Place, *, afresh: bool) -> Memberships:
        return await self._directory.memberships(person, place)

    def hears_all(self, place: Place) -> bool:
        return place.kind != "channel" or (bool(place.details.get("hears_all")) and place.open_to is not None)

    async def thread(self, place: Place, thread_id: str) -> Sequence[Message] | None:
        """Graph is asked only for what Teams didn't deliver."""
        if self._graph is None or place.kind != "channel":
            return None
        async with self._store.reading() as session:
            archived = self._store.settings.archive_days != 0 and await traces.has_seen(session, place.id, thread_id)
        if not (archived and self.hears_all(place)):
            with suppress(RefusedError, UnavailableError):
                return await self._credited(place, await self._graph.thread(place, thread_id))
        return None

    async def message(self, place: Place, message_id: str, thread_id: str | None) -> Message | None:
        """Graph finds a reply only through its thread. What is not in this one may begin another."""
        if self._graph is None or place.kind == "direct":
            return None
        with suppress(RefusedError, UnavailableError):
            for root in dict.fromkeys([thread_id, None]):
                with suppress(NotThereError):
                    found = await self._graph.message(place, message_id, root)
                    return found and await self.resolve(found)
        return None

    async def download(self, place: Place, file: File) -> Download:
        return await fetching.download(self._api.http, place, file)

    async def has_history(self, place: Place) -> bool:
        with suppress(RefusedError, UnavailableError):
            if self._graph is not None:
                await self._graph.check(place)
                return True
        return False

    async def alongside(self, place: Place) -> list[Place]:
        with suppress(RefusedError):
            return await self._directory.alongside(place)
        return []

    def why_closed(self, place: Place) -> str | None:
        return _UNKNOWN_TYPE if is_of_unknown_type(place) else None

    async def history(self, place: Place, request: ReadBack) -> Page:
        page = await self._graph.history(place, request) if self._graph else Page()
        return replace(page, messages=await self._credited(place, page.messages))

    async def presence(self, place: Place) -> Presence | None:
        return await self._directory.presence(place)

    async def changes(self, place: Place, request: CatchUp) -> Changes:
        if self._graph is None:
            raise RefusedError("History can't be read without Graph.")
        return await self._graph.changes(place, request)

    async def is_deleted(self, place: Place, message_id: str, thread_id: str | None) -> bool:
        """Graph lists what was deleted, so absence says nothing."""
        return False

    def working(self, message: Message) -> AbstractAsyncContextManager[None]:
        async def type_on(finished: asyncio.Event) -> None:
            with suppress(TeamloreError):
                place = await self._place_of(message)
                while not finished.is_set():
                    await self._send(place, _conversation(place, message.thread), {"type": "typing"})
                    await waiting.has_finished(finished, _TYPING_EVERY_SECONDS)

        # Everyone would see the bot typing in answer to a question that only one of them saw.
        return nullcontext() if message.private_route else waiting.after(_SLOW_AFTER_SECONDS, type_on)

    async def progress(self, message: Message, step: str) -> None:
        """The typing indicator has no text, and it goes on meanwhile."""

    def reaches(self, who: Ref) -> bool:
        return True

    async def has_joined(self, place: Place) -> bool:
        return True

    async def direct(self, person: Person, place: Place) -> tuple[Place, dict[str, str]]:
        member = await self._api.get(address(place, "conversations", place.ref.id, "members", person.ref.id))
        return await self._chat_with(str(member.get("id")), place), {}

    async def _chat_with(self, member_id: str, place: Place) -> Place:
        """Teams gives the same chat each time that it is asked for one."""
        wanted = {"bot": {"id": place.details["bot_id"]}, "members": [{"id": member_id}], "isGroup": False}
        tenant = {"tenantId": place.ref.tenant, "channelData": {"tenant": {"id": place.ref.tenant}}}
        opened = await self._api.send("POST", address(place, "conversations"), member_id, wanted | tenant)
        if "id" not in opened:
            raise RefusedError("Teams opened no chat with them.")
        async with self._store.writing() as session:
            chat = await places.ensure(session, payloads.ref(place.ref.tenant, opened["id"]), "direct")
            way = {name: place.details[name] for name in ("service_url", "bot_id")}
            return await places.describe(session, chat.id, details=way)

    def render(self, envelope: Envelope) -> list[Json]:
        return cards.activities(envelope.reply, private=envelope.private)

    async def post(self, place: Place, envelope: Envelope, part: Part) -> str | None:
        # A card that all can see takes only a reply that shows nothing from memory.
        if envelope.amends and "card" in envelope.route and (envelope.reply.is_bare or not envelope.private):
            with suppress(RefusedError):
                return await self._send(
                    place, envelope.route["conversation"], part.body, replacing=envelope.route["card"]
                )
        if not envelope.private:
            return await self._send(place, _conversation(place, part.thread_id), part.body)
        body = part.body | {"recipient": {"id": envelope.route["recipient"], "isTargeted": True}}
        try:
            await self._send(place, envelope.route["conversation"], body, isTargetedActivity="true")
        except RefusedError:
            # Not every tenant has such replies yet. The channel is no fallback, but their own chat is.
            chat = await self._chat_with(envelope.route["recipient"], place)
            await self._send(chat, chat.ref.id, part.body)
        return None

    async def _send(self, place: Place, conversation: str, body: Json, replacing: str = "", **query: str) -> str | None:
        url = address(place, "conversations", conversation, "activities", *filter(None, [replacing]))
        activity = body | {"from": {"id": place.details["bot_id"]}, "conversation": {"id": conversation}}
        sent = await self._api.send("PUT" if replacing else "POST", url, place.ref.id, activity, **query)
        return str(sent["id"]) if "id" in sent else None

    async def find_post(self, place: Place, envelope: Envelope, part: Part, since: datetime) -> str | None:
        raise RefusedError("Teams has no way to look a post up, so an unclear one is counted and not sent again.")


def _conversation(place: Place, thread_id: str | None) -> str:
    return f"{place.ref.id};messageid={thread_id}" if thread_id and place.kind == "channel" else place.ref.id
