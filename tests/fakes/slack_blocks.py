"""Reads a Block Kit message as Slack would, and refuses what Slack would refuse."""

import html
import re

from tests.fakes.chat import Post

_CONTROL = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")


class SlackError(Exception):
    pass


def read(body, channel, violations, *, most_blocks=50):
    blocks = body.get("blocks") or []
    if not blocks and not body.get("text"):
        raise SlackError("no_text")
    post = Post(channel, body.get("thread_ts"), "", raw=body)
    texts = []
    for block in blocks:
        elements = block.get("elements", [])
        if len(elements) > {"context": 10, "actions": 25}.get(block["type"], 0):
            raise SlackError("invalid_blocks")
        buttons = [one for one in (*elements, block.get("accessory")) if one and one["type"] == "button"]
        if len({button["action_id"] for button in buttons}) < len(buttons):
            raise SlackError("invalid_blocks")
        for button in buttons:
            if len(button["text"]["text"]) > 75 or len(button["value"]) > 2000:
                raise SlackError("invalid_blocks")
            post.buttons.append((button["text"]["text"], button))
        texts += [one for one in (block.get("text"), *elements) if one and one["type"] != "button"]
    if len(blocks) > most_blocks or not all(0 < len(text["text"]) <= 3000 for text in texts):
        raise SlackError("invalid_blocks")
    if most_blocks == 50 and (sum(len(text["text"]) for text in texts) > 13_000 or len(body.get("text", "")) > 4000):
        raise SlackError("msg_blocks_too_long")
    boxes = [block["element"]["initial_value"] for block in blocks if block["type"] == "input"]
    post.text = "\n".join([*(_shown(text, post, violations) for text in texts), *boxes])
    _shown({"type": "fallback", "text": body.get("text", "")}, post, violations)
    _read_structure(blocks, post)
    return post


def _read_structure(blocks, post):
    """A card is a plain-text section, with its caption in the next block. Its notes and buttons follow."""

    def words(text):
        return _shown(text, post, [])

    card, rest = None, iter(blocks)
    for block in rest:
        match block:
            case {"type": "section", "text": {"type": "plain_text"} as text}:
                card = post.add_card(words(text), words(next(rest)["elements"][0]))
                if "accessory" in block:
                    card.labels.append(block["accessory"]["text"]["text"])
            case {"type": "section", "text": text}:
                card = None
                for line in words(text).split("\n"):
                    if heading := re.fullmatch(r"\*([^*]+)\*", line):
                        post.add_heading(heading[1])
                    else:
                        post.add_line(line)
            case {"type": "context", "elements": elements}:
                post.notes.append(" ".join(map(words, elements)))
            case {"type": "input", "element": box}:
                card, post.form = None, box["initial_value"]
            case {"type": "actions", "elements": buttons} if card:
                card.labels += [button["text"]["text"] for button in buttons]


def _shown(text, post, violations):
    if text["type"] == "mrkdwn" and not text.get("verbatim"):
        violations.append("mrkdwn without verbatim")

    def control(found):
        target = html.unescape(found[1])
        kept = post.pings if target[:1] in "@!#" else post.links
        if target not in kept:
            kept.append(target)
        return found[2] or found[1]

    shown = text["text"] if text["type"] == "plain_text" else _CONTROL.sub(control, text["text"])
    if re.search(r"[<>]|&(?!amp;|lt;|gt;)", shown):
        violations.append(f"unescaped text: {shown[:80]}")
    return shown.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
