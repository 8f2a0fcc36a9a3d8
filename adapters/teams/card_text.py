"""The words of a card: an Adaptive Card, a connector's, or one of Bot Framework's own."""

from collections.abc import Iterator, Mapping

from adapters import bodies
from adapters.teams import markup

Node = Mapping[str, object]
# In the order in which cards draw them. An element of a type that is yet to come shows those that it has.
_TEXTS = ("label", "title", "subtitle", "activityTitle", "activitySubtitle", "activityText", "text", "description")
_CHILDREN = ("body", "items", "sections", "pages", "card")
_ACTIONS = ("actions", "buttons", "potentialAction")


def of_card(card: Node) -> str:
    return _element(card) or _words(card, "fallbackText") or _words(card, "summary")


def is_poll(node: object) -> bool:
    if isinstance(node, dict):
        return node.get("type") == "Input.ChoiceSet" or any(map(is_poll, node.values()))
    return isinstance(node, list) and any(map(is_poll, node))


def _element(node: Node) -> str:
    match node.get("type"):
        case "RichTextBlock":
            inlines = node.get("inlines")
            runs = (one.get("text") if isinstance(one, dict) else one for one in _listed(inlines))
            return _plain("".join(run for run in runs if isinstance(run, str)))
        case "Table":
            return "\n".join(bodies.row(map(_element, _nodes(row, "cells"))) for row in _nodes(node, "rows"))
        case "CodeBlock":
            code = node.get("codeSnippet")
            return f"```\n{code}\n```" if isinstance(code, str) else ""
    columns = list(filter(None, map(_element, _nodes(node, "columns"))))
    facts = (
        bodies.labelled(_words(one, "title", "name", "key"), _words(one, "value")) for one in _nodes(node, "facts")
    )
    return bodies.lines(
        [
            *(_words(node, name) for name in _TEXTS),
            *(columns if any("\n" in column for column in columns) else [bodies.row(columns)]),
            *facts,
            *(_element(child) for name in _CHILDREN for child in _nodes(node, name)),
            bodies.options(_words(choice, "title") for choice in _nodes(node, "choices")),
            *_actions([action for name in _ACTIONS for action in _nodes(node, name)]),
        ]
    )


def _actions(actions: list[Node]) -> Iterator[str]:
    labels = []
    for action in actions:
        label = _words(action, "title", "name")
        targets = action.get("url"), action.get("value"), *(one.get("uri") for one in _nodes(action, "targets"))
        if url := next((one for one in targets if isinstance(one, str) and one.startswith(("https:", "http:"))), None):
            yield f"{label} ({url})" if label else url
        elif "card" in action:
            yield _element(action)
        else:
            labels.append(label)
    yield bodies.options(labels)


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _nodes(node: Node, name: str) -> list[Node]:
    return [one for one in _listed(node.get(name)) if isinstance(one, dict)]


def _words(node: Node, *names: str) -> str:
    """Of the first of these fields that has any."""
    values = (node.get(name) for name in names)
    return next((_plain(str(one)) for one in values if one != "" and type(one) in (str, int, float)), "")


def _plain(text: str) -> str:
    """A connector's text may be HTML, and any card's may hold mentions."""
    if "<" not in text and "&" not in text:
        return text.strip()
    return markup.to_plain(text.replace("<at>", "").replace("</at>", ""), [], is_html=False)[0]
