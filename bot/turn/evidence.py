"""The one way in which the bot reads people's text for a reply or a prompt.

Every read goes through one audience, and all that it returns is recorded. Citations, the check before posting and
erasure go by that record. import-linter keeps the rest of `bot` from the reads underneath.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import TypeVar

from bot.chat.events import BOT_MENTION, Message
from bot.chat.platform import LONGEST_THREAD
from bot.turn import actors, quoting, transcript
from bot.turn.bot import Bot
from bot.turn.transcript import Transcript
from memory.access import audit
from memory.content import conversations, inferences, read, relations
from memory.content.inferences import Earlier
from memory.content.relations import Past
from memory.database.session import Reader
from memory.provenance import origins
from memory.text.periods import Period
from memory.values.audience import Audience
from memory.values.entries import SEARCHED_ROLES, ArchivedMessage, DocumentPart, Entry, Hit, Item
from memory.values.filters import Filters
from memory.values.records import Origin, Person, Place
from memory.views import journal, lookup, open_items, prompt
from memory.views.journal import Log
from memory.views.prompt import Context

__all__ = ["Context", "Earlier", "Evidence", "Log", "Past", "Recollection", "is_citable"]

Returned = TypeVar("Returned", bound=Entry)
_Key = tuple[int, int, str]
_MOST_UNREAD = 3


def _key(entry: Entry) -> _Key:
    if isinstance(entry, ArchivedMessage):
        return 0, entry.place_id, entry.message_id
    return entry.id, entry.version_id if isinstance(entry, Item) else 0, ""


def is_citable(entry: Entry) -> bool:
    """Questions to the bot, its answers, and messages that are not in the archive have no id to cite."""
    return not isinstance(entry, ArchivedMessage) or (entry.id != 0 and entry.role in SEARCHED_ROLES)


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
        self._background: dict[_Key, Entry] = {}
        self._named_places: set[int] = set()

    # The record

    def _record(self, found: Iterable[Returned]) -> list[Returned]:
        found = list(found)
        self._returned.update((_key(entry), entry) for entry in found)
        return found

    def _record_background(self, found: Iterable[Item]) -> None:
        self._background.update((_key(item), item) for item in found)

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
        return {entry.id: entry for entry in self._returned.values() if is_citable(entry)}

    async def origins(self, session: Reader) -> set[Origin]:
        """All that was returned, and all that it was made from."""
        found = await origins.of(session, [*self._returned.values(), *self._background.values()])
        return found | {Origin(place_id) for place_id in self._named_places}

    async def origins_of(self, session: Reader, used: Iterable[Entry]) -> set[Origin]:
        """For an item that rests on only some of what was returned."""
        return await origins.of(session, self._check_returned(used))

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

    async def history(self, session: Reader, item_id: int) -> tuple[list[Entry], list[audit.Change]]:
        """Its versions, newest first, and who changed it."""
        versions = self._record(await read.history(session, self.audience, item_id))
        return versions, await audit.of_item(session, self.audience, item_id)

    async def version(self, session: Reader, version_id: int) -> Item | None:
        found = await read.version(session, self.audience, version_id)
        return found and self._record([found])[0]

    async def past(self, session: Reader, item: Item) -> Past:
        found = (await relations.past(session, self.audience, [item]))[item.id]
        self._record_background(found.items)
        return found

    async def latest_items(self, session: Reader, filters: Filters, limit: int) -> list[Item]:
        return self._record(await read.latest_items(session, self.audience, filters, limit))

    async def open_items(
        self, session: Reader, context_type: str, filters: Filters, limit: int, *, of: Person | None = None
    ) -> list[Item]:
        return self._record(await open_items.of_kind(session, self.audience, context_type, filters, limit, of=of))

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

    async def message(self, session: Reader, place: Place, message_id: str) -> ArchivedMessage | None:
        found = await conversations.message(session, self.audience, place.id, message_id)
        return found and self._record([found])[0]

    async def shared_in(self, session: Reader, place: Place, message_id: str, limit: int) -> list[DocumentPart]:
        return self._record(await read.shared_in(session, self.audience, place.id, [message_id], limit))

    async def between(self, session: Reader, place: Place, since: datetime, until: datetime) -> list[ArchivedMessage]:
        return self._record(await conversations.between(session, self.audience, place.id, since, until, LONGEST_THREAD))

    async def unthreaded(self, session: Reader, place: Place, span: timedelta, limit: int) -> list[ArchivedMessage]:
        return self._record(await conversations.unthreaded(session, self.audience, place.id, span, limit))

    async def journal(self, session: Reader, place_ids: list[int], period: Period, limit: int) -> list[Log]:
        logs = await journal.logs(session, self.audience, place_ids, period, limit)
        self._record(entry for log in logs for entry in log.quoted)
        self._named_places.update(log.place.id for log in logs)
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

    async def recall(self, place: Place, message: Message, question: str, now: datetime) -> "Recollection":
        """All that may bear on a question, its thread included."""
        bot = self._bot
        thread = await transcript.before(bot, place, message, self.audience, self.read_at or now)
        previous = next((line.text for line in reversed(thread.lines) if not line.is_answer), "") if bot.model else ""
        asked = question.replace(BOT_MENTION, "").strip() or question
        ids = [message.id, *(line.message_id for line in thread.lines)]
        recalled = await prompt.recall(bot.store, self.audience, place.id, message.thread, asked, previous, now, ids)
        for one in message.attachments:
            if one.place and quoting.is_from_elsewhere(one, message):
                self._named_places.add((await actors.locate(bot, one.place)).id)
        return Recollection(self, recalled, thread)


class Recollection:
    """More is recalled than any reply uses. It is held here unseen, and only what is taken out is recorded."""

    def __init__(self, evidence: Evidence, recalled: prompt.Recalled, thread: Transcript) -> None:
        self._evidence = evidence
        self._recalled = recalled
        self._thread = thread.lines
        self.thread_is_whole = thread.is_whole

    def for_prompt(self, tokens: int) -> Context:
        fitted = self._recalled.fit(self._thread, tokens)
        self._evidence._record([*fitted.rules, *fitted.recalled, *fitted.thread])
        return fitted

    def best(self, limit: int) -> list[Hit]:
        """Only what is close to the best match: a search's long tail is no answer."""
        hits = [hit for hit in self._recalled.hits if hit.close]
        if not self._recalled.hits:
            at_hand: list[Entry] = [*self._recalled.named, *self._recalled.shared[:1]]
            hits = [Hit(entry, 1.0, entry.text) for entry in at_hand]
        self._evidence._record(hit.entry for hit in hits[:limit])
        return hits[:limit]

    def unread(self) -> list[DocumentPart]:
        """Files that were not read, of those that the question is about."""
        found = [*self._recalled.shared, *(hit.entry for hit in self._recalled.hits if hit.close)]
        unread = {one.id: one for one in found if isinstance(one, DocumentPart) and not one.is_read}
        return self._evidence._record(list(unread.values())[:_MOST_UNREAD])

    def past(self, item: Item) -> Past:
        found = self._recalled.pasts.get(item.id, Past())
        self._evidence._record_background(found.items)
        return found
