"""Fits what was recalled into a prompt's token budget."""

from dataclasses import dataclass

from memory.text.strings import clip

# The id, kind, author and date that go with each text.
_LABEL_TOKENS = 30
_SHORTEST_USEFUL = 40


def tokens(text: str) -> int:
    """An estimate on the high side, since the model's own tokenizer is not known."""
    plain = len(text.encode("ascii", "ignore"))
    return plain * 2 // 7 + (len(text.encode(errors="replace")) - plain) // 2 + 1


def shorten(text: str, allowed: int) -> str:
    while (cost := tokens(text)) > allowed and len(text) > 1:
        text = clip(text, max(min(len(text) * allowed // cost, len(text) - 1), 1))
    return text


@dataclass
class Budget:
    left: int

    def take(self, text: str, most: int | None = None) -> str | None:
        """Spends on a text, cut to `most` tokens if that is given. None if it doesn't fit."""
        if most is not None and self.left - _LABEL_TOKENS >= _SHORTEST_USEFUL:
            text = shorten(text, max(min(most, self.left - _LABEL_TOKENS), _SHORTEST_USEFUL))
        cost = tokens(text) + _LABEL_TOKENS
        if cost > self.left:
            return None
        self.left -= cost
        return text
