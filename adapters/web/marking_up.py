"""People's text and the model's Markdown as HTML. All of it is escaped, and only code, links and changes are marked."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from adapters.markdown import is_tangled
from bot.llm import citations
from memory.text import differences
from memory.text.strings import clip

_CODE = re.compile(r"(```|`)")
_CITATION = re.compile(r"#(\d{1,18})\b")
_LINK = Markup('<a href="{}" rel="noreferrer">{}</a>')
_MOST_COMPARED = 2000
_PARSER = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
# A label could disguise an address, so the address is left as it was written.
_PARSER.disable(["link", "image", "autolink", "reference"])


def _shortened(address: str) -> str:
    """Its host is always shown whole."""
    host, slash, path = address.partition("://")[2].partition("/")
    return host + slash + clip(path, 28)


def _linked(text: str, may_link: Callable[[str], bool], plain: Callable[[str], Markup] = escape) -> Markup:
    drawn = []
    for address in citations.addresses(text):
        before, _, text = text.partition(address)
        is_link = address.startswith(("https://", "http://")) and may_link(address)
        drawn += [plain(before), _LINK.format(address, _shortened(address)) if is_link else escape(address)]
    return Markup().join([*drawn, plain(text)])


def said(text: str, *, links: bool = False) -> Markup:
    """What someone wrote, with its code shown as code."""
    drawn, opened, held = [], "", list[str]()
    for piece in _CODE.split(text):
        if opened and piece == opened:
            form = "<code>{}</code>" if opened == "`" else '<code class="block">{}</code>'
            drawn.append(Markup(form).format("".join(held).strip("\n")))
            opened, held = "", []
        elif opened:
            held.append(piece)
        elif piece in ("`", "```"):
            opened = piece
        else:
            drawn.append(_linked(piece, lambda _: links))
    # A block that was cut short is still code.
    rest = Markup('<code class="block">{}</code>').format("".join(held)) if opened == "```" else opened + "".join(held)
    return Markup().join([*drawn, rest])


def cited(text: str, ids: Collection[int]) -> Markup:
    pieces = _CITATION.split(text)
    link = Markup('<a href="/items/{0}">#{0}</a>')
    return Markup().join(
        (link.format(piece) if int(piece) in ids else f"#{piece}") if number % 2 else piece
        for number, piece in enumerate(pieces)
    )


def _text_rule(_: Any, tokens: Sequence[Token], number: int, __: Any, given: dict[str, Any]) -> str:
    return str(_linked(tokens[number].content, given["links"].__contains__, lambda text: cited(text, given["ids"])))


def _bare_rule(_: Any, tokens: Sequence[Token], number: int, *__: Any) -> str:
    """A cell's alignment would be an inline style, which the page's policy forbids."""
    return f"<{tokens[number].tag}>"


_PARSER.add_render_rule("text", _text_rule)
_PARSER.add_render_rule("th_open", _bare_rule)
_PARSER.add_render_rule("td_open", _bare_rule)


def answer(markdown: str, links: Collection[str], ids: Collection[int]) -> Markup:
    """Only addresses that came from memory become links, since one that the model made up could carry memory out."""
    if is_tangled(markdown):
        return Markup('<p class="said">{}</p>').format(markdown)
    return Markup(_PARSER.render(markdown, {"links": links, "ids": ids}))


def changed(before: str, after: str) -> Markup:
    """With the words that were added, and those that were removed."""
    old, new = (re.findall(r"\s+|\S+", text) for text in (before, after))
    if max(len(new), len(old)) > _MOST_COMPARED:
        return escape(after)
    drawn = []
    for change, old_start, old_stop, start, stop in differences.Matcher(old, new).get_opcodes():
        if change == "equal":
            drawn.append(escape("".join(new[start:stop])))
            continue
        runs = (("del", old[old_start:old_stop]), ("ins", new[start:stop]))
        drawn += [Markup("<{0}>{1}</{0}>").format(tag, "".join(run)) for tag, run in runs if run]
    return Markup().join(drawn)
