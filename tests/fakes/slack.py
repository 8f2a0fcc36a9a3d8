"""Slack's Web API, file host and Socket Mode. It grants only the installed scopes, and pages its lists unevenly."""

import asyncio
import itertools
import json
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import timedelta
from importlib import resources
from operator import itemgetter

from aiohttp import web

from tests.fakes import slack_blocks
from tests.fakes.files import FileHost
from tests.fakes.limits import Outages, RateLimits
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
    "assistant.threads.setStatus": "chat:write",
    "reactions.add": "reactions:write",
    "reactions.remove": "reactions:write",
    "files.info": "files:read",
    "canvases.getContent": "canvases:read",
    "usergroups.list": "usergroups:read",
    "users.info": "users:read",
    "bots.info": "users:read",
    "users.list": "users:read",
    "users.conversations": "channels:read",
    "conversations.list": "channels:read",
    "conversations.info": "{}:read",
    "conversations.members": "{}:read",
    "conversations.history": "{}:history",
    "conversations.replies": "{}:history",
}
# Calls a minute, for an internal app.
TIERS = {
    "usergroups.list": 20,
    "users.list": 20,
    "conversations.list": 20,
    "users.conversations": 50,
    "conversations.info": 50,
    "conversations.history": 50,
    "conversations.replies": 50,
    "files.info": 100,
    "users.info": 100,
    "conversations.members": 100,
}
SIGN_IN_PAGE = "<!DOCTYPE html><html><title>Slack</title><body><h1>Sign in to Acme</h1></body></html>"


@dataclass
class Channel:
    id: str
    name: str
    type: str
    members: set
    shared: bool = False
    messages: list = field(default_factory=list)
    archived: bool = False
    deleted: bool = False

    @property
    def is_visible(self):
        """To the bot."""
        return not self.deleted and (self.type == "public_channel" or BOT_USER in self.members)


def _is_set(arguments, name):
    return arguments.get(name) in (True, "1", "true")


def _microseconds(message):
    return round(float(message["ts"]) * 10**6)


def _rate_limited(seconds):
    return web.json_response({"ok": False, "error": "ratelimited"}, status=429, headers={"Retry-After": str(seconds)})


