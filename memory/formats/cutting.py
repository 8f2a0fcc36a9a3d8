"""Cuts a document into parts. Each section is cut by itself, so an edit changes no other section's parts."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from memory.formats.blocks import Block, Role
from memory.formats.parts import LONGEST_HEADING, LONGEST_PART, Part
from memory.text.strings import clip, split

_LONGEST_REPEATED_HEADER = LONGEST_PART // 4
# With less room than this left in a part, a long block starts a new one.
_LEAST_ROOM = LONGEST_PART // 4
_STEP = " › "


@dataclass
class _Section:
    heading: str = ""
    page: str = ""
    blocks: list[Block] = field(default_factory=list)
    has_body: bool = False


def cut(blocks: Iterable[Block]) -> Iterator[Part]:
    for section in _sections(blocks):
        for text in _packed(section.blocks):
            if text := text.strip("\n").rstrip():
                yield Part(text, section.heading, section.page)


def _sections(blocks: Iterable[Block]) -> Iterator[_Section]:
    above: list[Block] = []
    section = _Section()
    for block in blocks:
        is_heading = block.role is Role.HEADING
        if section.has_body and (is_heading or block.page != section.page):
            yield section
            section = _Section(section.heading)
        if is_heading:
            while above and above[-1].level >= block.level:
                above.pop()
            above.append(block)
        if block.text:
            if is_heading or not section.has_body:
                section.heading, section.page = _path(above), block.page
            section.has_body |= not is_heading
        section.blocks.append(block)
    yield section


def _path(above: list[Block]) -> str:
    """When it is too long, the outermost headings go first."""
    titles = [clip(block.text, LONGEST_HEADING) for block in above if block.text]
    while len(_STEP.join(titles)) > LONGEST_HEADING:
        del titles[0]
    return _STEP.join(titles)


def _packed(blocks: list[Block]) -> Iterator[str]:
    text = header = ""
    has_body = in_table = False
    for block in blocks:
        is_row = block.role in (Role.ROW, Role.HEADER_ROW)
        gap = "\n" if is_row and in_table else "\n\n"
        in_table = is_row
        if block.role is not Role.ROW:
            header = ""
        if not block.text:
            continue
        lead = text + gap if text else ""
        room = LONGEST_PART - len(lead)
        # What doesn't fit starts a new part, unless that would leave a heading or a header row by itself.
        if len(block.text) > room and (has_body or room < _LEAST_ROOM):
            yield text
            lead = header
        *full, text = _pieces(lead, block.text, header)
        yield from full
        has_body = block.role in (Role.TEXT, Role.ROW)
        if block.role is Role.HEADER_ROW:
            header = clip(block.text, _LONGEST_REPEATED_HEADER) + "\n"
    yield text


def _pieces(lead: str, text: str, header: str) -> list[str]:
    """The first piece of the text follows `lead`, and each of the others follows `header`."""
    room = LONGEST_PART - len(lead)
    _, stop = split(text[: room + 1], room)[0]
    rest = text[stop:]
    spans = split(rest, LONGEST_PART - len(header)) if rest else []
    return [lead + text[:stop], *(header + rest[start:end] for start, end in spans)]
