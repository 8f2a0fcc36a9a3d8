"""A reply as Adaptive Cards, within Teams' size limit.

All text is drawn as runs, which Teams shows as they are. So nothing that was stored, or that the model
wrote, can become a mention, an image or markup.
"""

import json
import re
from typing import Any

from adapters import markdown
from bot.chat.events import Mention
from bot.chat.replies import Button, Card, Reply, Section
from memory.text.strings import one_line, split

Json = dict[str, Any]
FORM = "form"
# In UTF-16 units. Teams' older limit is 40 KB, and the rest of the activity needs room too.
_MESSAGE = 17_000
_LINE = 3000
_NARROW_UP_TO = 4000
_MOST_CITATIONS = 20
_SMALL = {"size": "Small", "isSubtle": True}
# Private-use characters carry styles from the Markdown renderer to the runs.
_BOLD, _ITALIC, _STRIKE, _CODE, _LINK = _MARKS = "\ue000\ue001\ue002\ue003\ue004"
_STYLES: dict[str, Json] = {
    _BOLD: {"weight": "Bolder"},
    _ITALIC: {"italic": True},
    _STRIKE: {"strikethrough": True},
    _CODE: {"fontType": "Monospace"},
}
_MARK = re.compile(f"([{_MARKS}])")
_RUNS = markdown.Dialect(
    escape=lambda text: _MARK.sub("", text),
    link=lambda url: f"{_LINK}{_MARK.sub('', url)}{_LINK}",
    code=lambda text: f"{_CODE}{_MARK.sub('', text)}{_CODE}",
    code_block=lambda text: f"{_CODE}{_MARK.sub('', text)}{_CODE}",
    bold=_BOLD,
    italic=_ITALIC,
    strike=_STRIKE,
    bullet="•",
)
# The two things that Teams still acts on inside a run.
_ACTIVE = re.compile(r"(<)(?=/?at\b)|(\{)(?=\{(?:DATE|TIME))", re.IGNORECASE)


def activities(reply: Reply, *, private: bool) -> list[Json]:
    cited = [card for card in reply.cards if f"[#{card.id}]" in reply.markdown][:_MOST_CITATIONS]
    positions = {card.id: position for position, card in enumerate(cited, 1)}
    answer = re.sub(r"\[#(\d+)\]", lambda found: f"[{positions.get(int(found[1]), '#' + found[1])}]", reply.markdown)
    elements = _styled(re.sub(r"`([^`\n]+)`", rf"{_CODE}\1{_CODE}", _MARK.sub("", reply.text)))
    for piece in markdown.render(answer, _RUNS, reply.links, _LINE):
        elements += _styled(piece)
    for section in reply.sections:
        elements += _section(section) + [_card(card, None, private) for card in section.cards]
    elements += [_card(card, positions.get(card.id), private) for card in reply.cards]
    elements += [_block([_run(note, **_SMALL)], "Small") for note in reply.notes]
    if reply.form is not None:
        elements.append({"type": "Input.Text", "id": FORM, "isMultiline": True, "value": reply.form})
    elements += _buttons(reply.buttons, private)
    label = _ai_label(cited) if reply.markdown else []
    packed: list[list[Json]] = [[]]
    room = _MESSAGE - _size(label)
    for element in elements:
        if packed[-1] and _size(element) > room:
            packed.append([])
            room = _MESSAGE - _size(label)
        packed[-1].append(element)
        room -= _size(element)
    built = [_activity(body, label) for body in packed if body]
    if reply.mention is not None:
        _mention(built[0]["attachments"][0]["content"], reply.mention)
    return built


def _mention(card: Json, who: Mention) -> None:
    """Only a text block can hold a mention, and it reads Markdown, so the name is kept to plain letters."""
    name = re.sub(r"[^\w .'-]|_", "", who.label)[:80] or "you"
    card["body"].insert(0, {"type": "TextBlock", "text": f"<at>{name}</at>"})
    card["msteams"]["entities"] = [
        {"type": "mention", "text": f"<at>{name}</at>", "mentioned": {"id": who.id, "name": name}}
    ]


