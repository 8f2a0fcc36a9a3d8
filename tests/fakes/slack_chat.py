"""People using Slack: their actions arrive as signed requests, as Slack sends them."""

import asyncio
import hashlib
import hmac
import itertools
import json
import re
import time
from contextlib import nullcontext
from urllib.parse import urlencode

from tests.fakes import slack_content
from tests.fakes.chat import Chat, Sent
from tests.fakes.slack import BOT_USER, MANIFEST, SCOPES, SECRET, TEAM, TOKEN, Channel

_CHANNEL_TYPES = {"public_channel": "channel", "private_channel": "group", "im": "im", "mpim": "mpim"}
_EVENT_SCOPES = {
    "app_mention": "app_mentions:read",
    "user_change": "users:read",
    "message.channels": "channels:history",
    "message.groups": "groups:history",
    "message.im": "im:history",
    "message.mpim": "mpim:history",
    "group_left": "groups:read",
    "file_change": "files:read",
    "file_deleted": "files:read",
    "pin_added": "pins:read",
    "reaction_added": "reactions:read",
    "reaction_removed": "reactions:read",
}
_EMOJI = {"👍": "+1", "🧠": "brain", "🚀": "rocket", "👀": "eyes"}


def _subscription(event):
    if event["type"] != "message":
        return event["type"]
    return "message." + {"channel": "channels", "group": "groups"}.get(event["channel_type"], event["channel_type"])


def _scope(event):
    return _EVENT_SCOPES.get(_subscription(event), "channels:read")


def signed(body, *, secret=SECRET, age=0):
    timestamp = str(int(time.time()) - age)
    signature = hmac.new(secret.encode(), f"v0:{timestamp}:{body}".encode(), hashlib.sha256).hexdigest()
    kind = "application/json" if body.startswith("{") else "application/x-www-form-urlencoded"
    return {"X-Slack-Request-Timestamp": timestamp, "X-Slack-Signature": f"v0={signature}", "Content-Type": kind}


