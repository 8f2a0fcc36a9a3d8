"""Turns bytes into text."""

from collections.abc import Sequence

import chardet

UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# For a few short rows, which give too little to tell one code page from another. Excel's plain "CSV" is Windows-1252.
UNICODE_OR_WESTERN = (*UNICODE, "cp1252")


def encoding_of(content: bytes, among: Sequence[str] | None = None) -> str:
    """By default it may be any that is in use on the web."""
    found = chardet.detect(
        content,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        # The first letter that is not ASCII may come anywhere.
        max_bytes=len(content) or 1,
        prefer_superset=True,
        include_encodings=among,
        no_match_encoding="utf-8",
    )
    return found["encoding"] or "utf-8"


def to_text(content: bytes, encoding: str | None = None, errors: str = "replace") -> str:
    """With plain line ends."""
    return content.decode(encoding or encoding_of(content), errors).replace("\r\n", "\n").replace("\r", "\n")
