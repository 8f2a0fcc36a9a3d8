"""Limits on the language model: calls for each person in a minute, and tokens for everyone in a day."""

from contextvars import ContextVar

from bot.settings import BotSettings
from memory.queue import spending
from memory.store import Store

# Whose message the present job is about. Each job is a task of its own. None for what the bot does unasked.
on_behalf_of: ContextVar[int | None] = ContextVar("on_behalf_of", default=None)


class Limits:
    def __init__(self, settings: BotSettings, store: Store) -> None:
        self._settings = settings
        self._store = store

    async def refusal(self) -> str | None:
        """Counts a call, or says why there may be none, in words that complete "The language model …"."""
        most_tokens, most_calls = self._settings.daily_tokens, self._settings.model_calls_per_minute
        async with self._store.transaction() as session:
            if most_tokens is not None and await spending.tokens_today(session) >= most_tokens:
                return "has used up its tokens for today"
            person_id = on_behalf_of.get()
            if person_id is not None and not await spending.take_call(session, person_id, most_calls):
                return f"is limited to {most_calls} calls a minute for each person"
        return None

    async def spend(self, tokens: int) -> None:
        async with self._store.writing() as session:
            await spending.add_tokens(session, tokens)
