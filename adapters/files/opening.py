"""Opens the files that are named on the command line."""

import codecs
import json
import re
from pathlib import Path
from typing import TextIO

from memory.errors import InputError
from memory.formats import decoding

LARGEST = 256 * 2**20
_HEAD = 4096
_NOT_TEXT = {
    b"\x1f\x8b": "is compressed with gzip. Unpack it first",
    b"\xd0\xcf\x11\xe0": "is an Excel workbook. Save it as CSV",
    b"%PDF": "is a PDF. Save its table as CSV",
}


def head(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_HEAD)
    except IsADirectoryError:
        raise InputError(f"{path} is a folder. Name a file.") from None
    except OSError as error:
        raise InputError(f"Can't read {path} ({error.strerror}). Check the path.") from None


def opening_words(content: bytes) -> str:
    return decoding.to_text(content[:_HEAD], json.detect_encoding(content))


def stream(path: Path) -> TextIO:
    """For a file that may be too large to hold."""
    return path.open(encoding=json.detect_encoding(head(path)))


def read_text(path: Path, remarks: list[str]) -> str:
    """With plain line ends. A guess at the encoding is added to `remarks`."""
    start = head(path)
    for magic, what in _NOT_TEXT.items():
        if start.startswith(magic):
            raise InputError(f"{path} {what}.")
    if path.stat().st_size > LARGEST:
        raise InputError(f"{path} is larger than 256 MiB. Split it into several files.")
    content = path.read_bytes()
    # A few short rows give too little to tell code pages or byte orders apart. Excel's plain "CSV" is Windows-1252.
    form = json.detect_encoding(content)
    encoding = decoding.encoding_of(content.rstrip(b"\x1a\x00"), (form, "cp1252") if form == "utf-8" else (form,))
    # One that also holds UTF-8 is damaged instead, and all its accents would be garbled.
    is_western = codecs.lookup(encoding).name == "cp1252" and content.decode(errors="ignore").isascii()
    try:
        text = decoding.to_text(content, "cp1252" if is_western else form, "strict")
    except UnicodeError as error:
        line = decoding.to_text(content[: getattr(error, "start", 0)], form).count("\n") + 1
        raise InputError(f"Line {line} of {path} is damaged, or in an unknown encoding. Save it as UTF-8.") from None
    if is_western and not text.isascii():
        remarks.append("The file is not UTF-8, so it was read as Windows-1252. If that is wrong, save it as UTF-8.")
    text = text.lstrip("\ufeff").rstrip("\x1a\x00")
    # Pasted from a chat, a file comes inside a Markdown fence. Its lines are blanked, so that numbers stay right.
    fenced = re.fullmatch(r"(\s*)```\w*(\n.*\n)```\s*", text, re.DOTALL)
    return fenced[1] + fenced[2] if fenced else text
