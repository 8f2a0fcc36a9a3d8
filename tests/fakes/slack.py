"""Slack's Web API and Socket Mode. It grants only the manifest's scopes, and pages its lists unevenly."""

import asyncio
import itertools
import json
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from importlib import resources

from aiohttp import web

from tests.fakes import slack_blocks
from tests.fakes.slack_blocks import SlackError

MANIFEST = json.loads(resources.files("manifest").joinpath("slack.json").read_text())
SCOPES = set(MANIFEST["oauth_config"]["scopes"]["bot"])
TEAM, BOT_USER, BOT_ID = "T1", "UBOT", "BBOT"
TOKEN, APP_TOKEN, SECRET = "xoxb-test", "xapp-test", "signing-secret"
_FAMILY = {"public_channel": "channels", "private_channel": "groups", "im": "im", "mpim": "mpim"}
_METHOD_SCOPES = {
    "auth.test": None,
    "apps.connections.open": None,
    "views.publish": None,
    "chat.postMessage": "chat:write",
    "chat.postEphemeral": "chat:write",
    "reactions.add": "reactions:write",
    "reactions.remove": "reactions:write",
    "users.info": "users:read",
    "users.list": "users:read",
    "users.conversations": "channels:read",
    "conversations.list": "channels:read",
    "conversations.info": "{}:read",
    "conversations.members": "{}:read",
    "conversations.history": "{}:history",
    "conversations.replies": "{}:history",
}


@dataclass
class Channel:
    id: str
    name: str
    type: str
    members: set
    shared: bool = False
    messages: list = field(default_factory=list)


