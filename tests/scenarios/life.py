"""A random life of an organisation: reading, writing, people coming and going, and the server being down."""

import asyncio
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from unittest.mock import AsyncMock, patch

import asyncpg

from tests.scenarios.readers import FROM_OUTSIDE, IN_CHAT
from tests.scenarios.sharers import Sharers
from tests.scenarios.writers import MOVES
from tests.support import eventually, sql

WAYS_OUT = (*IN_CHAT, *FROM_OUTSIDE, "conflict", "button")
CHANGES = ("write", "edit", "delete", "erase", "share", "correct", "new value", "offer", "withdraw", "pry", "change")
SHARING = ("file", "remove file", "forward", "preview", "closed preview", "remove repeat", "remove source")
# Where messages are edited and deleted while the server is down.
CATCHING_UP = {"slack", "teams"}
_LAST_HEARD = """SELECT table_name, column_name FROM information_schema.columns
    WHERE table_schema = 'teamlore' AND column_name IN ('checked_at', 'changed_at', 'listed_at')"""


class Life(Sharers):
    """`server` has `stop` and `start`, which returns the new address."""

    steps = (*WAYS_OUT, *CHANGES, "write", "edit", "edit", "share", "change")
    # Each of these reads by several ways as well, so they are taken in every other round.
    sharing = SHARING

    def __init__(self, *arguments, server=None):
        super().__init__(*arguments)
        self.server, self.done = server, Counter()
        self.worlds[1].fake.graph_allowed = "teams" in CATCHING_UP

    async def live(self, rounds):
        for kind in self.kinds * 2:
            await self.write(kind)
        for number in range(rounds):
            steps = [*self.steps, *(["outage"] * bool(self.server) if number % 2 else self.sharing)]
            for step in self.chance.sample(steps, len(steps)):
                await self.step(step)

    async def step(self, step):
        self.done[step] += bool(await self._take(step))

    async def _take(self, step):
        fact = self.chance.choice(self.facts.all)
        if step == "warning":
            fact = self.chance.choice([one for one in self.facts.all if one.kind == "failure"] or [fact])
        if step in IN_CHAT:
            return await self.read_in_chat(step, fact)
        if step in FROM_OUTSIDE:
            return await self.read_from_outside(step, fact)
        actions = {
            "button": self.click,
            "conflict": lambda: self.contradict(fact),
            "write": self.write,
            "edit": self._edit,
            "delete": lambda: self.delete(self.chance.choice(self.changeable())),
            "erase": self.erase,
            "share": self.share,
            "correct": self.correct,
            "new value": self.give_new_value,
            "offer": self.accept_offer,
            "withdraw": self.withdraw,
            "pry": self.pry,
            "change": self._change,
            "outage": self._outage,
            "file": self.share_file,
            "remove file": self.remove_file,
            "forward": self.forward,
            "preview": lambda: self.preview(is_seen=True),
            "closed preview": lambda: self.preview(is_seen=False),
            "remove repeat": self.remove_repeat,
            "remove source": self.remove_source,
            **dict.fromkeys(MOVES, lambda: self._edit([step])),
        }
        return await actions[step]()

    async def _change(self):
        await self.chance.choice(self.worlds).change()
        return True

    async def _edit(self, moves=None):
        touched = [*(message := self.chance.choice(self.changeable())).facts]
        self.done.update(made := await self.edit(message, moves))
        await self.read_copies(touched + message.facts)
        return made

    async def _outage(self):
        """Long enough for the platforms to give up on their events."""
        await self.server.stop()
        for table, column in await sql(self.database_url, _LAST_HEARD):
            await sql(self.database_url, f"UPDATE {table} SET {column} = {column} - interval '5 minutes'")
        # Slack's history dates an edit to the second.
        await asyncio.sleep(1 - time.time() % 1)
        with self._unheard():
            for world in self.worlds * 2:
                await world.change()
            touched = await self._change_messages()
        posted = [len(world.chat.posts) for world in self.worlds]
        self.api.url = await self.server.start()
        for browser in self.browsers.values():
            browser.follow(self.api.url)
        await self._until_caught_up()
        for world, before in zip(self.worlds, posted, strict=True):
            self.judge_posts("reply", world, world.chat.posts[before:])
        await self.read_copies(touched)
        for fact in touched:
            found = await self.api.call(
                "GET", "/search", query=f"{fact.handle} gateway", include=",".join(self.included)
            )
            self.judge("shared key", str(found), self.worlds[0].public())
        return touched

    @contextmanager
    def _unheard(self):
        with ExitStack() as stack:
            for world in self.worlds:
                stack.enter_context(patch.multiple(world.chat, deliver=AsyncMock(), settle=AsyncMock()))
            yield

    async def _change_messages(self):
        """Each message once, since only the outcome can be read back."""
        readable = [one for one in self.changeable() if _can_be_read_back(one)]
        chosen = list(dict.fromkeys(self.chance.sample(readable, min(len(readable), 5))))
        touched = [fact for message in chosen for fact in message.facts]
        for number, message in enumerate(chosen):
            await (self.edit(message) if number else self.delete(message))
        return list(dict.fromkeys(touched + [fact for message in chosen for fact in message.facts]))

    async def _until_caught_up(self):
        async def caught_up():
            try:
                return not await sql(self.database_url, "SELECT FROM catch_ups")
            except asyncpg.UndefinedTableError:
                return True

        await eventually(caught_up, 120)
        await self.worlds[0].chat.settle()


def _can_be_read_back(message):
    chat = message.world.chat
    if chat.platform == "teams" and chat.fake.conversations[message.place].type == "personal":
        return False
    return chat.platform in CATCHING_UP
