"""Slack, as the bot sees a platform."""

import asyncio
import warnings
from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from dataclasses import replace
from datetime import datetime, timedelta

from adapters import bodies, waiting
from adapters.parsing import peek
from adapters.slack import blocks, fetching, files, history, markup, resolving, shapes
from adapters.slack.api import Json, SlackApi, next_cursor
from adapters.slack.directory import Directory
from adapters.slack.groups import Groups
from adapters.slack.humans import Humans
from adapters.slack.payloads import EPHEMERAL, HOME, PLATFORM, POST_TYPE, Workspace
from bot.chat.events import CatchUp, File, Message, ReadBack
from bot.chat.platform import Changes, Download, Memberships, Page, Part, Presence, RefusedError, Roster
from bot.chat.replies import Envelope
from memory.access import people, places
from memory.errors import TeamloreError, UnavailableError
from memory.store import Store
from memory.text import offloading
from memory.values.records import Person, Place, Ref

_SLOW_AFTER_SECONDS = 1.0
_WORKING_EMOJI = "eyes"
_HOME_BLOCKS = 100
# The database's clock and Slack's may differ.
_CLOCK_SLACK = timedelta(minutes=2)
# Its successor is only for apps that are declared as agents. If it goes, the reaction still shows that work goes on.
warnings.filterwarnings("ignore", "assistant.threads.setStatus is deprecated")


def _ids(mentioned: set[str]) -> list[str]:
    """An app or a web page can write anything where an id belongs."""
    return [one for one in mentioned if one.isascii() and one.replace("_", "").isalnum() and len(one) < 90]


