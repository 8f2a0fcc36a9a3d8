"""A chat message as the English rules read it."""

import re

from bot.chat import tags

_SPELLINGS = {
    "lets": "let's",
    "dont": "don't",
    "didnt": "didn't",
    "doesnt": "doesn't",
    "havent": "haven't",
    "wont": "won't",
}
_SPELLINGS |= {"thats": "that's", "im": "i'm", "cant": "can't", "isnt": "isn't", "weve": "we've", "let us": "let's"}
_MISSPELT = re.compile(rf"\b(?:{'|'.join(_SPELLINGS)})\b")


def normal(text: str) -> str:
    """Lower case, without code and quotes, and with the apostrophes that people leave out."""
    spoken = re.sub("\x00+", " … ", tags.without_quotes(text[:2000])).lower().replace("’", "'").replace("*", "")
    return _MISSPELT.sub(lambda found: _SPELLINGS[found[0]], spoken).strip()


def denies(text: str) -> bool:
    return re.search(r"\b(?:not|never|no|cannot|\w+n't)\b", normal(text)) is not None
