"""One person's message or click: who, where, and how to reply."""

from dataclasses import dataclass
from datetime import datetime, tzinfo

from bot.chat.events import Message
from bot.chat.platform import Platform
from bot.chat.replies import Envelope, Reply
from bot.llm import limits
from bot.turn import actors, audiences, delivery
from bot.turn.bot import Bot
from bot.turn.evidence import Evidence
from memory.access import people, places
from memory.database.session import Session
from memory.provenance import gaps
from memory.queue import outbox
from memory.queue.inbox import Job
from memory.text import periods
from memory.values.audience import Audience
from memory.values.records import Actor, Person, Place

PARTIAL = "I could not check who may see what just now, so I used only part of the memory. Try again shortly."
PAUSED = "I am paused here, so I keep nothing new. `/teamlore resume` ends that."


@dataclass(frozen=True)
class Turn:
    bot: Bot
    platform: Platform
    message: Message
    place: Place
    person: Person
    job: Job
    # Whether the place was paused when the message was written.
    paused: bool

    @property
    def started_at(self) -> datetime:
        return self.job.started_at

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

    async def audience(self, *, private: bool, waits: bool = True) -> Audience:
        """Delivery is chosen before recall: with no private route, this is the place's audience.

        `waits` is whether a short outage of the platform is waited out.
        """
        private, job = private and self.can_whisper, self.job if waits else None
        return await audiences.of_reply(self.bot, self.place, self.person.ref, private=private, job=job)

    async def evidence(self, *, private: bool, waits: bool = True) -> Evidence:
        """For one reply, to the asker alone if that can be done, or to the place."""
        audience = await self.audience(private=private, waits=waits)
        return Evidence(self.bot, audience, private=self._whispers(private), read_at=self.started_at)

    async def actor(self, audience: Audience | None = None) -> Actor:
        """For a change that is confirmed privately. `audience` is that reply's, if it is known already."""
        audience = audience or await self.audience(private=True)
        if self.can_whisper:
            return Actor(self.person, audience)
        own = await audiences.of_reply(self.bot, self.place, self.person.ref, private=True, job=self.job)
        return Actor(self.person, audience, joined=own.places)

    def _whispers(self, private: bool) -> bool:
        # In a direct chat an ordinary reply is private already, and it lasts.
        return private and self.message.private_route and (self.message.unseen or self.place.kind != "direct")

    def envelope(self, reply: Reply, *, private: bool, amends: bool = False) -> Envelope:
        message, whisper = self.message, self._whispers(private)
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
        evidence: Evidence | None = None,
        *,
        private: bool,
        amends: bool = False,
    ) -> None:
        """Puts a reply in the outbox."""
        envelope = self.envelope(reply, private=private, amends=amends)
        if evidence is not None and evidence.audience.is_partial and not amends and purpose != "saved":
            envelope = envelope.model_copy(
                update={"reply": reply.model_copy(update={"notes": (*reply.notes, PARTIAL)})}
            )
        if purpose != "command" and not self.message.unseen:
            envelope = envelope.model_copy(update={"answers": None})
        await delivery.add(self.bot, session, self.place, self.message.id, purpose, envelope, evidence)

    async def tell(self, purpose: str, reply: Reply, evidence: Evidence | None = None, *, private: bool = True) -> None:
        """Replies, in a transaction of its own."""
        async with self.bot.store.transaction() as session:
            await self.reply(session, purpose, reply, evidence, private=private)

    async def has_replied(self, purpose: str) -> bool:
        async with self.bot.store.reading() as session:
            return await outbox.has(session, self.place.id, self.message.id, purpose)


async def begin(bot: Bot, job: Job, message: Message, *, needs_status: bool = True) -> Turn:
    place = await actors.locate(bot, message.place, message.place_name)
    person = await actors.identify(bot, place, message, needs_status=needs_status)
    limits.on_behalf_of.set(limits.Asker(person.id))
    if message.timezone and message.timezone != person.timezone:
        async with bot.store.writing() as session:
            await people.set_timezone(session, person.id, message.timezone)
    if not (message.unseen or place.joined):
        async with bot.store.writing() as session:
            await places.set_joined(session, place.id)
    paused = False
    # Talk from a pause that has ended is barred where it is stored, and nobody needs telling.
    if place.paused or needs_status:
        async with bot.store.reading() as session:
            paused = await gaps.was_paused(session, place.id, message.edited_at or message.said_at)
    return Turn(bot, bot.platforms[place.ref.platform], message, place, person, job, paused)
