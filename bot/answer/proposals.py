"""Checks what the model proposes to change, so that no text that it has read can make it act.

Whether an action was asked for is judged in a call that sees the asker's words and nothing else. The words that are
then written must be theirs, or be from what they point at.
"""

import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from bot.answer import tools
from bot.answer.acting import Acting
from bot.english import requests
from bot.llm import prompts
from bot.llm.client import LanguageModel
from bot.llm.completions import ModelError
from memory.text import words
from memory.values.entries import ArchivedMessage, Entry, Item
from memory.views import budget

_MOST_ACTIONS = 5
# What a model may add to make a sentence of someone's words.
_OWN_WORDS = 2
_DONE = "Code has seen to it, and told them. Don't mention it. Answer only what else they asked."
_NOT_ASKED = "Not done: their message does not ask for that in so many words. Reply to what it says."
logger = logging.getLogger(__name__)


class Asked(BaseModel):
    actions: list[Literal["save", "correct", "forget", "close_task"]]
    points_at_conversation: bool
    also_asks: bool


@dataclass(frozen=True)
class Verdict:
    # For the model, one for each proposal.
    results: list[str]
    # Nothing else was asked.
    is_all: bool


async def judge(
    acting: Acting, model: LanguageModel, proposed: Sequence[tools.Action], shown: Sequence[Entry]
) -> Verdict:
    """Carries out those that were asked for. A message is acted on once."""
    if acting.count:
        return Verdict([_DONE] * len(proposed), is_all=False)
    asked, results = await _asked(acting.said, model), []
    items = {one.id: one for one in shown if isinstance(one, Item)}
    # What was had from chat is corrected by saving the right statement.
    allowed = {*asked.actions, *(("save",) if "correct" in asked.actions else ())}
    for action in proposed:
        if tools.name_of(action) not in allowed or acting.count >= _MOST_ACTIONS:
            results.append(_NOT_ASKED)
        elif not isinstance(action, tools.Save) and action.id not in items:
            results.append(f"Not done: #{action.id} is not an item that you were shown.")
        else:
            await _carry_out(acting, action, items, shown, points=asked.points_at_conversation)
            results.append(_DONE)
    return Verdict(results, is_all=acting.count > 0 and not asked.also_asks)


async def _asked(said: str, model: LanguageModel) -> Asked:
    if not said:
        return Asked(actions=[], points_at_conversation=False, also_asks=True)
    request = requests.find(said)
    if request and not (request.action == "save" and request.text):
        return Asked(actions=[request.action], points_at_conversation=True, also_asks=False)
    # What they quote or paste is someone else's.
    own = "\n".join(line for line in said.split("\n") if not line.lstrip().startswith(">"))
    try:
        return await model.structured(
            prompts.load("request"), prompts.section("MESSAGE", [{"text": budget.shorten(own, 1000)}]), Asked
        )
    except ModelError as error:
        if request is None:
            raise
        logger.warning("The language model %s, so only explicit words are acted on.", error)
        return Asked(actions=[request.action], points_at_conversation=False, also_asks=False)


async def _carry_out(
    acting: Acting, action: tools.Action, items: dict[int, Item], shown: Sequence[Entry], *, points: bool
) -> None:
    said = f"{acting.said} {acting.turn.person.name}"
    if isinstance(action, tools.Save):
        text, setting = f"{action.text} {action.owner}", acting.setting
        pointed = [*reversed(setting.lines), *setting.cited] if points else []
        sources = _sources(_words([text]) - _words([said]), pointed)
        given = [said, *(f"{one.author} {one.text}" for one in sources)]
        await acting.save(action, sources, at_once=_keeps_to(text, given, shown))
    elif isinstance(action, tools.Correct):
        await acting.change(action, at_once=_keeps_to(action.text, [said, items[action.id].text], shown))
    else:
        await acting.change(action)


def _words(texts: Iterable[str]) -> set[str]:
    """Without what joins them, since "8:30-17:00" can be made of "8:30" and "8:00-17:00"."""
    return {word for text in texts for word in words.of_text(re.sub(r"\W+", " ", text[:4000]))}


def _sources(wanted: set[str], candidates: Sequence[Entry]) -> list[Entry]:
    """As few as hold these words. A bot's words are no source."""
    held = [
        (one, _words([one.author, one.text]) & wanted)
        for one in candidates
        if not (isinstance(one, ArchivedMessage) and one.from_bot)
    ]
    chosen = []
    while best := max(held, key=lambda pair: len(pair[1] & wanted), default=None):
        if best[1].isdisjoint(wanted):
            break
        chosen.append(best[0])
        wanted = wanted - best[1]
    return chosen


def _keeps_to(text: str, given: Sequence[str], shown: Sequence[Entry]) -> bool:
    added = _words([text]) - _words(given)
    if len(added) > _OWN_WORDS or not all(word.isalpha() for word in added):
        return False
    return not added or added.isdisjoint(_words(one.text for one in shown))
