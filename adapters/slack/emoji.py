"""Slack's names for emoji, such as `:rocket:`, as the characters themselves."""

import re
from functools import cache

from emoji import EMOJI_DATA, STATUS

_TONES = {f"skin-tone-{number + 2}": chr(0x1F3FB + number) for number in range(5)}
_FLAG = re.compile(r"flag-([a-z]{2})")
# Where Slack's names differ from Unicode's and GitHub's by a rule.
_RESPELT = (
    ("male_", "man_"),
    ("female_", "woman_"),
    ("large_", ""),
    ("flag_", ""),
    ("man_", "family_man_"),
    ("woman_", "family_woman_"),
)
# The same name, or none, elsewhere.
_SLACKS_OWN = {"simple_smile": "🙂", "thumbsup_all": "👍", "beetle": "🪲", "satellite": "🛰️"}
# Code and addresses are matched so as to be passed over. So is whatever a colon joins: `10:100:20`, `std::x::y`.
_NAMES = re.compile(
    r"```.*?```|`[^`\n]++`|://\S*+"
    r"|(?<![A-Za-z0-9:}/\\=])(?P<run>(?::[a-z0-9_+-]{1,80}+:)++)(?![0-9]|[A-Za-z]{0,80}+:)",
    re.DOTALL,
)


def of_name(name: str) -> str:
    """A reaction's emoji, without its skin tone. A team's own stays `:name:`."""
    name = name.partition("::")[0]
    return _character(name) or f":{name}:"


def in_text(text: str) -> str:
    return _NAMES.sub(lambda found: _run(found["run"]) if found["run"] else found[0], text)


def _run(names: str) -> str:
    drawn: list[str] = []
    for name in names[1:-1].split("::"):
        if name in _TONES and drawn and not drawn[-1].startswith(":"):
            # The tone follows the first character, in place of any variation selector.
            toned = drawn[-1][0] + _TONES[name] + drawn[-1][1:].removeprefix("\ufe0f")
            drawn[-1] = toned if toned in EMOJI_DATA else drawn[-1]
        else:
            drawn.append(_character(name) or f":{name}:")
    return "".join(drawn)


def _character(name: str) -> str | None:
    if country := _FLAG.fullmatch(name):
        flag = "".join(chr(0x1F1E6 + ord(letter) - ord("a")) for letter in country[1])
        return flag if flag in EMOJI_DATA else None
    known, name = _by_name(), _spelling(name)
    others = (new + name.removeprefix(old) for old, new in _RESPELT if name.startswith(old))
    return known.get(name) or next(filter(None, map(known.get, others)), None)


def _spelling(name: str) -> str:
    return name.strip(":").lower().replace("-", "_")


@cache
def _by_name() -> dict[str, str]:
    whole = {emoji: about for emoji, about in EMOJI_DATA.items() if about["status"] == STATUS["fully_qualified"]}
    formal = {_spelling(about["en"]): emoji for emoji, about in whole.items()}
    short = {_spelling(alias): emoji for emoji, about in whole.items() for alias in about.get("alias", ())}
    return formal | short | _SLACKS_OWN
