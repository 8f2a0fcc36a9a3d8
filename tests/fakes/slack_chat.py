"""People using Slack: their actions arrive as signed requests, as Slack sends them."""

import hashlib
import hmac
import itertools
import json
import re
import time
from urllib.parse import urlencode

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
}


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
        name = event["type"]
        if name == "message":
            name += "." + {"channel": "channels", "group": "groups"}.get(event["channel_type"], event["channel_type"])
        assert name in MANIFEST["settings"]["event_subscriptions"]["bot_events"], f"not subscribed to {name}"
        assert _EVENT_SCOPES.get(name, "channels:read") in SCOPES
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

    async def events(self, *events):
        for event in events:
            await self.deliver(self.envelope(event))

    def in_channel(self, channel, **fields):
        return {
            "type": "message",
            "channel": channel,
            "channel_type": _CHANNEL_TYPES[self.fake.channels[channel].type],
            **fields,
        }

    def write(self, user, channel, text, thread=None, **fields):
        """Puts a message in the channel, and returns the events that Slack sends for it."""
        message = {"type": "message", "user": user, "text": self.markup(text), "ts": self._ts(), **fields}
        message |= {"thread_ts": thread} if thread else {}
        self.fake.channels[channel].messages.append(message)
        events = [self.in_channel(channel, **message)]
        if BOT_USER in message["text"] and not channel.startswith("D"):
            events.append(message | {"type": "app_mention", "channel": channel})
        return events

    async def say(self, user, channel, text, thread=None, *, wait=True, times=1, **fields):
        events = self.write(user, channel, text, thread, **fields)
        return await self.settled(Sent(events[0]["ts"], channel, thread, user), self.events(*events * times), wait)

    async def bot_says(self, channel, text, thread=None):
        return await self.say(None, channel, text, thread, bot_id="BCI", subtype="bot_message", username="CI")

    def _stored(self, sent):
        return next(message for message in self.fake.channels[sent.channel].messages if message["ts"] == sent.id)

    async def change(self, sent, wait=True, **fields):
        message = self._stored(sent)
        before = dict(message)
        message.update(fields)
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
            return await self.change(
                sent, wait, subtype="tombstone", text="This message was deleted.", user="USLACKBOT"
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
