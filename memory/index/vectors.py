"""Passages' vectors. The database records which model made them, and a process with another writes none."""

import asyncio
import logging
from collections.abc import AsyncIterator, Coroutine, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, NamedTuple

from pgvector import HalfVector
from sqlalchemy import FromClause, Integer, Text, delete, func, select, true, update
from sqlalchemy.dialects.postgresql import insert

from memory.database.connection import Database
from memory.database.expressions import (
    NOW,
    Expression,
    any_of,
    columns_for,
    count_of,
    equal,
    given_arrays,
    has_row,
    param,
)
from memory.database.session import Reader, Session
from memory.database.statements import Read, Write
from memory.database.tables import EMBEDDING_MODELS, ENTRIES, PASSAGES, UNEMBEDDED, VECTORS
from memory.errors import UnavailableError
from memory.index import background, glossary, hnsw
from memory.index.embedders import Embedder, LocalEmbedder, Matrix, RefusedTextError
from memory.index.recent import Recent

# A save or a question waits no longer than this for a vector.
PATIENCE_SECONDS = 5
_CALLS_AT_ONCE = 2
_GATHERING_SECONDS, _LARGEST_BATCH = 0.5, 32
_RETRY_REFUSED = timedelta(hours=1)
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Model:
    id: int
    name: str
    dimensions: int
    active: bool


class Passage(NamedTuple):
    id: int
    text: str


_model = EMBEDDING_MODELS.c
_MODELS = Read(select(*columns_for(Model, EMBEDDING_MODELS)).order_by(~_model.active, _model.id), Model)
_LOCK_MODELS = Write[None](select(func.pg_advisory_xact_lock(0x7465616D766563)))
_ADD_MODEL = Write[int](
    insert(EMBEDDING_MODELS)
    .from_select(
        ["name", "dimensions", "active"],
        select(param("name", Text), param("dimensions", Integer), ~has_row(EMBEDDING_MODELS)).where(
            ~has_row(EMBEDDING_MODELS, *equal(EMBEDDING_MODELS, "name"))
        ),
    )
    .returning(_model.id)
)
PASSAGE_TEXT = select(
    PASSAGES.c.id, func.substr(ENTRIES.c.text, PASSAGES.c.start + 1, PASSAGES.c.stop - PASSAGES.c.start).label("text")
).join(ENTRIES)
_BY_ID = Read(PASSAGE_TEXT.where(PASSAGES.c.id == any_of("ids")), Passage)
_IS_DUE = UNEMBEDDED.c.refused_at.is_(None) | (UNEMBEDDED.c.refused_at < NOW - _RETRY_REFUSED)
_share = (
    select(UNEMBEDDED.c.passage_id)
    .where(UNEMBEDDED.c.passage_id % param("shares") == param("share"), _IS_DUE)
    .where(UNEMBEDDED.c.passage_id <= param("up_to"))
    .order_by(UNEMBEDDED.c.passage_id.desc())
    .limit(param("batch"))
)
_WAITING = Read(PASSAGE_TEXT.where(PASSAGES.c.id.in_(_share)), Passage)
_COUNT_WAITING = Read[int](select(count_of(UNEMBEDDED, _IS_DUE)))
_NEWEST_WAITING = Read[int](select(func.coalesce(func.max(UNEMBEDDED.c.passage_id), 0)))
_SET_REFUSED = Write[None](update(UNEMBEDDED).where(*equal(UNEMBEDDED, "passage_id")).values(refused_at=NOW))
# The model's row is held meanwhile, so that a move to another model misses none of these passages.
_held = (
    select(_model.id, _model.active)
    .where(_model.id == param("model_id"))
    .with_for_update(read=True, key_share=True)
    .cte("held")
)
_given = given_arrays(VECTORS.c.passage_id, VECTORS.c.embedding)
# A passage that has been erased meanwhile gets no vector.
_alive = (
    select(
        PASSAGES.c.id,
        _held.c.id.label("model_id"),
        PASSAGES.c.place_id,
        PASSAGES.c.is_item,
        _given.c.embedding,
        PASSAGES.c.is_document,
    )
    .select_from(_given.join(PASSAGES, PASSAGES.c.id == _given.c.passage_id).join(_held, true()))
    .with_for_update(read=True, key_share=True, of=PASSAGES, skip_locked=True)
    .cte("alive")
)
_STORE = Write[bool](
    select(_held.c.active).add_cte(
        insert(VECTORS).from_select(list(VECTORS.c), select(_alive)).on_conflict_do_nothing().cte("added"),
        delete(UNEMBEDDED)
        .where(UNEMBEDDED.c.passage_id.in_(select(_alive.c.id)), has_row(_held, _held.c.active))
        .cte("no_longer_waiting"),
    )
)


_new, _old, _old_entry = PASSAGES.alias("new"), PASSAGES.alias("old"), ENTRIES.alias("old_entry")


