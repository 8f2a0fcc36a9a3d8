"""A message in Slack's markup as plain text, once names are known. Live, history and exports all go through it."""

import re
from collections.abc import Mapping

from adapters import bodies
from adapters.slack import emoji, markup
from adapters.slack.payloads import THROUGH_APP
from bot.chat.events import Attachment, Message

# Slack gives these as they were written.
_PLAIN = ("snippet", "email")
_CANVAS_MENTION = re.compile(r"!\[\]\(([@#])([A-Z0-9]{1,80})\)")


def marked_up(message: Message) -> str:
    """All the text in which something may need a name."""
    shown = (f"{one.title or ''}\n{one.text}" for one in message.attachments if one.kind not in _PLAIN)
    return "\n".join([message.text, *shown])


def in_doubt(message: Message) -> set[str]:
    """The users who may be people or apps."""
    quoted = {one.author.id for one in message.attachments if one.author and not one.from_bot}
    return quoted | ({message.author.id} if THROUGH_APP in message.route else set())


def resolved(
    message: Message, names: Mapping[str, str], bot_ids: frozenset[str], is_human: Mapping[str, bool]
) -> Message:
    """Only once for a message. `is_human` lacks the users about whom Slack isn't certain."""
    if THROUGH_APP in message.route:
        message = _credited(message, bot_ids, is_human.get(message.author.id, False))

    def plain(text: str) -> str:
        return emoji.in_text(markup.to_plain(text, names, bot_ids)[0])

    def shown(one: Attachment) -> Attachment:
        if one.kind in _PLAIN:
            return one
        author = one.author.id if one.author else ""
        changes = {
            "text": plain(one.text),
            "title": one.title and plain(one.title),
            "author_name": one.author_name or names.get(author),
            "from_bot": one.from_bot or not is_human.get(author, True),
        }
        return Attachment.model_validate(vars(one) | changes)

    text, mentions = markup.to_plain(message.text, names, bot_ids)
    attachments = tuple(map(shown, message.attachments))
    # Validated again, since markup can hide a secret from masking.
    return Message.model_validate(
        vars(message) | {"text": emoji.in_text(text), "mentions": mentions, "attachments": attachments}
    )


def mentions_in_canvas(markdown: str) -> str:
    """In the markup that a message has."""
    return " ".join({f"<{sigil}{name}>" for sigil, name in _CANVAS_MENTION.findall(markdown)})


def resolved_canvas(markdown: str, names: Mapping[str, str]) -> str:
    def named(found: re.Match[str]) -> str:
        return f"{found[1].strip('@')}{names.get(found[2]) or found[2]}"

    return emoji.in_text(_CANVAS_MENTION.sub(named, markdown))


def _credited(message: Message, bot_ids: frozenset[str], is_human: bool) -> Message:
    text, attachments = (bodies.of_person if is_human else bodies.of_app)(message.text, message.attachments)
    addressed = message.place_kind == "direct" or bool(markup.mentioned(text, "@") & bot_ids)
    changes = {
        "text": text,
        "attachments": attachments,
        "from_bot": not is_human,
        "to_bot": is_human and addressed,
        # What came with the message was the app's name.
        "author_name": None if is_human else message.author_name,
        "route": {key: value for key, value in message.route.items() if key != THROUGH_APP},
    }
    return message.model_copy(update=changes)
