"""Slack's blocks and attachments as lines of text, in the markup that a message's `text` has."""

import re
from collections.abc import Iterable, Iterator, Sequence

from adapters import bodies
from adapters.slack import markup
from adapters.slack.content_shapes import Attachment, Block, Text

_NO_PREVIEW = "[no preview available]"
_CHOICES = ("radio_buttons", "checkboxes")
_MENUS = ("static_select", "multi_static_select", "select")
_VOTING = re.compile(r"(?<![a-z])(?:poll[sy]?|vot(?:e|es|ing))(?![a-z])", re.IGNORECASE)
# A section's field has no title of its own, so apps write one in bold above the value.
_LABEL = re.compile(r"\A\*([^*\n]{1,100}?):?\*:?\n(?=\S)")


def of_blocks(blocks: Iterable[Block]) -> str:
    return bodies.lines(map(_block, blocks))


def of_attachment(attachment: Attachment) -> str:
    title = attachment.title
    if title and attachment.title_link and "<" not in title:
        title = _link(attachment.title_link, title)
    parts = [attachment.pretext, attachment.author_name, title, content_of(attachment), attachment.footer]
    return bodies.lines(dict.fromkeys(parts)) or fallback_of(attachment)


def content_of(attachment: Attachment) -> str:
    """Without what stands above and below it."""
    fields = (bodies.labelled(field.title, field.value) for field in attachment.fields)
    return bodies.lines([attachment.text, *fields, of_blocks(attachment.blocks), _controls(attachment.actions)])


def fallback_of(attachment: Attachment) -> str:
    return (attachment.fallback or "").replace(_NO_PREVIEW, "").strip()


def is_poll(blocks: Sequence[Block], name: str | None) -> bool:
    """Slack has no polls of its own. An app's is known by its choices, or by what the app calls its buttons."""
    controls = [one for block in blocks for one in (block, block.accessory, block.element, *block.elements) if one]
    buttons = [one for one in controls if one.type == "button" or one.type in _MENUS]
    names = (f"{name} {one.action_id} {one.name} {_words(one.text)}" for one in buttons[: bodies.MOST_PARTS])
    return any(one.type in _CHOICES for one in controls) or any(map(_VOTING.search, names))


def _block(block: Block) -> str:
    match block.type:
        case "table":
            return "\n".join(bodies.row(_block(cell) if cell else "" for cell in row) for row in block.rows)
        case "raw_text" | "raw_number":
            return markup.escape(_raw(block.text) or block.value or "")
        case "mrkdwn":
            return _raw(block.text)
        case "context":
            # Its images are icons.
            return " ".join(filter(None, (_block(one) for one in block.elements if one.type != "image")))
        case "actions" | "context_actions":
            return _controls(block.elements)
        case "rich_text_section":
            return _inline(block)
        case "rich_text_quote":
            return "\n".join(f"&gt; {line}" for line in _inline(block).splitlines())
        case "rich_text_preformatted":
            return f"```\n{_inline(block)}\n```"
        case "rich_text_list":
            numbered = enumerate(map(_block, block.elements), 1)
            return "\n".join(f"{n}. {item}" if block.style == "ordered" else f"• {item}" for n, item in numbered)
    # Any other, even of a type that is yet to come, shows what it has.
    title = _words(block.title)
    heading = _link(block.title_url, title) if block.title_url and "<" not in title else title
    texts = (block.subtitle, block.label, block.text, block.body, block.description)
    alt = "" if _words(block.alt_text) == title else _words(block.alt_text)
    beside = [one for one in (block.accessory, block.element) if one and one.type != "button"]
    inner = *(_LABEL.sub(r"\1: ", _block(one)) for one in block.fields), *map(_block, block.elements)
    return bodies.lines([heading, *map(_words, texts), alt, *inner, _controls(beside)])


def _controls(controls: Iterable[Block]) -> str:
    def labels() -> Iterator[str]:
        for control in controls:
            if control.type == "button" and not control.url:
                yield _words(control.text)
            elif control.type in _CHOICES + _MENUS:
                yield from (_words(option.text) for option in control.options)

    return bodies.options(labels())


def _inline(block: Block) -> str:
    return "".join(map(_span, block.elements))


def _span(span: Block) -> str:
    text = markup.escape(_raw(span.text))
    match span.type:
        case "user" if span.user_id:
            return f"<@{markup.escape(span.user_id)}>"
        case "channel" if span.channel_id:
            return f"<#{markup.escape(span.channel_id)}>"
        case "usergroup" if span.usergroup_id:
            return f"<!subteam^{markup.escape(span.usergroup_id)}>"
        case "broadcast" if span.range:
            return f"@{markup.escape(span.range)}"
        case "emoji" if span.name:
            return f":{markup.escape(span.name)}:"
        case "date":
            return _words(span.fallback)
    if span.url:
        return _link(span.url, text)
    return f"`{text}`" if span.is_code and text else text


def _link(url: str, label: str) -> str:
    """The label is in markup already. An address that isn't a web page's could pass for a mention."""
    if not url.startswith(("http://", "https://", "mailto:")):
        return label or markup.escape(url)
    address = markup.link(url.replace("&amp;", "&"))
    return f"{address[:-1]}|{label.replace('>', '&gt;')}>" if label else address


def _raw(text: Text | None) -> str:
    return (text.text or "") if text else ""


def _words(text: Text | None) -> str:
    """Plain text may come with its `&` escaped or not."""
    if text and text.type == "mrkdwn":
        return _raw(text)
    return _raw(text).replace("<", "&lt;").replace(">", "&gt;")
