"""Serves the model's tools that read. Each reads through the turn's Evidence, onto a sheet of a given size."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import assert_never

from bot.answer import filling, recall, tools
from bot.answer.filling import LONGEST_LINE
from bot.answer.scope import NO_SUCH_CHANNEL
from bot.llm.sheet import Sheet
from bot.turn.evidence import Evidence, Past
from bot.turn.turn import Turn
from memory.database.session import Reader
from memory.errors import InputError, NotFoundError
from memory.text import periods
from memory.values import kinds
from memory.values.details import Owner
from memory.values.entries import DocumentPart, Entry, Item
from memory.values.filters import Filters

_PARTS = 40


async def narrowed(turn: Turn, evidence: Evidence, tool: tools.Narrowed) -> Filters:
    place = None
    if tool.channel:
        async with turn.bot.store.reading() as session:
            if (place := await evidence.place_named(session, tool.channel.strip())) is None:
                raise InputError(NO_SUCH_CHANNEL)
    return Filters(
        place_id=place.id if place else None,
        since=periods.parse(tool.since, turn.now).start if tool.since else None,
        until=periods.end_of(tool.until, turn.now) if tool.until else None,
    )


@dataclass
class Lookups:
    turn: Turn
    evidence: Evidence
    # Those that the model has been given, the first prompt's included.
    sheets: list[Sheet]
    pasts: dict[int, Past]

    async def serve(self, tool: tools.Lookup, tokens: int) -> str:
        sheet = Sheet(tokens, self.turn.zone, in_order=not isinstance(tool, tools.Search))
        match tool:
            case tools.Search():
                lead = await self._search(tool, sheet)
            case tools.ReadChannel():
                lead = await self._read_channel(tool, sheet)
            case tools.Read():
                lead = await self._read(tool, sheet)
            case tools.ListItems():
                lead = await self._list_items(tool, sheet)
            case _:
                assert_never(tool)
        self.sheets.append(sheet)
        return "\n".join([lead, *sheet.render()])

    def _person(self, name: str) -> Owner:
        asker, name = self.turn.person, name.strip().lstrip("@")
        return (
            Owner(asker.name, asker.ref.id) if name.casefold() in ("me", asker.name.casefold()) else Owner(name or None)
        )

    async def _by(self, tool: tools.Search | tools.ReadChannel) -> Filters:
        person = self._person(tool.person)
        return replace(await narrowed(self.turn, self.evidence, tool), author=person.id or person.name)

    async def _learn_pasts(self, session: Reader, entries: Sequence[Entry]) -> None:
        if items := [one for one in entries if isinstance(one, Item) and one.id not in self.pasts]:
            self.pasts |= await self.evidence.pasts(session, items)

    async def _search(self, tool: tools.Search, sheet: Sheet) -> str:
        kind = kinds.context_type(tool.kind) if tool.kind else None
        filters = replace(await self._by(tool), context_type=kind, documents=True)
        # Much of what matches has been shown already.
        limit = recall.most_hits(sheet.left + self.turn.bot.settings.context_tokens // 2)
        found = await self.evidence.search_widely(tool.query, filters, limit=limit, now=self.turn.now)
        async with self.turn.bot.store.reading() as session:
            await self._learn_pasts(session, [hit.entry for hit in found.hits])
        sheet.elsewhere = list(self.sheets)
        filling.add_found(sheet, found, self.pasts)
        return "The best matches that you have not seen, relevant or not:" if sheet.entries else "Nothing more."

    async def _read_channel(self, tool: tools.ReadChannel, sheet: Sheet) -> str:
        filters = await self._by(tool)
        async with self.turn.bot.store.reading() as session:
            listing = await self.evidence.list_messages(session, filters, recall.most_lines(sheet.left), tool.skip)
            saved = await self.evidence.list_items(session, filters, "all", Owner(), 0 if tool.skip else 30)
        # A tag's words are in its item alone.
        sheet.add_in_turn(saved.entries, LONGEST_LINE, spare=sheet.left * 3 // 4)
        if not tool.person:
            sheet.link(listing.entries[::-1])
        return _counted(filling.add_talk(sheet, listing.entries), listing.total, tool.skip, "messages", "earlier")

    async def _list_items(self, tool: tools.ListItems, sheet: Sheet) -> str:
        kind = kinds.context_type(tool.kind) if tool.kind else None
        filters = await narrowed(self.turn, self.evidence, tool)
        filters = replace(filters, context_type=kind, feature_name=tool.topic.lstrip("#") or None)
        wanted = filters, tool.state, self._person(tool.owner), recall.most_hits(sheet.left), tool.skip
        async with self.turn.bot.store.reading() as session:
            listing = await self.evidence.list_items(session, *wanted)
        shown = sheet.add_in_turn(listing.entries, LONGEST_LINE // 2)
        return _counted(shown, listing.total, tool.skip, "items", "older")

    async def _read(self, tool: tools.Read, sheet: Sheet) -> str:
        async with self.turn.bot.store.reading() as session:
            if (entry := next(iter(await self.evidence.among(session, [tool.id])), None)) is None:
                raise NotFoundError(tool.id)
            if isinstance(entry, DocumentPart):
                parts, skipped = await self.evidence.document(session, entry, _PARTS, tool.skip or None)
                return _counted(sheet.add_in_turn(parts.entries, sheet.left), parts.total, skipped, "parts", "later")
            lines = await self.evidence.around(session, entry)
            await self._learn_pasts(session, [entry])
        if isinstance(entry, Item) or (entry.is_citable and not entry.superseded):
            sheet.add(entry, sheet.left // 2, notes=filling.history(entry, self.pasts, sheet.zone))
        sheet.link(lines)
        return _counted(filling.add_talk(sheet, lines[tool.skip :]), len(lines), tool.skip, "messages", "later")


def _counted(shown: int, total: int, skipped: int, what: str, direction: str) -> str:
    if shown == total:
        return f"All {total} {what}:" if total else f"No {what}."
    more = f" For {direction} ones, pass skip={skipped + shown}." if skipped + shown < total else ""
    return f"{shown} of {total} {what}.{more}"
