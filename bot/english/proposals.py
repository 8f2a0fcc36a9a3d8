"""Tells, with no model, whether a message proposes something or reports an attempt. Nothing is saved on its word."""

import re

from bot.english import speech
from memory.text import words
from memory.values import kinds

_PROPOSES = re.compile(
    r"\b(?:let's|(?:how|what) about|what if|why not|why don't we|any objections?|propos(?:e|al|ing)|suggest|recommend"
    r"|(?:should|shall|can|could) (?:we|i)|(?:we|i) (?:should|could|can|might|will|need to|want to)|(?:we|i)'(?:ll|d)"
    r"|going (?:to|with)|gonna|about to|plan(?:ning)? (?:to|on|is)|thinking (?:we|of|about))\b"
)
_TRIED = re.compile(r"\b(?:tried|attempted)\b")
# What follows these is what the writer means to avoid.
_AVOIDED = re.compile(
    r"\b(?:instead of|rather than|let's not|(?:should|must|will|do|can) ?(?:not|n't)|won't|never|avoid|stop"
    r"|away from|get rid of)\b[^,.;]*"
)


def find(text: str) -> str | None:
    """What a message proposes or plans, if it does, without what it argues against."""
    if kind_of(text) != kinds.DECISION:
        return None
    rest = _AVOIDED.sub("", text.lower().replace("’", "'")[:1000])
    return rest if len(words.of_text(rest)) >= 2 else None


def kind_of(text: str) -> str | None:
    """What it would be kept as, if a person says that it is worth keeping."""
    said = speech.normal(text)
    return kinds.FAILURE if _TRIED.search(said) else kinds.DECISION if _PROPOSES.search(said) else None
