"""Reads Markdown. All but its headings and tables is kept as it was written."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token

from memory.formats.blocks import Block, heading, table

# Only titles need their inline marks parsed, which is most of the parser's work.
_BLOCKS = MarkdownIt("commonmark").enable("table").disable("inline")
_INLINE = MarkdownIt("commonmark")
_FRONT_MATTER = re.compile(
    r"(?:---|\+\+\+)[ \t]*\n(?=(?:#.*\n)*+[\w\"'-]++[ \t]*[:=])(?s:(.*?))\n(?:---|\+\+\+|\.\.\.)[ \t]*$", re.M
)
_LONGEST_TITLE = 500


def read(text: str) -> Iterator[Block]:
    if front := _FRONT_MATTER.match(text):
        yield Block(front[1])
        text = text[front.end() :]
    lines = text.split("\n")
    tokens = _BLOCKS.parse(text)
    done = 0
    for index, token in enumerate(tokens):
        if token.level or token.map is None:
            continue
        start, stop = token.map
        # The definitions of links lie between tokens.
        yield Block("\n".join(lines[done:start]))
        done = stop
        if token.type == "heading_open" and len(tokens[index + 1].content) <= _LONGEST_TITLE:
            yield heading(_title(tokens[index + 1].content), int(token.tag[1]))
        elif token.type == "table_open":
            yield from table(_rows(tokens, index))
        elif token.type != "hr":
            yield Block("\n".join(lines[start:stop]))
    yield Block("\n".join(lines[done:]))


def _title(source: str) -> str:
    # __init__.py is a name, not bold type.
    inline = _INLINE.parseInline(source if "`" in source else source.replace("__", r"\_\_"))[0].children or []
    return "".join(" " if one.type.endswith("break") else one.content for one in inline if one.type != "html_inline")


def _rows(tokens: list[Token], index: int) -> Iterator[list[str]]:
    cells: list[str] = []
    while (token := tokens[index]).type != "table_close":
        if token.type == "inline":
            cells.append(token.content)
        elif token.type == "tr_close":
            yield cells
            cells = []
        index += 1
