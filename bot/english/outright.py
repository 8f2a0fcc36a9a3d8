"""Finds the decisions and lessons that a message calls so itself. Anything less takes a language model to judge."""

import re

from bot.chat import tags
from memory.text import words
from memory.text.strings import clip
from memory.values import kinds

_LONGEST, _MOST = 600, 5
_SENTENCE = re.compile(r"\S(?:[^.!?\n]|[.!?]++(?=\S))*+[.!?]*+")
# A label's text is the rest of its line.
_LABELLED = re.compile(
    r"""^[ \t*_•-]{0,20}
    (?: (?P<decision> \#(?:agreed|decided|decision)\b:? | (?:(?:final\ )?decision|decided) [*_]{0,2}\ ?[:：] )
      | lessons?\ learn(?:ed|t) [*_]{0,2}\ ?[:：] ) [*_]{0,2}(?P<text>.+)""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_HASHTAG = re.compile(r"[ \t]#(?:agreed|decided)[.!]?[ \t]{0,20}$", re.IGNORECASE | re.MULTILINE)
_DECIDED = re.compile(
    r"""(?:(?:ok|okay|so|fyi|update)[ ,:]{1,3}){0,2}
    (?:we|the\ team)(?:['’]?ve|\ have|\ has)?(?:\ (?:all|just|now|finally))?
    \ (?:decided|agreed)\ (?:to|not\ to|that|on|against)\ (?P<what>.+)""",
    re.IGNORECASE | re.VERBOSE,
)


def find(text: str) -> list[tuple[str, str]]:
    """Each with its kind, in the author's own words. Code and quotes hold none."""
    spoken = tags.without_quotes(text)
    found: list[tuple[str, str]] = []
    start = 0
    for line in spoken.split("\n"):
        found += _in_line(line, text[start : start + len(line)])
        start += len(line) + 1
    stated = [(kind, said.strip()) for kind, said in found if not said.rstrip().endswith(("?", "？"))]
    return [(kind, clip(said, _LONGEST)) for kind, said in stated[:_MOST] if words.of_text(said)]


def _in_line(spoken: str, written: str) -> list[tuple[str, str]]:
    if label := _LABELLED.match(spoken):
        return [(kinds.DECISION if label["decision"] else kinds.LESSON, written[label.start("text") :])]
    if hashtag := _HASHTAG.search(spoken):
        return [(kinds.DECISION, written[: hashtag.start()])]
    return [
        (kinds.DECISION, written[sentence.start() : sentence.end()])
        for sentence in _SENTENCE.finditer(spoken)
        # "We agreed on that" says nothing by itself.
        if (decided := _DECIDED.match(sentence[0]))
        and words.of_text(written[sentence.start() + decided.start("what") : sentence.end()])
    ]
