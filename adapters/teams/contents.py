"""What a Teams message shows besides its own words: cards, files, a subject, and other messages."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Literal
from urllib.parse import unquote

from adapters import bodies
from adapters.parsing import parse
from adapters.teams import card_text, content_shapes, markup
from adapters.teams.content_shapes import Repeated
from bot.chat.events import Attachment, File, Mention
from memory.values.records import Ref

_FILE_TYPES = ("reference", "application/vnd.microsoft.teams.file.download.info")
_CARD_TYPES = ("application/vnd.microsoft.card.", "application/vnd.microsoft.teams.card.")
_DEEP_LINK = re.compile(
    r"https://(?:teams\.microsoft\.com|teams\.cloud\.microsoft|(?:gov|dod)\.teams\.microsoft\.us)/l/message/"
    r"(?P<place>[!-.0-~]{1,400}+)/(?P<id>[0-9]{1,20})\b[^\s)]{0,2000}"
)
_LONGEST_TITLE = 1000
_Kind = Literal["forward", "quote"]


@dataclass(frozen=True)
class Contents:
    text: str
    mentions: tuple[Mention, ...]
    attachments: tuple[Attachment, ...]
    files: tuple[File, ...]


def written_at(message_id: str) -> datetime | None:
    """A message's id is the millisecond it was posted."""
    return datetime.fromtimestamp(int(message_id) / 1000, UTC) if re.fullmatch(r"[12][0-9]{12}", message_id) else None


def read(
    place: Ref,
    app_id: str,
    body: markup.Body,
    attached: Sequence[content_shapes.Attachment],
    *,
    from_bot: bool,
    quoted: Sequence[Repeated] = (),
    subject: str | None = None,
) -> Contents:
    attached = attached[: bodies.MOST_PARTS]

    def shown() -> Iterator[Attachment]:
        if subject and subject.strip():
            yield Attachment(kind="subject", text=subject[:_LONGEST_TITLE])
        yield from (_repeated(kind, source, place, app_id) for kind, source in _sources(body, attached, quoted))
        yield from filter(None, map(_card, attached))
        yield from () if from_bot else _linked(body.text, place)

    text, attachments = (bodies.of_app if from_bot else bodies.of_person)(
        body.text, without_own_cards(bodies.within_limits(shown()))
    )
    files = {one.id: one for one in map(_file, attached) if one}
    return Contents(text, body.mentions, attachments, tuple(files.values()))


def without_own_cards(attachments: Sequence[Attachment]) -> tuple[Attachment, ...]:
    """A forwarded card comes beside its forward, and one of Teamlore's quotes memory."""
    is_ours = any(one.kind == "forward" and one.from_bot and not one.has_words for one in attachments)
    return tuple(one for one in attachments if not (is_ours and one.kind in ("card", "poll")))


def _sources(
    body: markup.Body, attached: Sequence[content_shapes.Attachment], quoted: Sequence[Repeated]
) -> list[tuple[_Kind, Repeated]]:
    """The HTML may repeat what an entity or an attachment describes better."""
    kinds: dict[str | None, _Kind] = {"messageReference": "quote", "forwardedMessageReference": "forward"}
    found: list[tuple[_Kind, Repeated]] = [("quote", one) for one in quoted]
    found += [(kinds[one.content_type], parse(Repeated, one.data)) for one in attached if one.content_type in kinds]
    described = {(kind, one.message_id if kind == "quote" else None) for kind, one in found}
    for one in body.repeated[: bodies.MOST_PARTS]:
        if (one.kind, one.message_id if one.kind == "quote" else None) not in described:
            fields = {"messageId": one.message_id, "senderId": one.sender_id, "senderName": one.sender_name}
            found.append((one.kind, parse(Repeated, fields | {"preview": one.text})))
    return found


def _repeated(kind: _Kind, source: Repeated, place: Ref, app_id: str) -> Attachment:
    sender = source.user or source.application or content_shapes.Sender()
    sender_id, name = sender.id or source.sender_id or "", sender.display_name or source.sender_name
    from_bot = (source.user is None and source.application is not None) or sender_id.startswith("28:")
    if sender_id.removeprefix("28:") == app_id or (from_bot and name == "Teamlore"):
        # Our replies quote memory, so keeping one would undo `erase` and the audience rule.
        return Attachment(kind=kind, from_bot=True)
    text = source.preview or ""
    if source.html:
        original = markup.read(source.html, [], is_html=True)
        text = bodies.lines([original.text, *(one.text for one in original.repeated if one.kind == "forward")])
    origin = place.id if kind == "quote" else source.original_conversation_id
    origin, author = origin and origin.partition(";")[0], sender_id.removeprefix("8:orgid:")
    return Attachment(
        kind=kind,
        text="" if source.is_reply_deleted else bodies.cut(text),
        author_name=name and name[:_LONGEST_TITLE],
        author=replace(place, id=author) if author else None,
        from_bot=from_bot,
        place=replace(place, id=origin) if origin else None,
        message_id=source.message_id,
        said_at=source.original_sent_date_time or written_at(source.message_id or ""),
    )


def _card(attached: content_shapes.Attachment) -> Attachment | None:
    if not (attached.content_type or "").startswith(_CARD_TYPES):
        return None
    card, sort = attached.data, (attached.content_type or "").rpartition(".")[2]
    if sort == "codesnippet":
        # Its code is kept elsewhere.
        name = card.get("name")
        return Attachment(kind="snippet", title=name[:_LONGEST_TITLE]) if name and isinstance(name, str) else None
    if not (text := bodies.cut(card_text.of_card(card))):
        return None
    if sort == "announcement":
        return Attachment(kind="subject", text=text)
    return Attachment(kind="poll" if card_text.is_poll(card) else "card", text=text)


def _linked(text: str, place: Ref) -> Iterator[Attachment]:
    """Teams sends a bot no preview of a message's link, which points at that message all the same."""
    for url, link in {link[0]: link for link in _DEEP_LINK.finditer(text)}.items():
        if (origin := unquote(link["place"])).isprintable():
            yield Attachment(kind="linked", url=url, place=replace(place, id=origin), message_id=link["id"])


def _file(attached: content_shapes.Attachment) -> File | None:
    if attached.content_type not in _FILE_TYPES or not attached.name:
        return None
    download = parse(content_shapes.Download, attached.data)
    # Its link is all that an activity and Graph both give.
    identity = unquote(attached.content_url or "") or download.unique_id or attached.name
    return File(
        id=hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:32],
        name=attached.name[:_LONGEST_TITLE],
        url=attached.content_url,
        download_url=download.download_url,
    )
