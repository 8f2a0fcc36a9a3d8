"""The language model writes a handoff a piece of the conversation at a time, and code checks each note."""

import asyncio
from datetime import datetime

from pydantic import BaseModel, ConfigDict, Field

from bot.capture import changes
from bot.english.attribution import Attribution
from bot.handoff import sheet
from bot.handoff.scope import Scope
from bot.handoff.sheet import OPEN, SINGLE, Point, Said
from bot.llm import excerpts, grounding, prompts
from bot.llm.client import LanguageModel
from bot.llm.excerpts import Excerpt
from bot.llm.shapes import Numbers, Several, Sparse, Words
from bot.turn.evidence import Evidence
from bot.turn.turn import Turn
from memory.access import people
from memory.text import periods, words
from memory.text.strings import one_line, storable
from memory.values import kinds
from memory.values.details import Handoff, Owner
from memory.values.entries import Entry

_MOST_PIECES = 6
_LISTS = ("changed", "timeline", "decisions", "failures", "facts")
_BY_KIND = {"step": "next_steps", "undo": "to_undo", "question": "open_questions"}
_MOST_OPEN = 40


class Claim(BaseModel):
    text: Words = ""
    cites: Numbers = Field([], alias="from")
    quote: Words = ""


class Open(Claim):
    id: Words = ""
    kind: Words = ""
    owner: Words = ""


class Claims(Sparse, BaseModel):
    model_config = ConfigDict(json_schema_extra={"required": ["open"]})

    goal: Claim | None = None
    stage: Claim | None = None
    last_success: Claim | None = None
    changed: Several[Claim] = []
    timeline: Several[Claim] = []
    decisions: Several[Claim] = []
    failures: Several[Claim] = []
    facts: Several[Claim] = []
    open: Several[Open] = []
    finished: Several[Open] = []