class FakeSlack:
    def __init__(self):
        self.url = None
        self.users = {BOT_USER: {"id": BOT_USER, "team_id": TEAM, "name": "teamlore", "is_bot": True}}
        self.scopes = set(SCOPES)
        # Some stand-ins for Slack send no `x-oauth-scopes`.
        self.tells_scopes = True
        self.user_groups = {}
        self.channels = {}
        self.posts = []
        self.reactions = []
        self.statuses = []
        self.views = {}
        self.calls = Counter()
        self.violations = []
        # By method: what the next calls meet. 429 or 5xx, an error code, "drop" (after accepting) or "lose" (before).
        self.faults = defaultdict(list)
        self.outages = Outages()
        self.files = FileHost(self.outages)
        # None are enforced until this is `RateLimits(TIERS)`, or the like.
        self.limits = RateLimits()
        # The most that a page holds, whatever is asked for. With None, it is 2 for the first and 1,000 for the rest.
        self.page_size = None
        self.token_revoked = False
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
        self.app.router.add_get(f"/files-pri/{TEAM}-{{id}}/{{name:.+}}", self._download)

    def ts(self, ago=timedelta()):
        self._last_ts = max(self._last_ts + 1, time.time_ns() // 1000)
        seconds, fraction = divmod(self._last_ts - ago // timedelta(microseconds=1), 10**6)
        return f"{seconds}.{fraction:06}"

    def response_url(self, channel, user, original=None):
        key = str(next(self._numbers))
        self._responses[key] = {"channel": channel, "user": user, "original": original, "uses": 0}
        return f"{self.url}/respond/{key}"

    async def _with_faults(self, request, name, act, *, first_page=True):
        fault = self.faults[name].pop(0) if self.faults[name] else self.outages.fault(name, first_page=first_page)
        if fault == 429:
            return _rate_limited(1)
        if isinstance(fault, int):
            return web.Response(status=fault, text="<html>oops</html>", content_type="text/html")
        try:
            if fault not in (None, "drop", "lose"):
                raise SlackError(fault)
            result = {} if fault == "lose" else act()
        except SlackError as error:
            if str(error) == "ratelimited":
                return _rate_limited(1)
            if fault is None and str(error) in ("invalid_blocks", "msg_blocks_too_long", "no_text"):
                self.violations.append(f"{name}: {error}")
            return web.json_response({"ok": False, "error": str(error)}, status=404 if name == "respond" else 200)
        if fault is not None:
            request.transport.abort()
        headers = {"x-oauth-scopes": ",".join(sorted(self.scopes))} if self.tells_scopes else {}
        return web.json_response({"ok": True, **result}, headers=headers)

    async def _api(self, request):
        method = request.match_info["method"]
        self.calls[method] += 1
        body = await request.json() if request.content_type == "application/json" else await request.post()
        arguments = {**request.query, **body}
        if seconds := self.limits.retry_after(method):
            return _rate_limited(seconds)

        def act():
            token = arguments.get("token") or request.headers.get("Authorization", "").removeprefix("Bearer ")
            if token != (APP_TOKEN if method == "apps.connections.open" else TOKEN):
                raise SlackError("invalid_auth")
            if token == TOKEN and self.token_revoked:
                raise SlackError("token_revoked")
            scope = _METHOD_SCOPES[method]
            if scope and "{}" in scope:
                scope = scope.format(_FAMILY[self._channel(arguments).type])
            if scope and scope not in SCOPES:
                self.violations.append(f"{method} needs {scope}, which the manifest lacks")
            if scope and scope not in self.scopes:
                raise SlackError("missing_scope")
            return getattr(self, method.replace(".", "_").lower())(arguments)

        return await self._with_faults(request, method, act, first_page=not arguments.get("cursor"))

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

    async def _download(self, request):
        """Whoever may not read files is shown a page to sign in on, with no sign of an error."""
        if request.headers.get("Authorization") != f"Bearer {TOKEN}" or "files:read" not in self.scopes:
            return web.Response(text=SIGN_IN_PAGE, content_type="text/html")
        return await self.files.send(request)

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
        if channel is None or not channel.is_visible:
            raise SlackError("channel_not_found")
        if joined and BOT_USER not in channel.members:
            raise SlackError("not_in_channel")
        return channel

    def _page(self, name, items, arguments, key=itemgetter("id")):
        """A page may be short although more follow. A cursor names the next item, so a change shifts nothing."""
        cursor, items = arguments.get("cursor"), sorted(items, key=key)
        if cursor:
            start = json.loads(cursor)
            items = [item for item in items if key(item) >= start]
        size = min(int(arguments.get("limit", 100)), 1000, self.page_size or (1000 if cursor else 2))
        following = json.dumps(key(items[size])) if len(items) > size else ""
        return {name: items[:size], "response_metadata": {"next_cursor": following}}

    @staticmethod
    def _info(channel, *, with_membership=True):
        common = {"id": channel.id, "is_archived": channel.archived}
        if channel.type == "im":
            return common | {"is_im": True, "user": min(channel.members - {BOT_USER}, default=BOT_USER)}
        flags = {"is_private": channel.type != "public_channel", "is_mpim": channel.type == "mpim"}
        membership = {"is_member": BOT_USER in channel.members} if with_membership else {}
        return common | {"name": channel.name, "is_ext_shared": channel.shared, **flags, **membership}

    def _listed(self, arguments):
        types, active_only = arguments.get("types", "public_channel").split(","), _is_set(arguments, "exclude_archived")
        return [
            channel
            for channel in self.channels.values()
            if channel.is_visible and channel.type in types and not (channel.archived and active_only)
        ]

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

    def files_info(self, arguments):
        if (file := self.files.get(arguments["file"])) is None:
            raise SlackError("file_not_found")
        if file.deleted:
            raise SlackError("file_deleted")
        return {"file": file.described}

    def canvases_getcontent(self, arguments):
        file = self.files.get(arguments["canvas_id"])
        if file is None or file.deleted or file.described["filetype"] != "quip":
            raise SlackError("canvas_not_found")
        assert arguments.get("content_type", "markdown") == "markdown"
        return {"content": file.content.decode()}

    def usergroups_list(self, _):
        return {"usergroups": list(self.user_groups.values())}

    def users_info(self, arguments):
        if arguments["user"] not in self.users:
            raise SlackError("user_not_found")
        return {"user": self.users[arguments["user"]]}

    def bots_info(self, arguments):
        return {"bot": {"id": arguments["bot"], "name": "incoming-webhook", "deleted": False}}

    def users_list(self, arguments):
        return self._page("members", [user for user in self.users.values() if user["team_id"] == TEAM], arguments)

    def users_conversations(self, arguments):
        """Alone among the lists, it leaves `is_member` out."""
        user = arguments.get("user") or BOT_USER
        joined = [channel for channel in self._listed(arguments) if user in channel.members]
        return self._page("channels", [self._info(channel, with_membership=False) for channel in joined], arguments)

    def conversations_list(self, arguments):
        return self._page("channels", map(self._info, self._listed(arguments)), arguments)

    def conversations_info(self, arguments):
        return {"channel": self._info(self._channel(arguments))}

    def conversations_members(self, arguments):
        return self._page("members", self._channel(arguments).members, arguments, key=str)

    def _messages(self, arguments):
        """Those of the channel, as they are read: a parent tells of its replies."""
        messages, replies = self._channel(arguments, joined=True).messages, defaultdict(list)
        for message in messages:
            replies[message.get("thread_ts")].append(message)
        hidden = () if _is_set(arguments, "include_all_metadata") else ("metadata",)
        for message in messages:
            shown = {name: value for name, value in message.items() if name not in hidden}
            if thread := replies.get(message["ts"]):
                latest = max(thread, key=_microseconds)["ts"]
                shown |= {"thread_ts": message["ts"], "reply_count": len(thread), "latest_reply": latest}
                repliers = list(dict.fromkeys(one.get("user") or one.get("bot_id") for one in thread))
                shown |= {"reply_users": repliers[:5], "reply_users_count": len(repliers)}
            yield shown

    def _page_between(self, messages, arguments, key):
        oldest, latest = float(arguments.get("oldest") or 0), float(arguments.get("latest") or "inf")
        ends = (oldest, latest) if _is_set(arguments, "inclusive") else ()
        within = [one for one in messages if oldest < float(one["ts"]) < latest or float(one["ts"]) in ends]
        page = self._page("messages", within, arguments, key)
        return page | {"has_more": bool(page["response_metadata"]["next_cursor"])}

    def conversations_history(self, arguments):
        top = [
            message
            for message in self._messages(arguments)
            if message.get("thread_ts") in (None, message["ts"]) or message.get("subtype") == "thread_broadcast"
        ]
        return self._page_between(top, arguments, lambda message: -_microseconds(message))

    def conversations_replies(self, arguments):
        """The parent heads every page, whatever the span of time. A reply's own `ts` gives that reply alone."""
        messages, ts = list(self._messages(arguments)), arguments["ts"]
        parent = [message for message in messages if message["ts"] == ts]
        replies = [message for message in messages if message.get("thread_ts") == ts != message["ts"]]
        if not parent and not replies:
            raise SlackError("thread_not_found")
        page = self._page_between(replies, arguments, _microseconds)
        return page | {"messages": parent + page["messages"]}

    def chat_postmessage(self, arguments):
        if (user := arguments["channel"]) in self.users:
            arguments["channel"] = self.channels.setdefault(
                f"D{user}", Channel(f"D{user}", "", "im", {user, BOT_USER})
            ).id
        channel = self._channel(arguments, joined=True)
        if channel.archived:
            raise SlackError("is_archived")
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

    def assistant_threads_setstatus(self, arguments):
        self.statuses.append((arguments["channel_id"], arguments["thread_ts"], arguments["status"]))
        return {}

    def reactions_add(self, arguments):
        self.reactions.append((arguments["timestamp"], arguments["name"]))
        return {}

    def reactions_remove(self, arguments):
        self.reactions.remove((arguments["timestamp"], arguments["name"]))
        return {}
