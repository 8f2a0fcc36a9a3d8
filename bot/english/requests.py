"""The commonest English wordings of what people ask the bot to do. Only explicit words count."""

import re
from dataclasses import dataclass
from typing import Literal

from bot.english import speech

_LONGEST = 2000
_FLAGS = re.IGNORECASE | re.DOTALL
_POLITE = (
    r"(?:(?:hey|hi|ok|okay|oh|ah|no|nope|actually|also|and|thanks|please|pl[sz]|(?:can|could|would) you|just)"
    r"[ ,.!]+){0,4}"
)
_END = r"(?:[ ,]+(?:please|pl[sz]|thanks|thx|for (?:me|us|later)))*[ .!?]*"
_THAT = r"(?:(?:th(?:at|is)|it)(?: one| task| fact| item)?|#(?P<id>[0-9]{1,18}))"
_KEEP = r"(?:(?:make|take) a note(?: of)?|note(?: down)?|save|jot down|write down|record|keep in mind)"
_SAVE_THAT = re.compile(
    rf"{_POLITE}(?:{_KEEP} (?:this|that|it|the above)|(?:note|write|jot) (?:this|that|it) down|remember (?:this|that))"
    rf"(?: one| message| thread)?{_END}",
    _FLAGS,
)
_SAVE = re.compile(
    rf"{_POLITE}(?:(?:{_KEEP}|remember)(?: that| this:|:)|(?:make a )?note(?: down)?,?|for the record[,:])"
    r"\s+(?P<text>\S.*)",
    _FLAGS,
)
_WRONG = re.compile(
    rf"{_POLITE}(?:(?:{_THAT} ?(?:'?s|is) )?(?:wrong|incorrect|not right|outdated|out of date|changed|no longer true)"
    r"(?: now)?|correction)(?:[ ,.:;!—–-]+(?P<text>.*))?",
    _FLAGS,
)
_NEW_VALUE = re.compile(
    r"(?:it'?s|it is|it should be|should be|they'?re|it moved to|it changed to) (?:actually |now )?(?P<new>.{1,200}?)"
    r"(?: now| these days)?(?:,? not (?P<old>.{1,200}?))?[ .!]*",
    _FLAGS,
)
# "Forget it" is what people say when they give up.
_FORGET = re.compile(rf"{_POLITE}forget(?: about)? (?!it\b){_THAT}{_END}", _FLAGS)
_CLOSE = re.compile(
    rf"{_POLITE}(?:(?:mark|close) {_THAT}(?:(?: as)? (?:done|complete|completed|finished|closed))?"
    rf"|{_THAT.replace('?P<id>', '?P<subject>')} ?(?:'?s|is) (?:done|finished)(?: now)?){_END}",
    _FLAGS,
)
_THANKS = (
    r"thanks?(?: you| a lot| so much| a bunch)?|thx|tysm|ty|cheers|danke|merci|gracias|obrigad[oa]|grazie|спасибо|🙏"
)
_NODS = (
    r"ok(?:ay)?|k|got it|great|cool|nice|perfect|awesome|good|ah|oh|i see|noted|that helps|very helpful|makes sense"
    r"|forget it|never ?mind|nvm|many|very much|mate|teamlore|ありがとう(?:ございます)?|谢谢|감사합니다|[^\w\s?？^]"
)
_COURTESY = re.compile(rf"(?:(?:{_THANKS}|{_NODS})\s*){{1,12}}", re.IGNORECASE)
_GREETING = re.compile(r"(?:hi|hello|hey|yo|good (?:morning|afternoon|evening))(?: there| teamlore)?[ .!👋]*")
_ASKS = re.compile(
    r"[?？؟](?:\W{0,20}$|\s)|^(?:(?:and|also|ok|so|but|thanks|btw)[ ,.!]+){0,3}(?:(?:wh(?:at|o|en|ere|y|ich|ose)|how)s?"
    r"|(?:is|are|was|were|do|does|did|has|have|can|could) (?:we|you|it|that|there|they|i|anyone)"
    r"|any(?:one|body) (?:know|remember)|tell me|show me|list)\b"
)
_POINTERS = (
    (r"publish|share|everyone|organi[sz]ation.wide", "To publish an item, say `/teamlore share ID`."),
    (r"erase|delete|wipe", "`/teamlore forget ID` hides an item, and `/teamlore erase ID` removes it for good."),
    (r"rule|from now on", "Write a rule as `remember rule: …`."),
    (r"forget|remove", "To hide an item, say `/teamlore forget ID`."),
    (r"correct|change|update|fix|edit", "To correct an item, choose Wrong on an answer that cites it."),
    (r"mark|close|finish|complete", "To close a task, say `/teamlore done ID`."),
    (r"add|create|assign|remind|save|note|keep|store", "Save with `remember: …`, or `remember task: @who …`."),
    (r"summari[sz]e|recap|catch|brief", "`/teamlore catchup [#where] [WHEN]` tells what happened."),
    (r"hand", "`@Teamlore handoff` writes a handoff."),
)
_VERBS = "|".join(f"({verbs})" for verbs, _ in _POINTERS)
_ORDER = re.compile(rf"{_POLITE}(?:make (?:\w+ ){{1,2}})?(?:{_VERBS})\b")


@dataclass(frozen=True)
class Request:
    action: Literal["save", "correct", "forget", "close_task"]
    # What is to be saved, or the new value. Empty if they only point.
    text: str = ""
    # The value that they say is wrong.
    old: str = ""
    item_id: int | None = None
    # A correction that is a sentence of its own.
    statement: str = ""


def find(text: str) -> Request | None:
    text = text.strip().replace("’", "'")
    if len(text) > _LONGEST:
        return None
    if _SAVE_THAT.fullmatch(text):
        return Request("save")
    if (found := _SAVE.fullmatch(text)) and not _asks_besides(text, found["text"]):
        return Request("save", found["text"].rstrip("? "))
    if (found := _WRONG.fullmatch(text)) and not text.endswith("?"):
        value = _NEW_VALUE.fullmatch(found["text"] or "")
        if value is None:
            return Request("correct", item_id=_id(found), statement=(found["text"] or "").strip())
        return Request("correct", value["new"], value["old"] or "", _id(found))
    if found := _FORGET.fullmatch(text):
        return Request("forget", item_id=_id(found))
    if (found := _CLOSE.fullmatch(text)) and not (found["subject"] and text.endswith("?")):
        return Request("close_task", item_id=_id(found))
    return None


def _asks_besides(text: str, body: str) -> bool:
    """In "can you note that…?", the question mark is only manners."""
    is_polite = re.match(r"\W*(?:\w+\W+){0,3}?(?:can|could|would) you\b", text, re.IGNORECASE)
    return "?" in body.rstrip("? ") or (text.endswith("?") and not is_polite)


def _id(found: re.Match[str]) -> int | None:
    number = found["id"] or found.groupdict().get("subject")
    return int(number) if number else None


def courtesy(text: str) -> Literal["thanks", "nod", "greeting"] | None:
    """For a message that asks nothing."""
    if len(text) > 60:
        return None
    if _GREETING.fullmatch(speech.normal(text)):
        return "greeting"
    if not _COURTESY.fullmatch(text):
        return None
    return "thanks" if re.search(_THANKS, text, re.IGNORECASE) else "nod"


def is_question(text: str) -> bool:
    return _ASKS.search(speech.normal(text)) is not None


def pointer(text: str) -> str | None:
    """The command for an order that is not understood."""
    found = _ORDER.match(speech.normal(text))
    return _POINTERS[found.lastindex - 1][1] if found and found.lastindex else None
