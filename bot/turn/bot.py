"""The bot's parts, and the door through which events enter."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cached_property, partial

from bot.chat import events
from bot.chat.platform import Platform
from bot.llm.client import LanguageModel
from bot.settings import BotSettings
from bot.turn.batching import Batches
from bot.turn.jobs import job_for
from memory.access import places
from memory.database.session import Session
from memory.queue import inbox, readings
from memory.store import Store
from memory.text import offloading
from memory.values.records import Place, PlaceKind, Ref

LONGEST_UNREAD = timedelta(minutes=30)
_FILES_AT_ONCE = 3


@dataclass
class Bot:
    store: Store
    settings: BotSettings
    model: LanguageModel | None
    platforms: dict[str, Platform] = field(default_factory=dict)
    # Where this process listens.
    url: str = "http://127.0.0.1:3978"
    # Set when there may be new work, so that the worker needn't wait for its next poll.
    wake: asyncio.Event = field(default_factory=asyncio.Event)
    # Each file is held in memory from when it is fetched until it is stored.
    file_slots: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(_FILES_AT_ONCE))

    # What schedules and reminders go by.
    clock: Callable[[], datetime] = field(default_factory=lambda: partial(datetime.now, UTC))

    @property
    def reader(self) -> LanguageModel | None:
        """The model for what is read and judged unasked."""
        return self.model.reader if self.model else None

    @property
    def queues(self) -> list[str]:
        return [platform.queue for platform in self.platforms.values()]

    @cached_property
    def batches(self) -> Batches:
        return Batches(self.store)

    async def place(self, ref: Ref, kind: PlaceKind = "channel") -> Place:
        """As it is stored. One that is new is added, as that kind."""
        if found := await self.batches.call(_find_places, ref):
            return found
        async with self.store.queueing() as session:
            return await places.ensure(session, ref, kind)

    async def receive(self, event: events.Event, place: Place | None = None) -> None:
        """Commits an event. Only when this returns may it be acknowledged. `place` is its own, if that is at hand."""
        if job := await self._job(event, place or await self.place(events.place_of(event), _kind(event))):
            await self.batches.call(_add_jobs, job)
        self.wake.set()

    async def enqueue(
        self, session: Session, event: events.Event, place: Place | None = None, *, held: bool = False
    ) -> None:
        """`receive`, as part of other work."""
        if job := await self._job(event, place or await places.ensure(session, events.place_of(event), _kind(event))):
            await (inbox.add_held if held else inbox.add)(session, job)

    async def _job(self, event: events.Event, place: Place) -> inbox.NewJob | None:
        is_overheard = isinstance(event, events.Said) and not event.message.to_bot
        if is_overheard and place.name and not self.settings.allows(place):
            return None
        message, queue = events.spoken(event), self.platforms[place.ref.platform].queue
        return await offloading.by_size(message.size if message else 0, lambda: job_for(event, place, queue))

    def due(self, place: Place, message: events.Message) -> readings.Due:
        return readings.Due(self._reading(place), message.id, message.thread_id, message.said_at)

    async def read_later(self, session: Session, place: Place, message: events.Message) -> None:
        await readings.add_due(session, [self.due(place, message)])

    async def after_rest(self, session: Session, place: Place, at_least: timedelta = timedelta()) -> None:
        """Has what is due in a place read once it has been quiet. One that never is, is read now and then."""
        await inbox.after_rest(session, self._reading(place, at_least))

    async def schedule(
        self, session: Session, place: Place, event: events.Reread | events.Learn, after: timedelta, at_most: timedelta
    ) -> None:
        """A place has one such job of each type waiting. If there is one already, it is put off instead."""
        await inbox.after_rest(session, self._rest(place, event, after, at_most))

    def _reading(self, place: Place, at_least: timedelta = timedelta()) -> inbox.Rest:
        quiet = max(timedelta(seconds=self.settings.quiet_seconds), at_least)
        return self._rest(place, events.Reread(place=place.ref), quiet, max(quiet, LONGEST_UNREAD))

    def _rest(
        self, place: Place, event: events.Reread | events.Learn, after: timedelta, at_most: timedelta
    ) -> inbox.Rest:
        key, queue = self.schedule_key(place, type(event)), self.platforms[place.ref.platform].queue
        return inbox.Rest(key, queue, event.model_dump_json(), place.id, after, at_most)

    def schedule_key(self, place: Place, kind: type[events.Reread | events.Learn]) -> str:
        return f"{self.platforms[place.ref.platform].queue}/{place.id}/rest/{kind.__name__}"


async def _find_places(store: Store, refs: list[Ref]) -> list[Place | None]:
    async with store.queueing() as session:
        return list(map((await places.find_all(session, refs)).get, refs))


async def _add_jobs(store: Store, jobs: list[inbox.NewJob]) -> list[None]:
    async with store.queueing() as session:
        await inbox.add(session, *jobs)
    return [None] * len(jobs)


def _kind(event: events.Event) -> PlaceKind:
    if isinstance(event, events.FromPerson):
        return event.message.place_kind
    return event.place_kind if isinstance(event, events.Invited) else "channel"