class FakeSlack:
    def __init__(self):
        self.url = None
        self.users = {BOT_USER: {"id": BOT_USER, "team_id": TEAM, "name": "teamlore", "is_bot": True}}
        self.scopes = set(SCOPES)
        self.channels = {}
        self.posts = []
        self.reactions = []
        self.views = {}
        self.calls = Counter()
        self.violations = []
        # By method: what the next calls meet. 429 or 5xx, an error code, "drop" (after accepting) or "lose" (before).
        self.faults = defaultdict(list)
        self.one_post_a_second = False
        self.sockets = []
        self.acknowledged = asyncio.Queue()
        self._responses = {}
        self._last_ts = 0
        self._last_post = {}
        self._numbers = itertools.count(1)
        self.app = web.Application()
        self.app.router.add_route("*", "/api/{method}", self._api)
        self.app.add_routes([web.post("/respond/{id}", self._respond), web.get("/socket", self._socket)])

    def ts(self):
        self._last_ts = max(self._last_ts + 1, time.time_ns() // 1000)
        return f"{self._last_ts // 10**6}.{self._last_ts % 10**6:06}"

    def response_url(self, channel, user, original=None):
        key = str(next(self._numbers))
        self._responses[key] = {"channel": channel, "user": user, "original": original, "uses": 0}
        return f"{self.url}/respond/{key}"

    async def _with_faults(self, request, name, act):
        fault = self.faults[name].pop(0) if self.faults[name] else None
        if fault == 429:
            return web.json_response({"ok": False, "error": "ratelimited"}, status=429, headers={"Retry-After": "1"})
        if isinstance(fault, int):
            return web.Response(status=fault, text="<html>oops</html>", content_type="text/html")
        try:
            if fault not in (None, "drop", "lose"):
                raise SlackError(fault)
            result = {} if fault == "lose" else act()
        except SlackError as error:
            if str(error) == "ratelimited":
                return web.json_response({"ok": False, "error": str(error)}, status=429, headers={"Retry-After": "1"})
            if fault is None and str(error) in ("missing_scope", "invalid_blocks", "msg_blocks_too_long", "no_text"):
                self.violations.append(f"{name}: {error}")
            return web.json_response({"ok": False, "error": str(error)}, status=404 if name == "respond" else 200)
        if fault is not None:
            request.transport.abort()
        return web.json_response({"ok": True, **result}, headers={"x-oauth-scopes": ",".join(sorted(self.scopes))})

    async def _api(self, request):
        method = request.match_info["method"]
        self.calls[method] += 1
        body = await request.json() if request.content_type == "application/json" else await request.post()
        arguments = {**request.query, **body}

        def act():
            token = arguments.get("token") or request.headers.get("Authorization", "").removeprefix("Bearer ")
            if token != (APP_TOKEN if method == "apps.connections.open" else TOKEN):
                raise SlackError("invalid_auth")
            scope = _METHOD_SCOPES[method]
            if scope and "{}" in scope:
                scope = scope.format(_FAMILY[self._channel(arguments).type])
            if scope and scope not in self.scopes:
                raise SlackError("missing_scope")
            return getattr(self, method.replace(".", "_").lower())(arguments)

        return await self._with_faults(request, method, act)

    async def _respond(self, request):
        target, body = self._responses[request.match_info["id"]], await request.json()

        def act():
            target["uses"] += 1
            if target["uses"] > 5:
                raise SlackError("used_url")
            post = slack_blocks.read(body, target["channel"], self.violations)
            original = target["original"]
            # Replacing is the default for a button's response.
            if original and body.get("replace_original", True):
                post.only_for, post.thread, post.id = original.only_for, original.thread, original.id
                original.rewrite(post)
            elif body.get("response_type") != "in_channel":
                post.only_for = target["user"]
            self.posts.append(post)
            return {}

        return await self._with_faults(request, "respond", act)

    async def _socket(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"type": "hello"})
        self.sockets.append(socket)
        async for message in socket:
            self.acknowledged.put_nowait(message.json()["envelope_id"])
        self.sockets.remove(socket)
        return socket

    def _channel(self, arguments, *, joined=False):
        channel = self.channels.get(arguments.get("channel"))
        if channel is None or (channel.type != "public_channel" and BOT_USER not in channel.members):
            raise SlackError("channel_not_found")
        if joined and BOT_USER not in channel.members:
            raise SlackError("not_in_channel")
        return channel

    @staticmethod
    def _page(name, items, arguments):
        """The first page is short although more follow."""
        start = int(arguments.get("cursor") or 0)
        stop = start + (min(int(arguments.get("limit", 100)), 1000) if start else 2)
        return {name: items[start:stop], "response_metadata": {"next_cursor": str(stop) if stop < len(items) else ""}}

    @staticmethod
    def _info(channel):
        if channel.type == "im":
            return {"id": channel.id, "is_im": True}
        flags = {"is_private": channel.type != "public_channel", "is_mpim": channel.type == "mpim"}
        return {"id": channel.id, "name": channel.name, "is_ext_shared": channel.shared, **flags}

    def auth_test(self, _):
        return {
            "team_id": TEAM,
            "team": "Acme",
            "user_id": BOT_USER,
            "bot_id": BOT_ID,
            "url": "https://acme.slack.example/",
        }

    def apps_connections_open(self, _):
        return {"url": f"{self.url.replace('http', 'ws')}/socket"}

    def users_info(self, arguments):
        if arguments["user"] not in self.users:
            raise SlackError("user_not_found")
        return {"user": self.users[arguments["user"]]}

    def users_list(self, arguments):
        return self._page("members", [user for user in self.users.values() if user["team_id"] == TEAM], arguments)

    def users_conversations(self, arguments):
        found = [
            self._info(channel)
            for channel in self.channels.values()
            if arguments["user"] in channel.members
            and channel.type in arguments.get("types", "public_channel").split(",")
            and (channel.type == "public_channel" or BOT_USER in channel.members)
        ]
        return self._page("channels", found, arguments)

    def conversations_list(self, arguments):
        found = [self._info(channel) for channel in self.channels.values() if channel.type == "public_channel"]
        return self._page("channels", found, arguments)

    def conversations_info(self, arguments):
        return {"channel": self._info(self._channel(arguments))}

    def conversations_members(self, arguments):
        return self._page("members", sorted(self._channel(arguments).members), arguments)

    def _between(self, arguments, messages):
        oldest, latest = float(arguments.get("oldest", 0)), float(arguments.get("latest", "inf"))
        hidden = () if arguments.get("include_all_metadata") in ("1", "true") else ("metadata",)
        return [
            {name: value for name, value in message.items() if name not in hidden}
            for message in sorted(messages, key=lambda message: float(message["ts"]))
            if oldest < float(message["ts"]) < latest
        ]

    def conversations_history(self, arguments):
        messages = self._channel(arguments, joined=True).messages
        replies = Counter(message.get("thread_ts") for message in messages)
        top = [
            message
            | ({"reply_count": replies[message["ts"]], "thread_ts": message["ts"]} if replies[message["ts"]] else {})
            for message in messages
            if "thread_ts" not in message
        ]
        return self._page("messages", self._between(arguments, top)[::-1], arguments)

    def conversations_replies(self, arguments):
        messages = self._channel(arguments, joined=True).messages
        thread = [message for message in messages if arguments["ts"] in (message["ts"], message.get("thread_ts"))]
        if not thread:
            raise SlackError("thread_not_found")
        return self._page("messages", self._between(arguments, thread), arguments)

    def chat_postmessage(self, arguments):
        if (user := arguments["channel"]) in self.users:
            arguments["channel"] = self.channels.setdefault(
                f"D{user}", Channel(f"D{user}", "", "im", {user, BOT_USER})
            ).id
        channel = self._channel(arguments, joined=True)
        if self.one_post_a_second and time.monotonic() - self._last_post.get(channel.id, 0) < 1:
            raise SlackError("ratelimited")
        self._last_post[channel.id] = time.monotonic()
        if arguments.get("unfurl_links") is not False or arguments.get("unfurl_media") is not False:
            self.violations.append("unfurling is on")
        if "." in arguments["metadata"]["event_type"]:
            self.violations.append("a period in event_type")
        post = slack_blocks.read(arguments, channel.id, self.violations)
        post.id = self.ts()
        kept = {name: arguments[name] for name in ("text", "blocks", "thread_ts", "metadata") if arguments.get(name)}
        channel.messages.append({"type": "message", "ts": post.id, "user": BOT_USER, "bot_id": BOT_ID, **kept})
        self.posts.append(post)
        return {"ts": post.id, "channel": channel.id}

    def chat_postephemeral(self, arguments):
        channel = self._channel(arguments, joined=True)
        if arguments["user"] not in channel.members:
            raise SlackError("user_not_in_channel")
        post = slack_blocks.read(arguments, channel.id, self.violations)
        post.only_for = arguments["user"]
        if post.thread and not any(message.get("thread_ts") == post.thread for message in channel.messages):
            self.violations.append("an ephemeral message in a thread that has no replies is never shown")
        self.posts.append(post)
        return {"message_ts": self.ts()}

    def views_publish(self, arguments):
        self.views[arguments["user_id"]] = slack_blocks.read(arguments["view"], None, self.violations, most_blocks=100)
        return {}

    def reactions_add(self, arguments):
        self.reactions.append((arguments["timestamp"], arguments["name"]))
        return {}

    def reactions_remove(self, arguments):
        self.reactions.remove((arguments["timestamp"], arguments["name"]))
        return {}
