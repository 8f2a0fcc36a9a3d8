"""What a Slack message shows besides its own words: cards, tables, previews and other messages."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal, Protocol

from adapters import bodies
from adapters.slack import content_shapes, files, layout, markup, shapes
from adapters.slack.content_shapes import Block
from bot.chat.events import Attachment
from memory.values.records import Ref

_PERMALINK = re.compile(r"https://[^/]+/archives/(?P<channel>[^/?#]{1,90})/p(?P<seconds>[0-9]{10})(?P<rest>[0-9]{6})\b")
_CHANNEL_ID = re.compile(r"[CDG][A-Z0-9]+")
_APP_LINK = re.compile(r"/services/(B[A-Z0-9]{1,80})")
_LONGEST_TITLE = 1000


class Home(Protocol):
    """The workspace that a message was read in."""

    @property
    def bot_ids(self) -> frozenset[str]: ...

    def ref(self, slack_id: str) -> Ref: ...

    def link(self, channel: str, ts: str | None = None) -> str: ...


def own_words(said: shapes.Message) -> str:
    return said.text or bodies.cut(layout.of_blocks(block for block in said.blocks if block.type == "rich_text"))


def of(said: shapes.Message, home: Home, *, from_bot: bool) -> Iterator[Attachment]:
    """A person's `rich_text` mirrors their text. An app's may say more than its text does."""
    app = said.bot_profile.name if said.bot_profile else None
    yield from _drawn([one for one in said.blocks if one.type != "rich_text" or (from_bot and said.text)], app)
    for one in said.attachments:
        url = one.from_url or one.original_url or one.app_unfurl_url
        if one.is_share or one.is_msg_unfurl or (url and _PERMALINK.match(url)):
            yield _repeated(one, url, home)
        elif url:
            text = layout.content_of(one) or ("" if one.title else layout.fallback_of(one))
            title = _markup(one.title or one.author_name or "", _LONGEST_TITLE) or None
            yield Attachment(kind="preview", title=title, text=_markup(text), url=markup.without_token(url))
        elif one.blocks and all(block.type == "table" for block in one.blocks) and not (one.text or one.title):
            yield from _drawn(one.blocks, app)
        elif text := layout.of_attachment(one):
            is_poll = layout.is_poll((*one.blocks, *one.actions), f"{app} {one.callback_id}"[:_LONGEST_TITLE])
            yield Attachment(kind="poll" if is_poll else "card", text=_markup(text))
    yield from files.shown(files.present(said.shared_files))
    if not from_bot:
        yield from _not_unfurled(said, home)


def _not_unfurled(said: shapes.Message, home: Home) -> Iterator[Attachment]:
    """A link points at its message even before its preview arrives, and if none ever does."""
    unfurled = (_PERMALINK.match(one.from_url or one.original_url or "") for one in said.attachments)
    seen = {link.groups() for link in unfurled if link}
    for url in markup.links(said.text or ""):
        if (link := _PERMALINK.match(url)) and _CHANNEL_ID.fullmatch(link["channel"]) and link.groups() not in seen:
            seen.add(link.groups())
            ts = f"{link['seconds']}.{link['rest']}"
            yield Attachment(kind="linked", url=url, place=home.ref(link["channel"]), message_id=ts)


def _drawn(blocks: Sequence[Block], app: str | None) -> Iterator[Attachment]:
    for is_table, group in groupby(blocks, lambda block: block.type == "table"):
        run = list(group)
        kind: Literal["table", "poll", "card"] = (
            "table" if is_table else "poll" if layout.is_poll(run, (app or "")[:_LONGEST_TITLE]) else "card"
        )
        texts = [layout.of_blocks([table]) for table in run] if is_table else [layout.of_blocks(run)]
        yield from (Attachment(kind=kind, text=_markup(text)) for text in texts if text)


def _repeated(source: content_shapes.Attachment, url: str | None, home: Home) -> Attachment:
    """Its footer names the channel that it came from, and so is not read."""
    kind: Literal["forward", "linked"] = "forward" if source.is_share else "linked"
    link = _PERMALINK.match(url or "")
    linked_id = link["channel"] if link and _CHANNEL_ID.fullmatch(link["channel"]) else None
    channel = source.channel_id or linked_id
    ts = f"{link['seconds']}.{link['rest']}" if link else None
    ts = source.ts if source.ts and shapes.is_timestamp(source.ts) and ("." in source.ts or not ts) else ts
    if link and not linked_id:
        # An old link has the channel's name in place of its id.
        url = home.link(channel, ts) if channel else None
    service = _APP_LINK.search(source.author_link or "")
    app = source.bot_id or (service[1] if service else None)
    name = source.author_name or source.author_subname
    if {source.author_id, app} & home.bot_ids or (name or "").casefold() == "teamlore":
        # Our replies quote memory, so keeping one would undo `erase` and the audience rule.
        return Attachment(kind=kind, url=markup.without_token(url), from_bot=True)
    author = source.author_id or app
    return Attachment(
        kind=kind,
        text=_markup(markup.without_name_of(channel, _source_text(source))),
        url=markup.without_token(url),
        author_name=name[:_LONGEST_TITLE] if name else None,
        author=home.ref(author) if author else None,
        from_bot=bool(app) or (author or "").startswith(("B", shapes.SLACKBOT)),
        place=home.ref(channel) if channel else None,
        message_id=ts,
        said_at=shapes.moment(ts) if ts else None,
    )


def _source_text(source: content_shapes.Attachment) -> str:
    blocks = [block for message in source.message_blocks for block in message.blocks or ()]
    fields = (bodies.labelled(field.title, field.value) for field in source.fields)
    drawn = bodies.lines([*dict.fromkeys([layout.of_blocks(blocks), layout.of_blocks(source.blocks)]), *fields])
    names = (f"File: {markup.escape(files.name_of(file))}" for file in files.present(source.files))
    return bodies.lines([bodies.merged(source.text or "", drawn), *names])


def _markup(text: str, longest: int = bodies.LONGEST) -> str:
    return markup.without_mail_links(bodies.cut(text, longest))
