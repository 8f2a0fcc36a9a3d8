"""One of Slack's long lists, read a page at a time from a kept cursor."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from adapters.slack.api import Json, SlackApi, next_cursor
from adapters.slack.payloads import PLATFORM
from bot.chat.platform import RateLimitedError, RefusedError
from memory.access import listings
from memory.access.listings import Progress
from memory.database.session import Session
from memory.store import Store

# A list of up to this many pages is no wait to speak of.
_SHORT = 5
_RECENT = timedelta(seconds=30)


async def _nothing_more(_: Session, __: list[str], ___: datetime) -> None:
    return


@dataclass
class Listing:
    api: SlackApi
    store: Store
    tenant: str
    method: str
    # The field of a page that holds its entries.
    entries: str
    arguments: dict[str, Any]
    every: timedelta
    # Each is given when the pass began. The first records a page, and returns the ids that the second is to be given.
    on_page: Callable[[Session, list[Json], datetime], Awaitable[list[str]]]
    on_end: Callable[[Session, list[str], datetime], Awaitable[None]] = _nothing_more
    _turn: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def name(self) -> listings.Name:
        return listings.Name(PLATFORM, self.tenant, self.method)

    async def progress(self) -> Progress:
        async with self.store.reading() as session:
            return await listings.progress(session, self.name)

    async def keep_fresh(self, *, at_once: bool = False) -> None:
        """In the background: goes on with the pass under way, or begins one that is due, while the limits allow."""
        async with self._turn:
            progress = await self.progress()
            if progress.started_at is None:
                if not at_once and progress.is_kept and progress.age is not None and progress.age < self.every:
                    return
                await self._begin()
        while True:
            try:
                async with self._turn:
                    if not await self._read_page(self.api.in_background):
                        return
            except RateLimitedError:
                return

    async def read_if_short(self, is_needed: Callable[[], Awaitable[bool]]) -> bool:
        """For someone who is waiting. False if the list is too long for that."""
        if _is_long(await self.progress()):
            return False
        async with self._turn:
            if not await is_needed():
                return True
            progress = await self.progress()
            if not _is_long(progress) and (progress.running_for is None or progress.running_for > _RECENT):
                await self._begin()
            while not _is_long(await self.progress()):
                if not await self._read_page(self.api.read):
                    return True
        return False

    async def _begin(self) -> None:
        async with self.store.writing() as session:
            await listings.begin(session, self.name)

    async def _read_page(self, call: Callable[..., Awaitable[Json]]) -> bool:
        """True if there are more."""
        before = await self.progress()
        if before.started_at is None:
            return False
        try:
            page = await call(self.method, cursor=before.cursor, **self.arguments)
        except RefusedError:
            if before.cursor is None:
                raise
            # A cursor expires.
            await self._begin()
            raise
        cursor = next_cursor(page)
        async with self.store.transaction() as session:
            ids = await self.on_page(session, page.get(self.entries) or [], before.started_at)
            if await listings.advance(session, self.name, before, ids, cursor) and cursor is None:
                await self.on_end(session, await listings.complete(session, self.name), before.started_at)
                return False
        return True


def _is_long(progress: Progress) -> bool:
    return progress.pages >= _SHORT or progress.last_pages > _SHORT