class Slack:
    name = PLATFORM
    queue = PLATFORM

    def __init__(self, api: SlackApi, directory: Directory, store: Store) -> None:
        self._api = api
        self._directory = directory
        self._store = store
        self._groups = Groups(api)
        self._humans = Humans(api)

    async def resolve(self, message: Message) -> Message:
        workspace = await self._directory.workspace()
        message = await fetching.without_stubs(self._api, message)
        if message.from_bot and not message.author_name and message.author.id.startswith("B"):
            message = message.model_copy(update={"author_name": await self._app_name(message.author)})
        names = await self._names(workspace, resolving.marked_up(message))
        is_human = await self._humans.among(resolving.in_doubt(message))
        return await offloading.by_size(
            bodies.size(message.text, message.attachments),
            lambda: resolving.resolved(message, names, workspace.bot_ids, is_human),
        )

    async def _app_name(self, app: Ref) -> str:
        """A webhook's posts carry only its id."""
        async with self._store.reading() as session:
            if known := await people.find(session, app):
                return known.name
        with suppress(RefusedError, UnavailableError):
            return str(peek(await self._api.call("bots.info", bot=app.id), "bot", "name") or "An app")
        return "An app"

    async def _names(self, workspace: Workspace, text: str) -> dict[str, str]:
        names = await self._groups.names(markup.unnamed_groups(text))
        for user in _ids(markup.mentioned(text, "@") - workspace.bot_ids):
            async with self._store.reading() as session:
                person = await people.find(session, workspace.ref(user))
            with suppress(UnavailableError):
                names[user] = (person or await (await self._directory.known()).users.person(user)).name
        for channel in _ids(markup.mentioned(text, "#")):
            async with self._store.reading() as session:
                place = await places.find(session, workspace.ref(channel))
            # Slack leaves the name out for readers who may not know it, so only a public one is filled in.
            if place and place.name and place.open_to:
                names[channel] = place.name
        return names

    async def place(self, place: Place) -> Place:
        if place.ref.id.startswith(HOME) or "described" in place.details:
            return place
        try:
            return await (await self._directory.known()).channels.describe(place)
        except RefusedError:
            # A command can come from a conversation that the bot is not in. It stays private.
            return place

    async def person(self, ref: Ref, place: Place) -> Person:
        return await (await self._directory.known()).users.person(ref.id)

    async def roster(self, place: Place) -> Roster:
        known = await self._directory.known()
        if await known.channels.is_shared(place):
            return Roster(shared=True)
        return Roster(await known.users.statuses(await known.members.of_place(place)))

    async def circles(self, place: Place | None) -> frozenset[str]:
        known = await self._directory.known()
        await known.channels.require_public()
        return frozenset({known.workspace.circle})

    async def memberships(self, person: Person, place: Place, *, afresh: bool) -> Memberships:
        return Memberships(await (await self._directory.known()).members.places_of(person, afresh=afresh))

    async def presence(self, place: Place) -> Presence | None:
        return await (await self._directory.known()).channels.presence(place)

    async def changes(self, place: Place, request: CatchUp) -> Changes:
        return await history.changes(self._api, await self._directory.workspace(), place, request)

    async def is_deleted(self, place: Place, message_id: str, thread_id: str | None) -> bool:
        return await history.is_deleted(self._api, place, message_id, thread_id)

    async def _messages(self, place: Place, raws: Sequence[Json]) -> list[Message]:
        workspace = await self._directory.workspace()
        resolved = []
        for message in await workspace.messages(place.ref.id, raws, place.kind):
            resolved.append(await self.resolve(message))
            # A long thread must not hold up acknowledgements.
            await asyncio.sleep(0)
        return resolved

    async def thread(self, place: Place, thread_id: str) -> Sequence[Message] | None:
        try:
            replies = self._api.each("conversations.replies", "messages", channel=place.ref.id, ts=thread_id, limit=999)
            # Every page may repeat the parent.
            return await self._messages(place, list({raw["ts"]: raw async for raw in replies}.values()))
        except (RefusedError, UnavailableError):
            return None

    async def message(self, place: Place, message_id: str, thread_id: str | None) -> Message | None:
        """`conversations.replies` takes the `ts` of any message, in a thread or not. Its parent may come first."""
        if not shapes.is_timestamp(message_id):
            return None
        span = {"oldest": message_id, "inclusive": True, "limit": 2, "include_all_metadata": True}
        try:
            page = await self._api.read("conversations.replies", channel=place.ref.id, ts=message_id, **span)
        except (RefusedError, UnavailableError):
            return None
        raws = [raw for raw in page.get("messages") or () if raw.get("ts") == message_id]
        return next(iter(await self._messages(place, raws[:1])), None)

    async def download(self, place: Place, file: File) -> Download:
        fetched = await fetching.download(self._api, file)
        if fetched.media_type != files.CANVAS_TYPE:
            return fetched
        canvas = fetched.content.decode()
        mentions = await offloading.by_size(len(canvas), lambda: resolving.mentions_in_canvas(canvas))
        names = await self._names(await self._directory.workspace(), mentions)
        plain = await offloading.by_size(len(canvas), lambda: resolving.resolved_canvas(canvas, names))
        return replace(fetched, content=plain.encode())

    def hears_all(self, place: Place) -> bool:
        return True

    async def has_history(self, place: Place) -> bool:
        return True

    async def alongside(self, place: Place) -> list[Place]:
        return []

    def why_closed(self, place: Place) -> str | None:
        return None

    async def history(self, place: Place, request: ReadBack) -> Page:
        window = {"oldest": f"{request.since.timestamp():.6f}", "latest": f"{request.until.timestamp():.6f}"}
        arguments = {
            "channel": place.ref.id,
            "cursor": request.cursor,
            "limit": 200,
            "include_all_metadata": True,
            **window,
        }
        if request.thread_id:
            page = await self._api.call("conversations.replies", ts=request.thread_id, **arguments)
        else:
            page = await self._api.call("conversations.history", **arguments)
        raws = page.get("messages") or []
        threads = [] if request.thread_id else [raw["ts"] for raw in raws if raw.get("reply_count")]
        return Page(await self._messages(place, raws), threads, next_cursor(page))

    def working(self, message: Message) -> AbstractAsyncContextManager[None]:
        """Bots have no typing indicator, so a slow answer is shown by a reaction on the question."""
        reaction = {"channel": message.place.id, "timestamp": message.id, "name": _WORKING_EMOJI}

        async def react(finished: asyncio.Event) -> None:
            with suppress(TeamloreError):
                await self._api.call("reactions.add", **reaction)
            await finished.wait()
            with suppress(TeamloreError):
                await self._api.call("reactions.remove", **reaction)

        return nullcontext() if message.unseen else waiting.after(_SLOW_AFTER_SECONDS, react)

    async def progress(self, message: Message, step: str) -> None:
        if message.unseen:
            return
        status = {"channel_id": message.place.id, "thread_ts": message.thread, "status": step and f"is {step}…"}
        with suppress(TeamloreError, TimeoutError):
            async with asyncio.timeout(_SLOW_AFTER_SECONDS):
                await self._api.call("assistant.threads.setStatus", **status)

    def render(self, envelope: Envelope) -> list[Json]:
        parts = blocks.messages(envelope.reply)
        if HOME in envelope.route and envelope.amends:
            return [{"blocks": [block for part in parts for block in part["blocks"]][:_HOME_BLOCKS]}]
        return parts

    def reaches(self, who: Ref) -> bool:
        return True

    async def has_joined(self, place: Place) -> bool:
        try:
            info = (await self._api.read("conversations.info", channel=place.ref.id))["channel"]
        except RefusedError:
            return False
        return info.get("is_member") is not False

    async def direct(self, person: Person, place: Place) -> tuple[Place, dict[str, str]]:
        """A post to a user's id lands in their chat with the app, and needs no scope to open that."""
        async with self._store.writing() as session:
            home = await places.ensure(session, Ref(PLATFORM, person.ref.tenant, HOME + person.ref.id), "direct")
        return home, {HOME: person.ref.id}

    async def post(self, place: Place, envelope: Envelope, part: Part) -> str | None:
        # An unfurled link is fetched by Slack, which could carry memory out in its address.
        body = {**part.body, "unfurl_links": False, "unfurl_media": False, "mrkdwn": False}
        metadata = {"event_type": POST_TYPE, "event_payload": {"id": part.tag}}
        if user := envelope.route.get(HOME):
            # The Home tab has room for the status alone, so what a button there has to say goes by direct message.
            if envelope.amends:
                await self._api.call("views.publish", user_id=user, view={"type": "home", **part.body})
            else:
                await self._api.call("chat.postMessage", channel=user, metadata=metadata, **body)
            return None
        if envelope.private:
            await self._whisper(place, envelope, part, body)
            return None
        try:
            posted = await self._api.call(
                "chat.postMessage", channel=place.ref.id, thread_ts=part.thread_id, metadata=metadata, **body
            )
        except RefusedError:
            # A command's own address can post where the bot is not a member.
            if "response_url" not in envelope.route:
                raise
            await self._api.respond(
                envelope.route["response_url"],
                {**body, "response_type": "in_channel", "replace_original": False},
            )
            return None
        return str(posted["ts"])

    async def _whisper(self, place: Place, envelope: Envelope, part: Part, body: Json) -> None:
        assert envelope.asker is not None
        if url := envelope.route.get("response_url"):
            thread = {"thread_ts": part.thread_id} if part.thread_id else {}
            # A replaced post keeps its readers.
            is_theirs_alone = EPHEMERAL in envelope.route or place.kind == "direct"
            how = (
                {"replace_original": True}
                if envelope.amends and (is_theirs_alone or envelope.reply.is_bare)
                else {"response_type": "ephemeral", "replace_original": False, **thread}
            )
            with suppress(RefusedError):
                await self._api.respond(url, {**body, **how})
                return
        await self._api.call(
            "chat.postEphemeral",
            channel=place.ref.id,
            user=envelope.asker.id,
            thread_ts=part.thread_id,
            **part.body,
        )

    async def find_post(self, place: Place, envelope: Envelope, part: Part, since: datetime) -> str | None:
        if envelope.private:
            raise RefusedError("A reply that one person sees can't be looked up.")
        oldest = f"{(since - _CLOCK_SLACK).timestamp():.6f}"
        arguments = {"channel": place.ref.id, "oldest": oldest, "include_all_metadata": True, "limit": 200}
        if part.thread_id:
            posts = self._api.each("conversations.replies", "messages", ts=part.thread_id, **arguments)
        else:
            posts = self._api.each("conversations.history", "messages", **arguments)
        mine = [
            raw async for raw in posts if ((raw.get("metadata") or {}).get("event_payload") or {}).get("id") == part.tag
        ]
        return str(mine[0]["ts"]) if mine else None
