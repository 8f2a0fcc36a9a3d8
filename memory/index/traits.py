"""How a passage reads, as flags that are stored with it, so that ranking needn't fetch its text."""

import re

from memory.index import embedders
from memory.settings import DEFAULT_EMBEDDING_MODEL

ASKS, ENDS_ASKING, TELLS_TIME, FIRST_PERSON, OTHER_SCRIPT = 1, 2, 4, 8, 16
_TIME = re.compile(
    r"\b(?:yesterday|to(?:day|night|morrow)|ago|recently|(?:mon|tues|wednes|thurs|fri|satur|sun)day|20\d\d|\d\d?:\d\d"
    r"|(?:last|next|this|past) (?:night|week|weekend|month|quarter|sprint|year|summer|winter|mon|tues?|wed|thu|fri))\b",
    re.IGNORECASE,
)
_FIRST_PERSON = re.compile(r"\b(?:i|my|we|our)\b", re.IGNORECASE)


def of(text: str) -> int:
    return (
        ASKS * ("?" in text[-120:])
        | ENDS_ASKING * text.rstrip().endswith("?")
        | TELLS_TIME * bool(_TIME.search(text))
        | FIRST_PERSON * bool(_FIRST_PERSON.search(text))
        | OTHER_SCRIPT * (embedders.legibility(DEFAULT_EMBEDDING_MODEL, text) < 0.2)
    )
