"""What a Slack message holds besides its text. A part that doesn't fit is passed over."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from adapters.parsing import Flag, Key, Line, Loose, LooseItems, Shape, TextOrNumber, at, printable

# Short enough to leave room for the prefix of a Home tab's id.
Id = Annotated[str, printable(90)]
EmojiName = Annotated[str, printable(200)]


def _text_object(value: object) -> object:
    return {"type": "plain_text", "text": value} if isinstance(value, str) else value


class Text(Shape):
    type: Loose[str] = None
    text: Loose[str] = None


Words = Loose[Annotated[Text, BeforeValidator(_text_object)]]


class Block(Shape):
    """A block, or anything inside one. Its type says which fields it has."""

    type: Loose[str] = None
    text: Words = None
    title: Words = None
    subtitle: Words = None
    body: Words = None
    description: Words = None
    label: Words = None
    alt_text: Words = None
    fallback: Words = None
    url: Loose[Line] = None
    title_url: Loose[Line] = None
    elements: "LooseItems[Block]" = ()
    fields: "LooseItems[Block]" = ()
    options: "LooseItems[Block]" = ()
    accessory: "Loose[Block]" = None
    element: "Loose[Block]" = None
    # An empty cell may be null, and keeps its place.
    rows: "LooseItems[tuple[Loose[Block], ...]]" = ()
    value: Loose[TextOrNumber] = None
    action_id: Loose[str] = None
    user_id: Loose[Id] = None
    channel_id: Loose[Id] = None
    usergroup_id: Loose[Id] = None
    range: Loose[Id] = None
    name: Loose[Key] = None
    style: Loose[str] = None
    is_code: Flag = at("style", "code")


class File(Shape):
    id: Id
    name: Loose[str] = None
    title: Loose[str] = None
    mimetype: Loose[Key] = None
    filetype: Loose[str] = None
    size: Loose[Annotated[int, Field(ge=0, lt=2**63)]] = None
    mode: Loose[str] = None
    file_access: Loose[str] = None
    is_external: Flag = False
    permalink: Loose[Line] = None
    url_private: Loose[Line] = None
    url_private_download: Loose[Line] = None
    preview: Loose[str] = None
    subject: Loose[str] = None
    plain_text: Loose[str] = None
    preview_plain_text: Loose[str] = None
    sender_name: Loose[str] = at("from", 0, "name")
    sender_address: Loose[str] = at("from", 0, "address")


class Pair(Shape):
    title: Loose[TextOrNumber] = None
    value: Loose[TextOrNumber] = None


class Source(Shape):
    blocks: Loose[LooseItems[Block]] = at("message", "blocks")


class Attachment(Shape):
    """An app's card, a link's preview, or another message."""

    fallback: Loose[str] = None
    pretext: Loose[str] = None
    author_name: Loose[str] = None
    title: Loose[str] = None
    title_link: Loose[Line] = None
    text: Loose[str] = None
    fields: LooseItems[Pair] = ()
    footer: Loose[str] = None
    blocks: LooseItems[Block] = ()
    actions: LooseItems[Block] = ()
    callback_id: Loose[str] = None
    from_url: Loose[Line] = None
    original_url: Loose[Line] = None
    app_unfurl_url: Loose[Line] = None
    is_share: Flag = False
    is_msg_unfurl: Flag = False
    author_id: Loose[Id] = None
    author_subname: Loose[str] = None
    author_link: Loose[Line] = None
    bot_id: Loose[Id] = None
    channel_id: Loose[Id] = None
    ts: Loose[Key] = None
    message_blocks: LooseItems[Source] = ()
    files: LooseItems[File] = ()


class Reaction(Shape):
    name: EmojiName
    users: LooseItems[Id] = ()
