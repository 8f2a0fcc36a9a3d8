"""A clock that tests move."""

import asyncio
from datetime import UTC, datetime, timedelta

from bot.timed import ticking
from tests.fakes.chat import Sent


class Clock:
    def __init__(self, chat):
        self.chat, self.now, self.servers = chat, datetime.now(UTC), []
        chat.fake.enforce_rate = False

    def drives(self, *servers):
        self.servers = servers
        for server in servers:
            server.bot.clock = lambda: self.now
        return self

    async def goes_to(self, moment):
        """Every replica looks at once. Returns what is posted because of that."""

        async def look():
            self.now = moment
            await asyncio.gather(*(ticking.tick(server.bot) for server in self.servers))
            await asyncio.gather(*(server.worker.until_idle() for server in self.servers))

        return await self.chat.settled(Sent(None, None, None, None), look())

    async def passes(self, **span):
        return await self.goes_to(self.now + timedelta(**span))
