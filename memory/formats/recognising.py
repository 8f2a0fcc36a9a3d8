"""Tells a file's format. What is in it outweighs its name."""

import io
import re
import zipfile

from memory.formats import names, refusals
from memory.formats.names import Format
from memory.formats.parts import LARGEST_UNPACKED_BYTES, MIB, UnreadableError

# A PDF may have a few stray bytes before its header.
_PDF = re.compile(rb"[\s\x00\xef\xbb\xbf]{0,1024}%PDF-\d")
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
# The container of old Office files, and of new ones that are encrypted.
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
_REFUSED = {
    (b"\x89PNG", b"\xff\xd8\xff", b"GIF87a", b"GIF89a"): refusals.IMAGE,
    (b"\x1f\x8b", b"7z\xbc\xaf", b"Rar!\x1a"): refusals.ARCHIVE,
    (b"{\\rtf",): refusals.OTHER,
}
_BY_FOLDER = {"word": Format.WORD, "ppt": Format.SLIDES, "xl": Format.SHEETS}
_WEB_PAGE = re.compile(rb"(?:\xef\xbb\xbf)?\s*+<(?:!doctype html|html[\s>])", re.IGNORECASE)


def recognise(name: str, content: bytes, media_type: str | None) -> Format:
    if _PDF.match(content):
        return Format.PDF
    if content.startswith(_ZIP):
        return _zipped(content)
    named = names.format_of(name, media_type)
    if content.startswith(_COMPOUND_FILE):
        return _compound(content, named)
    for signatures, refusal in _REFUSED.items():
        if content.startswith(signatures):
            raise UnreadableError(refusal)
    is_web_page = _WEB_PAGE.match(content) is not None
    match named:
        case None if (refused := names.why_not(name, media_type)).args != (refusals.OTHER,):
            raise refused
        case None:
            return Format.HTML if is_web_page else Format.PLAIN
        case Format.SHEETS if name.lower().endswith(".xls"):
            # Many systems export a web page or delimited text under this name, since Excel opens both.
            return Format.HTML if content.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"<") else Format.CSV
        case Format.PDF if b"%PDF-" in content[:1024]:
            return named
        case Format.PDF | Format.WORD | Format.SLIDES | Format.SHEETS:
            # Text under such a name is most often the error page of a failed download.
            raise UnreadableError(refusals.BROKEN)
        case _:
            return Format.HTML if is_web_page and name.lower().endswith(".txt") else named


def _zipped(content: bytes) -> Format:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = set(archive.namelist())
        if not members & {"[Content_Types].xml", "mimetype"}:
            raise UnreadableError(refusals.ARCHIVE)
        # A member that lies about its size runs into the limit on memory instead.
        if sum(member.file_size for member in archive.infolist()) > LARGEST_UNPACKED_BYTES:
            raise UnreadableError(refusals.UNPACKS.format(mib=LARGEST_UNPACKED_BYTES / MIB))
        if "META-INF/manifest.xml" in members and b"encryption-data" in archive.read("META-INF/manifest.xml"):
            raise UnreadableError(refusals.ENCRYPTED)
        if "mimetype" in members and b"opendocument.spreadsheet" in archive.read("mimetype"):
            return Format.SHEETS
    folders = {member.partition("/")[0] for member in members}
    for folder, found in _BY_FOLDER.items():
        if folder in folders:
            return found
    raise UnreadableError(refusals.OTHER)


def _compound(content: bytes, named: Format | None) -> Format:
    def has_stream(stream: str) -> bool:
        return f"{stream}\0".encode("utf-16-le") in content

    if has_stream("EncryptedPackage"):
        raise UnreadableError(refusals.ENCRYPTED)
    is_document = has_stream("WordDocument") or has_stream("PowerPoint Document")
    # Either may be embedded in the other, so then the name decides.
    if (has_stream("Workbook") or has_stream("Book")) and (named is Format.SHEETS or not is_document):
        return Format.SHEETS
    if is_document:
        raise UnreadableError(refusals.OLD_OFFICE)
    raise UnreadableError(refusals.BROKEN if named else refusals.OTHER)
