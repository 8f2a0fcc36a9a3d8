"""The grammar of a search's filters, in `/recall`, on the web page and on the command line."""

import re
from collections.abc import Sequence

from bot.chat.events import Mention
from memory.errors import InputError
from memory.values import kinds

FILTERS = ("kind", "topic", "from", "in", "since", "until", "importance")
_NAMES = "|".join(FILTERS)
# Each is tried at every filter.
_MOST_MENTIONS = 100
_SPACED_TIME = (
    r"(?:last|this|past) (?:\d+ )?\w+|\d+ \w+ ago|\d+ (?:min(?:ute)?s?|hours?|days?|weeks?|months?|years?|mos?)\b"
)


def split_filters(text: str, mentions: Sequence[Mention] = ()) -> tuple[str, dict[str, str]]:
    """Splits `words kind:K topic:T from:@who in:#where since:WHEN until:WHEN importance:N` into words and filters."""
    mentioned = {mention.label: mention.id for mention in mentions[:_MOST_MENTIONS]}
    labels = "".join(f"{re.escape(label)}(?!\\S)|" for label in sorted(mentioned, key=len, reverse=True))
    pattern = re.compile(rf"""(?<!\S)({_NAMES}): ?(?:["“]([^"“”]+)["”]|({labels}{_SPACED_TIME}|\S+))""", re.IGNORECASE)
    given = {
        name.lower(): mentioned.get(bare, quoted or bare).lstrip("#@") for name, quoted, bare in pattern.findall(text)
    }
    return " ".join(pattern.sub(" ", text).split()), checked(given)


def checked(given: dict[str, str]) -> dict[str, str]:
    if given.get("importance", "1") not in ("1", "2", "3", "4", "5"):
        raise InputError("Importance runs from 1 to 5. `importance:4` finds items of 4 and above.")
    return given | ({"kind": kinds.context_type(given["kind"])} if "kind" in given else {})
