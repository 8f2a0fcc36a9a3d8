"""What scenarios see of any chat platform."""

import asyncio
from dataclasses import dataclass, field

from memory.database.statements import utility


@dataclass
class Post:
    """A message from the bot."""

    channel: str
    thread: str | None
    # All that a reader sees, as plain text.
    text: str
    only_for: str | None = None
    buttons: list[tuple[str, object]] = field(default_factory=list)
    links: list[str] = field(default_factory=list)
    pings: list[str] = field(default_factory=list)
    id: str | None = None
    raw: dict = field(default_factory=dict, repr=False)

    @property
    def labels(self):
        return [label for label, _ in self.buttons]


@dataclass
class Sent:
    """A person's message or action, and what the bot posted because of it."""

    id: str | None
    channel: str
    thread: str | None
    user: str
    posts: list[Post] = field(default_factory=list)

    @property
    def text(self):
        return "\n".join(post.text for post in self.posts)

    @property
    def post(self):
        assert len(self.posts) == 1, self.posts
        return self.posts[0]

    @property
    def item(self):
        """The first item number that the reply shows."""
        return int(self.text.partition("#")[2].split()[0].strip(".,]"))


class Chat:
    """A subclass delivers events as its platform would. In texts, `@bot` and `@name` are mentions."""

    def __init__(self, fake):
        self.fake = fake
        self.server = None

    @property
    def posts(self):
        return self.fake.posts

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
