"""One person's message or click: who, where, and how to reply."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo

from bot.chat.events import Message
from bot.chat.platform import Platform
from bot.chat.replies import Envelope, Reply
from bot.llm import limits
from bot.turn import delivery
from bot.turn.bot import Bot
from memory.access import people, places
from memory.database import Session
from memory.errors import UnavailableError
from memory.provenance import origins
from memory.queue.inbox import Job
from memory.text import periods
from memory.values.audience import Audience
from memory.values.records import Actor, Entry, Origin, Person, Place, Ref

# After this many tries, a platform that can't say who someone is no longer holds their message up.
_TRIES_FOR_STANDING = 3


@dataclass(frozen=True)
class Turn:
    bot: Bot
    platform: Platform
    message: Message
    place: Place
    person: Person
    started_at: datetime

    @property
    def zone(self) -> tzinfo:
        return periods.zone(self.message.timezone or self.person.timezone)

    @property
    def now(self) -> datetime:
        """When the message was written, in its author's time zone."""
        return self.message.said_at.astimezone(self.zone)

    @property
    def can_whisper(self) -> bool:
        return self.message.private_route or self.place.kind == "direct"

    async def audience(self, *, private: bool) -> Audience:
        """Delivery is chosen before recall: with no private route, this is the place's audience."""
        return await self.platform.audience(self.place, self.person.ref, private=private and self.can_whisper)

    async def actor(self, *, private: bool) -> Actor:
        audience = await self.audience(private=private)
        if private and self.can_whisper:
            return Actor(self.person, audience)
        own = await self.platform.audience(self.place, self.person.ref, private=True)
        return Actor(self.person, audience, joined=own.places)

    def envelope(self, reply: Reply, *, private: bool, amends: bool = False) -> Envelope:
        message = self.message
        # In a direct chat an ordinary reply is private already, and it lasts.
        whisper = private and message.private_route and (message.unseen or self.place.kind != "direct")
        return Envelope(
            reply=reply,
            place=self.place.ref,
            thread_id=message.thread_id if message.unseen or whisper else message.thread,
            asker=self.person.ref,
            private=whisper,
            amends=amends,
            route=message.route,
            answers=message.id,
        )

    async def reply(
        self,
        session: Session,
        purpose: str,
        reply: Reply,
        shown: Iterable[Entry] = (),
        *,
        private: bool,
        amends: bool = False,
        names: Iterable[Place] = (),
    ) -> None:
        """Puts a reply in the outbox. What it quotes (`shown`) and `names` is checked again before posting."""
        envelope = self.envelope(reply, private=private, amends=amends)
        if purpose != "command" and not self.message.unseen:
            envelope = envelope.model_copy(update={"answers": None})
        await delivery.add(
            self.bot,
            session,
            self.place,
            self.message.id,
            purpose,
            envelope,
            await origins.of(session, shown) | {Origin(place.id) for place in names},
        )

    async def tell(self, purpose: str, reply: Reply, shown: Iterable[Entry] = (), *, private: bool = True) -> None:
        """`reply`, when nothing else is written with it."""
        async with self.bot.store.transaction() as session:
            await self.reply(session, purpose, reply, shown, private=private)


async def locate(bot: Bot, ref: Ref, name: str | None = None) -> Place:
    async with bot.store.reading() as session:
        place = await places.ensure(session, ref)
    place = await bot.platforms[ref.platform].place(place)
    if place.name is None and name:
        async with bot.store.reading() as session:
            return await places.describe(session, place.id, name=name)
    return place


async def identify(bot: Bot, place: Place, message: Message, *, standing: bool, attempts: int = 1) -> Person:
    """The author. Their standing is looked up afresh only when it will be acted on."""
    async with bot.store.reading() as session:
        known = await people.find(session, message.author)
    if not message.from_bot and (standing or known is None or known.name == known.ref.id):
        try:
            person = await bot.platforms[place.ref.platform].person(message.author, place)
            return replace(person, admin=person.admin or bot.settings.is_listed_admin(person))
        except UnavailableError:
            if standing and attempts < _TRIES_FOR_STANDING:
                raise
    if known is None:
        async with bot.store.reading() as session:
            known = await people.ensure(session, message.author, message.author_name or message.author.id)
    return replace(known, status="guest", admin=False)


async def begin(bot: Bot, job: Job, message: Message, *, standing: bool = True) -> Turn:
    place = await locate(bot, message.place, message.place_name)
    person = await identify(bot, place, message, standing=standing, attempts=job.attempts)
    limits.on_behalf_of.set(person.id)
    if message.timezone and message.timezone != person.timezone:
        async with bot.store.reading() as session:
            await people.set_timezone(session, person.id, message.timezone)
    return Turn(bot, bot.platforms[place.ref.platform], message, place, person, job.started_at)
