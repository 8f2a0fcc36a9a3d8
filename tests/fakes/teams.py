"""Microsoft's side of Teams: signing keys, the token endpoint, the Bot Connector, Graph and OneDrive."""

import asyncio
import json
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from importlib import resources

import jwt
from aiohttp import web
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.fakes import teams_cards
from tests.fakes.chat import Post
from tests.fakes.files import FileHost
from tests.fakes.limits import Outages
from tests.fakes.teams_graph import Graph, failure

APP_ID, PASSWORD = "11111111-2222-3333-4444-555555555555", "client-secret"
TENANT, BOT = "aaaaaaaa-0000-0000-0000-000000000001", f"28:{APP_ID}"
KEYS = {name: rsa.generate_private_key(65537, 2048) for name in ("first", "second", "stranger")}
DOMAIN = "acme.onmicrosoft.com"
MANIFEST = json.loads((resources.files("manifest") / "teams" / "manifest.json").read_text())
DOWNLOAD_KEY = "brief-leave"
_LIMITS = ((7, 1), (8, 2), (60, 30))


@dataclass
class Conversation:
    id: str
    # standard, private, shared, groupChat or personal.
    type: str
    members: set
    team: str | None = None
    name: str | None = None
    messages: list = field(default_factory=list)
    deleted: bool = False

    @property
    def installed_in(self):
        """The app is added to a team for all its standard channels, and to anything else by itself."""
        return self.team if self.type == "standard" else self.id

    def keep(self, message_id, thread, at, **content):
        """Adds a message, as Graph has it."""
        dates = {"createdDateTime": at, "lastModifiedDateTime": at, "lastEditedDateTime": None, "deletedDateTime": None}
        plain = {"messageType": "message", "subject": None, "attachments": [], "reactions": []}
        self.messages.append({"id": message_id, "replyToId": thread, **plain, **dates, **content})


def now(ago=timedelta()):
    return (datetime.now(UTC) - ago).strftime("%Y-%m-%dT%H:%M:%S.%f0Z")


