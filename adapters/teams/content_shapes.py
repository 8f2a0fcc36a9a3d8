"""What a Teams message holds besides its text. A part that doesn't fit is passed over."""

import json
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import AfterValidator, AliasChoices, AliasPath, ConfigDict, Field
from pydantic.alias_generators import to_camel

from adapters.parsing import Flag, Key, Line, Loose, Shape, at, printable, pruned

_MOST_ELEMENTS = 8000


def _in_utc(moment: datetime) -> datetime:
    try:
        return moment.astimezone(UTC)
    except OverflowError:
        raise ValueError("out of range") from None


Moment = Annotated[datetime, AfterValidator(_in_utc)]


class CamelCase(Shape):
    model_config = ConfigDict(alias_generator=to_camel)


class Attachment(CamelCase):
    content_type: Loose[str] = None
    content_url: Loose[Line] = None
    name: Loose[str] = None
    content: object = None

    @property
    def data(self) -> dict[str, object]:
        """An activity's content is an object, and Graph's is that object as a string of JSON."""
        try:
            data = pruned(json.loads(self.content) if isinstance(self.content, str) else self.content, _MOST_ELEMENTS)
        except (ValueError, RecursionError):
            return {}
        return data if isinstance(data, dict) else {}


class Download(CamelCase):
    download_url: Loose[Annotated[str, printable(16_000)]] = None
    unique_id: Loose[Key] = None


class Sender(CamelCase):
    id: Loose[Key] = None
    display_name: Loose[str] = None


def _any_of(*names: str | AliasPath) -> Any:
    return Field(None, validation_alias=AliasChoices(*names))


def _sender(sort: str) -> Any:
    return _any_of(AliasPath("messageSender", sort), AliasPath("originalMessageSender", sort))


class Repeated(CamelCase):
    """A `quotedReply` entity's data, or what Graph has for a `messageReference` or a `forwardedMessageReference`."""

    message_id: Loose[Key] = _any_of("messageId", "originalMessageId")
    preview: Loose[str] = _any_of("preview", "messagePreview")
    html: Loose[str] = at("originalMessageContent")
    original_conversation_id: Loose[Key] = None
    original_sent_date_time: Loose[Moment] = None
    sender_id: Loose[Key] = None
    sender_name: Loose[str] = None
    user: Loose[Sender] = _sender("user")
    application: Loose[Sender] = _sender("application")
    is_reply_deleted: Flag = False


ReactionType = Annotated[str, printable(200)]


class Reaction(Shape):
    type: ReactionType


class GraphReaction(CamelCase):
    reaction_type: ReactionType
    display_name: Loose[ReactionType] = None
    user_id: Key = at("user", "user", "id", required=True)
