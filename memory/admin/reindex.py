"""Fills in missing vectors, or moves the store to another model. Each batch commits, so it resumes where it stopped.

A move builds the new model's vectors beside the old ones, and switches when they are all there. The old ones
stay for servers that haven't been restarted yet, until the next run.
"""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace

from sqlalchemy import delete, select, update
from sqlalchemy.dialects.postgresql import insert

from memory.database.expressions import count_of, equal, has_row, param
from memory.database.statements import Read, Write
from memory.database.tables import EMBEDDING_MODELS, PASSAGES, UNEMBEDDED, VECTORS
from memory.index import hnsw, passages, vectors
from memory.index.vectors import PASSAGE_TEXT, Model, Passage
from memory.store import Store

_BATCH = 128
_AT_ONCE = 3
_IS_MISSING = ~has_row(VECTORS, VECTORS.c.passage_id == PASSAGES.c.id, *equal(VECTORS, "model_id"))
_COUNT_MISSING = Read[int](select(count_of(PASSAGES, _IS_MISSING)))
_NEXT_MISSING = Read(
    PASSAGE_TEXT.where(PASSAGES.c.id > param("after"), _IS_MISSING).order_by(PASSAGES.c.id).limit(_BATCH * _AT_ONCE),
    Passage,
)
_IS_THE_MODEL = EMBEDDING_MODELS.c.id == param("model_id")
_ACTIVATION = (
    # Writers hold their model's row while they write, so this waits for them and misses none of their passages.
    Write[None](select(EMBEDDING_MODELS.c.id).with_for_update()),
    Write[None](update(EMBEDDING_MODELS).where(EMBEDDING_MODELS.c.active, ~_IS_THE_MODEL).values(active=False)),
    Write[None](update(EMBEDDING_MODELS).where(_IS_THE_MODEL).values(active=True)),
    Write[None](
        insert(UNEMBEDDED)
        .from_select(
            ["passage_id"], select(PASSAGES.c.id).where(_IS_MISSING).with_for_update(read=True, key_share=True)
        )
        .on_conflict_do_nothing()
    ),
    Write[None](
        delete(UNEMBEDDED).where(
            UNEMBEDDED.c.passage_id.in_(select(VECTORS.c.passage_id).where(*equal(VECTORS, "model_id")))
        )
    ),
)
_DROP_MODEL = Write[None](delete(EMBEDDING_MODELS).where(_IS_THE_MODEL))
_DROP_VECTORS = Write[None](delete(VECTORS).where(*equal(VECTORS, "model_id")))


@dataclass(frozen=True)
class Outcome:
    embedded: int
    # The model that the store was moved from, if it was.
    moved_from: str | None
    dropped: list[str]


async def run(store: Store, progress: Callable[[int, int], None]) -> Outcome:
    """`progress` is told how many are done, of how many."""
    await store.vectors.embedder.load()
    model = await store.vectors.register()
    async with store.transaction(embed=False) as session:
        await passages.add_missing(session)
    async with store.reading() as session:
        before = await vectors.models(session)
        total = await session.one(_COUNT_MISSING, model_id=model.id)
    done = after = 0
    while True:
        async with store.reading() as session:
            rows = await session.all(_NEXT_MISSING, after=after, model_id=model.id)
        if not rows:
            break
        batches = [rows[start : start + _BATCH] for start in range(0, len(rows), _BATCH)]
        for failure in await asyncio.gather(
            *(store.vectors.embed_rows(model, one) for one in batches), return_exceptions=True
        ):
            if isinstance(failure, BaseException):
                raise failure
        done, after = done + len(rows), rows[-1].id
        progress(done, max(total, done))
    async with store.transaction() as session:
        for statement in _ACTIVATION:
            await session.run(statement, model_id=model.id)
    store.vectors.model = replace(model, active=True)
    while late := await store.embed_waiting():
        done += late
    unused = [other for other in before if not other.active and other != model]
    for other in unused:
        await _drop(store, other)
    await hnsw.build_missing(store.database)
    await store.analyse()
    return Outcome(done, None if model.active else before[0].name, [other.name for other in unused])


async def _drop(store: Store, model: Model) -> None:
    async with store.writing() as session:
        for part in hnsw.PARTS:
            await hnsw.drop(session, model.id, part)
    async with store.transaction() as session:
        await session.run(_DROP_MODEL, model_id=model.id)
        await session.run(_DROP_VECTORS, model_id=model.id)