class Writer:
    """Each piece is given what is known so far. Lists are added to and never summed up again, so none wears away."""

    def __init__(
        self, turn: Turn, evidence: Evidence, scope: Scope, points: dict[str, list[Point]], tokens: int
    ) -> None:
        """`points` has the saved items."""
        self._turn, self._evidence, self._scope = turn, evidence, scope
        self._items = {item.id: item for item in scope.items}
        self._closed = [item.content for item in scope.items if item.context_type in kinds.TO_DO and item.closed]
        # All that the model has been shown before the present piece, which its notes may have taken words from.
        self._shown: list[Entry] = [*scope.items, *([scope.previous] if scope.previous else [])]
        self._excerpt = Excerpt(turn.zone, tokens)
        self._tokens = tokens
        self._attribution = Attribution([])
        self.points = {name: list(some) for name, some in points.items()}
        self.notes: list[str] = []

    async def write(self, model: LanguageModel) -> "Writer":
        """Raises ModelError."""
        lines, tokens = self._scope.lines, self._tokens
        pieces = excerpts.pieces(lines, tokens)
        if len(pieces) > _MOST_PIECES:
            left_out = [line for piece in pieces[1 : 1 - _MOST_PIECES] for line in piece]
            pieces = [pieces[0], *pieces[1 - _MOST_PIECES :]]
            span = " to ".join(
                f"{one.said_at.astimezone(self._turn.zone):%Y-%m-%d %H:%M}" for one in (left_out[0], left_out[-1])
            )
            self.notes.append(f"I read {len(lines) - len(left_out):,} of {len(lines):,} messages, and left out {span}.")
        await self._keep_from_last("goal", *([] if pieces else ["stage"]))
        for piece in pieces:
            self._excerpt = Excerpt(self._turn.zone, tokens)
            known = {f"o{n}": one for n, one in enumerate(self._open()[-_MOST_OPEN:], 1)}
            prompt = "\n\n".join([*self._known(known), self._excerpt.section("MESSAGES", piece)])
            claims = await model.structured(prompts.load("handoff"), prompt, Claims, described=True)
            self._shown = [*piece, *self._shown]
            self._attribution = await asyncio.to_thread(Attribution, self._shown)
            await self._take(claims, known)
        return self

    async def _keep_from_last(self, *names: str) -> None:
        if (previous := self._scope.previous) is not None:
            async with self._turn.bot.store.reading() as session:
                for name in names:
                    if text := getattr(Handoff.of(previous), name):
                        self.points[name] = [await sheet.point_of(session, self._evidence, text, [previous])]

    def _open(self) -> list[tuple[str, Point]]:
        return [(name, point) for name in OPEN for point in self.points[name]]

    def _known(self, known: dict[str, tuple[str, Point]]) -> list[str]:
        before: list[dict[str, object]] = []
        if (previous := self._scope.previous) is not None:
            before.append({"last handoff": self._time(previous.said_at), "stage then": Handoff.of(previous).stage})
        before += [{name: one.text} for name in (*SINGLE, *_LISTS) for one in self.points[name][-12:]]
        kind_of = {name: kind for kind, name in _BY_KIND.items()}
        listed = [
            {"id": key, "kind": kind_of[name], "text": one.text, "owner": one.owner.name}
            for key, (name, one) in known.items()
        ]
        closed = [{"text": one_line(text, 200)} for text in self._closed[-20:]]
        return [
            prompts.section(title, some) for title, some in (("BEFORE", before), ("OPEN", listed), ("CLOSED", closed))
        ]

    def _time(self, at: datetime) -> str:
        return f"{at.astimezone(self._turn.zone):%a %Y-%m-%d %H:%M}"

    async def _take(self, claims: Claims, known: dict[str, tuple[str, Point]]) -> None:
        for name in SINGLE:
            if point := await self._checked(getattr(claims, name), is_summary=True):
                self.points[name] = [point]
        for name in _LISTS:
            for claim in getattr(claims, name)[:12]:
                point = await self._checked(claim, is_summary=name in ("changed", "timeline"))
                if point and not any(_is_the_same(point.text, other.text) for other in self.points[name]):
                    self.points[name].append(point)
        for claim in claims.finished:
            if claim.id in known and await self._finish(*known[claim.id], claim):
                del known[claim.id]
        for claim in claims.open[:_MOST_OPEN]:
            if claim.id in known:
                await self._update(*known.pop(claim.id), claim)
            elif not claim.id and (point := await self._checked(claim, is_summary=False)):
                await self._add(point, claim)

    async def _checked(self, claim: Claim | None, *, is_summary: bool) -> Point | None:
        """A summary may put all that was shown in other words, an alert's too. The rest needs people's own."""
        if claim is None or not (cited := self._excerpt.cited(claim.cites)):
            return None
        text, told = one_line(storable(claim.text), sheet.LONGEST_POINT), grounding.told(self._shown)
        holds = grounding.rests_on(text, claim.quote, cited) or (is_summary and grounding.has_words_of(text, told))
        times = [self._time(line.said_at) for line in cited]
        if not (holds and grounding.has_known_numbers(text, [*told, *times])):
            return None
        stated = cited[0] if is_summary else next((line for line in cited if not line.from_bot), cited[0])
        sources = self._attribution.sources(text, stated, cited)
        async with self._turn.bot.store.reading() as session:
            zone = periods.zone((await people.get(session, stated.author_id)).timezone)
            dated = periods.pin_down(text, stated.said_at.astimezone(zone))
            return await sheet.point_of(session, self._evidence, dated, sources)

    async def _owner(self, name: str) -> Owner:
        """Someone who spoke or was named. They have an id if only one person who spoke is called so."""
        name = one_line(storable(name), 80).lstrip("@")
        wanted = set(name.casefold().split())
        spoke = {one.author_id for one in self._shown if wanted and wanted <= set(one.author.casefold().split())}
        if len(spoke) == 1:
            async with self._turn.bot.store.reading() as session:
                person = await people.get(session, spoke.pop())
            return Owner(person.name, person.ref.id)
        is_named = name and any(name.casefold() in text.casefold() for text in grounding.told(self._shown))
        return Owner(name) if is_named else Owner()

    async def _add(self, point: Point, claim: Open) -> None:
        listed = [other.text for _, other in self._open()]
        if not any(_is_the_same(point.text, text) for text in (*listed, *self._closed_from(point))):
            name = _BY_KIND.get(claim.kind.lower(), "next_steps")
            self.points[name].append(point.model_copy(update={"owner": await self._owner(claim.owner)}))

    def _closed_from(self, point: Point) -> list[str]:
        """A step that is said anew may well be needed again."""
        said_in = point.said and point.said.source.message_id
        return [
            one.content
            for one in self._items.values()
            if one.closed and one.source and one.source.message_id == said_in
        ]

    async def _update(self, name: str, point: Point, claim: Open) -> None:
        self.points[name].remove(point)
        owner = await self._owner(claim.owner)
        # Whom a person gave a task to is not the model's to change.
        if owner.name and owner.name != point.owner.name and (point.inferred or point.item_id is None):
            point = point.model_copy(update={"owner": owner})
        wanted = _BY_KIND.get(claim.kind.lower(), name)
        self.points[wanted if OPEN[wanted] == OPEN[name] else name].append(point)

    async def _finish(self, name: str, point: Point, claim: Open) -> bool:
        item = self._items.get(point.item_id or 0)
        async with self._turn.bot.store.reading() as session:
            since = await changes.open_since(session, self._evidence, item) if item else point.said and point.said.at
        cited = [
            one for one in self._excerpt.cited(claim.cites) if not one.from_bot and not (since and one.said_at <= since)
        ]
        if not cited:
            return False
        self.points[name].remove(point)
        self._closed.append(point.text)
        if item is not None:
            async with self._turn.bot.store.reading() as session:
                made_from = point.made_from | await self._evidence.origins_of(session, cited[:1])
            proof = {"said": Said.of(cited[0]), "url": cited[0].url, "made_from": made_from, "owner": Owner()}
            text = f"{one_line(point.text, 200)} — {cited[0].author}: “{one_line(cited[0].text, 150)}”"
            part = "finished" if changes.may_close(self._turn.person, self._turn.place, item) else "said_done"
            self.points[part].append(point.model_copy(update=proof | {"text": text}))
        return True


def _is_the_same(text: str, other: str) -> bool:
    one, two = set(words.of_text(text)), set(words.of_text(other))
    return len(one & two) >= 0.9 * len(one | two)
