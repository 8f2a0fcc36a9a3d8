"""Finds `remember:` tags in a message. A line that starts with `decision:` or `decided:` is one too."""

import re
from dataclasses import dataclass, replace

from bot.chat import attachments, reminding
from bot.chat.events import BOT_MENTION, Attachment, Message
from memory.errors import InputError
from memory.values import kinds
from memory.values.records import LONGEST_NAME

USAGE = "There is nothing to remember in that. Write it like `remember: the staging database is stg_eu2`."
_KIND = "|".join(kinds.WRITABLE)
_BOT = re.escape(BOT_MENTION)
_FLAGS = re.IGNORECASE | re.MULTILINE
# Code and quotes: fenced, inline, to the end after >>>, a quoted line, and between quotation marks.
_INERT = re.compile(
    r"```.*?(?:```|\Z)|`[^`\n]+`|^[ \t]*>>>.*|^[ \t]*>[^\n]*"
    r"|\"[^\"\n]{1,1000}\"|“[^“”\n]{1,1000}”|「[^「」\n]{1,1000}」",
    re.DOTALL | re.MULTILINE,
)
_EMOJI = r"[\U0001F1E6-\U0001FAFF\u2190-\u2BFF\u203C\u2049\u2139][\U0001F1E6-\U0001FAFF\u2190-\u2BFF\ufe0f\u200d]{0,10}"
_TAG = re.compile(
    rf"""(?: ^[ \t]{{0,20}} (?:(?:[-*•◦]|\d{{1,3}}[.)]|:[\w+-]{{1,40}}:|{_EMOJI}) [ \t]{{1,4}})?
           | (?<=[.!?…])(?<!e\.g\.)(?<!i\.e\.)[ \t\xa0]{{1,20}} | (?<=[。！？]) | {_BOT}[:,]?[ \t\xa0]{{0,20}})
        (?P<mark>[*_]{{0,2}}) remember (?:[ \t\xa0]{{1,4}}(?:(?P<kind>{_KIND})|this|that))?
        (?: (?P=mark)[ \xa0]?[:：] | [:：](?P=mark) )
      | ^[ \t*_•-]{{0,20}} (?P<declared>decision|decided) [*_]{{0,2}}[ \xa0]?[:：][*_]{{0,2}} (?=\s{{0,20}}\S)""",
    _FLAGS | re.VERBOSE,
)
_COMMAND = re.compile(
    r"(?:(?P<slash>/)|(?:please|pl[sz]),? )?remember(?P<word>\s+that(?=\s)|\s+this(?=[ \t]{0,9}\n| https?://))?"
    r"(?:\s+|[:：]|$|(?=[\^↑☝👆⬆]))",
    re.IGNORECASE,
)
# All of a tag that only points at something else. A noun alone, as in "remember: one", points at nothing.
_WHICH = "this|that|these|those|the|above|previous|last"
_THING = "one|message|post|reply|link|file|table|thread"
_POINTER = re.compile(
    rf"(?:\b(?:(?:{_WHICH})(?: (?:{_THING}))?|(?:{_THING}) above|it|"
    r"please|pl[sz]|too|also|as well|for (?:me|us|later|next time)|thanks?|thank you|thx)\b"
    r"|[\s^↑☝👆⬆👇🙏🧠🏻-🏿\ufe0f.,!:…-])++",
    re.IGNORECASE,
)
_LONGEST_POINTER = 80
_FIRST_SENTENCE = re.compile(r"[.!。！\n](?:\s|\Z)|(?P<asks>\?[!)]?(?:\s|\Z)|？)")
_KIND_PREFIX = re.compile(rf"({_KIND}) ?[:：]\s*", re.IGNORECASE)
_KEYED = re.compile(r"`?(?:(?P<topic>[\w.-]+)/)?(?P<key>[^\s`]+)`?[ \xa0]=\s+\S")
# Phones and Macs turn two hyphens into a dash.
_OPTION = r"(?:--|[—–]-?)(?:(?P<everyone>everyone)|importance(?:[ =](?P<importance>\S{1,20}))?)"
_OPTIONS = (re.compile(rf"\A{_OPTION}(?:\s|\Z)", re.IGNORECASE), re.compile(rf"\s{_OPTION}\Z", re.IGNORECASE))
_PARAGRAPH_END = re.compile(r"(?<![:：\s])[ \t]*\n[ \t]*\n\s*+(?![-*•\x00]|\d{1,3}[.)]|[^\n|]{0,200}\| )")
_CLOSING_QUESTION = re.compile(
    r"(?:\n|(?<=[.!])[ \t])(?=(?:(?:and|also|btw|so),? )?"
    r"(?:wh(?:at|o|en|ere|y|ich)|how|is|are|do|does|did|can|could|should)\b[^\n?]{0,500}\?\s*\Z)",
    re.IGNORECASE,
)
_ADDRESSING = re.compile(rf"\A\s*(?:(?:hey|hi|ok)[, ]+)?{_BOT}\b[:,]?|{_BOT}\s*\Z", re.IGNORECASE)


