"""Turns a verified activity into events in the inbox. botbuilder gives the routing, and no more."""

from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

from botbuilder.core import ActivityHandler, TurnContext
from botbuilder.schema import Activity

from adapters.parsing import size_of
from adapters.teams import contents, markup, membership, payloads, reactions, shapes
from adapters.teams.payloads import Conversation, Json
from bot.chat import events
from bot.chat.replies import read_button
from bot.turn.bot import Bot
from memory.text import offloading

_UNKNOWN_INVOKE = 501
_MOST_REACTIONS = 20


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
            await self._bot.receive(events.Said(message=await self._message(self._activity)))

    async def on_message_update_activity(self, _: Any) -> None:
        assert isinstance(self._activity, shapes.Message)
        change, message = self._activity.event_type, await self._message(self._activity)
        if change in ("editMessage", "undeleteMessage") and not message.unseen:
            dates = {"edited_at": self._at, "said_at": min(contents.written_at(message.id) or self._at, self._at)}
            await self._bot.receive(
                events.Edited(message=message.model_copy(update=dates), undeleted=change != "editMessage")
            )

    async def on_message_delete_activity(self, _: Any) -> None:
        assert isinstance(self._activity, shapes.MessageDeleted)
        where, message_id = self._where, self._activity.id
        await self._bot.receive(
            events.Deleted(place=where.place, message_id=message_id, thread_id=where.thread_of(message_id), at=self._at)
        )

    async def on_message_reaction_activity(self, _: Any) -> None:
        activity = self._activity
        assert isinstance(activity, shapes.Reacted)
        if activity.reply_to_id is None or _is_bot(activity.sender):
            return
        about = {"place": self._where.place, "message_id": activity.reply_to_id, "at": self._at}
        action_id = f"reaction/{activity.reply_to_id}/{activity.sender.id}/{self._at.timestamp()}"
        action = self._action(activity, action_id, private=False)
        for removed, changed in ((True, activity.reactions_removed), (False, activity.reactions_added)):
            for sign in dict.fromkeys(reactions.emoji_of(one.type) for one in changed[:_MOST_REACTIONS]):
                reaction = events.Reaction(emoji=sign, person=action.author)
                await self._bot.receive(
                    events.Reacted.model_validate(about | {"reaction": reaction, "removed": removed})
                )
                if sign == events.SAVING_EMOJI and not removed:
                    await self._bot.receive(events.Pointed(message=action, target_id=activity.reply_to_id))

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
            click = self._click(activity, text=data.typed or "", is_replaceable=not data.private)
            await self._bot.receive(events.Clicked(message=click, action=button[0], arguments=button[1]))
        self._response = (
            200,
            {"statusCode": 200, "type": "application/vnd.microsoft.activity.message", "value": "On it."},
        )

    async def _chose(self, activity: shapes.MessageAction) -> None:
        where, click = self._where, self._click(activity)
        app_id = activity.recipient.id.removeprefix("28:")
        target = await offloading.by_size(
            size_of(activity), lambda: payloads.from_graph(where.place, where.kind, activity.message, app_id)
        )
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

    def _click(self, activity: shapes.Invoke, *, text: str = "", is_replaceable: bool = False) -> events.Message:
        click = self._action(activity, f"invoke/{activity.id or uuid4()}", private=True, text=text)
        card = {"card": activity.reply_to_id} if activity.reply_to_id and is_replaceable else {}
        return click.model_copy(update={"route": click.route | card})

    def _action(self, activity: shapes.Authored, action_id: str, *, private: bool, text: str = "") -> events.Message:
        return events.Message(
            **self._author(activity),
            id=action_id,
            thread_id=self._where.thread_id,
            text=text,
            to_bot=True,
            unseen=True,
            private_route=private and self._where.kind != "direct",
            route=_route(activity),
        )

    async def _message(self, activity: shapes.Message) -> events.Message:
        return await offloading.by_size(size_of(activity), lambda: self._read(activity))

    def _read(self, activity: shapes.Message) -> events.Message:
        where = self._where
        mentioned = payloads.mentioned_in(activity)
        # Only the HTML copy shows what is a quote or code.
        copies = (one.content for one in activity.attachments if one.content_type == "text/html")
        copy = next((one for one in copies if one and isinstance(one, str)), None)
        body = markup.read(copy or activity.text or "", mentioned, is_html=bool(copy))
        quoted = [one.quoted_reply for one in activity.entities if one.quoted_reply]
        app_id, from_bot = activity.recipient.id.removeprefix("28:"), _is_bot(activity.sender)
        whole = contents.read(where.place, app_id, body, activity.attachments, from_bot=from_bot, quoted=quoted)
        targeted = activity.recipient.is_targeted and where.kind != "direct"
        return events.Message(
            **self._author(activity),
            id=activity.id,
            thread_id=where.thread_of(activity.id),
            **vars(whole),
            to_bot=not from_bot and (targeted or where.kind == "direct" or any(who.is_bot for who in mentioned)),
            from_bot=from_bot,
            unseen=targeted,
            private_route=targeted,
            route=_route(activity),
        )


def _is_bot(account: shapes.Account) -> bool:
    return account.role == "bot" or account.id.startswith("28:")


def _route(activity: shapes.Authored) -> dict[str, str]:
    return {"conversation": activity.conversation.id, "recipient": activity.sender.id}
