"""The store's recurring work. Only `serve` runs it."""

import asyncio
from datetime import timedelta

from bot.remember import conflicts
from bot.runtime.scheduler import Chore
from bot.timed import ticking
from bot.turn.bot import Bot
from memory.content import archive
from memory.index import hnsw, stale, vectors
from memory.queue import briefs, inbox, offers, readings


def of_store(bot: Bot) -> list[Chore]:
    store = bot.store

    async def embed() -> None:
        async with store.reading() as session:
            newest = await vectors.newest_waiting(session)
        # Whoever wrote the latest ones is probably embedding them.
        await asyncio.sleep(1 if newest else 0)
        while newest and await store.vectors.catch_up(batch=32, up_to=newest):
            pass

    def can_embed() -> bool:
        return store.vectors.model is not None and store.vectors.model.active

    async def prune() -> None:
        async with store.writing() as session:
            await inbox.prune(session)
            await offers.prune(session)
            await briefs.prune(session)
            if (days := bot.settings.archive_days) is not None:
                # A thread is read from its platform, so what has been read is known for longer than the archive lasts.
                await readings.prune(session, timedelta(days=days + 90))

    async def expire() -> None:
        while bot.settings.archive_days is not None:
            async with store.transaction() as session:
                if not await archive.expire(session, bot.settings.archive_days):
                    break

    return [
        Chore("embed", timedelta(seconds=2), embed, can_run=can_embed),
        Chore("index new names", timedelta(seconds=2), lambda: stale.refresh(store.database)),
        Chore("compare new items", timedelta(seconds=5), lambda: conflicts.judge_waiting(bot)),
        Chore("run schedules and reminders", ticking.EVERY, lambda: ticking.tick(bot)),
        Chore("build vector indexes", timedelta(minutes=1), lambda: hnsw.build_missing(store.database)),
        Chore("prune the inbox", timedelta(hours=1), prune),
        # A start may bring a shorter keeping time.
        Chore("expire the archive", timedelta(hours=1), expire, at_start=True),
    ]
