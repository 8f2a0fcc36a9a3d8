"""The parts of Slack's payloads that are read. Whatever passes here can be stored."""

import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Annotated

from pydantic import AfterValidator, AliasChoices, AliasPath, BeforeValidator, Field

from adapters.parsing import (
    Flag,
    Items,
    Key,
    Line,
    Loose,
    LooseItems,
    Maybe,
    Shape,
    TextOrNumber,
    at,
    bounded,
    parse,
    peek,
    shaped_by,
)
from adapters.slack.blocks import FORM
from adapters.slack.content_shapes import Attachment, Block, EmojiName, File, Id, Reaction

SHORTCUT_REMEMBER = "remember_this"
SHORTCUT_HANDOFF = "hand_off"
SLACKBOT = "USLACKBOT"
# Any other subtype is a notice, such as someone joining.
_SPOKEN = (None, "file_share", "thread_broadcast", "me_message", "bot_message", "file_comment", "reply_broadcast")
_SECONDS = re.compile(r"[0-9]{1,11}(\.[0-9]{1,20})?")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# Room for Slack's largest table, of 100 rows and 20 columns.
_MOST_ELEMENTS = 8000


def is_timestamp(ts: str) -> bool:
    return bool(_SECONDS.fullmatch(ts))


def moment(ts: str) -> datetime:
    return _EPOCH + timedelta(microseconds=int(Decimal(ts) * 10**6))


def _check_seconds(ts: str) -> str:
    if not is_timestamp(ts):
        raise ValueError("not a timestamp")
    return ts


# Some events hold the whole channel.
ChannelId = Annotated[Id, BeforeValidator(lambda value: value.get("id") if isinstance(value, dict) else value)]
# Old exports have numbers.
Timestamp = Annotated[TextOrNumber, AfterValidator(_check_seconds)]


class Names(Shape):
    name: Loose[str] = None
    real_name: Loose[str] = None
    display_name: Loose[str] = None


class Organisation(Shape):
    teams: LooseItems[str] = ()


class User(Shape):
    """Only the id must fit, so that an odd field can't hide that someone has left."""

    id: Id
    team_id: Loose[Id] = None
    enterprise_user: Loose[Organisation] = None
    name: Loose[str] = None
    real_name: Loose[str] = None
    profile: Loose[Names] = None
    tz: Loose[Key] = None
    deleted: Flag = False
    is_bot: Flag = False
    is_admin: Flag = False
    is_owner: Flag = False
    is_restricted: Flag = False
    is_ultra_restricted: Flag = False
    is_stranger: Flag = False
    is_app_user: Flag = False
    is_workflow_bot: Flag = False
    denies_being_bot: Annotated[bool, BeforeValidator(lambda value: value is False)] = at("is_bot")

    @property
    def is_human(self) -> bool | None:
        """None if Slack doesn't say."""
        if self.is_bot or self.is_app_user or self.is_workflow_bot or self.id == SLACKBOT:
            return False
        return self.denies_being_bot or None


class Edit(Shape):
    ts: Maybe[Timestamp] = None


class Content(Shape):
    text: Loose[str] = None
    blocks: Annotated[LooseItems[Block], bounded(_MOST_ELEMENTS)] = ()
    attachments: Annotated[LooseItems[Attachment], bounded(_MOST_ELEMENTS)] = ()
    files: Annotated[LooseItems[File], bounded(_MOST_ELEMENTS)] = ()
    # Old exports have one file to a message.
    file: Loose[File] = None


class Message(Content):
    """What a person or an app wrote. Events, shortcuts, history and exports all share this shape."""

    ts: Timestamp
    thread_ts: Maybe[Key] = None
    subtype: Loose[str] = None
    user: Maybe[Id] = None
    bot_id: Maybe[Id] = None
    commenter: Loose[Id] = at("comment", "user")
    username: Loose[str] = None
    user_profile: Loose[Names] = None
    bot_profile: Loose[Names] = None
    metadata_type: Loose[str] = at("metadata", "event_type")
    text: Maybe[str] = None
    reactions: Annotated[LooseItems[Reaction], bounded(_MOST_ELEMENTS)] = ()
    edited: Maybe[Edit] = None

    @property
    def shared_files(self) -> tuple[File, ...]:
        """A comment carries the file that it is about, which was shared elsewhere."""
        return (*self.files, self.file) if self.file and self.subtype != "file_comment" else self.files


class Notice(Shape):
    """A message that nobody wrote. Nothing in it is read."""


def _message_shape(raw: object) -> type[Message | Notice]:
    return Message if peek(raw, "subtype") in _SPOKEN else Notice


MessageOrNotice = Annotated[Message | Notice, shaped_by(_message_shape)]


class Event(Shape):
    """An event of any type. Even one that is otherwise ignored can tell that its channel is private or shared."""

    type: str
    subtype: Loose[str] = None
    channel: Loose[ChannelId] = None
    channel_type: Loose[str] = None


class InChannel(Event):
    channel: ChannelId


class MemberMoved(InChannel):
    user: Loose[Id] = None
    event_ts: Maybe[Timestamp] = None


class ChannelDeleted(InChannel):
    pass


class ChannelRenumbered(Event):
    old_channel_id: Id
    new_channel_id: Id


class UserChanged(Event):
    user: User
    event_ts: Loose[Timestamp] = None


