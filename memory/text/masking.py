"""Masks secrets before text is stored, embedded or sent to a model.

It goes by form, never by looking random, so a commit hash or a sentence about passwords is left alone.
"""

import re
from collections import deque
from typing import Any

MASK = "[secret masked]"
NOTICE = "That held what looks like a secret, so I kept it masked. If it is a real one, change it."
_TOKENS = (
    r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b",
    r"AIza[\w-]{35}",
    r"ya29\.[\w.-]{20,}",
    r"GOCSPX-[\w-]{20,}",
    r"(?:xox[a-z](?:\.xox[a-z])?|xapp|xwfp)-\d[A-Za-z0-9-]{8,}",
    r"gh[pousr]_[A-Za-z0-9]{30,}",
    r"github_pat_\w{30,}",
    r"gl(?:pat|rt|dt|ptt|cbt|oas)-[\w.-]{20,}",
    r"sk-(?:(?:proj|ant|svcacct|admin|or)-[\w-]{20,}|[A-Za-z0-9]{32,})",
    r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}",
    r"SG\.[\w-]{20,}\.[\w-]{20,}",
    r"(?:npm|hf|gsk|dop_v1|doo_v1|shp(?:at|ca|pa|ss)|lin_api|ntn|sbp|glsa|tlk|tlw)_[A-Za-z0-9]{30,}\w*",
    r"(?:pypi-AgE|dckr_pat_|hv[sbr]\.|ATATT3|sntry[su]_|tskey-|AGE-SECRET-KEY-1)[\w=+/-]{24,}",
    r"dapi[0-9a-f]{32}",
    # An Entra client secret, a Telegram bot's token, and a JSON Web Token.
    r"[\w.~-]{3}\dQ~[\w.~-]{31,34}",
    r"\d{8,10}:AA[\w-]{33}",
    r"(?<![_-])eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]{8,}",
)
_VALUE = r"""(?![$%<{*\[(/~]|https?:|&lt;)[^\s"'`,;&<>|“”]"""
_NAME = r"(?:secret|token|pass(?:word|wd|phrase)|(?:api|access|account|private|secret|signing)[_ -]?key)"
# In each, the secret is the group `it`, or else the whole match.
_FORMS = [
    re.compile(pattern)
    for pattern in (
        # A key that was pasted without its last line is masked for as long as it looks like one.
        r"(?:-{4,5}|[—–]{1,3}-?) ?BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?[ —–-]{1,6}+"
        r"(?:(?:(?!BEGIN )[\s\S]){0,20000}?END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?[—–-]{0,5}"
        r"|(?:(?:\s|\\n)*+(?:[A-Za-z0-9+/=]{16,}+|(?:Proc-Type|DEK-Info): \S+))+)",
        rf"(?<![A-Za-z0-9])(?:{'|'.join(_TOKENS)})",
        r"://(?=[^\s@]{1,400}+@)[^\s:/?#<>|\[]{0,200}+:(?!\d{1,5}[/?#]|[$%<{*]|&lt;)(?P<it>[^\s<>|]{1,200}?)@(?=[\w\[.-][^\s@/|>]*+(?!@))",
        r"hooks\.slack\.com/(?:services|workflows|triggers)/(?P<it>[\w/]{20,})",
        r"(?:discord(?:app)?\.com/api/webhooks|webhook\.office\.com/webhookb2)/(?P<it>[\w/@-]{20,})",
        r"(?i)\b(?:bearer|authorization: ?(?:basic|token)) +(?P<it>(?=[\w.~+/-]{0,99}\d)[\w.~+/-]{20,}=*)",
        # DB_PASSWORD=…, ?sig=… and Pwd=…; are settings. With spaces, only a value that reads as no word is.
        rf"""(?i)(?:pass(?:word|wd)|(?<=;)pwd|secret)=["']?(?P<it>{_VALUE}[^\s"'`;&<>|]{{2,}})""",
        rf"""(?i)(?:{_NAME}|(?<=[?&;])sig)(?: is|["'`]? ?[=:]) ?["'`“]?(?P<it>(?=\S{{0,60}}\d)(?=\S{{0,60}}[a-z])"""
        # A name or a path is words between separators.
        r"(?!(?:(?:[a-z]{2,15}|\d{1,4})[-_/]){2,}(?:[a-z]{2,15}|\d{1,4})(?![\w+/=-]))"
        rf"""{_VALUE}[\w+/=%~!@#$^*-]{{19,2000}}+(?!\.\w))""",
    )
]
# The only form that spans lines.
_PRIVATE_KEY = _FORMS[0]


def _masked(found: re.Match[str]) -> str:
    if "it" not in found.groupdict():
        return MASK
    start, stop = (position - found.start() for position in found.span("it"))
    return found[0][:start] + MASK + found[0][stop:]


def mask(text: str) -> str:
    for form in _FORMS:
        text = form.sub(_masked, text)
    return text


def mask_across(texts: list[str]) -> list[str]:
    """Masks consecutive texts, such as paragraphs or pages. A private key may run through several of them."""
    whole = "\n".join(texts)
    keys = deque(found.span() for found in _PRIVATE_KEY.finditer(whole))
    masked = []
    start = 0
    for text in texts:
        stop = start + len(text)
        kept = []
        while keys and keys[0][0] < stop:
            first, last = keys[0]
            if first >= start:
                kept += [whole[start:first], MASK]
            start = min(last, stop)
            if last > stop:
                break
            keys.popleft()
        masked.append(mask("".join(kept) + whole[start:stop]))
        start = stop + 1
    return masked


def mask_within(value: Any, name: str = "") -> Any:
    """The same for all the text in JSON data. A field's name counts as what comes before its value."""
    if isinstance(value, dict):
        return {mask(key): mask_within(inner, key) for key, inner in value.items()}
    if isinstance(value, list):
        return [mask_within(inner, name) for inner in value]
    if not isinstance(value, str):
        return value
    # The name is put in front only to be matched, and is never masked itself.
    lead = f"{found[0]}=" if (found := re.search(rf"(?i){_NAME}$", name[-40:])) else ""
    return mask(lead + value).removeprefix(lead)
