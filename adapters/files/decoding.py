"""Opens a file as text, whatever it was saved as."""

import codecs
import re
from pathlib import Path
from typing import TextIO

from memory.errors import InputError

LARGEST = 256 * 2**20
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_NOT_TEXT = {
    b"\x1f\x8b": "is compressed with gzip. Unpack it first",
    b"\xd0\xcf\x11\xe0": "is an Excel workbook. Save it as CSV",
    b"%PDF": "is a PDF. Save its table as CSV",
}


def head(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(4096)
    except IsADirectoryError:
        raise InputError(f"{path} is a folder. Name a file, or the ZIP that the folder was unpacked from.") from None
    except OSError as error:
        raise InputError(f"Can't read {path} ({error.strerror}). Check the path.") from None


def _encoding(path: Path) -> str:
    start = head(path)
    for magic, what in _NOT_TEXT.items():
        if start.startswith(magic):
            raise InputError(f"{path} {what}.")
    if marked := next((encoding for mark, encoding in _MARKS if start.startswith(mark)), None):
        return marked
    # Without a mark, UTF-16 shows in every other byte of a header being zero.
    if len(start) >= 4 and start[0] and start[2] and not (start[1] or start[3]):
        return "utf-16-le"
    return "utf-16-be" if len(start) >= 4 and start[1] and start[3] and not (start[0] or start[2]) else "utf-8-sig"


def open_text(path: Path, errors: str = "strict") -> TextIO:
    return path.open(encoding=_encoding(path), errors=errors)


def read_text(path: Path, remarks: list[str]) -> str:
    """With plain line ends. A guess at the encoding is added to `remarks`."""
    encoding = _encoding(path)
    if path.stat().st_size > LARGEST:
        raise InputError(f"{path} is larger than 256 MiB. Split it into several files.")
    content = path.read_bytes()
    try:
        text = content.decode(encoding)
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        # Excel's plain "CSV" is Windows-1252. A file that also holds UTF-8 is damaged instead.
        if encoding != "utf-8-sig" or not content.decode(errors="ignore").isascii():
            raise InputError(
                f"Line {line} of {path} is not valid {encoding.removesuffix('-sig')}. Save it as UTF-8."
            ) from None
        text = content.decode("cp1252", "replace")
        remarks.append(
            f"Line {line} is not UTF-8, so the file was read as Windows-1252. If that is wrong, save it as UTF-8."
        )
    text = text.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff").rstrip("\x1a\x00")
    # Pasted from a chat, a file comes inside a Markdown fence. Its lines are blanked, so that numbers stay right.
    fenced = re.fullmatch(r"(\s*)```\w*(\n.*\n)```\s*", text, re.DOTALL)
    return fenced[1] + fenced[2] if fenced else text
