"""Turns a verified activity into events in the inbox. botbuilder gives the routing, and no more."""

from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

from botbuilder.core import ActivityHandler, TurnContext
from botbuilder.schema import Activity

from adapters.teams import markup, membership, payloads, shapes
from adapters.teams.payloads import Conversation, Json
from bot.chat import events
from bot.chat.replies import read_button
from bot.turn.bot import Bot

_UNKNOWN_INVOKE = 501


class Intake(ActivityHandler):
    """Takes one activity. Everything is committed by the time `take` returns, and nothing is fetched from Teams."""

    def __init__(self, bot: Bot, tenant: str, activity: shapes.Activity) -> None:
        self._bot = bot
        self._activity = activity
        self._where = Conversation.read(tenant, activity.conversation.id, activity.conversation.conversation_type)
        self._at = (activity.timestamp if isinstance(activity, shapes.Dated) else None) or datetime.now(UTC)
        self._response: tuple[int, Json | None] = 200, None

    async def take(self) -> tuple[int, Json | None]:
        """Returns the status and body to answer with."""
        await membership.note(self._bot.store, self._where, self._activity)
        # A context demands an adapter, but only to send with, and nothing is ever sent through botbuilder.
        # It routes by the type alone, which has also decided the activity's shape.
        await self.on_turn(TurnContext(object(), Activity(type=self._activity.type)))
        return self._response

    async def on_message_activity(self, _: Any) -> None:
        assert isinstance(self._activity, shapes.Message)
        if self._activity.sender.id != self._activity.recipient.id:
            await self._bot.receive(events.Said(message=self._message(self._activity)))

    async def on_message_update_activity(self, _: Any) -> None:
        assert isinstance(self._activity, shapes.Message)
        change, message = self._activity.event_type, self._message(self._activity)
        if change in ("editMessage", "undeleteMessage") and not message.unseen:
            dates = {"edited_at": self._at, "said_at": min(payloads.written_at(message.id) or self._at, self._at)}
            await self._bot.receive(
                events.Edited(message=message.model_copy(update=dates), undeleted=change != "editMessage")
            )

    async def on_message_delete_activity(self, _: Any) -> None:
        assert isinstance(self._activity, shapes.MessageDeleted)
        where, message_id = self._where, self._activity.id
        await self._bot.receive(
            events.Deleted(place=where.place, message_id=message_id, thread_id=where.thread_of(message_id), at=self._at)
        )

    async def on_conversation_update_activity(self, _: Any) -> None:
        assert isinstance(self._activity, shapes.Change)
        for place in await membership.deleted_places(self._bot.store, self._where, self._activity):
            await self._bot.receive(events.PlaceDeleted(place=place, at=self._at))
        if membership.bot_change(self._activity) == "added":
            await self._bot.receive(events.Invited(place=self._where.place, place_kind=self._where.kind, at=self._at))

    on_installation_update = on_conversation_update_activity

    async def on_invoke_activity(self, _: Any) -> None:
        match self._activity:
            case shapes.Click():
                await self._clicked(self._activity)
            case shapes.MessageAction():
                await self._chose(self._activity)
            case _:
                self._response = _UNKNOWN_INVOKE, None

    async def _clicked(self, activity: shapes.Click) -> None:
        data = activity.action.data or shapes.CardData()
        if button := read_button(data.button or ""):
            # Only a card that was itself for one person proves that this tenant delivers such replies.
            click = self._action(activity, private=data.private, text=data.typed or "")
            await self._bot.receive(events.Clicked(message=click, action=button[0], arguments=button[1]))
        self._response = (
            200,
            {"statusCode": 200, "type": "application/vnd.microsoft.activity.message", "value": "On it."},
        )

    async def _chose(self, activity: shapes.MessageAction) -> None:
        where, click = self._where, self._action(activity, private=False)
        app_id = activity.recipient.id.removeprefix("28:")
        target = payloads.from_graph(where.place, where.kind, activity.message, app_id)
        if target is not None and where.kind == "channel":
            click = click.model_copy(update={"thread_id": target.thread})
        if activity.command_id == shapes.ACTION_HANDOFF:
            await self._bot.receive(events.Said(message=click.model_copy(update={"text": "/handoff"})))
        else:
            # One of Teamlore's own: the person is still owed the reason.
            await self._bot.receive(
                events.Kept(message=click, target=target or click.model_copy(update={"from_bot": True}))
            )
        self._response = 200, {"task": {"type": "message", "value": "Teamlore will reply in this conversation."}}

    def _author(self, activity: shapes.Authored) -> Json:
        sender, where = activity.sender, self._where
        return {
            "place": where.place,
            "place_kind": where.kind,
            "author": payloads.ref(where.place.tenant, sender.aad_object_id or sender.id),
            "author_name": sender.name,
            "said_at": self._at,
            "timezone": activity.local_timezone,
        }

    def _action(self, activity: shapes.Invoke, *, private: bool, text: str = "") -> events.Message:
        return events.Message(
            **self._author(activity),
            id=f"invoke/{activity.id or uuid4()}",
            thread_id=self._where.thread_id,
            text=text,
            to_bot=True,
            unseen=True,
            private_route=private and self._where.kind != "direct",
            route=_route(activity) | ({"card": activity.reply_to_id} if activity.reply_to_id else {}),
        )

    def _message(self, activity: shapes.Message) -> events.Message:
        where = self._where
        mentioned = payloads.mentioned_in(activity)
        # Only the HTML copy shows what is a quote or code.
        copies = [one.content for one in activity.attachments if one.content_type == "text/html" and one.content]
        text, mentions = markup.to_plain(copies[0] if copies else activity.text or "", mentioned, is_html=bool(copies))
        targeted = activity.recipient.is_targeted and where.kind != "direct"
        from_bot = activity.sender.role == "bot" or activity.sender.id.startswith("28:")
        return events.Message(
            **self._author(activity),
            id=activity.id,
            thread_id=where.thread_of(activity.id),
            text=text,
            mentions=mentions,
            to_bot=not from_bot and (targeted or where.kind == "direct" or any(who.is_bot for who in mentioned)),
            from_bot=from_bot,
            unseen=targeted,
            private_route=targeted,
            route=_route(activity),
        )


def _route(activity: shapes.Authored) -> dict[str, str]:
    return {"conversation": activity.conversation.id, "recipient": activity.sender.id}
