"""Teams' names for reactions, as the emoji themselves. An activity and Graph must give the same one."""

import re

from emoji import emojize, is_emoji

_CLASSIC = {
    "like": "👍",
    "yes": "👍",
    "no": "👎",
    "heart": "❤",
    "laugh": "😆",
    "surprised": "😮",
    "sad": "🙁",
    "angry": "😠",
}
# As in `1f9e0_brain`.
_NUMBERED = re.compile(r"(1f[0-9a-f]{3}|2[0-9a-f]{3})_")
_TONE = re.compile(r"-tone[1-5]\Z|[\U0001F3FB-\U0001F3FF\ufe0f]")


def emoji_of(name: str) -> str:
    """Without its skin tone. One that isn't known stays `:name:`."""
    plain = _TONE.sub("", name)
    numbered = _NUMBERED.match(plain)
    sign = chr(int(numbered[1], 16)) if numbered else _CLASSIC.get(plain, plain)
    if not is_emoji(sign):
        sign = _TONE.sub("", emojize(f":{plain}:", language="alias"))
    # Without the selector, a character such as the heart is drawn as text.
    return f"{sign}\ufe0f" if is_emoji(f"{sign}\ufe0f") else sign
