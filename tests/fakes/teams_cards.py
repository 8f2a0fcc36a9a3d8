"""Reads an Adaptive Card as Teams would show it."""

import re


def read(body, post, violations):
    post.text = _visible("\n".join(_lines(body, post, violations)))
    for element in body:
        match element:
            case {"type": "Container", "items": items}:
                _read_card(items, post)
            case {"type": "Input.Text"}:
                post.form = element.get("value", "")
            case {"type": "RichTextBlock", "inlines": [{"weight": "Bolder"}]}:
                post.add_heading(_words(element))
            case {"type": "RichTextBlock"} if _is_small(element):
                post.notes.append(_words(element))
            case {"type": "RichTextBlock"}:
                post.add_line(_words(element))


def _lines(elements, post, violations):
    for element in elements:
        if element["type"] == "Container":
            yield from _lines(element["items"], post, violations)
        elif element["type"] == "ActionSet":
            assert {action["type"] for action in element["actions"]} == {"Action.Execute"}
            post.buttons += [(action["title"], action) for action in element["actions"]]
        elif element["type"] == "TextBlock":
            yield element["text"].replace("<at>", "").replace("</at>", "")
        elif element["type"] == "Input.Text":
            yield element.get("value", "")
        else:
            post.links += [run["selectAction"]["url"] for run in element["inlines"] if "selectAction" in run]
            line = "".join(run["text"] for run in element["inlines"])
            if "<at>" in line or "{{DATE" in line:
                violations.append(f"live markup: {line[:80]}")
            yield line


def _read_card(items, post):
    """Its text comes first, and then in small print its caption and its notes."""
    blocks = [item for item in items if item["type"] == "RichTextBlock"]
    caption, *notes = filter(_is_small, blocks)
    text = "\n".join(_words(block) for block in blocks if not _is_small(block))
    # A cited card starts with its position among the citations.
    card = post.add_card(text, re.sub(r"^\[\d+\] ", "", _visible(caption["inlines"][0]["text"])))
    card.labels += [action["title"] for item in items for action in item.get("actions", ())]
    post.notes += map(_words, notes)


def _is_small(block):
    return block["inlines"][0].get("size") == "Small"


def _words(block):
    return _visible("".join(run["text"] for run in block["inlines"]))


def _visible(text):
    return text.replace("\u200b", "").replace("\xa0", " ")