@dataclass(frozen=True)
class Tag:
    text: str
    context_type: str = kinds.FACT
    topic: str | None = None
    key: str | None = None
    everyone: bool = False
    importance: int | None = None
    # It was written `decision:`, without `remember`.
    declared: bool = False
    # A task that is its writer's, whomever it mentions.
    is_own: bool = False
    # When to be reminded. It is kept out of the text, where "tomorrow" would soon be wrong.
    when: str = ""


@dataclass(frozen=True)
class Tagged:
    tags: tuple[Tag, ...]
    # The message without its tags.
    rest: str
    # Why a tag could not be read.
    faults: tuple[str, ...] = ()
    # A tag such as "remember this", whose text is another message's.
    pointer: Tag | None = None
    # Nothing follows the last tag.
    ends_in_a_tag: bool = False
    # What is archived: `rest`, with all else that the message shows.
    whole: str = ""


def unaddressed(text: str) -> str:
    """The text without the mention that addresses it to the bot."""
    return _ADDRESSING.sub("", text).strip()


def without_quotes(text: str) -> str:
    """The text with code and quotes blanked out, and every position kept."""
    return _INERT.sub(lambda found: "\x00" * len(found[0]), text)


def of(message: Message) -> Tagged:
    """No bot's words become an item."""
    shown = list(message.attachments)
    if message.from_bot:
        tagged = Tagged((), message.text.strip())
    else:
        tagged = find(message.text, to_bot=message.to_bot)
        if _points_at_what_it_shows(tagged, shown):
            tagged = Tagged((), tagged.rest, pointer=tagged.tags[0] if tagged.tags else Tag(""))
        elif tagged.ends_in_a_tag and (tables := [one.text for one in shown if one.kind == "table"]):
            *others, last = tagged.tags
            tagged = replace(tagged, tags=(*others, replace(last, text="\n".join([last.text, *tables]))))
            shown = [one for one in shown if one.kind != "table"]
    return replace(tagged, whole=attachments.whole(tagged.rest, shown, message.files))


def _points_at_what_it_shows(tagged: Tagged, shown: list[Attachment]) -> bool:
    """A tag that is empty above an attachment, or is only the link to another message."""
    if not tagged.tags:
        return tagged.faults == (USAGE,) and bool(shown)
    links = {one.url.partition("?")[0] for one in shown if one.url and one.kind == "linked"}
    text = tagged.tags[0].text
    return len(tagged.tags) == 1 and " " not in text and text.partition("?")[0] in links


