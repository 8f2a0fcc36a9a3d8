"""What a question asks about, in languages that the default embedder can't read, so that words must find it.

Only questions are read this way, so a list here can change without re-indexing.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import stopwordsiso

from memory.text import scripts, words


def _any_of(text: str) -> re.Pattern[str]:
    return re.compile("|".join(sorted(words.listed(text), key=len, reverse=True)))


# Those in Latin script are left out, since many of their function words are English words too.
_LANGUAGES = ("ru", "uk", "bg", "el", "hy", "ar", "fa", "ur", "he", "hi", "mr", "bn", "gu")
_LISTED = words.listed(" ".join(word for word in stopwordsiso.stopwords(_LANGUAGES) if " " not in word))
_FUNCTION_WORDS = frozenset(word for word in _LISTED if word and not words.is_latin(word))
# These are cut out of the middle of a run, which a general list of function words would leave in shreds.
_CHINESE = _any_of(
    """什么时候 什麼時候 什么地方 为什么 為什麼 什么 甚麼 什麼 怎么样 怎麼樣 怎么 怎麼 怎样 怎樣 如何 哪里 哪裡 哪儿
    哪兒 哪个 哪個 哪些 哪天 哪位 多少 多久 几点 幾點 几号 幾號 何时 何時 我们 我們 咱们 你们 你們 大家 请问 請問
    告诉我 告訴我 有没有 有沒有 是不是 能不能 有人知道 你知道 知道 可以 应该 應該 需要 一下 这个 這個 那个 那個
    现在 現在 麻烦 的 了 吗 嗎 呢 吧 啊 呀 是 在 谁 誰 何 哪 几 幾 啥 我 你 您"""
)
_JAPANESE = _any_of("""教えて 教え 知って 知りたい 分かり ご存知 ご存じ 何時 何日 何曜日 何番 何処 下さい お願い""")
_KANA = _any_of(
    """どこ いつ だれ どなた なに なん なぜ どう どの どれ どちら どんな いくら いくつ です でしょう でした ます ました
    ません あり ある いる います して します した する すれば いい よい ください くれ もらえ いただけ について という
    から まで これ それ あれ この その あの やって なって なり でき だっけ っけ すみ ちょっと ように たら"""
)
_PARTICLES = "はがをにでとのもへかねよだ"
_THAI = _any_of(
    """อะไร ที่ไหน ไหน เมื่อไหร่ เมื่อไร อย่างไร ยังไง ทำไม ใคร เท่าไหร่ เท่าไร กี่โมง กี่ ไหม มั้ย หรือเปล่า หรือไม่ หรือยัง
    หรือ ครับ ค่ะ คะ หน่อย ช่วยบอก ขอทราบ อยากทราบ ทราบ กรุณา บ้าง อยู่ คือ เป็น ที่ ของ ได้ ต้อง จะ เรา ฉัน ผม นี้ และ
    ให้ แล้ว สำหรับ เกี่ยวกับ"""
)
# These begin a word of any ending.
_KOREAN_OPENINGS = _any_of(
    """어디 어딨 어딘 언제 누구 누가 누군 무엇 무슨 뭐 뭔 뭘 어떻 어떤 어때 어느 얼마 몇 며칠 있 없 알려 아시 아세 아나
    알고 알아 말해 가르쳐 주세 주시 주실 줄래 궁금 혹시 우리 저희"""
)
_KOREAN_WORDS = frozenset(
    words.listed("왜 좀 줘 수 것 거 건 게 그 저 제 내 나 시 때 분 지금 이거 그거 대해 대해서 대한")
)
# About how much of a word each character is, or each cluster in Thai.
_SYLLABLE, _SOUND = 0.5, 0.3
# Lists of function words have some nouns too, such as the Russian for "door". Few of those are this short.
_SURELY_EMPTY = 4
# A word's parts, each as the forms that the index may hold it in.
_Parts = tuple[tuple[str, ...], ...]


class Run(NamedTuple):
    """Letters with no space between their words."""

    units: list[str]
    # How many units the index holds together.
    span: int
    share: float

    @property
    def grams(self) -> list[str]:
        return words.grams(self.units, self.span)


class Asked(NamedTuple):
    # By each word as it was written.
    spaced: dict[str, _Parts]
    runs: list[Run]
    # Words that may mean nothing, and so count only if something holds them.
    optional: frozenset[str] = frozenset()


def read(text: str) -> Asked:
    """Without the words that any question might have, unless it has no others."""
    folded = words.fold(text)
    every = {token: found for token in words.tokens(folded) if (found := words.readings(token))}
    optional = frozenset(token for token in every if _FUNCTION_WORDS.issuperset(_parts(token)))
    spaced = {
        token: found
        for token, found in every.items()
        if token not in optional or max(map(len, _parts(token))) > _SURELY_EMPTY
    }
    runs = []
    for run in _telling_runs(folded):
        if not words.is_korean(run):
            runs.append(_run(run))
        elif (stem := scripts.korean_stem(run)) and stem not in _KOREAN_WORDS and not _KOREAN_OPENINGS.match(run):
            if len(stem) > 1:
                runs.append(_run(stem))
            else:
                # The second of two syllables may be no particle.
                spaced[run] = ((run, stem) if len(run) == 2 else (stem,),)
    if spaced.keys() - optional or runs:
        return Asked(spaced, runs, optional)
    return Asked(every, [_run(run) for run in words.UNSPACED.findall(folded)])


def _parts(token: str) -> list[str]:
    return words.plain(token).split("-")


def _run(letters: str) -> Run:
    units = words.units(letters)
    span = min(3 if words.is_thai(letters) else 2, len(units))
    return Run(units, span, _SYLLABLE if words.is_han(letters) or words.is_korean(letters) else _SOUND)


def _telling_runs(text: str) -> Iterator[str]:
    text = _THAI.sub(" ", _JAPANESE.sub("何", text))
    # What is a particle in Chinese is part of many a Japanese word.
    is_japanese = any(map(words.is_hiragana, text))
    stop = -1
    for found in words.UNSPACED.finditer(text):
        run, is_attached, stop = found[0], found.start() == stop, found.end()
        if words.is_han(run):
            yield from (re.sub("[何誰私]", " ", run) if is_japanese else _CHINESE.sub(" ", run)).split()
        elif not words.is_hiragana(run):
            yield run
        elif not is_attached or run[0] in _PARTICLES:
            # Otherwise it is the ending of the word before it.
            yield from (rest for piece in _KANA.split(run) if len(rest := piece.strip(_PARTICLES)) > 1)
