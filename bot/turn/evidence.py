"""The one way in which the bot reads people's text for a reply or a prompt.

Every read goes through one audience, and all that it returns is recorded. Citations, the check before posting and
erasure go by that record. import-linter keeps the rest of `bot` from the reads underneath.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import TypeVar

from bot.chat.events import Message
from bot.chat.platform import LONGEST_THREAD
from bot.turn import actors, quoting, transcript
from bot.turn.bot import Bot
from bot.turn.transcript import CONVERSATION, Transcript
from memory.access import audit, places
from memory.content import conversations, inferences, read, relations
from memory.content.inferences import Earlier
from memory.content.relations import Past
from memory.database.session import Reader
from memory.provenance import origins
from memory.queue import offers
from memory.queue.offers import Offer
from memory.search import query
from memory.text.periods import Period
from memory.values.audience import Audience
from memory.values.details import Owner
from memory.values.entries import ArchivedMessage, DocumentPart, Entry, Hit, Item
from memory.values.filters import Filters
from memory.values.records import Origin, Person, Place
from memory.views import browsing, journal, listing, lookup, open_items, prompt, review, surroundings
from memory.views.journal import Log
from memory.views.listing import Listing, State
from memory.views.prompt import Found, without_names

__all__ = [
    "CONVERSATION",
    "Earlier",
    "Evidence",
    "Found",
    "Listing",
    "Log",
    "Past",
    "State",
    "Transcript",
    "without_names",
]

Returned = TypeVar("Returned", bound=Entry)
_Key = tuple[int, int, str]


def _key(entry: Entry) -> _Key:
    if isinstance(entry, ArchivedMessage):
        return 0, entry.place_id, entry.message_id
    return entry.id, entry.version_id if isinstance(entry, Item) else 0, ""


class Evidence:
    def __init__(self, bot: Bot, audience: Audience, *, private: bool = False, read_at: datetime | None = None) -> None:
        """`private` is whether the audience is one person's, in a place that others see too.

        What changes after `read_at` holds the reply back. Without it, that is from when the reply is committed.
        """
        self.audience = audience
        self.private = private
        self.read_at = read_at
        self._bot = bot
        self._returned: dict[_Key, Entry] = {}
        # Older items that are told along with the one that replaced them, and have no number of their own there.
        self._background: dict[int, list[Item]] = {}
        # Places that are named, and what an offer was made from.
        self._other_origins: set[Origin] = set()

    # The record

    def _record(self, found: Iterable[Returned]) -> list[Returned]:
        found = list(found)
        self._returned.update((_key(entry), entry) for entry in found)
        return found

    def _listed(self, found: Listing[Returned]) -> Listing[Returned]:
        self._record(found.entries)
        return found

    def _check_returned(self, entries: Iterable[Entry]) -> list[Entry]:
        entries = list(entries)
        if any(_key(entry) not in self._returned for entry in entries):
            raise LookupError("That entry was not read through this Evidence.")
        return entries

    @property
    def returned(self) -> list[Entry]:
        return list(self._returned.values())

    @property
    def citable(self) -> dict[int, Entry]:
        return {one.id: one for one in self.returned if not isinstance(one, ArchivedMessage) or one.is_citable}

    async def origins(self, session: Reader) -> set[Origin]:
        """All that was returned, and all that it was made from."""
        behind = [old for entry in self.returned for old in self._background.get(entry.id, ())]
        found = await origins.of(session, [*self.returned, *behind])
        return found | self._other_origins

    async def origins_of(self, session: Reader, used: Iterable[Entry]) -> set[Origin]:
        """For an item that rests on only some of what was returned."""
        return await origins.of(session, self._check_returned(used))

    def only(self, shown: Iterable[Entry] = ()) -> "Evidence":
        """For a reply that shows just these, of all that was read, and whatever is read for it from here on."""
        narrow = Evidence(self._bot, self.audience, private=self.private, read_at=self.read_at)
        narrow._record(self._check_returned(shown))
        return narrow

    @contextmanager
    def sifting(self) -> Iterator[Callable[[Iterable[Entry]], None]]:
        """For candidates that code judges and mostly drops. Of what is read within, only what is kept stays recorded.

        A reply would otherwise be held back whenever a candidate that it never showed was erased.
        """
        kept = dict(self._returned)
        yield lambda chosen: kept.update((_key(entry), entry) for entry in self._check_returned(chosen))
        self._returned = kept

    # Items

    async def item(self, session: Reader, item_id: int) -> Item:
        return self._record([await read.item(session, self.audience, item_id)])[0]

    async def among(self, session: Reader, ids: list[int]) -> list[Entry]:
        return self._record(await read.among(session, self.audience, ids))

    async def items_among(self, session: Reader, ids: list[int]) -> list[Item]:
        return self._record(await read.items_among(session, self.audience, ids))

    async def even_retired(self, session: Reader, ids: list[int]) -> list[Item]:
        return self._record(await read.even_retired(session, self.audience, ids))

    async def history(self, session: Reader, item_id: int) -> tuple[list[Entry], list[audit.Change]]:
        """Its versions, newest first, and who changed it."""
        versions = self._record(await read.history(session, self.audience, item_id))
        return versions, await audit.of_item(session, self.audience, item_id)

    async def version(self, session: Reader, version_id: int) -> Item | None:
        found = await read.version(session, self.audience, version_id)
        return found and self._record([found])[0]

    async def past(self, session: Reader, item: Item) -> Past:
        return (await self.pasts(session, [item]))[item.id]

    async def pasts(self, session: Reader, found: Sequence[Entry]) -> dict[int, Past]:
        """By item. They count as read for as long as their item does."""
        pasts = await relations.past(session, self.audience, self._check_returned(found)) if found else {}
        self._background.update((item_id, past.items) for item_id, past in pasts.items())
        return pasts

    async def rules(self, session: Reader, place: Place) -> list[Item]:
        return self._record(await read.rules(session, self.audience, place.id))

    async def named_in(self, session: Reader, text: str, limit: int) -> list[Item]:
        """Those whose key is a word of the text."""
        return self._record(await read.with_keys(session, self.audience, query.keys(text), Filters(), limit))

    async def list_items(
        self, session: Reader, filters: Filters, state: State, owner: Owner, limit: int, skip: int = 0
    ) -> Listing[Item]:
        return self._listed(await listing.items(session, self.audience, filters, state, owner, limit, skip))

    async def list_documents(self, session: Reader, filters: Filters, limit: int) -> Listing[DocumentPart]:
        return self._listed(await listing.documents(session, self.audience, filters, limit))

    async def document(
        self, session: Reader, part: DocumentPart, limit: int, skip: int | None
    ) -> tuple[Listing[DocumentPart], int]:
        parts, skipped = await listing.document(session, self.audience, part, limit, skip)
        return self._listed(parts), skipped

    async def latest_items(self, session: Reader, filters: Filters, limit: int) -> list[Item]:
        return self._record(await read.latest_items(session, self.audience, filters, limit))

    async def open_items(
        self, session: Reader, context_type: str, filters: Filters, limit: int, *, of: Person | None = None
    ) -> list[Item]:
        return self._record(await open_items.of_kind(session, self.audience, context_type, filters, limit, of=of))

    async def due_before(self, session: Reader, filters: Filters, before: datetime, limit: int) -> list[Item]:
        return self._record(await open_items.due_before(session, self.audience, filters, before, limit))

    async def saved_in_thread(self, session: Reader, place: Place, thread_id: str) -> list[Item]:
        return self._record(await read.saved_in_thread(session, self.audience, place.id, thread_id))

    async def saved_from(self, session: Reader, place: Place, lines: Sequence[ArchivedMessage]) -> list[Earlier]:
        found = await inferences.from_messages(session, self.audience, place.id, [line.message_id for line in lines])
        self._record(one.item for one in found)
        return found

    # Conversations

    async def thread(self, place: Place, thread_id: str) -> Transcript:
        """In the place where the bot was spoken to."""
        found = await transcript.of_thread(self._bot, place, thread_id, self.audience)
        self._record(found.lines)
        return found

    async def before(self, place: Place, message: Message) -> Transcript:
        """The conversation that a message was said in. What the message repeats from elsewhere is recorded too."""
        found = await transcript.before(self._bot, place, message, self.audience, self.read_at or message.said_at)
        self._record(found.lines)
        for one in message.attachments:
            if one.place and quoting.is_from_elsewhere(one, message):
                self._other_origins.add(Origin((await actors.locate(self._bot, one.place)).id))
        return found

    async def message(self, session: Reader, place: Place, message_id: str) -> ArchivedMessage | None:
        return next(iter(await self.messages(session, place, [message_id])), None)

    async def messages(self, session: Reader, place: Place, message_ids: list[str]) -> list[ArchivedMessage]:
        return self._record(await conversations.among(session, self.audience, place.id, message_ids))

    async def shared_in(self, session: Reader, place: Place, message_ids: list[str], limit: int) -> list[DocumentPart]:
        return self._record(await read.shared_in(session, self.audience, place.id, message_ids, limit))

    async def list_messages(
        self, session: Reader, filters: Filters, limit: int, skip: int = 0
    ) -> Listing[ArchivedMessage]:
        return self._listed(await listing.messages(session, self.audience, filters, limit, skip))

    async def latest_messages(self, session: Reader, filters: Filters, limit: int) -> list[ArchivedMessage]:
        return self._record(await listing.latest_messages(session, self.audience, filters, limit))

    async def archived_thread(self, session: Reader, place_id: int, thread_id: str) -> list[ArchivedMessage]:
        return self._record(await conversations.thread(session, self.audience, place_id, thread_id, LONGEST_THREAD))

    async def around(self, session: Reader, entry: Item | ArchivedMessage) -> list[ArchivedMessage]:
        return self._record(await surroundings.around(session, self.audience, entry))

    async def between(self, session: Reader, place: Place, since: datetime, until: datetime) -> list[ArchivedMessage]:
        return self._record(await conversations.between(session, self.audience, place.id, since, until, LONGEST_THREAD))

    async def top_level(
        self, session: Reader, place: Place, since: datetime, until: datetime, limit: int
    ) -> list[ArchivedMessage]:
        return self._record(await conversations.top_level(session, self.audience, place.id, since, until, limit))

    async def unread(
        self, session: Reader, place: Place, since: datetime, after_id: int, limit: int
    ) -> list[ArchivedMessage]:
        return self._record(await conversations.unread(session, self.audience, place.id, since, after_id, limit))

    async def unanswered(self, session: Reader, limit: int) -> list[ArchivedMessage]:
        """The latest questions that the bot had no answer to."""
        return self._listed(await review.questions(session, self.audience, "unanswered", limit)).entries

    async def journal(self, session: Reader, place_ids: list[int], period: Period, limit: int) -> list[Log]:
        logs = await journal.logs(session, self.audience, place_ids, period, limit)
        self._record(entry for log in logs for entry in log.entries)
        self._other_origins.update(Origin(log.place.id) for log in logs)
        return logs

    # Search

    async def search(self, text: str, filters: Filters, *, limit: int, now: datetime | None = None) -> list[Hit]:
        hits = await lookup.search(self._bot.store, self.audience, text, filters, limit=limit, now=now)
        self._record(hit.entry for hit in hits)
        return hits

    async def search_items(self, text: str, filters: Filters, *, limit: int, now: datetime | None = None) -> list[Item]:
        return [
            hit.entry for hit in await self.search(text, filters, limit=limit, now=now) if isinstance(hit.entry, Item)
        ]

    async def search_or_latest(self, text: str, filters: Filters, *, limit: int, now: datetime) -> list[Hit]:
        hits = await lookup.search_or_latest(self._bot.store, self.audience, text, filters, limit=limit, now=now)
        self._record(hit.entry for hit in hits)
        return hits

    async def search_widely(self, text: str, filters: Filters, *, limit: int, now: datetime) -> Found:
        found = await prompt.search(self._bot.store, self.audience, text, filters, limit, now)
        self._record(found.entries)
        return found

    # Offers

    async def offer(self, session: Reader, offer_id: int, place: Place, person_id: int | None) -> Offer | None:
        if found := await offers.get(session, self.audience, offer_id, place.id, person_id):
            self._other_origins.update(found.made_from)
        return found

    # Places

    async def place_named(self, session: Reader, name: str) -> Place | None:
        if place := await places.named(session, self.audience, name):
            self._other_origins.add(Origin(place.id))
        return place

    async def channel_ids(self, session: Reader) -> list[int]:
        return list(await browsing.channels(session, self.audience))
