"""What scenarios see of any chat platform."""

import asyncio
import re
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from unittest import mock

from memory.database.statements import utility
from tests.fakes.files import HostedFile

_CAPTION = re.compile(
    r"#(?P<id>\d+) (?P<kind>[^·]+?)(?P<flags>(?: · [^·]+?)*) · (?P<author>[^·]+) · (?P<date>\d{4}-\d\d-\d\d)"
    r"(?: · #(?P<channel>.+))?"
)


@dataclass
class Card:
    """An item or a message that a post shows."""

    id: int
    kind: str
    text: str
    # Its key, and such words as "inferred".
    flags: list[str]
    author: str
    date: str
    channel: str | None
    labels: list[str] = field(default_factory=list)


@dataclass
class Section:
    """What stands under a heading."""

    lines: list[str] = field(default_factory=list)
    cards: list[Card] = field(default_factory=list)

    @property
    def text(self):
        return "\n".join([*self.lines, *(card.text for card in self.cards)])


@dataclass
class Post:
    """A message from the bot, as read from the blocks or the card that arrived."""

    channel: str
    thread: str | None
    # All that a reader sees, as plain text.
    text: str
    only_for: str | None = None
    buttons: list[tuple[str, object]] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    pings: list[str] = field(default_factory=list)
    cards: list[Card] = field(default_factory=list)
    sections: dict[str, Section] = field(default_factory=dict)
    # The small print, under a card or under the whole post. Slack draws the two alike.
    notes: list[str] = field(default_factory=list)
    # What a box to type in holds at first.
    form: str | None = None
    id: str | None = None
    raw: dict = field(default_factory=dict, repr=False)

    @property
    def labels(self):
        return [label for label, _ in self.buttons]

    @property
    def saved(self):
        """The texts that it confirms as newly saved: those of the cards that can be undone."""
        return [card.text for card in self.cards if "Undo" in card.labels]

    @property
    def is_bare(self):
        """Whether it is only words, as a refusal is."""
        return not (self.cards or self.sections or self.notes or self.buttons or self.links) and self.form is None

    def add_heading(self, title):
        self.sections[title] = Section()

    def add_line(self, line):
        if self.sections and line.startswith("• "):
            [*self.sections.values()][-1].lines.append(line.removeprefix("• "))

    def add_card(self, text, caption):
        found = _CAPTION.fullmatch(caption)
        assert found, f"not a card's caption: {caption}"
        fields = found.groupdict() | {"id": int(found["id"]), "flags": found["flags"].split(" · ")[1:]}
        self.cards.append(card := Card(text=text, **fields))
        if self.sections:
            [*self.sections.values()][-1].cards.append(card)
        return card

    def rewrite(self, new):
        """It shows what `new` shows, and stays where it is."""
        for name in ("text", "buttons", "links", "cards", "sections", "notes", "form"):
            setattr(self, name, getattr(new, name))


@dataclass
class Sent:
    """A person's message or action, and what the bot posted because of it."""

    id: str | None
    channel: str
    thread: str | None
    user: str
    posts: list[Post] = field(default_factory=list)
    file: HostedFile | None = None

    @property
    def text(self):
        return "\n".join(post.text for post in self.posts)

    @property
    def post(self):
        assert len(self.posts) == 1, self.posts
        return self.posts[0]

    @property
    def cards(self):
        return [card for post in self.posts for card in post.cards]

    @property
    def notes(self):
        return [note for post in self.posts for note in post.notes]

    @property
    def items(self):
        return [card.id for card in self.cards]

    @property
    def item(self):
        """The number on the reply's first card."""
        assert self.cards, self.posts
        return self.cards[0].id

    @property
    def shown(self):
        return [card.text for card in self.cards]

    @property
    def saved(self):
        return [text for post in self.posts for text in post.saved]

    @property
    def notice(self):
        """The reply's text, which must be bare and for the sender alone."""
        assert (self.post.is_bare, self.post.only_for) == (True, self.user), self.post
        return self.post.text


async def _nothing(*_):
    pass


class Chat:
    """A subclass delivers events as its platform would. In texts, `@bot` and `@name` are mentions."""

    def __init__(self, fake):
        self.fake = fake
        self.server = None
        self._ago = timedelta()

    @property
    def posts(self):
        return self.fake.posts

    def drop_model(self):
        """From now on the bot has no language model, as if it had been started without one."""
        self.server.bot.model = None

    def without_waiting(self):
        """Within it, an action returns once it is acknowledged."""
        return mock.patch.object(self, "settle", _nothing)

    @contextmanager
    def undelivered(self):
        """Within it, what people do takes effect on the platform, and the bot is never told."""
        with mock.patch.object(self, "deliver", _nothing), self.without_waiting():
            yield

    def ago(self, **span):
        """Within it, what people do is dated that much earlier, as in `ago(days=3)`. The bot's posts are not."""
        return mock.patch.object(self, "_ago", timedelta(**span))

    async def settled(self, sent, delivery, wait=True):
        before = len(self.posts)
        await delivery
        if wait:
            await self.settle()
            sent.posts = self.posts[before:]
        return sent

    async def settle(self):
        await asyncio.wait_for(self.server.worker.until_idle(), 60)

    async def rest(self):
        """Every conversation has been quiet for long enough. Returns what is posted because of that."""

        async def time_passes():
            async with self.server.bot.store.writing() as session:
                await session.run(utility("UPDATE inbox SET due_at = now() WHERE state = 'pending' AND attempts = 0"))

        return await self.settled(Sent(None, None, None, None), time_passes())

    async def ask(self, user, channel, text, **options):
        return await self.say(user, channel, f"@bot {text}", **options)

    async def erase_all_of(self, user, channel):
        offer = await self.command(user, channel, "/teamlore erase me")
        await self.click(user, offer.post, "Erase it all")

    async def recall(self, user, channel, words):
        """The texts that `/recall` finds, in order."""
        found = await self.command(user, channel, f"/recall {words}")
        assert found.posts, "/recall got no reply"
        return found.shown
