"""The parts of Teams' activities, members and Graph messages that are read. Whatever passes here can be stored."""

from datetime import datetime
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, AliasChoices, BeforeValidator, Field, model_validator

from adapters.parsing import (
    Items,
    Key,
    Line,
    Loose,
    LooseItems,
    Maybe,
    Shape,
    TextOrNumber,
    at,
    parse,
    peek,
    shaped_by,
)
from adapters.teams.cards import FORM
from adapters.teams.content_shapes import Attachment, CamelCase, GraphReaction, Moment, Reaction, Repeated

ACTION_REMEMBER = "remember_this"
ACTION_HANDOFF = "hand_off"
# In a conversation's id, what comes between the place and the thread.
THREAD_MARK = ";messageid="


def _check_url(url: str) -> str:
    urlsplit(url)
    return url


def _check_place(conversation_id: str) -> str:
    if conversation_id.startswith(THREAD_MARK):
        raise ValueError("names no place")
    return conversation_id


# Set by `true` alone, since it decides who sees a reply.
IsTrue = Annotated[bool, BeforeValidator(lambda value: value is True)]
# An odd value is kept, as text, where its absence would count in someone's favour.
AnyText = Annotated[str, BeforeValidator(lambda value: str(value or ""))]


class Member(CamelCase):
    """Someone on a roster. Only the id must fit: one who was left out could be a guest."""

    # The directory's id, or else the connector's.
    id: Key
    name: Loose[str] = None
    user_role: AnyText = ""
    tenant_id: AnyText = ""
    user_principal_name: AnyText = ""
    email: Loose[str] = None

    @model_validator(mode="before")
    @classmethod
    def _prefer_directory_id(cls, raw: object) -> object:
        if not isinstance(raw, dict):
            return raw
        return raw | {"id": raw.get("aadObjectId") or raw.get("objectId") or raw.get("id")}


class GraphEntry(CamelCase):
    """Anything in a list of messages. A notice or a deleted message is no more than this, and can have replies."""

    id: Loose[Key] = None
    created_date_time: Loose[Moment] = None
    last_modified_date_time: Loose[Moment] = None
    deleted_date_time: Loose[Moment] = None

    def changed_since(self, moment: datetime) -> bool:
        times = self.created_date_time, self.last_modified_date_time, self.deleted_date_time
        return any(time is not None and time >= moment for time in times)


class GraphAuthor(CamelCase):
    id: Key
    display_name: Loose[str] = None


class GraphMentioned(Shape):
    sort: str = ""
    id: Loose[Key] = None


def _mentioned_one(raw: object) -> object:
    """Graph has a key for each sort of thing that can be mentioned, and all but one are null."""
    sorts = raw.items() if isinstance(raw, dict) else ()
    return next(({"sort": sort, "id": who.get("id")} for sort, who in sorts if isinstance(who, dict)), {})


class GraphMention(CamelCase):
    mention_text: str
    mentioned: Annotated[GraphMentioned, BeforeValidator(_mentioned_one)]


class GraphBody(CamelCase):
    content: Maybe[str] = None
    content_type: Loose[str] = None


class GraphMessage(GraphEntry):
    """What a person wrote. Graph and message actions share this shape."""

    id: Key
    created_date_time: Maybe[Moment] = None
    # A message action gives only the time of any change.
    edited_at: Maybe[Moment] = Field(None, validation_alias=AliasChoices("lastEditedDateTime", "lastModifiedDateTime"))
    reply_to_id: Maybe[Key] = None
    author: GraphAuthor = at("from", "user", required=True)
    body: Maybe[GraphBody] = None
    subject: Loose[str] = None
    mentions: LooseItems[GraphMention] = ()
    attachments: LooseItems[Attachment] = ()
    reactions: LooseItems[GraphReaction] = ()


class GraphAppMessage(GraphMessage):
    author: GraphAuthor = at("from", "application", required=True)


def _graph_shape(raw: object) -> type[GraphEntry]:
    if peek(raw, "deletedDateTime") or peek(raw, "deleted") or peek(raw, "messageType") not in (None, "message"):
        return GraphEntry
    if peek(raw, "from", "user"):
        return GraphMessage
    return GraphAppMessage if peek(raw, "from", "application") else GraphEntry


class Account(CamelCase):
    id: Key
    aad_object_id: Maybe[Key] = None
    name: Loose[str] = None
    role: Loose[str] = None


