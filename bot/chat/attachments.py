"""A whole message as one text. What its author didn't write stands in quoted lines, under whose it is."""

from collections.abc import Sequence

from bot.chat.events import Attachment, File
from memory.text.strings import one_line
from memory.values.records import LONGEST_NAME

_LEADS = {
    "forward": "Forwarded",
    "quote": "Quoted",
    "linked": "Linked message",
    "email": "E-mail",
    "preview": "Link preview",
    "card": "Card",
    "poll": "Poll",
}
_LONGEST_TITLE = LONGEST_NAME


def paragraph(attachment: Attachment) -> str:
    """Of one that has any words. Only a snippet holds a blank line."""
    title, text = one_line(attachment.title or "", _LONGEST_TITLE), attachment.text.strip("\n")
    match attachment.kind:
        case "subject":
            return f"Subject: {text or title}"
        case "table":
            return text
        case "snippet":
            return f"Snippet: {title}\n```\n{text}\n```"
    name = one_line(attachment.author_name or "", _LONGEST_TITLE)
    whose = f" from {name}" if name else ""
    bot = " (bot)" if attachment.from_bot and attachment.repeats_a_message else ""
    link = f" ({attachment.url})" if attachment.url and attachment.kind == "preview" else ""
    lines = [f"{_LEADS[attachment.kind]}{whose}{bot}: {title}{link}", *text.splitlines()]
    return "\n".join(f"> {line}".rstrip() for line in lines)


def of_file(name: str) -> str:
    return f"[File: {one_line(name, _LONGEST_TITLE)}]"


def whole(own: str, attachments: Sequence[Attachment], files: Sequence[File] = ()) -> str:
    above: list[str] = []
    below: list[str] = []
    for one in attachments:
        if one.has_words:
            (above if one.kind == "subject" else below).append(paragraph(one))
        elif one.url and one.url.partition("?")[0] not in own:
            below.append(one.url)
    return "\n\n".join(filter(None, [*above, own, *below, *(of_file(file.name) for file in files)]))
