"""A reply as Block Kit messages, within Slack's limits."""

import re
from typing import Any

from adapters import markdown
from adapters.slack import markup
from bot.chat.replies import Button, Card, Reply, Section

Json = dict[str, Any]
FORM = "form"
_SECTION = 2900
_BLOCKS = 48
# Slack is reported to fail at about 13,200 characters in all of a message's blocks.
_MESSAGE = 11_000
_FALLBACK = 3500
_CUT_SHORT = re.compile(r"(<[^>]*|&\w*)\Z")


def messages(reply: Reply) -> list[Json]:
    """A card's blocks stay together in one message."""
    lead = markdown.fitted(reply.text, _SECTION, markup.escape)
    if reply.mention is not None:
        lead[:1] = [" ".join([f"<@{reply.mention.id}>", *lead[:1]])]
    groups = [[_section(_mrkdwn(piece))] for piece in lead]
    groups += [
        [_section(_mrkdwn(piece))] for piece in markdown.render(reply.markdown, markup.MRKDWN, reply.links, _SECTION)
    ]
    for section in reply.sections:
        groups += [[_section(_mrkdwn(text))] for text in _listed(section)]
        groups += [_card(card) for card in section.cards]
    groups += [_card(card) for card in reply.cards]
    groups += [[_form(reply.form)]] if reply.form is not None else []
    groups += [[_context(_plain(note))] for note in reply.notes]
    groups += [[_actions(reply.buttons)]] if reply.buttons else []
    packed: list[list[Json]] = [[]]
    for group in groups:
        together = packed[-1] + group
        if packed[-1] and (len(together) > _BLOCKS or len(_words(together)) + 60 * len(together) > _MESSAGE):
            packed.append([])
        packed[-1] += group
    return [{"blocks": blocks, "text": _fallback(blocks)} for blocks in packed if blocks]


def _listed(section: Section) -> list[str]:
    texts = [f"*{markup.literal(section.title)}*"]
    for line in section.lines:
        drawn = f"• {markup.literal(line.text[:500])}" + (f" {markup.link(line.url, 'source')}" if line.url else "")
        texts[-1:] = [f"{texts[-1]}\n{drawn}"] if len(texts[-1]) + len(drawn) < _SECTION else [texts[-1], drawn]
    return texts


def _form(text: str) -> Json:
    box = {"type": "plain_text_input", "action_id": FORM, "multiline": True, "initial_value": text}
    return {"type": "input", "block_id": FORM, "label": _plain("Text"), "element": box}


def _card(card: Card) -> list[Json]:
    blocks = [_section(_plain(card.text))]
    about = [_plain(f"{card.label} · {card.byline}")]
    if card.url:
        about.append(_mrkdwn(markup.link(card.url, "Source")))
    blocks += [_context(*about), *(_context(_plain(note)) for note in card.notes)]
    if len(card.buttons) == 1:
        blocks[0]["accessory"] = _button(card.buttons[0], 0)
    elif card.buttons:
        blocks.append(_actions(card.buttons))
    return blocks


def _plain(text: str) -> Json:
    """Stored text is never read as markup."""
    return {
        "type": "plain_text",
        "text": (markdown.fitted(text, _SECTION, markup.escape) or ["…"])[0],
        "emoji": True,
    }


def _mrkdwn(text: str) -> Json:
    # Without `verbatim`, Slack turns some plain words into mentions and links.
    return {"type": "mrkdwn", "text": text, "verbatim": True}


def _section(text: Json) -> Json:
    return {"type": "section", "text": text}


def _context(*elements: Json) -> Json:
    return {"type": "context", "elements": list(elements)}


def _button(button: Button, position: int) -> Json:
    action_id = f"{button.action}-{position}" if position else button.action
    return {"type": "button", "text": _plain(button.label), "action_id": action_id, "value": button.value}


def _actions(buttons: tuple[Button, ...]) -> Json:
    return {
        "type": "actions",
        "elements": [_button(button, position) for position, button in enumerate(buttons)],
    }


def _words(blocks: list[Json]) -> str:
    texts = (
        text
        for block in blocks
        if block["type"] in ("section", "context")
        for text in block.get("elements") or [block["text"]]
    )
    return "\n".join(text["text"] for text in texts)


def _fallback(blocks: list[Json]) -> str:
    """What notifications and screen readers get. It is escaped already, so a cut must spare links and entities."""
    words = _words(blocks) or "Teamlore"
    return words if len(words) <= _FALLBACK else _CUT_SHORT.sub("", words[:_FALLBACK]) + "…"
