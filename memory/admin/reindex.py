"""Fills in missing vectors, or moves the store to another model. Each batch commits, so it resumes where it stopped.

A move builds the new model's vectors beside the old ones, and switches when they are all there. The old ones
stay for servers that haven't been restarted yet, until the next run.
"""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace

from memory.database import Session
from memory.index import hnsw, passages, vectors
from memory.index.vectors import PASSAGE_TEXT, Model
from memory.store import Store

_BATCH = 128
_AT_ONCE = 3
_MISSING = "NOT EXISTS (SELECT FROM vectors WHERE passage_id = p.id AND model_id = :model)"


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
        total = await session.value(f"SELECT count(*) FROM passages p WHERE {_MISSING}", model=model.id)
    done = after = 0
    while True:
        async with store.reading() as session:
            rows = await session.rows(
                f"{PASSAGE_TEXT} WHERE p.id > :after AND {_MISSING} ORDER BY p.id LIMIT :limit",
                after=after,
                model=model.id,
                limit=_BATCH * _AT_ONCE,
            )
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
        await _activate(session, model)
    store.vectors.model = replace(model, active=True)
    while late := await store.embed_waiting():
        done += late
    unused = [other for other in before if not other.active and other != model]
    for other in unused:
        await _drop(store, other)
    await hnsw.build_missing(store.database)
    await store.analyse()
    return Outcome(done, None if model.active else before[0].name, [other.name for other in unused])


async def _activate(session: Session, model: Model) -> None:
    # Writers hold their model's row while they write, so this waits for them and misses none of their passages.
    await session.run("SELECT FROM embedding_models FOR UPDATE")
    await session.run("UPDATE embedding_models SET active = false WHERE active AND id <> :model", model=model.id)
    await session.run("UPDATE embedding_models SET active = true WHERE id = :model", model=model.id)
    await session.run(
        f"INSERT INTO unembedded SELECT id FROM passages p WHERE {_MISSING} FOR KEY SHARE ON CONFLICT DO NOTHING",
        model=model.id,
    )
    await session.run(
        "DELETE FROM unembedded WHERE passage_id IN (SELECT passage_id FROM vectors WHERE model_id = :model)",
        model=model.id,
    )


async def _drop(store: Store, model: Model) -> None:
    async with store.reading() as session:
        for tier in hnsw.TIERS:
            await session.run(f"DROP INDEX CONCURRENTLY IF EXISTS {hnsw.name(model.id, tier)}")
    async with store.transaction() as session:
        await session.run("DELETE FROM embedding_models WHERE id = :model", model=model.id)
        await session.run("DELETE FROM vectors WHERE model_id = :model", model=model.id)