def find(text: str, *, to_bot: bool = False) -> Tagged:
    """Said to the bot, `remember text` and `/remember text` count too, and a closing question is left to answer."""
    text = unaddressed(text) if to_bot else text.strip()
    if to_bot and (task := reminding.task_in(text)):
        return Tagged((Tag(task.text, kinds.TASK, is_own=task.is_own, when=task.when),), "")
    masked = without_quotes(text)
    starts = list(_TAG.finditer(masked))
    command = _COMMAND.match(text) if to_bot else None
    bodies: list[tuple[str, re.Match[str] | None]]
    if command and (command["slash"] or not ((starts and starts[0].start() == 0) or _asks(masked))):
        body = text[command.end() :]
        # In "remember that please", "that" is what is to be remembered.
        if command["word"] and _only_points(pointing := f"that {body}"):
            body = pointing
        bodies, rest, stop = [(body, None)], "", len(text)
    else:
        bodies, kept, stop = [], [text[: starts[0].start()] if starts else text], 0
        for position, start in enumerate(starts):
            end = starts[position + 1].start() if position + 1 < len(starts) else len(text)
            stop = _end_of_tag(masked, start.end(), end, to_bot)
            bodies.append((text[start.end() : stop], start))
            kept.append(text[stop:end])
        rest = "\n".join(part.strip() for part in kept if part.strip())
    tags, faults = [], []
    for body, opening in bodies:
        try:
            if opening and opening["declared"]:
                tags.append(replace(read(body, "decision"), declared=True))
            else:
                tags.append(read(body, opening["kind"] if opening else None))
        except InputError as error:
            faults.append(str(error))
    said = tuple(tag for tag in tags if not _only_points(tag.text))
    pointer = next((tag for tag in tags if _only_points(tag.text)), None)
    ends_in_a_tag = bool(said) and said[-1] is tags[-1] and stop == len(text) and not faults
    return Tagged(said, rest, tuple(dict.fromkeys(faults)), pointer, ends_in_a_tag, rest)


def _asks(masked: str) -> bool:
    """As "Remember when we moved the database? Tell me why" does."""
    first = _FIRST_SENTENCE.search(masked)
    return masked.endswith(("?", "？")) or bool(first and first["asks"])


def _only_points(text: str) -> bool:
    return len(text) <= _LONGEST_POINTER and _POINTER.fullmatch(text) is not None


def _end_of_tag(masked: str, start: int, end: int, to_bot: bool) -> int:
    """A tag runs to the end of its paragraph. A list, a table or a block of code right after it belongs to it."""
    start += len(masked[start:end]) - len(masked[start:end].lstrip())
    if (paragraph := _PARAGRAPH_END.search(masked, start, end)) and paragraph.start() > start:
        end = paragraph.start()
    question = _CLOSING_QUESTION.search(masked, max(start, end - 600), end) if to_bot else None
    return question.start() if question and not masked[start : question.start()].rstrip().endswith(":") else end


def read(body: str, kind: str | None = None) -> Tag:
    """Reads `[kind:] [[topic/]key = ]text`, with `--everyone` and `--importance N` before or after it."""
    text, everyone, importance = body.strip(), False, None
    for pattern in (*_OPTIONS, *_OPTIONS):
        if option := pattern.search(text):
            text = (text[: option.start()] + text[option.end() :]).strip()
            if option["everyone"]:
                everyone = True
            elif option["importance"] in ("1", "2", "3", "4", "5"):
                importance = int(option["importance"])
            else:
                raise InputError("Importance runs from 1 to 5, as in `--importance 4`. That one was not saved.")
    if kind is None and (prefix := _KIND_PREFIX.match(text)):
        kind, text = prefix[1], text[prefix.end() :]
    if not text:
        raise InputError(USAGE)
    return keyed(Tag(text, kinds.WRITABLE.get((kind or "").casefold(), kinds.FACT), None, None, everyone, importance))


def keyed(tag: Tag) -> Tag:
    """With the topic and key that its text begins with, if any."""
    found = _KEYED.match(tag.text[: LONGEST_NAME + 10])
    if found is None or len(found[0].casefold()) > LONGEST_NAME:
        return tag
    return replace(tag, topic=found["topic"] and found["topic"].casefold(), key=found["key"].casefold())
