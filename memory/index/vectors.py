"""Passages' vectors. The database records which model made them, and a process with another writes none."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pgvector import HalfVector
from sqlalchemy import Integer, SmallInteger, Text, delete, func, select
from sqlalchemy.dialects.postgresql import insert

from memory.database.connection import Database
from memory.database.expressions import any_of, columns_for, count_of, equal, given_arrays, has_row, param
from memory.database.session import Reader, Session
from memory.database.statements import Read, Write
from memory.database.tables import EMBEDDING_MODELS, ENTRIES, PASSAGES, UNEMBEDDED, VECTORS
from memory.errors import UnavailableError
from memory.index import background, glossary, hnsw
from memory.index.embedders import Embedder, LocalEmbedder, Matrix

# A save or a question waits no longer than this for a vector.
PATIENCE_SECONDS = 5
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
_share = (
    select(UNEMBEDDED)
    .where(UNEMBEDDED.c.passage_id % param("shares") == param("share"))
    .order_by(UNEMBEDDED.c.passage_id.desc())
    .limit(param("batch"))
)
_WAITING = Read(PASSAGE_TEXT.where(PASSAGES.c.id.in_(_share)), Passage)


class Vectors:
    def __init__(self, database: Database, embedder: Embedder) -> None:
        self._database = database
        self.embedder = embedder
        # None until the embedder has loaded, and for as long as the store uses another model.
        self.model: Model | None = None
        self._background: Matrix | None = None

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
        if (found := await self._try([glossary.spell_out(query)])) is None:
            return None
        vector: Matrix = found[0] if self._background is None else found[0] - self._background
        return vector

    async def similarities(self, text: str, others: Sequence[str]) -> list[float] | None:
        """The cosine between a text and each of the others."""
        found = await self._try([text, *others])
        return None if found is None else (found[1:] @ found[0]).tolist()

    async def _try(self, texts: Sequence[str]) -> Matrix | None:
        if self.model is None:
            return None
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                found = await self.embedder.embed(texts)
        except (UnavailableError, TimeoutError) as error:
            logger.warning("Going by words alone. %s", str(error) or "The embedder timed out.")
            return None
        return found if found.shape[1] == self.model.dimensions else None

    async def embed_new(self, session: Session) -> None:
        """Embeds what this transaction wrote. If that fails, `catch_up` does it later."""
        if not session.new_passages or self.model is None:
            return
        rows = await session.all(_BY_ID, ids=session.new_passages)
        if rows and (found := await self._try(_texts(rows))) is not None:
            await write(session, self.model, rows, found)

    async def catch_up(self, batch: int = 128, *, share: tuple[int, int] = (0, 1)) -> int:
        """Embeds one batch of what is waiting, and returns its size. Callers that run together take a share each."""
        if self.model is None or not self.model.active:
            return 0
        async with self._database.reading() as session:
            rows = await session.all(_WAITING, batch=batch, share=share[0], shares=share[1])
        return len(rows) if rows and await self.embed_rows(self.model, rows) else 0

    async def embed_rows(self, model: Model, rows: Sequence[Passage]) -> bool:
        found = await self.embedder.embed(_texts(rows))
        if found.shape[1] != model.dimensions:
            raise UnavailableError(
                f"{model.name} now gives {found.shape[1]} dimensions, not {model.dimensions}. "
                "Serve the new model under a name of its own, and run `teamlore reindex`."
            )
        async with self._database.transaction() as session:
            return await write(session, model, rows, found)


def _texts(rows: Sequence[Passage]) -> list[str]:
    return [glossary.spell_out(row.text) for row in rows]


async def models(session: Reader) -> list[Model]:
    """The active one first."""
    return await session.all(_MODELS)


_COUNT_WAITING = Read[int](select(count_of(UNEMBEDDED)))
_HOLD_MODEL = Write[bool](
    select(_model.active).where(_model.id == param("model_id")).with_for_update(read=True, key_share=True)
)
_given = given_arrays(VECTORS.c.passage_id, VECTORS.c.embedding)
_ADD_VECTORS = Write[None](
    insert(VECTORS)
    .from_select(
        list(VECTORS.c),
        select(
            PASSAGES.c.id, param("model_id", SmallInteger), PASSAGES.c.place_id, PASSAGES.c.is_item, _given.c.embedding
        )
        .where(PASSAGES.c.id == _given.c.passage_id)
        .with_for_update(read=True, key_share=True, of=PASSAGES, skip_locked=True),
    )
    .on_conflict_do_nothing()
)
_embedded = select(VECTORS.c.passage_id).where(VECTORS.c.passage_id == any_of("ids"), *equal(VECTORS, "model_id"))
_STOP_WAITING = Write[None](delete(UNEMBEDDED).where(UNEMBEDDED.c.passage_id.in_(_embedded)))


async def waiting(session: Reader) -> int:
    return await session.one(_COUNT_WAITING)


async def write(session: Session, model: Model, rows: Sequence[Passage], found: Matrix) -> bool:
    """False if the store has since left this model. A passage erased meanwhile gets no vector."""
    if (active := await session.returning_first(_HOLD_MODEL, model_id=model.id)) is None:
        return False
    ids = [row.id for row in rows]
    await session.run(_ADD_VECTORS, model_id=model.id, passage_id=ids, embedding=list(map(HalfVector, found)))
    if active:
        await session.run(_STOP_WAITING, ids=ids, model_id=model.id)
    return True
