"""Reads what a question names: a kind of item, a person, a channel or a period, and whether it asks for a catch-up."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from bot.english import speech
from memory.errors import InputError
from memory.text import periods, words
from memory.text.periods import Period
from memory.values import kinds

_WAKING = re.compile(
    r"(?:(?:ok|so|hi|hey|morning|good morning)[ ,!.]+)*(?:where were we|where did we (?:leave off|stop|get to)"
    r"|where do (?:we|things) stand"
    r"|where are we(?: at)?|what(?:'s| is)(?: still)? (?:open|outstanding|the status))(?: again| here"
    r"| now)?[?!. ]*"
)
_LOOKING_BACK = re.compile(
    r"what(?:'?s| has| have| is)? (?:been )?(?:happen(?:ed|ing)|went on|going on|new)\b"
    r"|what (?:did|have) (?:i|we) (?:miss|missed|do|discuss)\b|what was (?:discussed|said|going on)"
    r"|anything (?:new|i missed)|\b(?:recap|summar(?:y|i[sz]e)|tl;?dr|rundown|catch (?:me|us) up|catch[ -]?up"
    r"|fill me in|up to speed)\b"
)
_KINDS = {
    kinds.TASK: r"tasks?|to-?dos?|to do|action items?|on (?:my|\w+'s) plate|assigned to",
    kinds.DECISION: r"decisions?|decided?",
    kinds.FAILURE: r"failures?|(?:has|have|what) (?:\w+ )?failed|(?:didn't|did not|hasn't) work(?:ed)?",
    kinds.RULE: "rules",
    kinds.LESSON: "lessons",
    kinds.HANDOFF: "hand-?offs",
    kinds.QUESTION: "open questions",
    kinds.FACT: "facts",
    kinds.DOCUMENT: "documents|docs|files",
}
_KIND = re.compile(rf"\b(?:{'|'.join(f'({wording})' for wording in _KINDS.values())})\b")
_NAME = r"@?(?!(?:we|you|i|it|that|this|they|the|our|my|what|me|us)\b)([\w.-]{2,40})"
_PERSON = re.compile(
    rf"\b(?:did|has|was|is|does) {_NAME}(?: \w+)? (?:say|said|post|posted|write|ask|mention|do|done|been|working"
    rf"|up to|have|got|own|owe|decide|decided|need|report|share)\b|(?<![\w.-]){_NAME}'s\b|\b(?:from|by|for|to) {_NAME}"
)
_MINE = re.compile(r"\b(?:my|mine|(?:to|for|on) me|(?:do|did|have|am|should) i)\b")
_CHANNEL = re.compile(r"(?<![\w/])#([^\W\d][\w-]*)|\b(?:in|on|from|of) (?:the )?([\w-]+)|([\w-]{1,80}) channel\b")
_SINCE = re.compile(r"\bsince ((?:[\w-]+ ?){1,3})")
_HOURS = re.compile(r"\b(?:last|past) (?:(\d{1,3}) ?)?(?:hours?|hrs?|h)\b")
# They frame such a request, and are not what it is about.
_FRAMING = frozenset(
    words.of_text(
        "list show tell give get please pls quick quickly short brief team channel channels chat thread conversation "
        "discussion discuss discussed say said post posted write mention ask message messages made make so far open "
        "outstanding pending current currently left remaining still done closed finished completed need everything "
        "anything important all everywhere across here there happened missed going around away out off back holiday "
        "vacation sick leave lately recently recent latest new working own owe got saved recorded tried things "
        "stuff hey hi just now right whats long many much been up one time plate"
    )
)


@dataclass(frozen=True)
class Reading:
    """Names are only candidates, until the store knows them."""

    catches_up: bool
    kind: str | None
    state: Literal["open", "done", "all"]
    is_mine: bool
    period: Period | None
    people: list[str]
    # Those written with `#` come first.
    channels: list[str]
    where: Literal["thread", "here", "everywhere"] | None
    # Its other words. They are what it is about.
    subject: set[str]


def asks_for_status(question: str) -> bool:
    """As "where were we?" does."""
    return _WAKING.fullmatch(speech.normal(question)) is not None


def read(question: str, now: datetime) -> Reading:
    said = speech.normal(question)
    period, kind = _period(said, now), _KIND.search(said)
    rest = f"{said[: period.span[0]]} {said[period.span[1] :]}" if period else said
    channels = _CHANNEL.findall(rest)[:8]
    # What is in quotes or code is blanked out of `said`, and is a subject too.
    subject = set(words.of_text(_KIND.sub(" ", _LOOKING_BACK.sub(" ", rest)))) - _FRAMING
    return Reading(
        catches_up=_LOOKING_BACK.search(said) is not None,
        kind=list(_KINDS)[kind.lastindex - 1] if kind and kind.lastindex else None,
        state=_state(said),
        is_mine=_MINE.search(said) is not None,
        period=period,
        people=["".join(found).rstrip(".") for found in _PERSON.findall(rest)[:3]],
        channels=[f"#{marked}" for marked, _, _ in channels if marked] + [a or b for _, a, b in channels if a or b],
        where=_where(said),
        subject=subject | ({"…"} if " … " in f" {said} " else set()),
    )


def _period(said: str, now: datetime) -> Period | None:
    if since := _SINCE.search(said):
        named = since[1].split()
        for length in range(len(named), 0, -1):
            with suppress(InputError):
                start = periods.parse(moment := " ".join(named[:length]), now).start
                return Period(start, now, (since.start(), since.start(1) + len(moment)))
    if hours := _HOURS.search(said):
        return Period(periods.parse(f"{hours[1] or 1}h", now).start, now, hours.span())
    return periods.find(said, now)


def _state(said: str) -> Literal["open", "done", "all"]:
    if re.search(r"\b(?:open|outstanding|pending|left|remaining|still|not|\w+n't)\b", said):
        return "open"
    return "done" if re.search(r"\b(?:done|closed|finished|completed)\b", said) else "open"


def _where(said: str) -> Literal["thread", "here", "everywhere"] | None:
    if re.search(r"\b(?:everywhere|(?:all|every|across)(?: \w+)? channels?)\b", said):
        return "everywhere"
    if re.search(r"\b(?:th(?:is|e) (?:whole )?(?:thread|conversation|discussion)|the above)\b", said):
        return "thread"
    return "here" if re.search(r"\b(?:here|this (?:channel|chat))\b", said) else None
