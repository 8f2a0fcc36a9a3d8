"""Recognises the questions that ask for the status or the journal, and not for a search."""

import re
from datetime import datetime

from bot.english import speech
from memory.text import periods, words

_WAKING = re.compile(
    r"(?:(?:ok|so|hi|hey|morning|good morning)[ ,!.]+)*(?:where were we|where did we (?:leave off|stop|get to)"
    r"|where do (?:we|things) stand"
    r"|where are we(?: at)?|what(?:'s| is)(?: still)? (?:open|outstanding|the status)|catch me up)(?: again| here"
    r"| now)?[?!. ]*"
)
_LOOKING_BACK = re.compile(
    r"what (?:has |have )?(?:happened|went on|did (?:i|we) (?:miss|do|discuss)|was (?:discussed|said|going on))"
    r"|recap|summar|catch me up"
)
_LOOKING_BACK_WORDS = set(
    words.of_text(
        "happened went miss discuss discussed said going recap summarise summarize summary catch up channel chat"
        " give around"
    )
)


def asks_for_status(question: str) -> bool:
    """As "where were we?" does."""
    return _WAKING.fullmatch(speech.normal(question)) is not None


def period_asked_about(question: str, now: datetime) -> periods.Period | None:
    """The period in "what happened here on Tuesday?", or None for any other question."""
    said = speech.normal(question)
    if not _LOOKING_BACK.search(said) or (period := periods.find(said, now)) is None:
        return None
    # "What happened to the build yesterday?" is about the build.
    rest = set(words.of_text(said[: period.span[0]] + said[period.span[1] :]))
    return None if rest - _LOOKING_BACK_WORDS else period
