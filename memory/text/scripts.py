"""The forms that a word takes in scripts other than Latin. Stored passages depend on it, as they do on `words`."""

import re
import unicodedata

import Stemmer

# Vowel signs, cantillation and the tatweel, which writers of Hebrew and Arabic put in or leave out at will.
OPTIONAL_MARKS = (
    "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"
    "\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06dc\u06df-\u06e8\u06ea-\u06ed\u08d3-\u08e1\u08e3-\u08ff"
)
# Letters that are written for one another, and digits. Hindi's nukta is optional too.
_ALIKE = str.maketrans("ٱىیةکךםןףץ\u0901", "اييهكכמנפצ\u0902", "\u093cء") | {
    zero + digit: ord(str(digit)) for zero in (0x660, 0x6F0, 0x966) for digit in range(10)
}
_SHORTEST = 3
_ARABIC_ARTICLE = re.compile("[وف]?(?:[بك]?ال|لل)(?=..)")
_ARABIC_PREFIX = re.compile("[وف]?[بلك]?")
_ARABIC_ENDING = re.compile("(?<=...)(?:ات|ت)?(?:ها|هم|نا|كم|ات|ان|ون|ين|يه|ه|ي|ا)$")
_HEBREW_PREFIX = re.compile("ו?(?:כש|ש)?(?:מה|[בלכמה])?")
_HEBREW_ENDING = re.compile("(?<=...)(?:ימ|ות|ה|ת)$")
# Spelling without vowel signs adds these letters in their stead.
_HEBREW_VOWELS = re.compile("(?<=.)[וי]+(?=.)")
# Folding takes the breve off й, which the stemmer's endings have.
_SHORT_I = re.compile("(?<=[аеиоуыэюя])и")
_STEMMERS = {
    script: Stemmer.Stemmer(language, 0)
    for script, language in (
        ("CYRILLIC", "russian"),
        ("GREEK", "greek"),
        ("DEVANAGARI", "hindi"),
        ("ARMENIAN", "armenian"),
        ("TAMIL", "tamil"),
    )
}
_KOREAN_ENDINGS = frozenset(
    re.findall(
        r"\w+",
        """은 는 이 가 을 를 의 에 도 만 와 과 로 랑 요 야 으로 이랑 하고 에서 에게 한테 께서 부터
        까지 보다 처럼 마다 이나 에는 에도 에선 에서는 에서도 에게는 으로는 로는 부터는 까지는 이란 이라는
        라는 이다 입니다 입니까 이에요 예요 에요 인가요 인가 인지 이야 이죠 죠 이었나요 였나요 였어요 였지
        였죠 까지예요 까지인가요 까지야 까지입니까 부터인가요 하다 한다 했다 합니다 합니까 했습니다 해요 해
        해야 하나요 하나 하죠 하지 하는 하는지 하려면 하면 할 할까요 했나요 했어요 했어 하세요 되다 된다
        됩니다 됩니까 돼요 돼 되나요 되는 되는지 되어 됐나요 됐어요 나요 습니다 습니까 어요 아요 까요 을까요
        는지 려면 으려면""",
    )
)
_LONGEST_KOREAN_ENDING = max(map(len, _KOREAN_ENDINGS))


def unified(word: str) -> str:
    return word if word.isascii() else word.translate(_ALIKE)


def stems(word: str) -> list[str]:
    """What a unified word may be a form of, longest first. Empty if there are no rules for its script.

    In Arabic and Hebrew, only a dictionary could tell a prefix from a first letter, so each reading is given.
    """
    script = unicodedata.name(word[0], "").partition(" ")[0]
    if script == "ARABIC":
        article = _ARABIC_ARTICLE.match(word)
        readings = [word[article.end() :]] if article else _without_prefixes(word, _ARABIC_PREFIX)
        return list(dict.fromkeys(_ARABIC_ENDING.sub("", reading) for reading in readings))
    if script == "HEBREW":
        return list(dict.fromkeys(map(_hebrew_stem, _without_prefixes(word, _HEBREW_PREFIX))))
    if script in _STEMMERS:
        return [str(_STEMMERS[script].stemWord(_SHORT_I.sub("й", word))) or word]
    return []


def _without_prefixes(word: str, prefixes: re.Pattern[str]) -> list[str]:
    found = prefixes.match(word[:-_SHORTEST])
    return [word[cut:] for cut in range(found.end() + 1 if found else 1)]


def _hebrew_stem(word: str) -> str:
    stem = _HEBREW_ENDING.sub("", word)
    bare = _HEBREW_VOWELS.sub("", stem)
    return bare if len(bare) >= _SHORTEST else stem


def korean_stem(word: str) -> str:
    """Without its particle or ending. Empty if that is all it is, as after a word in Latin letters."""
    for cut in range(max(len(word) - _LONGEST_KOREAN_ENDING, 0), len(word)):
        if word[cut:] in _KOREAN_ENDINGS:
            return word[:cut]
    return word
