"""Tells whether a message proposes or plans something."""

import re

from bot.english import speech
from memory.text import words

_INTENDS = re.compile(
    r"\b(?:gonna|going to|about to|plan(?:ning)? (?:to|on|is)|i'll|i will|i'd|we'll|we will|want to|tempted|considering"
    r"|(?:can|could|may) (?:i|someone|somebody|you)|would it|wouldn't it|how bad|any reason|is it (?:ok|fine|safe)"
    r"|(?:easy|easiest|quick|quickest|simple|simplest|cheap|cheapest) (?:\w+ )?(?:fix|way|option|win|solution|is|would)"
    r"|(?:we|i) (?:can|could|might|may|need to)|should (?:be (?:fine|enough|ok|close|quick|safe|easy)|do|work)"
    r"|just (?:run|use|do|set|put|add|turn|bump|copy|drop|delete|skip|disable|store)|objections?|thoughts)\b"
    # What would follow if it were done.
    r"|\b(?:would (?:give|get|be|save|fix|solve|cut|let|make|work)|(?:\w+er|less|more) (?:\w+ )?if|will do"
    r"|problem solved"
    r"|(?:can|could) (?:the )?\w+ (?:\w+ )?(?:just|directly|simply))\b"
    r"|^(?:\w+[ ,]+)?just (?!\w+ed\b)\w+|\bno\?$"
)
# What follows these is what the writer means to avoid.
_AVOIDED = re.compile(
    r"\b(?:instead of|rather than|let's not|(?:should|must|will|do|can) ?(?:not|n't)|won't|never|avoid|stop"
    r"|away from|get rid of)\b[^,.;]*"
)


def find(text: str) -> str | None:
    """What a message proposes or plans, if it does, without what it argues against."""
    said = speech.normal(text)
    proposes = speech.PROPOSES.search(said) or _INTENDS.search(said) or speech.DECLARES.search(said)
    if not proposes or speech.JOKES.search(said) or speech.TRIED.search(said):
        return None
    rest = _AVOIDED.sub("", text.lower().replace("’", "'")[:1000])
    return rest if len(words.of_text(rest)) >= 2 else None
