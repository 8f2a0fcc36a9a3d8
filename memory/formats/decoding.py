"""Turns bytes into text."""

import chardet


def to_text(content: bytes) -> str:
    encoding = chardet.detect(content)["encoding"] or "utf-8"
    return content.decode(encoding, "replace").replace("\r\n", "\n").replace("\r", "\n")
