"""A Teams message's text or HTML, as plain text. Quotes and code stay recognisable, so they hold no tags."""

import html
import re
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from html.parser import HTMLParser
from typing import Literal

from adapters import bodies
from bot.chat.events import BOT_MENTION, Mention

_BLOCKS = {"p", "div", "li", "tr", "ul", "ol", "table", "h1", "h2", "h3", "h4", "h5", "h6"}
_EMPTY = {"br", "hr", "img"}
_KNOWN = _BLOCKS | _EMPTY | {"at", "span", "a", "b", "i", "u", "s", "em", "strong", "strike", "td", "th", "tbody"}
_KNOWN |= {"thead", "code", "pre", "codeblock", "blockquote", "quoted", "emoji", "attachment"}
_DEEPEST = 50
_LONGEST_NAME = 100
_GAP = r"[ \t\r\n]"
_VALUE = r"""(?:"[^"]*+"|'[^']*+'|(?!=)[^\s<>"']++)"""
_ATTRIBUTE = rf"""{_GAP}*+(?<=[\s"'])[^\s<>"'=/]++(?:{_GAP}*+={_GAP}*+{_VALUE})?"""
_BRACKET = re.compile(
    rf"(?P<tag></?(?P<name>[a-zA-Z][\w:.-]*+)(?:{_ATTRIBUTE})*{_GAP}*+/?>)"
    r"|(?P<comment><!--(?:(?!<!--).)*?-->|<(?!!\[|!--)[!?][^<>]*+>)|<",
    re.DOTALL,
)
_LONG_NUMBER = re.compile(r"&#([0-9]{9,})")


@dataclass(frozen=True)
class Mentioned:
    """Someone or something that the activity says is mentioned."""

    id: str
    label: str
    is_bot: bool = False
    is_place: bool = False


@dataclass
class Repeated:
    """Another message, which this one quotes or forwards."""

    kind: Literal["forward", "quote"]
    message_id: str | None = None
    sender_id: str | None = None
    sender_name: str | None = None
    text: str = ""


@dataclass(frozen=True)
class Body:
    # Without what it repeats.
    text: str
    mentions: tuple[Mention, ...]
    repeated: Sequence[Repeated]


@dataclass
class _Open:
    tag: str
    attributes: dict[str, str | None]
    text: list[str] = field(default_factory=list)
    cells: list[str] = field(default_factory=list)
    # The innermost that it is, or is in.
    repeated: Repeated | None = None


def to_plain(text: str, mentioned: Sequence[Mentioned], *, is_html: bool) -> tuple[str, tuple[Mention, ...]]:
    body = read(text, mentioned, is_html=is_html)
    return body.text, body.mentions


def read(text: str, mentioned: Sequence[Mentioned], *, is_html: bool) -> Body:
    reader = _Reader(mentioned, is_html)
    reader.feed(_well_formed(_short_numbers(text), is_html))
    reader.close()
    while len(reader.open) > 1:
        reader.end()
    return Body(_tidied("".join(reader.open[0].text)), tuple(reader.mentions), reader.repeated)


def _tidied(text: str) -> str:
    return re.sub(r"(?<![ \t])[ \t]+\n", "\n", text.replace("\xa0", " ")).strip()


def label_of(mention: str) -> str:
    """The name in `<at>name</at>`."""
    return html.unescape(_short_numbers(re.sub(r"</?at[^<>]*>", "", mention))).strip()


def _short_numbers(text: str) -> str:
    """Python refuses a number of thousands of digits. Eight are already beyond any character's."""
    return _LONG_NUMBER.sub(lambda found: f"&#{found[1].lstrip('0')[:8] or 0}", text)


def _well_formed(text: str, is_html: bool) -> str:
    """Escapes each `<` that opens no whole tag. From each, Python's parser would read to the end of the text."""

    def mended(found: re.Match[str]) -> str:
        # In plain text, `List<String>` is not markup.
        if found["tag"] and (is_html or found["name"].lower() in _KNOWN):
            return "<" + found[0][1:].replace("<", "&lt;")
        return "" if found["comment"] else found[0].replace("<", "&lt;")

    return _BRACKET.sub(mended, text if is_html else re.sub(r"<(?=[!?])", "&lt;", text))


