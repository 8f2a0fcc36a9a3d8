"""`Knowledge` on a store, as one actor."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from memory.access import people, places
from memory.agents import boot, shapes
from memory.content import curation, read, write
from memory.database.session import Reader, Session
from memory.errors import NotFoundError, UnavailableError
from memory.settings import login_name
from memory.store import Store
from memory.text import deadlines, masking, periods, words
from memory.text.strings import one_line
from memory.values import caveats, kinds
from memory.values.audience import TERMINAL, Audience
from memory.values.entries import DocumentPart, Entry, Hit, Item
from memory.values.filters import Filters
from memory.values.records import ORGANISATION_ID, Actor, Address, Ref
from memory.views import listing, lookup, surroundings

_LINES_READ, _PARTS_READ = 40, 5


async def trusted_actor(store: Store, who: Ref | None = None) -> Actor:
    """For whoever holds the shared key or the store itself. By default, the user who runs this process."""
    who = who or Ref(TERMINAL, "", login_name())
    async with store.writing() as session:
        person = await people.find(session, who)
        if person is None or not person.is_member:
            (person,) = await people.record(session, [people.Profile(who, who.id, "member")])
    return Actor(person, Audience.shared(), "local")


class LocalKnowledge:
    def __init__(self, store: Store, actor: Actor) -> None:
        self._store = store
        self.actor = actor
        self.person = actor.person
        self._audience = actor.audience

    async def put(self, context: shapes.Context) -> shapes.Done:
        async with self._store.transaction() as session:
            return await self._put(session, context)

    async def put_many(self, contexts: Sequence[shapes.Context]) -> None:
        """All or none. They are embedded afterwards."""
        async with self._store.transaction(embed=False) as session:
            for context in contexts:
                await self._put(session, context)

    async def _put(self, session: Session, context: shapes.Context) -> shapes.Done:
        address = Address(ORGANISATION_ID, context.feature_name, context.context_type, context.context_key)
        inside = context.context_data.get("importance")
        importance = context.importance or (inside if type(inside) is int and 1 <= inside <= 5 else None)
        # Dated under the lock, so that the write that commits last is current.
        await session.lock(address.place_id)
        draft = write.Draft(address, context.context_data, self.actor.person, await places.now(session), importance)
        if given := context.due_at or context.expires_at:
            draft = replace(draft, deadline=deadlines.parse(given, self.person.timezone))
        saved = await write.save(session, draft, needs_admin=self.actor.via != "local")
        if saved is None:
            raise UnavailableError("That address was erased just now. Send it again to save it anew.")
        return shapes.Done(id=saved.item_id, warning=masking.NOTICE if saved.masked else None)

    async def hits(self, search: shapes.Search) -> list[Hit]:
        now, place = datetime.now(UTC), None
        if search.channel is not None:
            async with self._store.reading() as session:
                if (place := await places.named(session, self._audience, search.channel)) is None:
                    return []
        filters = Filters(
            context_type=search.context_type,
            feature_name=search.feature_name,
            place_id=place.id if place else None,
            author=search.author,
            since=periods.parse(search.since, now).start if search.since else None,
            until=periods.end_of(search.until, now) if search.until else None,
            importance=search.importance,
            messages="messages" in (search.include or ""),
            documents="documents" in (search.include or ""),
        )
        return await lookup.search_or_latest(
            self._store, self._audience, search.query, filters, limit=search.limit, now=now
        )

    async def search(self, search: shapes.Search) -> shapes.Results:
        results = [
            shapes.Result(
                **_described(hit.entry),
                score=hit.score,
                possibly_outdated_by=hit.doubted_by,
                title=_title(hit.entry),
                snippet=_snippet(hit, search.query),
            )
            for hit in await self.hits(search)
        ]
        return shapes.Results(query=search.query, count=len(results), results=results)

    async def at(self, pointer: shapes.Pointer) -> shapes.Item:
        async with self._store.reading() as session:
            names = pointer.feature_name, pointer.context_type, pointer.context_key
            return _item(await read.at_address(session, self._audience, *names))

    async def get(self, item_id: int) -> shapes.Item:
        async with self._store.reading() as session:
            return _item(await self._entry(session, item_id))

    async def read(self, where: shapes.Whereabouts) -> shapes.Passage:
        async with self._store.reading() as session:
            entry = await self._entry(session, where.id)
            if isinstance(entry, DocumentPart):
                parts, skipped = await listing.document(session, self._audience, entry, _PARTS_READ, where.skip)
                return shapes.Passage(total=parts.total, skipped=skipped, entries=list(map(_item, parts.entries)))
            lines = await surroundings.around(session, self._audience, entry)
        before = sum(line.said_at < entry.said_at for line in lines)
        skipped = max(before - _LINES_READ // 2, 0) if where.skip is None else where.skip
        return shapes.Passage(
            total=len(lines), skipped=skipped, entries=list(map(_item, lines[skipped:][:_LINES_READ]))
        )

    async def _entry(self, session: Reader, entry_id: int) -> Entry:
        entry = await read.get(session, self._audience, entry_id)
        if isinstance(entry, Item) and entry.forgotten:
            raise NotFoundError(entry_id)
        return entry

    async def history(self, item_id: int) -> shapes.History:
        async with self._store.reading() as session:
            versions = await read.history(session, self._audience, item_id)
        forgotten = not versions or (isinstance(versions[0], Item) and versions[0].forgotten)
        return shapes.History(id=item_id, forgotten=forgotten, count=len(versions), versions=list(map(_item, versions)))

    async def forget(self, item_id: int) -> shapes.Done:
        async with self._store.transaction() as session:
            await curation.forget(session, self.actor, item_id)
        return shapes.Done(id=item_id)

    async def boot(self, request: shapes.BootRequest) -> shapes.Boot:
        async with self._store.reading() as session:
            return await boot.gather(session, self._audience, request)


def _described(entry: Entry) -> dict[str, Any]:
    source = entry.source and shapes.Source(
        platform=entry.source.platform,
        channel=entry.source.channel,
        message_id=entry.source.message_id,
        author=entry.author,
        url=entry.source.url,
    )
    common = {"id": entry.id, "author": entry.author, "said_at": entry.said_at, "source": source}
    common["caveats"] = caveats.of(entry)
    if isinstance(entry, Item):
        names = {"feature_name": entry.topic, "context_type": entry.context_type, "context_key": entry.key}
        return (
            common
            | names
            | {
                "updated_at": entry.stored_at,
                "inferred": entry.inferred,
                "done": entry.closed,
                "corrected_by": entry.corrected_by,
                "due_at" if entry.context_type in kinds.TO_DO else "expires_at": entry.deadline and entry.deadline.at,
                "expired": entry.expired,
            }
        )
    if isinstance(entry, DocumentPart):
        common["document"] = shapes.Document(name=entry.name, heading=entry.heading or None, page=entry.page or None)
    names = {"feature_name": entry.topic, "context_type": entry.kind, "context_key": entry.key}
    return common | names | {"updated_at": entry.said_at, "inferred": False, "done": False}


def _data(entry: Entry) -> dict[str, Any]:
    """The API gives every entry in an item's shape."""
    if isinstance(entry, DocumentPart):
        return {"title": " · ".join(entry.citation), "content": entry.text}
    return entry.data if isinstance(entry, Item) else {"content": entry.text}


def _item(entry: Entry) -> shapes.Item:
    importance = entry.importance if isinstance(entry, Item) else 1
    return shapes.Item(**_described(entry), context_data=_data(entry), importance=importance)


def _title(entry: Entry) -> str:
    title = _data(entry).get("title")
    return one_line(title, 300) if isinstance(title, str) and title.strip() else one_line(entry.text, 80)


def _snippet(hit: Hit, query: str) -> str:
    """The matching passage, from a little before the first of the query's words if it doesn't all fit."""
    content = _data(hit.entry).get("content")
    fits = isinstance(content, str) and 0 < len(content) <= shapes.LONGEST_SNIPPET
    text = " ".join((content if fits and isinstance(content, str) else hit.passage).split())
    if len(text) > shapes.LONGEST_SNIPPET:
        wanted = set(words.of_text(query))
        word = next((token for token in words.tokens(text) if wanted.intersection(words.of_token(token))), "")
        if (start := text.rfind(" ", 0, max(text.find(word) - 40, 0))) > 0:
            text = f"…{text[start + 1 :]}"
    return one_line(text, shapes.LONGEST_SNIPPET)
