"""The bot's parts, and the door through which events enter."""

import asyncio
from dataclasses import dataclass, field

from bot import events
from bot.model import LanguageModel
from bot.platform import Platform
from bot.settings import BotSettings
from memory import inbox, places
from memory.database import Session
from memory.records import PlaceKind
from memory.store import Store


@dataclass
class Bot:
    store: Store
    settings: BotSettings
    model: LanguageModel | None
    platforms: dict[str, Platform] = field(default_factory=dict)
    # Set when there may be new work, so that the worker needn't wait for its next poll.
    wake: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def queues(self) -> list[str]:
        return [platform.queue for platform in self.platforms.values()]

    async def receive(self, event: events.Event) -> None:
        """Commits an event. Only when this returns may it be acknowledged."""
        async with self.store.reading() as session:
            await self.enqueue(session, event)
        self.wake.set()

    async def enqueue(self, session: Session, event: events.Event) -> None:
        ref = events.place_of(event)
        place = await places.ensure(session, ref, _kind(event))
        identity, lane, message_id = events.filing(event, place.kind)
        await inbox.add(
            session,
            identity=f"{place.id}/{identity}",
            queue=self.platforms[ref.platform].queue,
            lane=f"{place.id}/{lane}",
            payload=event.model_dump_json(exclude_none=True),
            place_id=place.id,
            message_id=message_id,
        )


def _kind(event: events.Event) -> PlaceKind:
    if isinstance(event, events.Said | events.Edited | events.Clicked | events.Kept):
        return event.message.place_kind
    return event.place_kind if isinstance(event, events.Invited) else "channel"
