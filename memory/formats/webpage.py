"""Reads HTML as a browser would show it, without running or fetching anything."""

import re
from collections.abc import Iterator, Mapping

from lxml import etree

from memory.formats.blocks import Block, heading, table

_UNSEEN = {"script", "style", "template", "noscript", "title", "svg", "iframe", "object", "select", "nav"}
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_LINES = {"br", "li", "dt", "dd"}
_PARAGRAPHS = {
    *("p", "div", "pre", "blockquote", "ul", "ol", "dl", "hr", "section", "article", "aside", "main", "header"),
    *("footer", "figure", "figcaption", "details", "summary", "address", "form", "caption", "table", "tr", "td", "th"),
}
_SPACES = re.compile(r"\s+")
_WIDEST_SPAN = 50


def read(html: str) -> Iterator[Block]:
    page = _Page()
    # The text is decoded already, so an encoding that it declares no longer holds.
    parser = etree.HTMLParser(target=page, encoding="utf-8", no_network=True, huge_tree=True)
    parser.feed(html.encode(errors="replace") or b" ")
    parser.close()
    return iter(page.blocks)


class _Page:
    """Gathers blocks from lxml's events, which close every element that they open. No tree is built."""

    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self._text: list[str] = []
        # How deep it is in each sort of element.
        self._unseen = self._preformatted = self._tables = self._headings = 0
        # The next number of each open list, or None for bullets.
        self._lists: list[int | None] = []
        self._bullet = ""
        self._link = ""
        self._rows: list[list[str]] = []
        self._span = 1

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if self._unseen or tag in _UNSEEN or "hidden" in attributes:
            self._unseen += 1
            return
        if tag in _HEADINGS:
            # A table with a heading in it is a page's layout, so the rest of it is read as paragraphs.
            if self._tables and len(self._rows) <= 1:
                self._end_table()
            self._break(tag)
            self._headings += 1
        elif self._tables == 1 and tag == "tr":
            self._end_cell(if_filled=True)
            self._rows.append([])
        elif self._tables == 1 and tag in ("td", "th"):
            self._span = min(_number(attributes.get("colspan")), _WIDEST_SPAN)
        else:
            self._break(tag)
        match tag:
            case "table":
                self._tables += 1
            case "pre":
                self._preformatted += 1
            case "ul" | "ol":
                self._lists.append(_number(attributes.get("start")) if tag == "ol" else None)
            case "li":
                self._start_item()
            case "a":
                address = attributes.get("href", "")
                self._link = address if address.startswith(("http://", "https://")) else ""
            case "img":
                self.data(f" {attributes['alt']} " if attributes.get("alt") else "")

    def end(self, tag: str) -> None:
        if self._unseen:
            self._unseen -= 1
            return
        if tag in _HEADINGS:
            self._headings -= 1
            if not self._tables and (title := self._take()).strip():
                self.blocks.append(heading(title, _HEADINGS[tag]))
        elif tag == "a":
            if self._link and not self._headings and self._text and self._text[-1].strip() != self._link:
                self._text.append(f" ({self._link})")
            self._link = ""
        elif self._tables == 1 and tag in ("td", "th"):
            self._end_cell()
        elif self._tables == 1 and tag == "table":
            self._end_table()
        elif tag == "table" and self._tables:
            self._tables -= 1
        elif tag in ("ul", "ol"):
            self._lists.pop()
        elif tag == "pre":
            self._preformatted -= 1
        if tag != "br":
            self._break(tag)

    def data(self, text: str) -> None:
        if self._unseen:
            return
        if not self._preformatted:
            text = _SPACES.sub(" ", text)
            if not self._text or self._text[-1].endswith((" ", "\n")):
                text = text.lstrip()
        if text:
            self._text.append(self._bullet + text)
            self._bullet = ""

    def close(self) -> None:
        self._end_table()

    def _start_item(self) -> None:
        number = self._lists[-1] if self._lists else None
        if number is not None:
            self._lists[-1] = number + 1
        self._bullet = "  " * len(self._lists[1:6]) + ("- " if number is None else f"{number}. ")

    def _break(self, tag: str) -> None:
        if tag not in _LINES and tag not in _PARAGRAPHS and tag not in _HEADINGS:
            return
        if not (tag in _LINES or self._tables or self._headings or (self._lists and tag not in _HEADINGS)):
            self.blocks.append(Block(self._take()))
        elif self._text and not self._text[-1].endswith("\n"):
            self._text.append("\n")

    def _take(self) -> str:
        text = "".join(self._text)
        self._text.clear()
        return text

    def _end_cell(self, *, if_filled: bool = False) -> None:
        text = self._take()
        if text.strip() or not if_filled:
            self._rows = self._rows or [[]]
            self._rows[-1] += [text, *[""] * (self._span - 1)]
        self._span = 1

    def _end_table(self) -> None:
        self.blocks += [*table(self._rows), Block(self._take())]
        self._rows, self._tables = [], 0


def _number(attribute: str | None) -> int:
    return int(attribute) if attribute and attribute.isdecimal() and len(attribute) < 9 else 1
