"""Checks the model's citations against what was recalled."""

import functools
import re
from collections.abc import Collection

_CODE = r"```.*?(?:```|\Z)|`[^`\n]+`"
_LIST = r"#?\d{1,18}(?: ?[,;] ?#?\d{1,18})*"
# It gives up where the next link's begins, so that unclosed ones are not each read to the end.
_TARGET = r"\((?:(?!\]\()[^)\s])*\)"
# `items[0]` is no citation, and nor is the label of a Markdown link.
_CITATION = re.compile(rf"{_CODE}|(?P<space> ?)(?:(?<!\w)|(?=\[#))\[\^?(?P<ids>{_LIST})\](?:{_TARGET})?", re.DOTALL)
_URL = re.compile(r"https?://[^\s<>|`\"“”]+")


def check(answer: str, known: Collection[int], recalled: str = "") -> tuple[str, list[int]]:
    """The answer without citations of anything that wasn't recalled, and the ids that it does cite.

    A number without `#` is a citation only if it is a known id, and not a number in the `recalled` text.
    """
    cited: dict[int, None] = {}
    plain_numbers = functools.cache(lambda: set(re.findall(r"(?<![#\d])\d+", recalled)))

    def checked(found: re.Match[str]) -> str:
        if found["ids"] is None:
            return found[0]
        numbers = [int(number) for number in re.findall(r"\d+", found["ids"])]
        valid = [number for number in numbers if number in known]
        is_marked = "#" in found["ids"] or "[^" in found[0]
        if not is_marked and (valid != numbers or not plain_numbers().isdisjoint(map(str, numbers))):
            return found[0]
        cited.update(dict.fromkeys(valid))
        return found["space"] + "".join(f"[#{number}]" for number in valid) if valid else ""

    return _CITATION.sub(checked, answer).strip(), list(cited)


def addresses(text: str) -> list[str]:
    return [url.rstrip(".,;:!?)]'*_") for url in _URL.findall(text)]
