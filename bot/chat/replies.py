"""A reply, before any platform has drawn it. Only `markdown` is markup: all else is shown as plain text."""

from pydantic import Field

from bot.chat.events import Frozen, Mention
from memory.values.records import Ref


class Button(Frozen):
    label: str
    action: str
    # Ids only. The text is read again, through the audience, when the button is clicked.
    arguments: tuple[int, ...] = ()

    @property
    def value(self) -> str:
        return ":".join(map(str, (self.action, *self.arguments)))


def read_button(value: str) -> tuple[str, tuple[int, ...]] | None:
    action, *arguments = value.split(":")
    if not all(argument.isascii() and argument.isdigit() and len(argument) < 19 for argument in arguments):
        return None
    return action, tuple(map(int, arguments))


class Card(Frozen):
    """An item or a message, with where it came from."""

    id: int
    label: str
    text: str
    byline: str
    url: str | None = None
    notes: tuple[str, ...] = ()
    buttons: tuple[Button, ...] = ()


class Line(Frozen):
    text: str
    url: str | None = None


class Section(Frozen):
    title: str
    lines: tuple[Line, ...] = ()
    cards: tuple[Card, ...] = ()


class Reply(Frozen):
    # The one person who is pinged, ahead of `text`.
    mention: Mention | None = None
    text: str = ""
    # Written by the model, so not to be trusted.
    markdown: str = ""
    # The addresses in `markdown` that came from memory. No other may become a link.
    links: frozenset[str] = frozenset()
    sections: tuple[Section, ...] = ()
    cards: tuple[Card, ...] = ()
    notes: tuple[str, ...] = ()
    # The first text of a box to type in. What is typed comes back with a click on one of `buttons`.
    form: str | None = None
    buttons: tuple[Button, ...] = ()
    # The entries that it rests on and has no card for.
    cites: tuple[int, ...] = ()

    @property
    def is_bare(self) -> bool:
        """It shows nothing from memory."""
        return not (self.cards or self.sections or self.markdown or self.form)

    @property
    def cited(self) -> list[int]:
        shown = [*self.cards, *(card for section in self.sections for card in section.cards)]
        return list(dict.fromkeys([*(card.id for card in shown), *self.cites]))


class Envelope(Frozen):
    """A reply, and where it goes."""

    reply: Reply = Reply()
    place: Ref
    # None: at the place's top level.
    thread_id: str | None = None
    asker: Ref | None = None
    # For the asker alone. If that can't be done, it is not sent at all.
    private: bool = False
    # It takes the place of the message whose button was clicked.
    amends: bool = False
    route: dict[str, str] = Field(default_factory=dict)
    # An answer's text, to be kept for its thread's later prompts.
    transcript: str = ""
    # The message that it answers, if its author should be told when it has to be withheld.
    answers: str | None = None
