"""The words that only hold a sentence together, in languages other than English, and which language they point to."""

import re
from functools import cache

import stopwordsiso

from memory.text import words

_IN_LATIN_SCRIPT = ("de", "es", "fr", "pt", "it", "nl", "sv", "da", "no", "fi", "pl", "cs", "ro", "hu", "tr", "id")
_IN_OTHER_SCRIPTS = ("ru", "uk", "bg", "el", "hy", "ar", "fa", "ur", "he", "hi", "mr", "bn", "gu")
_WORD = re.compile(r"[^\W\d_]+")
_ENDINGS = ("", "a", "e", "i", "o", "u", "y", "n", "s", "t", "an", "en", "er", "es", "as", "os")
_SHORTEST_STEM, _LONGEST_ENDING = 4, 3


@cache
def _listed(*languages: str) -> frozenset[str]:
    return frozenset(words.listed(" ".join(word for word in stopwordsiso.stopwords(languages) if " " not in word)))


def function_words(language: str | None) -> frozenset[str]:
    """As `words.plain` gives them. Those in other scripts are always included, since they can't be English."""
    others = _in_other_scripts()
    return others | _listed(language) if language else others


@cache
def _in_other_scripts() -> frozenset[str]:
    return frozenset(word for word in _listed(*_IN_OTHER_SCRIPTS) if word and not words.is_latin(word))


def of_question(text: str) -> str | None:
    """The code of a language in Latin script. None for English, and where too little tells."""
    # "MIT" and "LA" are names.
    said = {words.plain(token) for token in words.tokens(words.fold(text)) if not token.isupper()}
    accented = 0 if text.isascii() else sum(map(_is_accented, set(_WORD.findall(text)))) + ("¿" in text)

    def evidence(language: str) -> float:
        """A word that English has too, such as "no", only adds to one that it hasn't."""
        held = set(filter(str.isalpha, said & _listed(language))) - words.STOP
        own = len(held - _listed("en")) + accented
        return own and own + len(held & _listed("en")) / 2 - len((said & words.STOP) - _listed(language))

    likeliest = max(_IN_LATIN_SCRIPT, key=evidence)
    return likeliest if evidence(likeliest) > max(1, len(said) / 5) else None


def _is_accented(word: str) -> bool:
    """With a capital it may be a name, which English text has too."""
    return word.islower() and not word.isascii() and words.is_latin(word)


def forms(word: str) -> tuple[str, ...]:
    """How the index, which stems all Latin script as English, may hold a plain word or another inflection of it."""
    stems = [word[:stop] for stop in range(len(word), max(len(word) - _LONGEST_ENDING, _SHORTEST_STEM) - 1, -1)]
    return tuple(dict.fromkeys(map(words.stem, [word, *(stem + ending for stem in stems for ending in _ENDINGS)])))
