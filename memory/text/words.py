"""Splits text into the words that the index holds.

PostgreSQL's parser breaks identifiers apart and can't divide Chinese or Japanese, so this is done here.
Stored passages depend on it: a change to what `of_text` yields needs a migration that re-indexes.
"""

import functools
import re
import zlib

import Stemmer

from memory.text import scripts
from memory.text.strings import normalised

_HAN = "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff々"
_HIRAGANA = "\u3041-\u309f"
_KATAKANA, _HANGUL, _THAI = "\u30a1-\u30fa\u30fc", "\uac00-\ud7af", "\u0e00-\u0eff"
UNSPACED = re.compile("|".join(f"[{script}]+" for script in (_HAN, _HIRAGANA, _KATAKANA, _HANGUL, _THAI)))
# Whether a run is in that script. Lao counts as Thai.
is_han, is_hiragana, is_korean, is_thai = (re.compile(f"[{one}]").match for one in (_HAN, _HIRAGANA, _HANGUL, _THAI))
# A letter, with the vowels and tones that Thai and Lao write around it.
_UNIT = re.compile("[\u0e40-\u0e44\u0ec0-\u0ec4]?.[\u0e30-\u0e3a\u0e47-\u0e4e\u0eb0-\u0ebc\u0ec8-\u0ecd]*")
# Python's \w leaves out the vowel signs of Indic scripts.
_LETTER = r"(?:[^\W_]|[\u0900-\u0963\u0966-\u0dff])"
_TOKEN = re.compile(rf"{_LETTER}+(?:(?:[.\-']|_+){_LETTER}+)*(?:\+\+|#(?!\w))?")
_PART = re.compile(r"[.\-_]+")
_CAMEL = re.compile(r"(?<=[a-z]{2})(?=[A-Z])")
_INNER_IDENTIFIER = re.compile(r"(?<!\d)\d+(?:\.\d+)+|(?<![a-z])[a-z]{2,10}-\d+(?![\d.])")
_VERSION = re.compile(r"^v(?=\d+\.\d)")
_ACCENT = re.compile(f"[\u0300-\u036f{scripts.OPTIONAL_MARKS}]")
# Hebrew marks an abbreviation or a foreign sound with these, or with the quotes that a keyboard has.
_GERESH = re.compile('(?<=[\u05d0-\u05ea])["\u05f3\u05f4](?=[\u05d0-\u05ea])')
# French and Italian join an article or a pronoun to the next word: "l'entrepôt".
_ELISION = re.compile(r"(?<![\w'.-])(?:[cdjlmnst]|qu|un|(?:d[ae]|[ans]|ne|su)ll)'(?=[aeiouh]\w)", re.IGNORECASE)
_CONTRACTION = re.compile(r"'(?:s|re|ll|ve|d|m)$|n't$")
STOP = frozenset(
    re.findall(
        r"\w+",
        """a about after again all also am an and any anyone are as at be because been before being but by ca can
        could did do does doing dont for from had has have having he her here hers him his how hows i if im in into
        is it its just me my of on or our ours please she should so some than that thats the their theirs them then
        there these they this those to too us very was we were what whats when whens where wheres whether which
        while who whom whos whose why will with wo would you your yours""",
    )
)
# No text yields it. Every passage of a document holds it, so that they are counted as any word's are.
IN_A_DOCUMENT = "@ document"

_stemmer = Stemmer.Stemmer("english", 0)


def code(word: str) -> int:
    """A word as the index stores it. 0 and 1 are taken, to count passages."""
    value = zlib.crc32(word.encode(errors="replace")) - 2**31
    return value + 2 if value in (0, 1) else value


def fold(text: str) -> str:
    if text.isascii():
        return text
    return _GERESH.sub("'", normalised("NFC", _ACCENT.sub("", normalised("NFKD", text))).replace("’", "'"))


def is_latin(word: str) -> bool:
    return word[0] < "\u0370" or "\u1e00" <= word[0] <= "\u1eff"


def is_identifier(word: str) -> bool:
    return word.startswith("=")


def stem(word: str) -> str:
    return str(_stemmer.stemWord(word))


def tokens(text: str) -> list[str]:
    """The spaced words of folded text, as they were written."""
    return _TOKEN.findall(_ELISION.sub("", UNSPACED.sub(" ", text)))


def plain(token: str) -> str:
    return scripts.unified(_CONTRACTION.sub("", token.casefold()).replace("'", ""))


def listed(text: str) -> list[str]:
    """A list of words in the source, as `plain` would give each."""
    return [plain(word) for word in fold(text).split()]


def readings(token: str) -> tuple[tuple[str, ...], ...]:
    """A word's possible stems. An identifier is kept whole, marked with `=`, and split into its parts as well."""
    whole = _VERSION.sub("", plain(token))
    parts = _PART.split(_VERSION.sub("", plain(_CAMEL.sub("-", token))))
    found = [_stems(part) for part in parts if part and part not in STOP]
    if len(parts) > 1:
        if "_" in whole or "." in whole or any(character.isdigit() for character in whole):
            found += dict.fromkeys((f"={name}",) for name in (whole, *_INNER_IDENTIFIER.findall(whole)))
        elif joined := "".join(parts):
            found.append(_stems(joined))
    return tuple(found)


def _stems(word: str) -> tuple[str, ...]:
    return (stem(word),) if word.isascii() else tuple(scripts.stems(word) or [stem(word)])


@functools.lru_cache(maxsize=20_000)
def of_token(token: str) -> tuple[str, ...]:
    return tuple(word for stems in readings(token) for word in stems)


def of_text(text: str) -> list[str]:
    text = fold(text)
    found = [word for token in tokens(text) for word in of_token(token)]
    for run in UNSPACED.findall(text):
        letters = units(run)
        found += grams(letters, 2)
        if len(letters) > 1 and is_han(run):
            found += run
        elif len(letters) > 2 and is_thai(run):
            # Its letters are sounds, so two say too little.
            found += grams(letters, 3)
        elif len(letters) > 1 and is_korean(run) and len(short := scripts.korean_stem(run)) == 1:
            found.append(short)
    return found


def units(run: str) -> list[str]:
    return _UNIT.findall(run)


def grams(letters: list[str], span: int) -> list[str]:
    """Each stretch of that many, or all of them if they are fewer."""
    return ["".join(letters[start : start + span]) for start in range(max(len(letters) - span + 1, 1))]


def overlap(one: str, other: str) -> float:
    """The share of the shorter text's words that the other has too."""
    return share(set(of_text(one)), set(of_text(other)))


def share(first: set[str], second: set[str]) -> float:
    """The share of the smaller set of words that the other has too."""
    return len(first & second) / max(min(len(first), len(second)), 1)


def of_author(name: str) -> list[str]:
    return [f"@{plain(part)}" for token in tokens(fold(name)) for part in _PART.split(token) if len(part) > 1]


def near_spellings(word: str) -> set[str]:
    """Every word one slip of the fingers away."""
    letters = "abcdefghijklmnopqrstuvwxyz"
    found = set()
    for cut in range(len(word) + 1):
        head, tail = word[:cut], word[cut:]
        found |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        found |= {head + letter + rest for letter in letters for rest in (tail, tail[1:])}
    return {spelling for spelling in found - {word} if spelling[:1] == word[:1]}
