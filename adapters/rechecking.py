"""Away from chat there is no outbox, so what a model made is checked here, as it would be before a post."""

from collections.abc import Awaitable, Callable

from bot.turn.bot import Bot
from bot.turn.evidence import Evidence
from memory.errors import UnavailableError
from memory.provenance import origins
from memory.values.records import Actor

# Looks someone up again. None if they have no access any more.
ActorNow = Callable[[], Awaitable[Actor | None]]


async def check(bot: Bot, evidence: Evidence, actor_now: ActorNow) -> None:
    assert evidence.read_at is not None
    actor = await actor_now()
    async with bot.store.writing() as session:
        used = await evidence.origins(session)
        is_allowed = actor is not None and await origins.visible(session, actor.audience, used)
        if not (is_allowed and await origins.intact(session, used, evidence.read_at)):
            raise UnavailableError("Something in that answer, or who can see it, changed just now. Ask again.")
