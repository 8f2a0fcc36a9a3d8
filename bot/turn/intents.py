"""Works out once what a message is. `bot.runtime.dispatch` then acts on each of its intents in order."""

from dataclasses import dataclass

from bot.chat import commands
from bot.chat.commands import Command, UnknownCommand
from bot.chat.events import Message
from bot.chat.tags import Tag, Tagged
from bot.english import questions, requests


@dataclass(frozen=True)
class Tags:
    """Items to save, and whatever was said around them."""

    tagged: Tagged


@dataclass(frozen=True)
class Talk:
    """Words to archive."""

    tagged: Tagged


@dataclass(frozen=True)
class Pointing:
    """As in "remember this"."""

    tag: Tag


@dataclass(frozen=True)
class Handing:
    """A file or a forward that is sent to the bot without a word."""


@dataclass(frozen=True)
class Proposal:
    """It may plan something that has failed before."""

    text: str


@dataclass(frozen=True)
class Question:
    text: str


@dataclass(frozen=True)
class StatusQuestion:
    """As in "where were we?"."""


@dataclass(frozen=True)
class BareMention:
    """It asks the question above it, if there is one."""


@dataclass(frozen=True)
class Courtesy:
    """It asks nothing."""

    kind: str


@dataclass(frozen=True)
class FollowUp:
    """A question or request in a thread that mentions nobody. It may be for the bot, if the bot has just answered."""

    text: str


@dataclass(frozen=True)
class SaveWhilePaused:
    """Tags, in a place that keeps nothing for now."""


Asking = Question | StatusQuestion | BareMention | Courtesy | FollowUp
Intent = Command | UnknownCommand | Tags | Talk | Pointing | Handing | Proposal | Asking | SaveWhilePaused
_NEVER_TOO_LATE = Command("pause"), Command("resume")


def read_intents(message: Message, tagged: Tagged, *, paused: bool, late: bool = False) -> list[Intent]:
    """Saving comes first, so that a model that fails or hangs stops no save.

    What comes `late` is kept, and can still pause or resume, but gets no answer and changes nothing else.
    """
    has_tags, text = bool(tagged.tags or tagged.faults or tagged.pointer), tagged.rest
    hands_over = message.to_bot and not (has_tags or text) and bool(tagged.whole)
    if message.to_bot and not (has_tags or hands_over) and (command := commands.find(text)):
        if late:
            return [command] if command in _NEVER_TOO_LATE else []
        return [BareMention()] if text in ("", "?") and not message.unseen else [command]
    shows_more = bool(message.attachments or message.files)
    if message.to_bot and shows_more and not has_tags and requests.find(text) == requests.Request("save"):
        return [SaveWhilePaused()] if paused else [Talk(tagged), Pointing(Tag(""))]
    if paused and (has_tags or hands_over):
        return [SaveWhilePaused()]
    intents: list[Intent] = [] if paused else [Tags(tagged) if has_tags else Talk(tagged)]
    if tagged.pointer:
        intents.append(Pointing(tagged.pointer))
    if message.from_bot or late:
        return intents
    if hands_over:
        return [*intents, Handing()]
    if text and not (paused or message.unseen):
        intents.append(Proposal(text))
    only_tells = has_tags and len(text.split()) <= 3
    if message.to_bot and ("?" in text or "？" in text or not only_tells):
        intents.append(_asking(text))
    elif not (has_tags or paused) and _may_follow_up(message, text):
        intents.append(FollowUp(text))
    return intents


def _asking(text: str) -> Asking:
    if questions.asks_for_status(text):
        return StatusQuestion()
    return Courtesy(kind) if (kind := requests.courtesy(text)) else Question(text)


def _may_follow_up(message: Message, text: str) -> bool:
    if message.thread_id is None or any(one.kind == "person" for one in message.mentions):
        return False
    return requests.is_question(text) or requests.find(text) is not None
