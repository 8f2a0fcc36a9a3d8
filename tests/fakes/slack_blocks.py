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
    return post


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