class FakeTeams:
    def __init__(self):
        self.url = self.login_url = None
        self.published = {"first": ["msteams"]}
        self.users = {}
        self.teams = defaultdict(set)
        self.conversations = {}
        self.posts = []
        self.typing = []
        self.calls = Counter()
        self.violations = []
        # By handler: an HTTP status, "drop" (after accepting) or "lose" (before).
        self.faults = defaultdict(list)
        self.outages = Outages()
        self.files = FileHost(self.outages)
        # A bot is documented to hear only of reactions to its own messages.
        self.tells_all_reactions = False
        # The documented list has no types. The first release needs them.
        self.tells_channel_types = False
        # The ids of the teams, chats and private channels that the app was removed from.
        self.uninstalled = set()
        # A token that was given before the secret was revoked works until it runs out.
        self.secret_revoked = False
        self.token_seconds = 3600
        # What the teams have granted. Leave to read messages is by `graph_allowed`.
        self.permissions = {one["name"] for one in MANIFEST["authorization"]["permissions"]["resourceSpecific"]}
        self.graph_allowed = False
        self.graph_lists = Graph()
        self.targeted_allowed = True
        self.signed = True
        self.enforce_rate = True
        self.gates = defaultdict(asyncio.Event)
        self._post_times = defaultdict(list)
        self._last_id = 0
        self.app, self.login = web.Application(), web.Application()
        messages = "/graph/teams/{group}/channels/{id}/messages"
        for method, route, handler in (
            ("GET", "/openid", self.openid),
            ("GET", "/keys", self.keys),
            ("POST", "/v3/conversations", self.open_chat),
            ("POST", "/v3/conversations/{id}/activities", self.post),
            ("PUT", "/v3/conversations/{id}/activities/{activity}", self.update),
            ("GET", "/v3/conversations/{id}/pagedmembers", self.roster),
            ("GET", "/v3/conversations/{id}/members/{member}", self.member),
            ("GET", "/v3/teams/{team}", self.team),
            ("GET", "/v3/teams/{team}/conversations", self.channels),
            ("GET", "/graph/teams/{group}/channels/{id}", self.channel_settings),
            ("GET", "/graph/teams/{group}/channels/{id}/allMembers", self.channel_members),
            ("GET", messages, self.graph),
            ("GET", messages + "/{root}", self.graph),
            ("GET", messages + "/{root}/replies", self.graph),
            ("GET", messages + "/{root}/replies/{reply}", self.graph),
            ("GET", "/graph/chats/{id}/messages", self.graph),
            ("GET", "/graph/chats/{id}/messages/{root}", self.graph),
        ):
            self.app.router.add_route(method, route, self._guarded(handler))
        self.app.add_routes([web.get("/download/{id}", self._download), web.get("/sites/{path:.+}", self._open)])
        self.login.router.add_get("/{tenant}/v2.0/.well-known/openid-configuration", self._guarded(self.discovery))
        self.login.router.add_post(f"/{TENANT}/oauth2/v2.0/token", self._guarded(self.token))

    def message_id(self, ago=timedelta()):
        self._last_id = max(self._last_id + 1, time.time_ns() // 10**6)
        return str(self._last_id - ago // timedelta(milliseconds=1))

    def sign(self, key="first", kid=None, **claims):
        standard = {"iss": "https://api.botframework.com", "aud": APP_ID, "exp": int(time.time()) + 600}
        claims = {name: value for name, value in (standard | {"serviceurl": f"{self.url}/"} | claims).items() if value}
        return jwt.encode(claims, KEYS[key], "RS256", {"kid": kid or key})

    def _guarded(self, handler):
        name = handler.__name__

        async def guarded(request):
            typing = name == "post" and (await request.json())["type"] == "typing"
            self.calls[name] += 1
            if name in self.gates:
                await self.gates[name].wait()
            scope = {"v3": "https://api.botframework.com", "graph": "https://graph.microsoft.com"}.get(
                request.path.split("/")[1]
            )
            if scope and request.headers.get("Authorization") != (
                f"Bearer for {scope}/.default" if self.signed else None
            ):
                self.violations.append(f"{name} with the wrong token")
                raise web.HTTPUnauthorized
            fault = self.faults[name].pop(0) if self.faults[name] and not typing else None
            first_page = not request.query.keys() & {"$skiptoken", "continuationToken"}
            fault = fault or self.outages.fault(name, first_page=first_page)
            if isinstance(fault, int):
                return web.json_response(
                    {"error": {"code": "ServiceError"}}, status=fault, headers={"Retry-After": "1"}
                )
            result = {} if fault == "lose" else await handler(request)
            if fault is not None:
                request.transport.abort()
            return web.json_response(result)

        return guarded

    async def _download(self, request):
        """The address holds its own credential."""
        if "Authorization" in request.headers:
            self.violations.append("a token was sent to a download address")
        if request.query.get("tempauth") != DOWNLOAD_KEY:
            raise web.HTTPUnauthorized
        return await self.files.send(request)

    async def _open(self, _):
        self.violations.append("a file's link, which is for people who are signed in, was fetched")
        raise web.HTTPUnauthorized

    async def openid(self, _):
        return {"issuer": "https://api.botframework.com", "jwks_uri": f"{self.url}/keys"}

    async def keys(self, _):
        return {
            "keys": [
                jwt.algorithms.RSAAlgorithm.to_jwk(KEYS[name].public_key(), as_dict=True)
                | {"kid": name, "endorsements": channels}
                for name, channels in self.published.items()
            ]
        }

    async def discovery(self, request):
        if request.match_info["tenant"] not in (TENANT, DOMAIN):
            raise web.HTTPBadRequest(text='{"error": "invalid_tenant", "error_codes": [90002]}')
        base = f"{self.login_url}/{TENANT}"
        return {
            "issuer": f"{base}/v2.0",
            "authorization_endpoint": f"{base}/authorize",
            "token_endpoint": f"{base}/oauth2/v2.0/token",
        }

    async def token(self, request):
        form = await request.post()
        given = form["grant_type"], form["client_id"], form["client_secret"]
        if given != ("client_credentials", APP_ID, PASSWORD) or self.secret_revoked:
            code = 700016 if form["client_id"] != APP_ID else 7000215
            raise web.HTTPUnauthorized(text=json.dumps({"error": "invalid_client", "error_codes": [code]}))
        return {"token_type": "Bearer", "expires_in": self.token_seconds, "access_token": f"for {form['scope']}"}

    def _check_installed(self, where):
        if where in self.uninstalled:
            raise failure(web.HTTPForbidden, "BotNotInConversationRoster")

    def _conversation(self, conversation_id):
        conversation = self.conversations[conversation_id]
        self._check_installed(conversation.installed_in)
        if conversation.deleted:
            raise failure(web.HTTPNotFound, "ConversationNotFound")
        return conversation

    def _members(self, request):
        conversation_id = request.match_info["id"]
        if ";" in conversation_id:
            raise web.HTTPBadRequest
        if conversation_id in self.teams:
            self._check_installed(conversation_id)
            return self.teams[conversation_id]
        conversation = self._conversation(conversation_id)
        return self.teams[conversation.team] if conversation.type == "standard" else conversation.members

    async def roster(self, request):
        members = sorted(self._members(request))
        if getattr(self.conversations.get(request.match_info["id"]), "type", None) == "shared":
            raise web.HTTPForbidden
        start = int(request.query.get("continuationToken", 0))
        page = [
            {"objectId" if name == "aadObjectId" else name: value for name, value in self.users[one].items()}
            for one in members
        ]
        return {
            "members": page[start : start + 2],
            "continuationToken": str(start + 2) if members[start + 2 :] else None,
        }

    async def member(self, request):
        for one in self._members(request):
            if request.match_info["member"] in (one, self.users[one]["id"]):
                return self.users[one]
        raise web.HTTPNotFound

    async def open_chat(self, request):
        """With someone who has the app, or is in a team that has it."""
        body = await request.json()
        user = next((one for one, known in self.users.items() if [{"id": known["id"]}] == body["members"]), None)
        if user is None or body.get("isGroup") or body.get("tenantId") != TENANT:
            raise failure(web.HTTPBadRequest, "BadArgument")
        teams = [team for team, members in self.teams.items() if user in members and team not in self.uninstalled]
        if not teams and f"a:{user}" not in self.conversations:
            raise failure(web.HTTPForbidden, "ForbiddenOperationException")
        return {"id": self.conversations.setdefault(f"a:{user}", Conversation(f"a:{user}", "personal", {user})).id}

    async def team(self, request):
        self._check_installed(request.match_info["team"])
        return {"id": request.match_info["team"], "aadGroupId": "group-1"}

    async def channels(self, request):
        self._check_installed(team := request.match_info["team"])
        found = [one for one in self.conversations.values() if one.team == team and not one.deleted]
        extra = ("type",) * self.tells_channel_types
        return {"conversations": [{name: getattr(one, name) for name in ("id", "name", *extra)} for one in found]}

    def _in_graph(self, request, permission):
        channel = self.conversations[request.match_info["id"]]
        if permission not in self.permissions or channel.team in self.uninstalled:
            raise failure(web.HTTPForbidden, "Forbidden")
        if channel.deleted:
            raise failure(web.HTTPNotFound, "NotFound")
        return channel

    async def channel_settings(self, request):
        channel = self._in_graph(request, "ChannelSettings.Read.Group")
        return {"id": channel.id, "membershipType": "unknownFutureValue" if channel.type == "shared" else channel.type}

    async def channel_members(self, request):
        self._in_graph(request, "ChannelMember.Read.Group")
        start, members = int(request.query.get("$skiptoken", 0)), sorted(self._members(request))
        more = (
            {"@odata.nextLink": str(request.url.update_query({"$skiptoken": start + 2}))}
            if members[start + 2 :]
            else {}
        )
        return {"value": [{"id": f"opaque-{one}", "userId": one} for one in members[start : start + 2]], **more}

    async def graph(self, request):
        """Leave to read comes with the app's installation, and goes with it. A 1:1 chat has another id in Graph."""
        conversation = self.conversations[request.match_info["id"]]
        if not self.graph_allowed or conversation.installed_in in self.uninstalled:
            raise failure(web.HTTPForbidden, "Forbidden")
        if conversation.deleted or conversation.type == "personal":
            raise failure(web.HTTPNotFound, "NotFound")
        return self.graph_lists.read(request, conversation)

    async def _read(self, request):
        activity = await request.json()
        place, _, thread = request.match_info["id"].partition(";messageid=")
        conversation = self._conversation(place)
        times = self._post_times[place]
        if self.enforce_rate and any(len(times) >= n and time.monotonic() - times[-n] < span for n, span in _LIMITS):
            self.calls["rate limited"] += 1
            raise web.HTTPTooManyRequests(headers={"Retry-After": "1"})
        times.append(time.monotonic())
        if len(json.dumps(activity, ensure_ascii=False).encode("utf-16-le")) > 40_000:
            self.violations.append("too large")
            raise web.HTTPRequestEntityTooLarge(40_000, 0)
        if thread and conversation.team is None:
            self.violations.append("a thread in a chat")
        post = Post(place, thread or None, "", raw=activity)
        if request.query.get("isTargetedActivity") == "true":
            if not self.targeted_allowed or conversation.type == "personal":
                raise web.HTTPForbidden
            post.only_for = activity["recipient"]["id"].removeprefix("29:")
        for attachment in activity.get("attachments", ()):
            card = attachment["content"]
            assert (card["version"], activity.get("text")) == ("1.5", None)
            teams_cards.read(card["body"], post, self.violations)
            mentions = [one for one in card["msteams"].get("entities", ()) if one["text"] in json.dumps(card["body"])]
            post.pings += [one["mentioned"]["id"] for one in mentions]
        post.pings += [one["mentioned"]["id"] for one in activity.get("entities", ()) if one["type"] == "mention"]
        return post

    async def post(self, request):
        post = await self._read(request)
        if post.raw["type"] == "typing":
            self.typing.append((post.channel, post.thread))
            return {}
        post.id = self.message_id()
        self.posts.append(post)
        if post.only_for is None:
            own = {"from": {"application": {"id": APP_ID}}, "body": {"contentType": "text", "content": post.text}}
            self.conversations[post.channel].keep(post.id, post.thread, now(), **own)
        return {"id": post.id}

    async def update(self, request):
        post = await self._read(request)
        original = next(one for one in self.posts if one.id == request.match_info["activity"])
        original.rewrite(post)
        post.id = original.id
        self.posts.append(post)
        return {"id": post.id}