def _section(section: Section) -> list[Json]:
    blocks = [_block([_run(section.title, weight="Bolder")], "Default")]
    for line in section.lines:
        source = [_run(" "), _link("source", line.url, size="Small")] if line.url else []
        blocks.append(_block([_run(f"• {line.text}"), *source]))
    return blocks


def _size(value: object) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode("utf-16-le")) // 2 + 2


def _activity(body: list[Json], entities: list[Json]) -> Json:
    width = {"width": "Full"} if _size(body) > _NARROW_UP_TO else {}
    card = {"type": "AdaptiveCard", "version": "1.5", "msteams": width, "body": body}
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "content": card}
    return {"type": "message", "summary": "Teamlore replied", "attachments": [attachment], "entities": entities}


def _ai_label(cited: list[Card]) -> list[Json]:
    citations = [
        {
            "@type": "Claim",
            "position": position,
            "appearance": {
                "@type": "DigitalDocument",
                "name": _inert(one_line(card.byline, 78)),
                "abstract": _inert(one_line(re.sub(r"[\[\]]", " ", card.text), 150)),
                **({"url": card.url} if card.url else {}),
            },
        }
        for position, card in enumerate(cited, 1)
    ]
    message = {"type": "https://schema.org/Message", "@type": "Message", "@context": "https://schema.org", "@id": ""}
    return [message | {"additionalType": ["AIGeneratedContent"]} | ({"citation": citations} if citations else {})]


def _inert(text: str) -> str:
    return _ACTIVE.sub("\\g<0>\u200b", text)


def _run(text: str, **style: Any) -> Json:
    return {"type": "TextRun", "text": _inert(text), **style}


def _link(text: str, url: str, **style: Any) -> Json:
    return _run(text, color="Accent", selectAction={"type": "Action.OpenUrl", "url": url}, **style)


def _block(runs: list[Json], spacing: str = "None") -> Json:
    return {"type": "RichTextBlock", "spacing": spacing, "inlines": runs}


def _styled(text: str) -> list[Json]:
    """A block to a line, since a run doesn't keep line breaks on every client."""
    blocks, spacing = [], "Small"
    active: set[str] = set()
    for line in text.split("\n"):
        runs = []
        for piece in _MARK.split(re.sub(r"^ +", lambda indent: "\xa0" * len(indent[0]), line)):
            if _MARK.fullmatch(piece):
                active ^= {piece}
            elif piece and _LINK in active:
                runs.append(_link(piece, piece))
            elif piece:
                style = {name: value for mark in sorted(active) for name, value in _STYLES[mark].items()}
                runs += [_run(piece[start:stop], **style) for start, stop in split(piece, _LINE)]
        # A line of very many runs goes on in further blocks, so that each fits a message.
        blocks += [_block(runs[start : start + 40], spacing) for start in range(0, len(runs), 40)]
        spacing = "None" if runs else "Default"
    return blocks


def _card(card: Card, position: int | None, private: bool) -> Json:
    lines = [line for line in card.text.split("\n") if line.strip()]
    # Very many lines would outgrow a message.
    lines[19:] = [" ".join(lines[19:])] if lines[19:] else []
    about = [_run(f"{f'[{position}] ' if position else ''}{card.label} · {card.byline}", **_SMALL)]
    if card.url:
        about += [_run(" · ", **_SMALL), _link("Source", card.url, size="Small")]
    items = [_block([_run(line)]) for line in lines]
    items += [_block(about, "Small"), *(_block([_run(note, **_SMALL)]) for note in card.notes)]
    return {
        "type": "Container",
        "style": "emphasis",
        "spacing": "Small",
        "items": items + _buttons(card.buttons, private),
    }


def _buttons(buttons: tuple[Button, ...], private: bool) -> list[Json]:
    actions = [
        {
            "type": "Action.Execute",
            "title": button.label,
            "verb": button.action,
            "data": {"button": button.value, "private": private},
        }
        for button in buttons
    ]
    return [{"type": "ActionSet", "spacing": "Small", "actions": actions}] if actions else []
