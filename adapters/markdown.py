"""Redraws the model's Markdown in a platform's own markup, with every piece of text escaped."""

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from bot.llm import citations
from memory.text.strings import split

_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("reference")
_FENCE = re.compile(r"^ {0,3}```", re.MULTILINE)
_TABLE_RULE = re.compile(r"^[ \t>|:-]+$", re.MULTILINE)
_MOST_UNCLOSED = 50
_MOST_GROWTH = 6


@dataclass(frozen=True)
class Dialect:
    escape: Callable[[str], str]
    link: Callable[[str], str]
    code: Callable[[str], str]
    code_block: Callable[[str], str]
    bold: str
    italic: str
    strike: str
    bullet: str
    line_break: str = "\n"


def fitted(text: str, limit: int, draw: Callable[[str], str], *, fences: bool = False, size: int = 0) -> list[str]:
    """The text in pieces that are each within the limit once drawn. Drawing can lengthen a piece."""
    pieces = []
    in_code = False
    for start, stop in split(text, size or limit):
        # A cut inside a block of code leaves the next piece to open it again.
        source = "```\n" * in_code + text[start:stop]
        in_code = fences and len(_FENCE.findall(source)) % 2 == 1
        drawn = draw(source)
        fits = len(drawn) <= limit
        pieces += [drawn] if fits else fitted(source, limit, draw, fences=fences, size=len(source) * 2 // 3)
    return [piece for piece in pieces if piece.strip()]


def render(markdown: str, dialect: Dialect, links: Collection[str], limit: int) -> list[str]:
    """Pieces of at most `limit` characters. Only the addresses in `links` become links."""
    return fitted(markdown, limit, _Renderer(dialect, links).document, fences=True)


def is_tangled(source: str) -> bool:
    """Whether it would be slow to parse. Each short row of a table is padded, and each open bracket is read again."""
    columns = max((rule.count("|") for rule in _TABLE_RULE.findall(source)), default=0)
    return columns * source.count("\n") > 2 * len(source) or source.count("[") - source.count("]") > _MOST_UNCLOSED


@dataclass(frozen=True)
class _Renderer:
    dialect: Dialect
    links: Collection[str]

    def document(self, source: str) -> str:
        """What is nested or padded beyond reason is shown as it was written."""
        if not is_tangled(source):
            with suppress(RecursionError):
                drawn = self._blocks(SyntaxTreeNode(_PARSER.parse(source)), "\n\n")
                if len(drawn) <= _MOST_GROWTH * len(source):
                    return drawn
        return self.dialect.code_block(source.replace("``", "`\u200b`"))

    def _blocks(self, node: SyntaxTreeNode, between: str) -> str:
        return between.join(self._block(child) for child in node.children)

    def _block(self, node: SyntaxTreeNode) -> str:
        dialect = self.dialect
        match node.type:
            case "fence" | "code_block":
                return dialect.code_block(node.content.rstrip("\n"))
            case "heading":
                return f"{dialect.bold}{self._inline(node).replace(dialect.bold, '')}{dialect.bold}"
            case "bullet_list" | "ordered_list":
                first = int(node.attrs.get("start", 1))
                markers = (
                    f"{first + n}." if node.type == "ordered_list" else dialect.bullet
                    for n in range(len(node.children))
                )
                items = (self._blocks(item, "\n").replace("\n", "\n    ") for item in node.children)
                return "\n".join(f"{marker} {item}" for marker, item in zip(markers, items, strict=True))
            case "blockquote":
                return "\n".join(f"│ {line}" for line in self._blocks(node, "\n").split("\n"))
            case "table" | "thead" | "tbody":
                return self._blocks(node, dialect.line_break)
            case "tr":
                return " │ ".join(self._inline(cell) for cell in node.children)
            case "hr":
                return "───"
        return self._inline(node)

    def _inline(self, node: SyntaxTreeNode) -> str:
        dialect = self.dialect
        inner = "".join(self._inline(child) for child in node.children)
        match node.type:
            case "text":
                return self._text(node.content)
            case "code_inline":
                return dialect.code(node.content)
            case "softbreak" | "hardbreak":
                return dialect.line_break
            case "strong" | "em" | "s":
                mark = {"strong": dialect.bold, "em": dialect.italic, "s": dialect.strike}[node.type]
                return f"{mark}{inner}{mark}"
            case "link" | "image":
                # The address is always shown, so a label can't disguise it.
                address = self._address(str(node.attrs.get("href") or node.attrs.get("src") or ""))
                return address if node.markup == "autolink" or inner == address else f"{inner} ({address})"
        return inner

    def _text(self, text: str) -> str:
        drawn = []
        for address in citations.addresses(text):
            before, _, text = text.partition(address)
            drawn += [self.dialect.escape(before), self._address(address)]
        return "".join(drawn) + self.dialect.escape(text)

    def _address(self, address: str) -> str:
        """A link that the model made up could carry memory out in its address."""
        return self.dialect.link(address) if address in self.links else self.dialect.code(address)