class _Reader(HTMLParser):
    def __init__(self, mentioned: Sequence[Mentioned], is_html: bool) -> None:
        super().__init__()
        self._unused: defaultdict[str, deque[Mentioned]] = defaultdict(deque)
        for one in mentioned:
            self._unused[one.label].append(one)
        self._is_html = is_html
        self._previous: Mentioned | None = None
        self.open = [_Open("", {})]
        self.mentions: list[Mention] = []
        self.repeated: list[Repeated] = []

    def _write(self, text: str) -> None:
        if text:
            self.open[-1].text.append(text)

    def _new_line(self) -> None:
        if self.open[-1].text and not self.open[-1].text[-1].endswith("\n"):
            self._write("\n")

    def handle_data(self, data: str) -> None:
        if data.strip():
            self._previous = self._previous if self._in_mention() else None
        if self._is_html and not any(element.tag in ("pre", "codeblock") for element in self.open):
            data = "" if "\n" in data and not data.strip(" \t\r\n") else re.sub(r"[\r\n]+", " ", data)
        self._write(data)

    def _in_mention(self) -> bool:
        return any(_is_mention(element) for element in self.open)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _EMPTY:
            image = dict(attrs)
            self._write(
                "\n" if tag != "img" else image.get("alt") or "" if "Emoji" in str(image.get("itemtype")) else ""
            )
        elif tag in _KNOWN and len(self.open) < _DEEPEST:
            attributes = dict(attrs)
            self.open.append(_Open(tag, attributes, repeated=_repeated(tag, attributes) or self.open[-1].repeated))

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs)
        if self.open[-1].tag == tag:
            self.end()

    def handle_endtag(self, tag: str) -> None:
        if any(element.tag == tag for element in self.open):
            while self.end() != tag:
                pass

    def end(self) -> str:
        element = self.open.pop()
        tag, inner = element.tag, "".join(element.text)
        in_block_of_code = any(outer.tag in ("pre", "codeblock") for outer in self.open)
        if element.cells:
            inner = bodies.lines([inner, bodies.row(element.cells)])
        if element.repeated and element.repeated is not self.open[-1].repeated:
            self._lift(element.repeated, inner)
        elif element.repeated and element.attributes.get("itemprop") == "mri":
            element.repeated.sender_id, element.repeated.sender_name = element.attributes.get("itemid"), _tidied(inner)
        elif tag in ("td", "th") and self.open[-1].tag == "tr":
            self.open[-1].cells.append(inner)
        elif _is_mention(element) and not element.repeated:
            self._write(self._mention(inner.strip(), literal=tag == "at"))
        elif tag in _BLOCKS or tag in ("blockquote", "pre", "codeblock"):
            self._new_line()
            if tag in ("pre", "codeblock") and not in_block_of_code:
                inner = f"```\n{inner.strip(chr(10))}\n```"
            elif tag == "blockquote":
                inner = "\n".join(f"> {line}" for line in inner.strip().splitlines())
            self._write(("- " if tag == "li" else "") + inner.rstrip("\n") + "\n")
        elif tag == "code" and not in_block_of_code:
            self._write(f"```\n{inner}\n```" if "\n" in inner else f"`{inner}`")
        elif tag == "a" and (href := element.attributes.get("href")) and inner.strip() not in href:
            self._write(f"{inner} ({href})")
        else:
            self._write(
                (element.attributes.get("alt") or inner) if tag == "emoji" else inner + " " * (tag in ("td", "th"))
            )
        return tag

    def _lift(self, repeated: Repeated, inner: str) -> None:
        """Within another, a forward is part of that one's words, and a quote is a third person's."""
        self._new_line()
        if self.open[-1].repeated is None:
            repeated.text = _tidied(inner)
            self.repeated.append(repeated)
        elif repeated.kind == "forward":
            self._write(inner)

    def _mention(self, label: str, *, literal: bool) -> str:
        """Only the span that the activity says is the bot is the bot: its name elsewhere is just a word."""
        if not self._unused[label]:
            return f"<at>{label}</at>" if literal and not self._is_html else label
        who = self._unused[label].popleft()
        # Teams marks each word of a name as a mention of its own.
        continues, self._previous = self._previous is not None and self._previous.id == who.id, who
        if who.is_bot:
            return "" if continues else BOT_MENTION
        continues = continues and len(self.mentions[-1].label) < _LONGEST_NAME
        whole = f"{self.mentions.pop().label} {label}" if continues else label
        self.mentions.append(Mention(kind="place" if who.is_place else "person", id=who.id, label=whole))
        return label


def _repeated(tag: str, attributes: dict[str, str | None]) -> Repeated | None:
    sort = str(attributes.get("itemtype")).rpartition("/")[2] if tag == "blockquote" else tag
    if sort in ("Reply", "quoted"):
        return Repeated("quote", attributes.get("messageid") or attributes.get("itemid"))
    return Repeated("forward") if sort == "Forward" else None


def _is_mention(element: _Open) -> bool:
    return element.tag == "at" or str(element.attributes.get("itemtype")).endswith("/Mention")