def _text_of(passage: FromClause, entry: FromClause) -> Expression:
    return func.substr(entry.c.text, passage.c.start + 1, passage.c.stop - passage.c.start)


_reused = (
    insert(VECTORS)
    .from_select(
        list(VECTORS.c),
        select(_new.c.id, VECTORS.c.model_id, *_new.c["place_id", "is_item"], VECTORS.c.embedding, _new.c.is_document)
        .where(ENTRIES.c.id == any_of("ids"), _new.c.entry_id == ENTRIES.c.id)
        .where(_old_entry.c.id == any_of("old_ids"), _old.c.entry_id == _old_entry.c.id)
        .where(_text_of(_old, _old_entry) == _text_of(_new, ENTRIES), VECTORS.c.passage_id == _old.c.id)
        .where(has_row(EMBEDDING_MODELS, _model.id == VECTORS.c.model_id, _model.active)),
    )
    .on_conflict_do_nothing()
    .returning(VECTORS.c.passage_id)
    .cte("reused")
)
_REUSE = Write[int](
    delete(UNEMBEDDED).where(UNEMBEDDED.c.passage_id.in_(select(_reused))).returning(UNEMBEDDED.c.passage_id)
)


async def reuse(session: Session, entry_ids: list[int], old_ids: list[int]) -> None:
    """Gives new entries' passages the vectors of those old entries' passages that have the same text."""
    reused = set(await session.returning(_REUSE, ids=entry_ids, old_ids=old_ids))
    session.new_passages[:] = [passage_id for passage_id in session.new_passages if passage_id not in reused]


