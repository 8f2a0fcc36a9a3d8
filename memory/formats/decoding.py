"""Turns bytes into text."""

from collections.abc import Sequence

import chardet


def encoding_of(content: bytes, among: Sequence[str] = ()) -> str:
    """By default it may be any that is in use on the web. The first of `among` is taken if none fits."""
    default = among[0] if among else "utf-8"
    found = chardet.detect(
        content,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        # The first letter that is not ASCII may come anywhere.
        max_bytes=len(content) or 1,
        prefer_superset=True,
        include_encodings=among or None,
        no_match_encoding=default,
    )
    return found["encoding"] or default


def to_text(content: bytes, encoding: str | None = None, errors: str = "replace") -> str:
    """With plain line ends."""
    return content.decode(encoding or encoding_of(content), errors).replace("\r\n", "\n").replace("\r", "\n")
