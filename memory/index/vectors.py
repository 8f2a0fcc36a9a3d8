"""Passages' vectors. The database records which model made them, and a process with another writes none."""

import asyncio
import logging
import struct
from collections.abc import Sequence
from dataclasses import dataclass

from memory.database import Database, Row, Session
from memory.errors import UnavailableError
from memory.index import background, glossary, hnsw
from memory.index.embedders import Embedder, LocalEmbedder, Matrix

# A save or a question waits no longer than this for a vector.
PATIENCE_SECONDS = 5
_MODEL_LOCK = 0x7465616D766563
PASSAGE_TEXT = """SELECT p.id, substr(e.text, p.start + 1, p.stop - p.start) AS text
           FROM passages p JOIN entries e ON e.id = p.entry_id"""
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Model:
    id: int
    name: str
    dimensions: int
    active: bool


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
        async with self._database.session(transaction=False) as session:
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
        async with self._database.session(transaction=True) as session:
            await session.run("SELECT pg_advisory_xact_lock(:key)", key=_MODEL_LOCK)
            model_id = await session.value(
                """INSERT INTO embedding_models (name, dimensions, active)
                   SELECT :name, :dimensions, NOT EXISTS (SELECT FROM embedding_models)
                   WHERE NOT EXISTS (SELECT FROM embedding_models WHERE name = :name) RETURNING id""",
                name=self.embedder.name,
                dimensions=dimensions,
            )
            for tier in hnsw.TIERS if model_id is not None else ():
                await hnsw.create(session, model_id, dimensions, tier)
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
        rows = await session.rows(f"{PASSAGE_TEXT} WHERE p.id = ANY(:ids)", ids=session.new_passages)
        if rows and (found := await self._try(_texts(rows))) is not None:
            await write(session, self.model, rows, found)

    async def catch_up(self, batch: int = 128, *, share: tuple[int, int] = (0, 1)) -> int:
        """Embeds one batch of what is waiting, and returns its size. Callers that run together take a share each."""
        if self.model is None or not self.model.active:
            return 0
        async with self._database.session(transaction=False) as session:
            rows = await session.rows(
                f"""{PASSAGE_TEXT} WHERE p.id IN (SELECT passage_id FROM unembedded WHERE passage_id % :shares = :share
                                           ORDER BY passage_id DESC LIMIT :batch)""",
                batch=batch,
                share=share[0],
                shares=share[1],
            )
        return len(rows) if rows and await self.embed_rows(self.model, rows) else 0

    async def embed_rows(self, model: Model, rows: Sequence[Row]) -> bool:
        found = await self.embedder.embed(_texts(rows))
        if found.shape[1] != model.dimensions:
            raise UnavailableError(
                f"{model.name} now gives {found.shape[1]} dimensions, not {model.dimensions}. "
                "Serve the new model under a name of its own, and run `teamlore reindex`."
            )
        async with self._database.session(transaction=True) as session:
            return await write(session, model, rows, found)


def packed(vector: Matrix) -> bytes:
    """As a halfvec goes over the wire: its size, two unused bytes, and 16-bit floats."""
    return struct.pack(">HH", len(vector), 0) + vector.astype(">f2").tobytes()


def _texts(rows: Sequence[Row]) -> list[str]:
    return [glossary.spell_out(row.text) for row in rows]


async def models(session: Session) -> list[Model]:
    """The active one first."""
    rows = await session.rows("SELECT id, name, dimensions, active FROM embedding_models ORDER BY NOT active, id")
    return [Model(*row) for row in rows]


async def waiting(session: Session) -> int:
    count: int = await session.value("SELECT count(*) FROM unembedded")
    return count


async def write(session: Session, model: Model, rows: Sequence[Row], found: Matrix) -> bool:
    """False if the store has since left this model. A passage erased meanwhile gets no vector."""
    active = await session.value("SELECT active FROM embedding_models WHERE id = :id FOR KEY SHARE", id=model.id)
    if active is None:
        return False
    ids = [row.id for row in rows]
    await session.run(
        """INSERT INTO vectors SELECT p.id, :model, p.place_id, p.is_item, given.vector
           FROM unnest(CAST(:ids AS bigint[]), CAST(:vectors AS halfvec[])) given(id, vector) JOIN passages p USING (id)
           FOR KEY SHARE OF p SKIP LOCKED ON CONFLICT DO NOTHING""",
        model=model.id,
        ids=ids,
        vectors=list(map(packed, found)),
    )
    if active:
        await session.run(
            """DELETE FROM unembedded WHERE passage_id IN
               (SELECT passage_id FROM vectors WHERE passage_id = ANY(:ids) AND model_id = :model)""",
            ids=ids,
            model=model.id,
        )
    return True