class HomeOpened(Event):
    user: Id
    event_ts: Maybe[Key] = None


class Posted(InChannel, Message):
    pass


class MessageChanged(InChannel):
    message: MessageOrNotice
    previous_message: Loose[Content] = None
    ts: Maybe[Timestamp] = None
    event_ts: Maybe[Timestamp] = None


class MessageDeleted(InChannel):
    deleted_ts: Timestamp
    thread_ts: Loose[Key] = at("previous_message", "thread_ts")


class ParentDeleted(InChannel):
    """A message that has replies is changed into a tombstone."""

    deleted_ts: Timestamp = at("message", "ts", required=True)


class Reacted(Event):
    user: Id
    reaction: EmojiName
    item_channel: Id = at("item", "channel", required=True)
    item_ts: Timestamp = at("item", "ts", required=True)
    event_ts: Maybe[Timestamp] = None


class Pinned(Event):
    user: Id
    channel_id: Id = Field(validation_alias=AliasChoices("channel_id", AliasPath("item", "channel")))
    message: MessageOrNotice = at("item", "message", required=True)
    event_ts: Maybe[Timestamp] = None


class FileChanged(Event):
    """It doesn't say where the file was shared."""

    file_id: Id = Field(validation_alias=AliasChoices("file_id", AliasPath("file", "id")))
    event_ts: Maybe[Timestamp] = None


_EVENTS: dict[str, type[Event]] = {
    "file_change": FileChanged,
    "file_deleted": FileChanged,
    "member_joined_channel": MemberMoved,
    "member_left_channel": MemberMoved,
    "channel_deleted": ChannelDeleted,
    "group_deleted": ChannelDeleted,
    "channel_id_changed": ChannelRenumbered,
    "user_change": UserChanged,
    "channel_left": InChannel,
    "group_left": InChannel,
    "channel_rename": InChannel,
    "group_rename": InChannel,
    "channel_shared": InChannel,
    "channel_unshared": InChannel,
}


def _event_shape(raw: object) -> type[Event]:
    match peek(raw, "type"), peek(raw, "subtype"):
        case "message" | "app_mention", "message_deleted":
            return MessageDeleted
        case "message" | "app_mention", "message_changed":
            return ParentDeleted if peek(raw, "message", "subtype") == "tombstone" else MessageChanged
        case "message" | "app_mention", subtype:
            return Posted if subtype in _SPOKEN else InChannel
        case "reaction_added" | "reaction_removed", _ if peek(raw, "item", "type") == "message":
            return Reacted
        case "pin_added", _ if peek(raw, "item", "message"):
            return Pinned
        case "app_home_opened", _ if peek(raw, "tab") == "home":
            return HomeOpened
        case str(name), _:
            return _EVENTS.get(name, Event)
    return Event


class Payload(Shape):
    """The body of any request. One of no more definite shape is ignored."""


class Challenge(Payload):
    challenge: Maybe[str] = None


class Authorization(Shape):
    team_id: str | None = None


class Callback(Payload):
    event: Annotated[Event, shaped_by(_event_shape)]
    authorizations: Items[Authorization] = ()
    team_id: str | None = None
    is_ext_shared_channel: Flag = False


class Triggered(Payload):
    """Something that a person did, which nobody else saw."""

    trigger_id: Maybe[Key] = None
    response_url: Maybe[Line] = None


class Command(Triggered):
    command: str
    text: Maybe[str] = None
    user_id: Id
    channel_id: Id
    channel_name: Loose[str] = None


class Channel(Shape):
    id: Id
    name: Loose[str] = None


class Interaction(Triggered):
    user_id: Id = at("user", "id", required=True)
    # None only on the Home tab.
    channel: Maybe[Channel] = None
    view_type: Loose[str] = at("view", "type")
    message_thread_ts: Maybe[Key] = at("message", "thread_ts")
    container_thread_ts: Maybe[Key] = at("container", "thread_ts")
    typed: Maybe[str] = at("state", "values", FORM, FORM, "value")


class Action(Shape):
    value: Maybe[Line] = None


class Click(Interaction):
    action: Action = at("actions", 0, required=True)
    message_ts: Loose[Key] = at("message", "ts")
    is_ephemeral: Loose[bool] = at("container", "is_ephemeral")


class HandoffShortcut(Interaction):
    message_ts: Timestamp = at("message", "ts", required=True)


class RememberShortcut(Interaction):
    message: MessageOrNotice


def _payload_shape(raw: object) -> type[Payload]:
    has_place = peek(raw, "channel") or peek(raw, "view", "type") == "home"
    match raw:
        case {"type": "url_verification"}:
            return Challenge
        case {"type": "event_callback"}:
            return Callback
        case {"command": _}:
            return Command
        case {"type": "block_actions"} if has_place:
            return Click
        case {"type": "message_action", "callback_id": name} if has_place and name == SHORTCUT_HANDOFF:
            return HandoffShortcut
        case {"type": "message_action", "callback_id": name} if has_place and name == SHORTCUT_REMEMBER:
            return RememberShortcut
    return Payload


def read_payload(raw: object) -> Payload:
    return parse(_payload_shape(raw), raw)


def read_message(raw: object) -> Message | Notice:
    return parse(_message_shape(raw), raw)
