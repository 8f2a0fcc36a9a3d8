"""Finds the headings of reStructuredText and AsciiDoc. The rest is kept as it was written."""

import re
from collections.abc import Iterator

from memory.formats.blocks import Block, heading

# After a blank line: perhaps a line of punctuation, then the title, and a line of punctuation under it.
_RST_TITLE = re.compile(
    r"""(?:\A\n?|(?<=\n\n))(?P<over>[=\-~^"'`#*+]{3,}+\n *+)?(?P<title>(?=.*\w)\S.*+)\n"""
    r"""(?P<mark>[=\-~^"'`#*+])(?P=mark){2,}+ *+$""",
    re.MULTILINE,
)
_ASCIIDOC_LINE = re.compile(r"^(?:(?P<fence>-{4,}+|\.{4,}+|/{4,}+|```)\w*+ *+|(?P<marks>={1,6}) (?P<title>.+))$", re.M)


def read_rst(text: str) -> Iterator[Block]:
    # A style of underline has the level at which it first appears.
    levels: dict[tuple[str, bool], int] = {}
    done = 0
    for found in _RST_TITLE.finditer(text):
        yield Block(text[done : found.start()])
        yield heading(found["title"], levels.setdefault((found["mark"], bool(found["over"])), len(levels) + 1))
        done = found.end()
    yield Block(text[done:])


def read_asciidoc(text: str) -> Iterator[Block]:
    fence = None
    done = 0
    for found in _ASCIIDOC_LINE.finditer(text):
        if fence:
            fence = None if found["fence"] == fence else fence
        elif found["fence"]:
            fence = found["fence"]
        else:
            yield Block(text[done : found.start()])
            yield heading(found["title"], len(found["marks"]))
            done = found.end()
    yield Block(text[done:])
