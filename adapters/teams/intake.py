"""Turns a verified activity into events in the inbox. botbuilder gives the model and the routing, and no more."""

from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

from botbuilder.core import ActivityHandler, TurnContext
from botbuilder.schema import Activity

from adapters.teams import cards, markup, membership, payloads
from adapters.teams.payloads import Conversation, Json
from bot.chat import events
from bot.chat.replies import read_button
from bot.turn.bot import Bot

ACTION_REMEMBER = "remember_this"
ACTION_HANDOFF = "hand_off"
_UNKNOWN_INVOKE = 501


class Intake(ActivityHandler):
    """Takes one activity. Everything is committed by the time `take` returns, and nothing is fetched from Teams."""

    def __init__(self, bot: Bot, tenant: str, body: Json) -> None:
        self._bot = bot
        self._body = body
        try:
            self._activity = Activity().deserialize(body)
        except Exception as error:  # the model raises classes of msrest's, which vary with its version
            raise ValueError("not an activity") from error
        conversation = self._activity.conversation
        self._where = Conversation.read(tenant, conversation.id, conversation.conversation_type)
        self._at: datetime = (self._activity.timestamp or datetime.now(UTC)).astimezone(UTC)
        self._response: tuple[int, Json | None] = 200, None

    async def take(self) -> tuple[int, Json | None]:
        """Returns the status and body to answer with."""
        await membership.note(self._bot.store, self._where, self._body)
        # A context demands an adapter, but only to send with, and nothing is ever sent through botbuilder.
        await self.on_turn(TurnContext(object(), self._activity))
        return self._response

    async def on_message_activity(self, _: Any) -> None:
        if self._activity.from_property.id != self._activity.recipient.id:
            await self._bot.receive(events.Said(message=self._message()))

    async def on_message_update_activity(self, _: Any) -> None:
        change = (self._activity.channel_data or {}).get("eventType")
        message = self._message()
        if change in ("editMessage", "undeleteMessage") and not message.unseen:
            dates = {"edited_at": self._at, "said_at": min(payloads.written_at(message.id) or self._at, self._at)}
            await self._bot.receive(
                events.Edited(message=message.model_copy(update=dates), undeleted=change != "editMessage")
            )

    async def on_message_delete_activity(self, _: Any) -> None:
        where, message_id = self._where, self._id()
        await self._bot.receive(
            events.Deleted(place=where.place, message_id=message_id, thread_id=where.thread_of(message_id), at=self._at)
        )

    async def on_conversation_update_activity(self, _: Any) -> None:
        for place in await membership.deleted_places(self._bot.store, self._where, self._body):
            await self._bot.receive(events.PlaceDeleted(place=place, at=self._at))
        if membership.bot_change(self._body) == "added":
            await self._bot.receive(events.Invited(place=self._where.place, place_kind=self._where.kind, at=self._at))

    on_installation_update = on_conversation_update_activity

    async def on_invoke_activity(self, _: Any) -> None:
        name, value = self._activity.name, self._activity.value or {}
        if name == "adaptiveCard/action":
            await self._clicked(value["action"].get("data") or {})
        elif name in ("composeExtension/submitAction", "composeExtension/fetchTask"):
            await self._chose(value)
        else:
            self._response = _UNKNOWN_INVOKE, None

    async def _clicked(self, data: Json) -> None:
        if button := read_button(str(data.get("button"))):
            # Only a card that was itself for one person proves that this tenant delivers such replies.
            click = self._action(private=data.get("private") is True, text=str(data.get(cards.FORM) or ""))
            await self._bot.receive(events.Clicked(message=click, action=button[0], arguments=button[1]))
        self._response = (
            200,
            {"statusCode": 200, "type": "application/vnd.microsoft.activity.message", "value": "On it."},
        )

    async def _chose(self, value: Json) -> None:
        if value.get("commandId") not in (ACTION_REMEMBER, ACTION_HANDOFF):
            self._response = _UNKNOWN_INVOKE, None
            return
        where, click = self._where, self._action(private=False)
        target = payloads.from_graph(where.place, where.kind, value["messagePayload"], self._app_id())
        if target is not None and where.kind == "channel":
            click = click.model_copy(update={"thread_id": target.thread})
        if value["commandId"] == ACTION_HANDOFF:
            await self._bot.receive(events.Said(message=click.model_copy(update={"text": "/handoff"})))
        else:
            # One of Teamlore's own: the person is still owed the reason.
            await self._bot.receive(
                events.Kept(message=click, target=target or click.model_copy(update={"from_bot": True}))
            )
        self._response = 200, {"task": {"type": "message", "value": "Teamlore will reply in this conversation."}}

    def _app_id(self) -> str:
        return str(self._activity.recipient.id).removeprefix("28:")

    def _id(self) -> str:
        return payloads.ref(self._where.place.tenant, self._activity.id).id

    def _author(self) -> Json:
        sender, where = self._activity.from_property, self._where
        return {
            "place": where.place,
            "place_kind": where.kind,
            "author": payloads.ref(where.place.tenant, sender.aad_object_id or sender.id),
            "author_name": sender.name,
            "said_at": self._at,
            "timezone": self._body.get("localTimezone"),
        }

    def _route(self) -> dict[str, str]:
        activity = self._activity
        route = {"conversation": activity.conversation.id, "recipient": activity.from_property.id}
        return route | ({"card": activity.reply_to_id} if activity.type == "invoke" and activity.reply_to_id else {})

    def _action(self, *, private: bool, text: str = "") -> events.Message:
        return events.Message(
            **self._author(),
            id=f"invoke/{self._activity.id or uuid4()}",
            thread_id=self._where.thread_id,
            text=text,
            to_bot=True,
            unseen=True,
            private_route=private and self._where.kind != "direct",
            route=self._route(),
        )

    def _message(self) -> events.Message:
        activity, where = self._activity, self._where
        # botbuilder drops an entity's fields, so mentions are read from the body itself.
        entities = [entity for entity in self._body.get("entities") or () if entity.get("type") == "mention"]
        mentioned = payloads.mentioned_in(entities, activity.recipient.id)
        # Only the HTML copy shows what is a quote or code.
        copies = [one.content for one in activity.attachments or () if one.content_type == "text/html" and one.content]
        text, mentions = markup.to_plain(copies[0] if copies else activity.text or "", mentioned, is_html=bool(copies))
        targeted = self._body["recipient"].get("isTargeted") is True and where.kind != "direct"
        from_bot = activity.from_property.role == "bot" or activity.from_property.id.startswith("28:")
        return events.Message(
            **self._author(),
            id=self._id(),
            thread_id=where.thread_of(self._id()),
            text=text,
            mentions=mentions,
            to_bot=not from_bot and (targeted or where.kind == "direct" or any(who.is_bot for who in mentioned)),
            from_bot=from_bot,
            unseen=targeted,
            private_route=targeted,
            route=self._route(),
        )
