"""People using Teams: their actions arrive as signed activities, as the Bot Framework sends them."""

import html
import itertools
import re
from uuid import uuid4

from tests.fakes import teams_content
from tests.fakes.chat import Chat, Sent
from tests.fakes.teams import APP_ID, BOT, MANIFEST, PASSWORD, TENANT, Conversation, now
from tests.fakes.teams_content import NOTHING

_REACTION_IDS = {"👍": "like", "🧠": "1f9e0_brain"}


class TeamsChat(Chat):
    platform = "teams"

    def __init__(self, fake, http):
        super().__init__(fake)
        self.http = http
        self._numbers = itertools.count(1)
        self._extras = {}

    @property
    def settings(self):
        return {
            "teams_app_id": APP_ID,
            "teams_app_password": PASSWORD,
            "teams_tenant_id": TENANT,
            "teams_login_url": self.fake.login_url,
            "teams_openid_url": f"{self.fake.url}/openid",
            "teams_graph_url": f"{self.fake.url}/graph",
        }

    def user(self, name, *, guest=False, outsider=False):
        aad = f"aad-{name.lower()}"
        self.fake.users[aad] = {
            "id": f"29:{aad}",
            "aadObjectId": aad,
            "name": name,
            "userPrincipalName": f"{name}_x.example#EXT#@acme.example" if guest else f"{name}@acme.example",
            "tenantId": "other" if outsider else TENANT,
            "userRole": "guest" if guest else "user",
        }
        return aad

    def channel(self, name, *members, private=False, shared=False, team=None):
        """A guest would see every standard channel of their team, so a channel with one gets a team of its own."""
        with_guest = any(self.fake.users[one]["userRole"] == "guest" for one in members)
        team_id = f"19:{team or (name if with_guest else 'acme')}-team@thread.tacv2"
        self.fake.teams[team_id].update(() if shared else members)
        kind = "shared" if shared else "private" if private else "standard"
        return self._add(Conversation(f"19:c{next(self._numbers)}@thread.tacv2", kind, set(members), team_id, name))

    def direct(self, user):
        return self._add(Conversation(f"a:{user}", "personal", {user}))

    def group(self, *members):
        return self._add(Conversation(f"19:g{next(self._numbers)}@thread.v2", "groupChat", set(members)))

    def _add(self, conversation):
        return self.fake.conversations.setdefault(conversation.id, conversation).id

    @staticmethod
    def citation(_):
        """Teams numbers citations within a message."""
        return "[1]"

    def activity(self, user, channel, thread=None, **fields):
        conversation = self.fake.conversations[channel]
        in_team = {"team": {"id": conversation.team}, "channel": {"id": channel}} if conversation.team else {}
        sender = (
            {"id": f"29:{user}", "aadObjectId": user, "name": self.fake.users[user]["name"]}
            if user
            else {"id": "28:ci", "name": "CI"}
        )
        return {
            "type": "message",
            "id": f"f:{self.fake.message_id()}",
            "timestamp": now(self._ago),
            "localTimezone": "UTC",
            "serviceUrl": f"{self.fake.url}/",
            "channelId": "msteams",
            "from": sender,
            "recipient": {"id": BOT, "name": "Teamlore"},
            "conversation": {
                "id": f"{channel};messageid={thread}" if thread and conversation.team else channel,
                "conversationType": "channel" if conversation.team else conversation.type,
                "tenantId": TENANT,
            },
            **fields,
            "channelData": {"tenant": {"id": TENANT}, **in_team, **fields.get("channelData", {})},
        }

    def content(self, text, extra=NOTHING):
        """The text, its HTML copy and its mentions; and the same as Graph has it."""
        known = {user["name"].lower(): {"id": user["id"], "name": user["name"]} for user in self.fake.users.values()}
        known |= {"bot": {"id": BOT, "name": "Teamlore"}}
        mentioned = []

        def mention(found):
            if found[1].lower() not in known:
                return found[0]
            mentioned.append(known[found[1].lower()])
            return f"<at>{mentioned[-1]['name']}</at>"

        marked = re.sub(r"@(\w+)", mention, html.escape(text, quote=False))
        paragraphs = "\n".join(f"<p>{line or '&nbsp;'}</p>" for line in marked.split("\n"))
        spans = paragraphs.replace("<at>", '<span itemscope="" itemtype="http://schema.skype.com/Mention">').replace(
            "</at>", "</span>"
        )
        entities = [{"type": "mention", "mentioned": who, "text": f"<at>{who['name']}</at>"} for who in mentioned]
        in_graph = [
            {
                "mentionText": who["name"],
                "mentioned": {"application" if who["id"] == BOT else "user": {"id": who["id"][3:]}},
            }
            for who in mentioned
        ]
        return extra.added_to(
            {"text": marked, "attachments": [{"contentType": "text/html", "content": spans}], "entities": entities},
            {"body": {"contentType": "html", "content": paragraphs}, "mentions": in_graph},
        )

    async def request(self, activity, token=None, headers=None):
        token = self.fake.sign() if token is None and self.fake.signed else token
        headers = ({"Authorization": f"Bearer {token}"} if token else {}) | (headers or {})
        async with self.http.post(f"{self.server.url}/api/messages", json=activity, headers=headers) as response:
            await response.read()
            return response

    async def deliver(self, *activities):
        for activity in activities:
            response = await self.request(activity)
            assert response.status == 200, await response.text()
            if activity.get("name") == "adaptiveCard/action":
                assert (await response.json())["statusCode"] == 200

    def write(self, user, channel, text, thread=None, *, extra=NOTHING, **fields):
        """Puts a message in the conversation, and returns the activity that Teams would send for it."""
        message_id, (content, in_graph) = self.fake.message_id(self._ago), self.content(text, extra)
        self._extras[message_id] = extra
        activity = self.activity(user, channel, thread or message_id, id=message_id, **content | fields)
        sender = (
            {"user": {"id": user, "displayName": activity["from"]["name"]}} if user else {"application": {"id": "ci"}}
        )
        self.fake.conversations[channel].keep(message_id, thread, activity["timestamp"], **in_graph, **{"from": sender})
        return activity

    async def say(self, user, channel, text, thread=None, *, wait=True, times=1, **fields):
        activity = self.write(user, channel, text, thread, **fields)
        return await self.settled(Sent(activity["id"], channel, thread, user), self.deliver(*[activity] * times), wait)

    async def bot_says(self, channel, text, thread=None):
        return await self.say(None, channel, text, thread)

    async def app_posts(self, channel, title, text, fields, thread=None, *, legacy=False):
        card = (teams_content.legacy_alert if legacy else teams_content.alert)(title, text, fields)
        return await self.say(None, channel, "", thread, extra=card)

    async def poll(self, channel, question, options, thread=None):
        return await self.say(None, channel, "", thread, extra=teams_content.poll(question, options))

    async def paste_table(self, user, channel, text, rows, thread=None):
        return await self.say(user, channel, text, thread, extra=teams_content.table(rows))

    async def paste_snippet(self, user, channel, _name, code, thread=None):
        return await self.say(user, channel, "", thread, extra=teams_content.code_block(code))

    async def post_with_subject(self, user, channel, subject, text):
        return await self.say(user, channel, text, extra=teams_content.Extra(subject=subject))

    async def forward(self, user, channel, original, text="", thread=None):
        forwarded = teams_content.forward(self._stored(original), original.channel)
        return await self.say(user, channel, text, thread, extra=forwarded)

    async def quote(self, user, original, text):
        """In a channel, the reply is in the original's thread."""
        thread = (original.thread or original.id) if self.fake.conversations[original.channel].team else None
        return await self.say(user, original.channel, text, thread, extra=teams_content.quote(self._stored(original)))

    async def share_file(self, user, channel, name, content, text="", thread=None, *, wait=True, **hosting):
        """Its bytes reach a bot only in a 1:1 chat, and only if the app asks for them."""
        file = self.fake.files.add(str(uuid4()), name, content, **hosting)
        is_given = self.fake.conversations[channel].type == "personal" and MANIFEST["bots"][0]["supportsFiles"]
        extra = teams_content.file(file, self.fake.url, with_download=is_given)
        sent = await self.say(user, channel, text, thread, wait=wait, extra=extra)
        sent.file = file
        return sent

    async def delete_file(self, sent):
        """It is deleted in OneDrive or SharePoint, and no bot is told."""
        sent.file.deleted = True

    async def react(self, user, sent, emoji, *, remove=False):
        message, at = self._stored(sent), now(self._ago)
        teams_content.set_reaction(message, emoji, user, None if remove else at)
        message["lastModifiedDateTime"] = at
        change = {"reactionsRemoved" if remove else "reactionsAdded": [{"type": _REACTION_IDS[emoji]}]}
        activity = self.activity(
            user, sent.channel, sent.thread or sent.id, type="messageReaction", replyToId=sent.id, **change
        )
        is_told = self.fake.tells_all_reactions or message["from"].get("application", {}).get("id") == APP_ID
        return await self.settled(Sent(None, sent.channel, sent.thread, user), self.deliver(*[activity] * is_told))

    def _stored(self, sent):
        return next(message for message in self.fake.conversations[sent.channel].messages if message["id"] == sent.id)

    async def _change(self, sent, kind, event_type, wait=True, **fields):
        activity = self.activity(
            sent.user,
            sent.channel,
            sent.thread or sent.id,
            type=kind,
            id=sent.id,
            channelData={"eventType": event_type},
            **fields,
        )
        return await self.settled(Sent(sent.id, sent.channel, sent.thread, sent.user), self.deliver(activity), wait)

    async def edit(self, sent, text, event_type="editMessage"):
        content, in_graph = self.content(text, self._extras.get(sent.id, NOTHING))
        at = now(self._ago)
        self._stored(sent).update(in_graph, lastEditedDateTime=at, lastModifiedDateTime=at, deletedDateTime=None)
        return await self._change(sent, "messageUpdate", event_type, **content)

    async def delete(self, sent, wait=True):
        at = now(self._ago)
        emptied = {"body": {"content": ""}, "subject": None, "mentions": [], "attachments": [], "reactions": []}
        self._stored(sent).update(emptied, deletedDateTime=at, lastModifiedDateTime=at)
        return await self._change(sent, "messageDelete", "softDeleteMessage", wait)

    async def command(self, user, channel, line):
        if self.fake.conversations[channel].type == "personal":
            return await self.say(user, channel, line)
        activity = self.activity(user, channel, id=self.fake.message_id(), **self.content(line)[0])
        activity["recipient"]["isTargeted"] = True
        return await self.settled(Sent(None, channel, None, user), self.deliver(activity))

    async def click(self, user, post, label, position=0, **typed):
        action = [action for name, action in post.buttons if name == label][position]
        value = {"action": action | {"data": action["data"] | typed}, "trigger": "manual"}
        activity = self.activity(user, post.channel, post.thread or (None if post.only_for else post.id), type="invoke")
        activity |= {"name": "adaptiveCard/action", "replyToId": post.id, "value": value}
        return await self.settled(Sent(None, post.channel, None, user), self.deliver(activity))

    async def shortcut(self, user, sent, name):
        command = next(one["id"] for one in MANIFEST["composeExtensions"][0]["commands"] if one["title"] == name)
        value = {"commandId": command, "commandContext": "message", "messagePayload": self._stored(sent)}
        activity = self.activity(
            user, sent.channel, sent.thread or sent.id, type="invoke", name="composeExtension/submitAction", value=value
        )
        return await self.settled(Sent(None, sent.channel, None, user), self.deliver(activity))

    async def _members_changed(self, channel, name, member, wait=True):
        activity = self.activity(None, channel, type="conversationUpdate", **{name: [member]})
        return await self.settled(Sent(None, channel, None, None), self.deliver(activity), wait)

    def _roster(self, channel):
        conversation = self.fake.conversations[channel]
        return self.fake.teams[conversation.team] if conversation.type == "standard" else conversation.members

    async def join(self, user, channel, wait=True):
        self._roster(channel).add(user)
        return await self._members_changed(channel, "membersAdded", {"id": f"29:{user}", "aadObjectId": user}, wait)

    async def leave(self, user, channel):
        self._roster(channel).remove(user)
        await self._members_changed(channel, "membersRemoved", {"id": f"29:{user}", "aadObjectId": user})

    async def invite_bot(self, channel):
        self.fake.uninstalled.discard(self.fake.conversations[channel].installed_in)
        await self.deliver(self.activity(None, channel, type="installationUpdate", action="add-upgrade"))
        return await self._members_changed(channel, "membersAdded", {"id": BOT})

    async def remove_bot(self, channel):
        self.fake.uninstalled.add(self.fake.conversations[channel].installed_in)
        await self.deliver(self.activity(None, channel, type="installationUpdate", action="remove"))

    async def delete_channel(self, channel, told_in):
        self.fake.conversations[channel].deleted = True
        about = {"eventType": "channelDeleted", "channel": {"id": channel}}
        await self.deliver(self.activity(None, told_in, type="conversationUpdate", channelData=about))
        await self.settle()
