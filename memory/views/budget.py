"""Fits what was recalled into a prompt's token budget."""

from dataclasses import dataclass

from memory.text.strings import clip

# The id, kind, author and date that go with each text.
_LABEL_TOKENS = 30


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


@dataclass
class Budget:
    left: int

    def take(self, text: str) -> bool:
        """Spends on a text, if it fits."""
        cost = tokens(text) + _LABEL_TOKENS
        if cost > self.left:
            return False
        self.left -= cost
        return True
