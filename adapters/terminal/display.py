"""Draws replies in a terminal."""

import os
from collections.abc import Callable, Sequence

from rich.console import Console
from rich.markdown import Markdown
from rich.text import Text

from adapters import markdown
from bot.chat.replies import Button, Card, Reply
from memory.text.strings import printable

# Markdown takes more than linear time to parse, so a longer answer is shown as it was written.
_LONGEST_DRAWN = 12_000


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Nobody reads the replies any more, but the lines still to come should be saved all the same."""
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


def console(*, stderr: bool = False) -> Console:
    return _Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


def show(output: Console, reply: Reply, number: Callable[[Button], int] | None = None) -> None:
    """`number` gives each button what to type for it. Without that, buttons are left out."""

    def line(text: str, style: str = "", indent: str = "") -> None:
        if text:
            output.print(Text(indent + printable(text).replace("\n", f"\n{indent}"), style))

    def buttons(offered: Sequence[Button], indent: str = "") -> None:
        if number is not None:
            line("   ".join(f"/{number(button)} {button.label}" for button in offered), "cyan", indent)

    def cards(shown: Sequence[Card]) -> None:
        for card in shown:
            line(card.text, "bold", "  ")
            for detail in (f"{card.label} · {card.byline}", card.url or "", *card.notes):
                line(detail, "dim", "    ")
            buttons(card.buttons, "    ")

    line(f"{reply.mention.label} {reply.text}" if reply.mention else reply.text)
    if output.is_terminal and 0 < len(reply.markdown) <= _LONGEST_DRAWN and not markdown.is_tangled(reply.markdown):
        output.print(Markdown(printable(reply.markdown), hyperlinks=False), soft_wrap=False)
    else:
        line(reply.markdown)
    for section in reply.sections:
        line(section.title, "bold")
        for one in section.lines:
            line(f"• {one.text} {one.url or ''}".rstrip(), indent="  ")
        cards(section.cards)
    cards(reply.cards)
    for note in reply.notes:
        line(note, "dim")
    if reply.form is not None:
        line(reply.form, indent="  ")
        line("Type the Save button's number, a space, and the new text.", "dim")
    buttons(reply.buttons)
