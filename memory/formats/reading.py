"""Reads one file, from its bytes to its parts. It runs in the parser's child process."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

from memory.formats import delimited, markup, refusals
from memory.formats.blocks import Block
from memory.formats.cutting import cut
from memory.formats.decoding import to_text
from memory.formats.names import Format
from memory.formats.parts import LONGEST_HEADING, MOST_PARTS, Parsed, UnreadableError
from memory.formats.recognising import recognise
from memory.text.masking import mask, mask_across
from memory.text.strings import one_line, split, storable

_LINE_ENDS = re.compile("\r\n?|[\v\f\x85\u2028\u2029]")
# A terminal's colours, control characters, soft hyphens and other marks that nobody sees.
_INVISIBLE = re.compile(r"\x1b\[[\d;]{0,30}[A-Za-z]|[\x00-\x08\x0e-\x1f\x7f\xad\u200b\ufeff\ufffe\uffff]")
_NOT_TEXT = re.compile("[\x00-\x06\x0e-\x19\ufffd]")
_SAMPLE = 10_000


def read(name: str, content: bytes, media_type: str | None, most_characters: int) -> Parsed:
    remarks: list[str] = []
    found = _blocks(recognise(name, content, media_type), content, most_characters, remarks)
    blocks, is_whole = _first(found, most_characters)
    pages = {page: one_line(mask(_tidied(page)), LONGEST_HEADING) for page in {block.page for block in blocks}}
    texts = mask_across([block.text for block in blocks])
    cuts = cut(replace(block, text=text, page=pages[block.page]) for block, text in zip(blocks, texts, strict=True))
    parts = tuple(islice(cuts, MOST_PARTS))
    if not parts:
        raise UnreadableError(refusals.NO_TEXT)
    if next(cuts, None):
        remarks = [f"Only its first {sum(len(part.text) for part in parts):,} characters were read."]
    elif not is_whole:
        remarks.append(f"Only its first {most_characters:,} characters were read.")
    return Parsed(parts, " ".join(dict.fromkeys(remarks)))


def _blocks(found: Format, content: bytes, most_characters: int, remarks: list[str]) -> Iterable[Block]:
    # A library is loaded when a file needs it, so that a folder of Markdown pays for no other.
    match found:
        case Format.PDF:
            from memory.formats import pdf

            return pdf.read(content, remarks)
        case Format.WORD:
            from memory.formats import word

            return word.read(content)
        case Format.SLIDES:
            from memory.formats import slides

            return slides.read(content)
        case Format.SHEETS:
            from memory.formats import sheets

            return sheets.read(content, remarks)
        case Format.HTML:
            from memory.formats import webpage

            return webpage.read(_text(content))
    text = _text(content)
    if len(text) > most_characters:
        text = _start(text, most_characters)
        remarks.append(f"Only its first {most_characters:,} characters were read.")
    match found:
        case Format.MARKDOWN:
            from memory.formats import markdown

            return markdown.read(text)
        case Format.CSV:
            return delimited.read(text)
        case Format.RST:
            return markup.read_rst(text)
        case Format.ASCIIDOC:
            return markup.read_asciidoc(text)
        case Format.PLAIN:
            return [Block(text)]


def _text(content: bytes) -> str:
    text = to_text(content)
    if not text.strip():
        raise UnreadableError(refusals.EMPTY)
    sample = text[:_SAMPLE]
    if len(_NOT_TEXT.findall(sample)) > 1 + len(sample) // 20:
        raise UnreadableError(refusals.BINARY)
    return text


def _first(blocks: Iterable[Block], room: int) -> tuple[list[Block], bool]:
    """The tidied blocks that hold the first `room` characters, and whether those are all."""
    kept = []
    for block in blocks:
        text = _tidied(block.text)
        kept.append(replace(block, text=_start(text, room)))
        room -= len(text)
        if room < 0:
            return kept, False
    return kept, True


def _start(text: str, limit: int) -> str:
    """It ends at a natural break, since half of a secret would not be recognised."""
    if len(text) <= limit:
        return text
    near = max(limit - 4000, 0)
    stop = near + split(text[near : limit + 1], limit - near)[0][1] if limit else 0
    return text[:stop] if near or text[stop - 1 : stop].isspace() else ""


def _tidied(text: str) -> str:
    text = storable(_INVISIBLE.sub("", _LINE_ENDS.sub("\n", text))).replace("\xa0", " ")
    return "\n".join(line.rstrip() for line in text.split("\n")).strip("\n")
