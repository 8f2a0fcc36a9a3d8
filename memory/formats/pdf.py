"""Reads the text of a PDF, page by page, with its bookmarks as headings."""

import re
import unicodedata
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import closing

import pypdfium2
from pypdfium2 import raw

from memory.formats import refusals
from memory.formats.blocks import Block, heading
from memory.formats.parts import UnreadableError

_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
# PDFium joins a line that ends in a hyphen to the next, and leaves one of these in the hyphen's place.
_BROKEN_WORD = re.compile(r"(?<!\w)(\w*+)[\x02\ufffe](?=(\w*))")
_COMPOUND = re.compile(r"(?<!\w)(?=(\w++-\w++))")
_MOST_TITLE_LINES = 3


def read(content: bytes, remarks: list[str]) -> Iterator[Block]:
    with closing(_open(content)) as document:
        bookmarks = _bookmarks(document)
        scans = 0
        has_text = False
        for index in range(len(document)):
            with closing(document[index]) as page, closing(page.get_textpage()) as characters:
                text = clean(characters.get_text_range())
                if text.strip():
                    has_text = True
                elif next(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]), None) is not None:
                    scans += 1
            yield from _blocks(text, bookmarks[index], f"page {index + 1}")
        if not has_text:
            raise UnreadableError(refusals.SCANNED if scans else refusals.NO_TEXT)
        if scans:
            what = "is a scan, and was" if scans == 1 else "are scans, and were"
            remarks.append(f"{scans:,} of its {len(document):,} pages {what} not read.")


def clean(text: str) -> str:
    text = text.replace("\r\n", "\n").translate(_LIGATURES)
    compounds = set(_COMPOUND.findall(text))

    def mended(found: re.Match[str]) -> str:
        before, after = found.groups()
        # The hyphen stays in PROJ-1432, and in a word that the page also has with one.
        is_one_word = before[-1:].islower() and after[:1].islower() and f"{before}-{after}" not in compounds
        return before if is_one_word else f"{before}-"

    return _BROKEN_WORD.sub(mended, text).replace("\xad\n", "")


def _open(content: bytes) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise UnreadableError(refusals.ENCRYPTED if is_locked else refusals.BROKEN) from None


def _bookmarks(document: pypdfium2.PdfDocument) -> defaultdict[int, list[Block]]:
    by_page = defaultdict(list)
    for bookmark in document.get_toc():
        if (target := bookmark.get_dest()) and (index := target.get_index()) is not None:
            by_page[index].append(heading(clean(bookmark.get_title()), bookmark.level + 1, f"page {index + 1}"))
    return by_page


def _blocks(text: str, bookmarks: list[Block], page: str) -> Iterator[Block]:
    """A section starts where its title stands on the page."""
    lines = text.split("\n")
    places = _places(lines) if bookmarks else {}
    done = 0
    for bookmark in bookmarks:
        spans = places.get(_key(bookmark.text), deque())
        while spans and spans[0][0] < done:
            spans.popleft()
        if spans:
            start, stop = spans.popleft()
            yield Block("\n".join(lines[done:start]), page=page)
            yield heading(" ".join(lines[start:stop]), bookmark.level, page)
            done = stop
        elif not done:
            yield bookmark
    yield Block("\n".join(lines[done:]), page=page)


def _places(lines: list[str]) -> dict[str, deque[tuple[int, int]]]:
    """The spans of lines at which each possible title stands."""
    places: dict[str, deque[tuple[int, int]]] = defaultdict(deque)
    keys = [_key(line) for line in lines]
    for start, key in enumerate(keys):
        if key:
            for stop in range(start + 1, min(start + _MOST_TITLE_LINES, len(lines)) + 1):
                places[_key(" ".join(lines[start:stop]))].append((start, stop))
    return places


def _key(title: str) -> str:
    """A bookmark often leaves out its section's number."""
    return "".join(filter(str.isalnum, title)).casefold().lstrip("0123456789")
