"""Counts tokens, and cuts text to a budget of them."""

from memory.text.strings import clip


def tokens(text: str) -> int:
    """An estimate on the high side, since the model's own tokenizer is not known."""
    if text.isascii():
        return len(text) * 2 // 7 + 1
    plain = len(text.encode("ascii", "ignore"))
    return plain * 2 // 7 + (len(text.encode(errors="replace")) - plain) // 2 + 1


def shorten(text: str, allowed: int) -> str:
    while (cost := tokens(text)) > allowed and len(text) > 1:
        text = clip(text, max(min(len(text) * allowed // cost, len(text) - 1), 1))
    return text
