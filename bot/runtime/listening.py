"""Notices when a platform's events may have been missed, and has its places caught up."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import timedelta

from bot.runtime import catch_up
from bot.runtime.scheduler import Chore
from bot.turn.bot import Bot
from memory.access import listeners, places
from memory.queue import catch_ups, inbox

_DAY = timedelta(days=1)
# An event that was on its way when the silence began may be older than that.
_MARGIN = timedelta(minutes=10)


@dataclass(frozen=True)
class Listening:
    bot: Bot
    platform: str
    # Raises UnavailableError unless this replica can hear the platform and speak to it.
    check: Callable[[], Awaitable[object]]

    @property
    def chores(self) -> list[Chore]:
        return [
            Chore(f"listen to {self.platform}", timedelta(seconds=5), self._beat, at_start=True),
            Chore(
                f"catch up on {self.platform}",
                timedelta(seconds=2),
                lambda: catch_up.start_next(self.bot, self.platform),
            ),
            Chore(f"check {self.platform} daily", _DAY, self._daily),
        ]

    async def resumed(self) -> bool:
        """After a start or a lost connection. False if the platform is new, so that there was nothing to miss."""
        async with self.bot.store.transaction() as session:
            silence, now = await listeners.silence(session, self.platform), await places.now(session)
            await listeners.hear(session, self.platform)
            if silence is None and not await places.any_on(session, self.platform):
                return False
            # A store that was restored from an export doesn't know when it stopped.
            missed_since = (silence[0] if silence else now) - _MARGIN
            await listeners.set_missed_since(session, self.platform, missed_since)
            await catch_ups.want_all(session, self.platform, missed_since, now)
        return True

    async def _beat(self) -> None:
        await self.check()
        async with self.bot.store.writing() as session:
            await inbox.retry_after_credentials(session, self.bot.platforms[self.platform].queue)
            silence = await listeners.silence(session, self.platform)
            if silence is not None and silence[1] < listeners.BREAK:
                await listeners.hear(session, self.platform)
                return
        await self.resumed()

    async def _daily(self) -> None:
        """For an event that was lost with no sign."""
        async with self.bot.store.transaction() as session:
            now = await places.now(session)
            await catch_ups.want_all(session, self.platform, now - _DAY - _MARGIN, now)