class Recipient(CamelCase):
    id: Key
    is_targeted: IsTrue = False


class Conversation(CamelCase):
    id: Annotated[Key, AfterValidator(_check_place)]
    conversation_type: Loose[str] = None
    tenant_id: Maybe[Key] = None


class Tenant(CamelCase):
    id: Maybe[Key] = None


class Team(CamelCase):
    id: Maybe[Key] = None
    aad_group_id: Maybe[Key] = None


class Channel(CamelCase):
    id: Maybe[Key] = None
    name: Loose[str] = None
    type: Loose[str] = None


class Activity(CamelCase):
    """An activity of any type. Even one that is otherwise ignored is verified, and tells of its place."""

    type: str
    service_url: Annotated[Line, AfterValidator(_check_url)]
    channel_id: Loose[str] = None
    conversation: Conversation
    recipient: Recipient
    tenant: Maybe[Tenant] = at("channelData", "tenant")
    team: Maybe[Team] = at("channelData", "team")
    channel: Maybe[Channel] = at("channelData", "channel")
    event_type: Loose[str] = at("channelData", "eventType")
    # Of the installed package. Teams tells it only in 1:1 chats.
    app_version: Loose[Key] = at("channelData", "app", "version")


class Dated(Activity):
    timestamp: Maybe[Moment] = None


class Change(Dated):
    """A change of a conversation or of the app's installation."""

    action: Loose[str] = None
    members_added: Items[Account] = ()
    members_removed: Items[Account] = ()


class ChannelDeleted(Change):
    deleted_id: Key = at("channelData", "channel", "id", required=True)


class TeamDeleted(Change):
    deleted_id: Key = at("channelData", "team", "id", required=True)


class MessageDeleted(Dated):
    id: Key


class Authored(Dated):
    sender: Account = at("from", required=True)
    local_timezone: Loose[Key] = None


class Entity(CamelCase):
    type: Loose[str] = None
    text: Loose[str] = None
    mentioned_id: Loose[Key] = at("mentioned", "id")
    mentioned_aad_id: Loose[Key] = at("mentioned", "aadObjectId")
    mentioned_name: Loose[str] = at("mentioned", "name")
    quoted_reply: Loose[Repeated] = None


class Message(Authored):
    """A message, or an edit of one."""

    id: Key
    text: Maybe[TextOrNumber] = None
    entities: LooseItems[Entity] = ()
    attachments: LooseItems[Attachment] = ()


class Reacted(Authored):
    reply_to_id: Loose[Key] = None
    reactions_added: LooseItems[Reaction] = ()
    reactions_removed: LooseItems[Reaction] = ()


class Invoke(Authored):
    id: Maybe[Key] = None
    reply_to_id: Maybe[Key] = None


class CardData(Shape):
    button: Loose[Line] = None
    private: IsTrue = False
    typed: Maybe[TextOrNumber] = at(FORM)


class CardAction(Shape):
    data: Maybe[CardData] = None


class Click(Invoke):
    action: CardAction = at("value", "action", required=True)


class MessageAction(Invoke):
    command_id: str = at("value", "commandId", required=True)
    message: Annotated[GraphEntry, shaped_by(_graph_shape)] = at("value", "messagePayload", required=True)


def _activity_shape(raw: object) -> type[Activity]:
    match peek(raw, "type"), peek(raw, "name"), peek(raw, "channelData", "eventType"):
        case "message" | "messageUpdate", _, _:
            return Message
        case "messageReaction", _, _:
            return Reacted
        case "messageDelete", _, _:
            return MessageDeleted
        case "conversationUpdate" | "installationUpdate", _, "channelDeleted":
            return ChannelDeleted
        case "conversationUpdate" | "installationUpdate", _, "teamDeleted" | "teamHardDeleted":
            return TeamDeleted
        case "conversationUpdate" | "installationUpdate", _, _:
            return Change
        case "invoke", "adaptiveCard/action", _:
            return Click
        case "invoke", "composeExtension/submitAction" | "composeExtension/fetchTask", _:
            return MessageAction if peek(raw, "value", "commandId") in (ACTION_REMEMBER, ACTION_HANDOFF) else Activity
    return Activity


def read_activity(raw: object) -> Activity:
    return parse(_activity_shape(raw), raw)


def read_graph_entry(raw: object) -> GraphEntry:
    return parse(_graph_shape(raw), raw)