class Vectors:
    def __init__(self, database: Database, embedder: Embedder) -> None:
        self._database = database
        self.embedder = embedder
        self._recent = Recent(embedder)
        # None until the embedder has loaded, and for as long as the store uses another model.
        self.model: Model | None = None
        self._background: Matrix | None = None
        self._is_hanging = self._probing = False
        self._turns = asyncio.Semaphore(_CALLS_AT_ONCE)
        self._next_ids: list[int] = []
        self._next: asyncio.Task[None] | None = None
        self._gathered: list[int] = []
        self._calls: set[asyncio.Task[None]] = set()
        self._tasks: set[asyncio.Task[None]] = set()

    async def connect(self) -> None:
        """Loads the embedder. The first model to reach a store becomes the store's."""
        await self.embedder.load()
        if self._background is None and isinstance(self.embedder, LocalEmbedder):
            self._background = background.SHARE * (await self.embedder.embed(background.TALK)).mean(axis=0)
        async with self._database.reading() as session:
            recorded = await models(session)
        if not recorded:
            recorded = [await self.register()]
        before, self.model = self.model, next((model for model in recorded if model.name == self.embedder.name), None)
        if self.model is None:
            raise UnavailableError(
                f"This store's vectors are from {recorded[0].name}, not {self.embedder.name}. "
                f"Set TEAMLORE_EMBEDDING_MODEL={recorded[0].name}, or run `teamlore reindex` to move to the new one."
            )
        if not self.model.active and self.model != before:
            logger.warning("This store's model is now %s. Set TEAMLORE_EMBEDDING_MODEL to that.", recorded[0].name)

    async def register(self) -> Model:
        dimensions = (await self.embedder.embed(["size"])).shape[1]
        async with self._database.transaction() as session:
            await session.run(_LOCK_MODELS)
            model_id = await session.returning_first(_ADD_MODEL, name=self.embedder.name, dimensions=dimensions)
            if model_id is not None:
                for part in hnsw.PARTS:
                    await hnsw.create(session, model_id, dimensions, part)
            return next(model for model in await models(session) if model.name == self.embedder.name)

    async def of_query(self, query: str) -> Matrix | None:
        """None if there is no vector to be had, in which case search goes by words."""
        if (found := await self._try([glossary.spell_out(query)], keep=False)) is None:
            return None
        vector: Matrix = found[0] if self._background is None else found[0] - self._background
        return vector

    async def keep_at_hand(self, text: str) -> None:
        """For a text that will be both searched for and stored."""
        await self._try([glossary.spell_out(text)], keep=True)

    async def similarities(self, text: str, others: Sequence[str]) -> list[float] | None:
        """The cosine between a text and each of the others."""
        found = await self._try([text, *others], keep=True)
        return None if found is None else (found[1:] @ found[0]).tolist()

    async def probe(self) -> None:
        """Raises UnavailableError unless the embedder answers now."""
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                await self.embedder.embed(["size"])
        except TimeoutError:
            raise UnavailableError("The embedder does not answer. Check TEAMLORE_EMBEDDING_URL.") from None
        self._is_hanging = False

    def _is_usable(self) -> bool:
        """Once the embedder has kept someone waiting, nobody waits for it again until it has answered a probe."""
        if self._is_hanging and not self._probing:
            self._probing = True
            self._spawn(self._recover())
        return self.model is not None and not self._is_hanging

    async def _recover(self) -> None:
        with suppress(UnavailableError):
            await self.probe()
        if self._is_hanging:
            await asyncio.sleep(1)
        self._probing = False

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)
        return task

    @asynccontextmanager
    async def _briefly(self) -> AsyncIterator[None]:
        """What fails or takes too long is given up. Words serve meanwhile, and `catch_up` makes it good."""
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                yield
        except (UnavailableError, TimeoutError) as error:
            self._is_hanging |= isinstance(error, TimeoutError)
            logger.warning("Going by words alone. %s", str(error) or "The embedder timed out.")

    async def _try(self, texts: Sequence[str], *, keep: bool) -> Matrix | None:
        if self._is_usable():
            async with self._briefly():
                found = await self._recent.embed(texts, keep=keep)
                return found if self.model and found.shape[1] == self.model.dimensions else None
        return None

    async def embed_new(self, passage_ids: list[int]) -> None:
        """Writers that come while others are being served share one call, which is what makes a backlog cheap."""
        self._hand_over(passage_ids)
        if self._next is not None:
            await asyncio.shield(self._next)

    def _hand_over(self, passage_ids: list[int]) -> None:
        if passage_ids and self._is_usable():
            self._next_ids += passage_ids
            if self._next is None:
                self._next = self._spawn(self._embed_next())
                self._calls.add(self._next)
                self._next.add_done_callback(self._calls.discard)

    async def embed_soon(self, passage_ids: list[int]) -> None:
        """For chat, which is found by its words meanwhile. The writer waits only if the embedder has fallen behind."""
        if passage_ids and not self._gathered:
            self._spawn(self._hand_over_after_a_while(self._gathered))
        self._gathered += passage_ids
        if len(self._gathered) >= _LARGEST_BATCH:
            is_behind = len(self._next_ids) >= _LARGEST_BATCH
            self._hand_over_gathered()
            if is_behind and self._next is not None:
                await asyncio.shield(self._next)

    async def _hand_over_after_a_while(self, batch: list[int]) -> None:
        await asyncio.sleep(_GATHERING_SECONDS)
        if batch is self._gathered:
            self._hand_over_gathered()

    def _hand_over_gathered(self) -> None:
        ids, self._gathered = self._gathered, []
        self._hand_over(ids)

    async def settle(self) -> None:
        """Returns when all that was handed over has been embedded, or given up on."""
        self._hand_over_gathered()
        if self._calls:
            await asyncio.wait(self._calls)

    async def _embed_next(self) -> None:
        async with self._turns:
            ids, self._next_ids, self._next = self._next_ids, [], None
            if self.model is None or not self._is_usable():
                return
            async with self._briefly():
                async with self._database.reading() as session:
                    rows = await session.all(_BY_ID, ids=ids)
                await self.embed_rows(self.model, rows)

    async def catch_up(self, batch: int = 128, *, share: tuple[int, int] = (0, 1), up_to: int = 2**63 - 1) -> int:
        """Embeds one batch of what is waiting, and returns its size. Callers that run together take a share each."""
        if self.model is None or not self.model.active:
            return 0
        async with self._database.reading() as session:
            rows = await session.all(_WAITING, batch=batch, share=share[0], shares=share[1], up_to=up_to)
        return len(rows) if rows and await self.embed_rows(self.model, rows) else 0

    async def embed_rows(self, model: Model, rows: Sequence[Passage]) -> bool:
        """False if the store has since left this model. A text that is refused holds up no other."""
        try:
            found = (
                await self._recent.embed([glossary.spell_out(row.text) for row in rows], keep=True) if rows else None
            )
        except RefusedTextError:
            # If it refuses anything at all, no text is to blame.
            await self.probe()
            if len(rows) > 1:
                return all(
                    [await self.embed_rows(model, half) for half in (rows[: len(rows) // 2], rows[len(rows) // 2 :])]
                )
            logger.warning("The embedder refuses passage %s, which is found by its words alone.", rows[0].id)
            async with self._database.writing() as session:
                await session.run(_SET_REFUSED, passage_id=rows[0].id)
            return True
        if found is None:
            return True
        if found.shape[1] != model.dimensions:
            raise UnavailableError(
                f"{model.name} now gives {found.shape[1]} dimensions, not {model.dimensions}. "
                "Serve the new model under a name of its own, and run `teamlore reindex`."
            )
        given = {"passage_id": [row.id for row in rows], "embedding": list(map(HalfVector, found))}
        async with self._database.writing() as session:
            return bool(await session.returning(_STORE, model_id=model.id, **given))

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self.embedder.close()


async def models(session: Reader) -> list[Model]:
    """The active one first."""
    return await session.all(_MODELS)


async def waiting(session: Reader) -> int:
    return await session.one(_COUNT_WAITING)


async def newest_waiting(session: Reader) -> int:
    return await session.one(_NEWEST_WAITING)
