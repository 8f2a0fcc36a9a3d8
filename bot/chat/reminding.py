"""The grammar of "remind me tomorrow to …", which makes a task."""

import re
from datetime import UTC, datetime
from typing import NamedTuple

from memory.text import deadlines

_REMIND = re.compile(
    r"(?:(?:hey|ok|please|pl[sz]|(?:can|could|would) you)[ ,]{1,3}){0,3}"
    r"/?remind (?P<who>me|@\S{1,80}(?: [A-Z]\w{1,40}){0,2}?)"
    r"(?P<when>(?: \S{1,30}){0,6}?) (?P<how>to|that|about|of) (?P<what>\S.*)",
    re.IGNORECASE | re.DOTALL,
)


class Wish(NamedTuple):
    text: str
    when: str
    is_own: bool


def task_in(text: str) -> Wish | None:
    """None for a question: "Remind me what we decided"."""
    if (found := _REMIND.fullmatch(text[:2000].strip())) is None:
        return None
    what, when = found["what"].rstrip(".!? "), found["when"].strip()
    if when and when.split()[0].lower() not in ("on", "at", "in", "by", "next", "this", "today", "tonight", "tomorrow"):
        when = f"on {when}"
    now = datetime.now(UTC)
    if when and deadlines.find(when, now, of_task=True) is None:
        if not re.search(r"\d", when):
            return None
        what, when = f"{what} {when}", ""
    elif not when and (ending := deadlines.wording(what, now, of_task=True)):
        if len(ending) < len(what) and what.lower().endswith(ending):
            what, when = what[: -len(ending)].rstrip(" ,"), ending
    elif not (when or found["how"].lower() == "to"):
        return None
    is_own = found["who"].lower() == "me"
    return Wish(what if is_own else f"{found['who']} {what}", when, is_own)