class SlackChat(Chat):
    platform = "slack"

    def __init__(self, fake, http):
        super().__init__(fake)
        self.http = http
        self._numbers = itertools.count(1)

    @property
    def settings(self):
        return {"slack_bot_token": TOKEN, "slack_signing_secret": SECRET, "slack_api_url": f"{self.fake.url}/api/"}

    def user(self, name, *, guest=False, admin=False, outsider=False):
        user_id = f"{'W' if outsider else 'U'}{name.upper()}"
        self.fake.users[user_id] = {
            "id": user_id,
            "team_id": "T2" if outsider else TEAM,
            "name": name.lower(),
            "real_name": name,
            "is_restricted": guest,
            "is_admin": admin,
            "tz": "UTC",
        }
        return user_id

    def channel(self, name, *members, private=False, shared=False, bot=True):
        kind = "private_channel" if private else "public_channel"
        return self._add(Channel(f"C{next(self._numbers)}", name, kind, {*members, *[BOT_USER] * bot}, shared))

    def direct(self, user):
        return self._add(Channel(f"D{user}", "", "im", {user, BOT_USER}))

    def group(self, *members):
        return self._add(Channel(f"G{next(self._numbers)}", "mpdm-group-1", "mpim", {*members, BOT_USER}))

    def user_group(self, handle):
        group_id = f"S{next(self._numbers)}"
        self.fake.user_groups[group_id] = {"id": group_id, "team_id": TEAM, "name": handle.title(), "handle": handle}
        return group_id

    def _ts(self):
        return self.fake.ts(self._ago)

    def _add(self, channel):
        return self.fake.channels.setdefault(channel.id, channel).id

    @staticmethod
    def citation(item):
        return f"[#{item}]"

    def markup(self, text):
        text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        ids = {user["name"]: user["id"] for user in self.fake.users.values()} | {"bot": BOT_USER}
        text = re.sub(
            r"@(\w+)", lambda found: f"<@{ids[found[1].lower()]}>" if found[1].lower() in ids else found[0], text
        )
        channels = {channel.name: channel.id for channel in self.fake.channels.values()}
        return re.sub(
            r"#([a-z]+)", lambda found: f"<#{channels[found[1]]}|>" if found[1] in channels else found[0], text
        )

    async def request(self, body, headers=None, **signing):
        url = f"{self.server.url}/slack/events"
        async with self.http.post(
            url, data=body.encode(), headers=signed(body, **signing) | (headers or {})
        ) as response:
            await response.read()
            return response

    def envelope(self, event):
        name = _subscription(event)
        assert name in MANIFEST["settings"]["event_subscriptions"]["bot_events"], f"not subscribed to {name}"
        assert _scope(event) in SCOPES
        channel = self.fake.channels.get(str(event.get("channel")))
        shared = bool(channel and channel.shared)
        return {
            "type": "event_callback",
            "team_id": "T2" if shared else TEAM,
            "event_id": f"Ev{next(self._numbers)}",
            "authorizations": [{"team_id": TEAM, "user_id": BOT_USER, "is_bot": True}],
            "is_ext_shared_channel": shared,
            "event": {"event_ts": self._ts(), **event},
        }

    async def deliver(self, body):
        response = await self.request(json.dumps(body) if "event" in body else urlencode(body))
        assert response.status == 200

    async def over_socket(self, body):
        """In place of `deliver`, for Socket Mode."""
        kind = "events_api" if "event" in body else "interactive" if "payload" in body else "slash_commands"
        payload = json.loads(body["payload"]) if "payload" in body else body
        await self.fake.sockets[0].send_json(
            {"type": kind, "envelope_id": (name := self.fake.ts()), "payload": payload}
        )
        assert await asyncio.wait_for(self.fake.acknowledged.get(), 20) == name

    async def events(self, *events):
        """An app hears only what its installed scopes allow."""
        for event in events:
            if _scope(event) in self.fake.scopes:
                await self.deliver(self.envelope(event))

    def in_channel(self, channel, **fields):
        return {
            "type": "message",
            "channel": channel,
            "channel_type": _CHANNEL_TYPES[self.fake.channels[channel].type],
            **fields,
        }

    def write(self, user, channel, text, thread=None, *, raw="", **fields):
        """Puts a message in the channel, and returns the events that Slack sends for it. `raw` markup ends its text."""
        message = {"type": "message", "user": user, "text": self.markup(text) + raw, "ts": self._ts(), **fields}
        message |= {"thread_ts": thread} if thread else {}
        self.fake.channels[channel].messages.append(message)
        if self.fake.channels[channel].shared and "files" in message:
            message = message | {"files": list(map(slack_content.stub, message["files"]))}
        events = [self.in_channel(channel, **message)]
        if BOT_USER in message["text"] and not channel.startswith("D"):
            events.append(message | {"type": "app_mention", "channel": channel})
        return events

    async def say(self, user, channel, text, thread=None, *, wait=True, times=1, **fields):
        events = self.write(user, channel, text, thread, **fields)
        return await self.settled(Sent(events[0]["ts"], channel, thread, user), self.events(*events * times), wait)

    async def bot_says(self, channel, text, thread=None):
        return await self.say(None, channel, text, thread, bot_id="BCI", subtype="bot_message", username="CI")

    async def app_posts(self, channel, title, text, fields, thread=None, *, legacy=False):
        body = (slack_content.legacy_alert if legacy else slack_content.alert)(title, text, fields)
        return await self.say(None, channel, "", thread, **slack_content.BY_APP, **body)

    async def poll(self, channel, question, options, thread=None):
        return await self.say(
            None, channel, "", thread, **slack_content.BY_APP, **slack_content.poll(question, options)
        )

    async def paste_table(self, user, channel, text, rows, thread=None):
        return await self.say(user, channel, text, thread, attachments=[slack_content.table(rows)])

    def _repeated(self, original):
        message = self._stored(original)
        return slack_content.repeated(message, original.channel, self.fake.users.get(message["user"]))

    async def forward(self, user, channel, original, text="", thread=None):
        return await self.say(user, channel, text, thread, attachments=[self._repeated(original) | {"is_share": True}])

    async def quote(self, user, original, text):
        """Slack has no quoted reply, so people forward a message to its own conversation."""
        return await self.forward(user, original.channel, original, text, original.thread)

    async def paste_link(self, user, channel, original, text="", thread=None, *, at_once=False):
        return await self._unfurl(user, channel, text, thread, self._repeated(original), at_once)

    async def preview(self, user, channel, text, url, title, summary, thread=None):
        return await self._unfurl(user, channel, text, thread, slack_content.web_page(url, title, summary))

    async def _unfurl(self, user, channel, text, thread, attachment, at_once=False):
        """As a rule the link comes first, and its preview in a later event."""
        link = f"{' ' * bool(text)}<{attachment['from_url'].replace('&', '&amp;')}>"
        if at_once:
            return await self.say(user, channel, text, thread, raw=link, attachments=[attachment])
        sent = await self.say(user, channel, text, thread, raw=link)
        sent.posts += (await self.change(sent, attachments=[attachment])).posts
        return sent

    async def remove_preview(self, sent):
        return await self.change(sent, attachments=None)

    async def share_file(self, user, channel, name, content, text="", thread=None, *, wait=True, shape=None, **hosting):
        """`shape` is from `slack_content`, for a file that is no plain upload. `hosting` is as in `HostedFile`."""
        file = self.fake.files.add(f"F{next(self._numbers)}", name, content, **hosting)
        file.described = slack_content.upload(file, user, self.fake.url) | (shape(file) if shape else {})
        sent = await self.say(user, channel, text, thread, wait=wait, subtype="file_share", files=[file.described])
        sent.file = file
        return sent

    async def paste_snippet(self, user, channel, name, code, thread=None):
        return await self.share_file(user, channel, name, code, "", thread, shape=slack_content.snippet)

    async def send_email(self, user, channel, subject, body, thread=None):
        return await self.share_file(user, channel, subject, body, "", thread, shape=slack_content.email)

    async def share_canvas(self, user, channel, title, markdown):
        return await self.share_file(user, channel, title, markdown, shape=slack_content.canvas)

    async def edit_canvas(self, sent, markdown):
        sent.file.content = markdown.encode()
        return await self._told(sent, {"type": "file_change", "file_id": sent.file.id, "file": {"id": sent.file.id}})

    async def delete_file(self, sent, *, events=("file_deleted", "message_changed")):
        """The message stays. Of the two events that tell of it, either may be lost."""
        sent.file.deleted = True
        if "file_deleted" in events:
            await self._told(sent, {"type": "file_deleted", "file_id": sent.file.id})
        with nullcontext() if "message_changed" in events else self.undelivered():
            await self.change(sent, files=[{"id": sent.file.id, "mode": "tombstone"}])

    async def react(self, user, sent, emoji, *, remove=False):
        message, name = self._stored(sent), _EMOJI[emoji]
        slack_content.set_reaction(message, name, user, not remove)
        event = {
            "type": "reaction_removed" if remove else "reaction_added",
            "user": user,
            "reaction": name,
            "item": {"type": "message", "channel": sent.channel, "ts": sent.id},
        }
        return await self._told(sent, event | ({"item_user": message["user"]} if message["user"] else {}), user)

    async def pin(self, user, sent):
        (message := self._stored(sent))["pinned_to"] = [sent.channel]
        item = {"type": "message", "channel": sent.channel, "created_by": user, "message": message}
        return await self._told(
            sent, {"type": "pin_added", "user": user, "channel_id": sent.channel, "item": item}, user
        )

    async def _told(self, about, event, user=None):
        return await self.settled(Sent(None, about.channel, about.thread, user or about.user), self.events(event))

    def _stored(self, sent):
        return next(message for message in self.fake.channels[sent.channel].messages if message["ts"] == sent.id)

    async def change(self, sent, wait=True, **fields):
        """A field that is given as None is taken away."""
        message = self._stored(sent)
        before = dict(message)
        message.update(fields)
        for name in [name for name, value in fields.items() if value is None]:
            del message[name]
        event = self.in_channel(
            sent.channel, subtype="message_changed", ts=self._ts(), message=message, previous_message=before
        )
        return await self.settled(Sent(sent.id, sent.channel, sent.thread, sent.user), self.events(event), wait)

    async def edit(self, sent, text):
        return await self.change(
            sent, text=self.markup(text), edited={"user": sent.user, "ts": f"{int(float(self._ts()))}.000000"}
        )

    async def delete(self, sent, wait=True):
        messages = self.fake.channels[sent.channel].messages
        if any(message.get("thread_ts") == sent.id for message in messages):
            emptied = dict.fromkeys(("attachments", "blocks", "files", "reactions"))
            return await self.change(
                sent, wait, subtype="tombstone", text="This message was deleted.", user="USLACKBOT", **emptied
            )
        messages.remove(before := self._stored(sent))
        event = self.in_channel(sent.channel, subtype="message_deleted", deleted_ts=sent.id, previous_message=before)
        return await self.settled(Sent(sent.id, sent.channel, sent.thread, sent.user), self.events(event), wait)

    async def command(self, user, channel, line):
        name, _, text = line.partition(" ")
        assert name in [command["command"] for command in MANIFEST["features"]["slash_commands"]]
        body = {
            "command": name,
            "text": self.markup(text),
            "team_id": TEAM,
            "user_id": user,
            "channel_id": channel,
            "channel_name": self.fake.channels[channel].name or "directmessage",
            "trigger_id": self.fake.ts(),
            "response_url": self.fake.response_url(channel, user),
        }
        return await self.settled(Sent(None, channel, None, user), self.deliver(body))

    async def interact(self, user, channel, original=None, **payload):
        payload |= {
            "team": {"id": TEAM},
            "user": {"id": user, "team_id": TEAM},
            "channel": {"id": channel, "name": self.fake.channels[channel].name},
            "trigger_id": self.fake.ts(),
            "response_url": self.fake.response_url(channel, user, original),
        }
        return await self.settled(Sent(None, channel, None, user), self.deliver({"payload": json.dumps(payload)}))

    async def click(self, user, post, label, position=0, form=None):
        button = [button for name, button in post.buttons if name == label][position]
        container = {
            "type": "message",
            "message_ts": post.id,
            "is_ephemeral": bool(post.only_for),
            "thread_ts": post.thread,
        }
        state = {"values": {"form": {"form": {"type": "plain_text_input", "value": form}}} if form else {}}
        shown = {} if post.only_for else {"message": {"ts": post.id}}
        return await self.interact(
            user, post.channel, post, type="block_actions", actions=[button], container=container, state=state, **shown
        )

    async def shortcut(self, user, sent, name):
        callback = next(one["callback_id"] for one in MANIFEST["features"]["shortcuts"] if one["name"] == name)
        return await self.interact(
            user, sent.channel, type="message_action", callback_id=callback, message=self._stored(sent)
        )

    async def join(self, user, channel, wait=True):
        self.fake.channels[channel].members.add(user)
        event = {"type": "member_joined_channel", "user": user, "channel": channel}
        return await self.settled(Sent(None, channel, None, user), self.events(event), wait)

    async def invite_bot(self, channel):
        return await self.join(BOT_USER, channel)

    async def leave(self, user, channel):
        self.fake.channels[channel].members.remove(user)
        await self.events({"type": "member_left_channel", "user": user, "channel": channel})

    async def remove_bot(self, channel):
        self.fake.channels[channel].members.remove(BOT_USER)
        await self.events({"type": "channel_left", "channel": channel})

    async def make_private(self, channel):
        self.fake.channels[channel].type = "private_channel"
        await self.events(
            self.in_channel(channel, subtype="channel_convert_to_private", ts=self.fake.ts(), text="made private")
        )

    async def change_user(self, user, **fields):
        self.fake.users[user].update(fields)
        await self.events({"type": "user_change", "user": self.fake.users[user]})

    async def delete_channel(self, channel, told_in):
        self.fake.channels[channel].deleted = True
        await self.events({"type": "channel_deleted", "channel": channel})
        await self.settle()
