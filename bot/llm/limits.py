"""Limits on the language model: turns for each person in a minute, and tokens for everyone in a day."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from bot.settings import BotSettings
from memory.queue import spending
from memory.store import Store

SHARE_FOR_THE_PAST = 0.9


@dataclass
class Asker:
    person_id: int
    # A turn counts once, however many calls it takes.
    is_counted: bool = False


# Whose message the present job is about. Each job is a task of its own. None for what the bot does unasked.
on_behalf_of: ContextVar[Asker | None] = ContextVar("on_behalf_of", default=None)


@contextmanager
def counted_for(person_id: int) -> Iterator[None]:
    """For a request over HTTP, whose task may go on to serve another."""
    before = on_behalf_of.set(Asker(person_id))
    try:
        yield
    finally:
        on_behalf_of.reset(before)


class Limits:
    def __init__(self, settings: BotSettings, store: Store) -> None:
        self._settings = settings
        self._store = store

    async def refusal(self) -> str | None:
        """Counts a turn, or says why there may be no call, in words that complete "The language model …"."""
        most_tokens, most_calls = self._settings.daily_tokens, self._settings.model_calls_per_minute
        async with self._store.transaction() as session:
            if most_tokens is not None and await spending.tokens_today(session) >= most_tokens:
                return "has used up its tokens for today"
            if (asker := on_behalf_of.get()) is not None and not asker.is_counted:
                asker.is_counted = True
                if not await spending.take_call(session, asker.person_id, most_calls):
                    asker.is_counted = False
                    return f"is limited to {most_calls} requests a minute for each person"
        return None

    async def has_room(self, tokens: int) -> bool:
        """Whether that many more would leave some of the day's cap for people's questions."""
        if (most_tokens := self._settings.daily_tokens) is None:
            return True
        async with self._store.reading() as session:
            return await spending.tokens_today(session) + tokens <= most_tokens * SHARE_FOR_THE_PAST

    async def spend(self, tokens: int) -> None:
        async with self._store.writing() as session:
            await spending.add_tokens(session, tokens)
