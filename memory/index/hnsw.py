"""The vector indexes. Search is right without them, only slower."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from memory.database import Database, Session

# pgvector can't index more. Beyond it, search is exact.
LARGEST_INDEXED = 4000
# Items get an index of their own, so that a large archive can't crowd them out.
TIERS = {"items": "is_item", "messages": "NOT is_item"}
# Up to here, building the index again costs seconds.
_FEW = 5000
_LOCK = 0x7465616D686E7377


def name(model_id: int, tier: str) -> str:
    return f"vectors_{model_id}_{tier}"


async def create(session: Session, model_id: int, dimensions: int, tier: str, *, concurrently: bool = False) -> None:
    if dimensions <= LARGEST_INDEXED:
        await session.run(
            f"""CREATE INDEX {"CONCURRENTLY" * concurrently} {name(model_id, tier)} ON vectors
                USING hnsw ((CAST(embedding AS halfvec({dimensions}))) halfvec_ip_ops)
                WHERE model_id = {model_id} AND {TIERS[tier]}"""
        )


@asynccontextmanager
async def _turn(database: Database) -> AsyncIterator[Session | None]:
    """None if another process is working on the indexes. The lock goes with the connection, if that dies."""
    connection = await database.connect()
    try:
        session = Session(connection)
        yield session if await session.value("SELECT pg_try_advisory_lock(:key)", key=_LOCK) else None
    finally:
        connection.terminate()


async def _missing(session: Session) -> list[tuple[int, int, str]]:
    rows = await session.rows(
        f"""SELECT id, dimensions, tier FROM embedding_models, unnest(CAST(:tiers AS text[])) tier
            WHERE active AND dimensions <= {LARGEST_INDEXED} AND NOT EXISTS (
                SELECT FROM pg_index WHERE indisvalid AND indexrelid = to_regclass('vectors_' || id || '_' || tier))""",
        tiers=list(TIERS),
    )
    return [tuple(row) for row in rows]


async def _build(session: Session) -> None:
    for model_id, dimensions, tier in await _missing(session):
        await session.run(f"DROP INDEX CONCURRENTLY IF EXISTS {name(model_id, tier)}")
        await create(session, model_id, dimensions, tier, concurrently=True)


async def build_missing(database: Database) -> None:
    """As an import that was interrupted leaves one."""
    async with database.session(transaction=False) as pooled:
        if not await _missing(pooled):
            return
    async with _turn(database) as session:
        if session is not None:
            await _build(session)


@asynccontextmanager
async def built_afterwards(database: Database) -> AsyncIterator[None]:
    """For a large write to a small archive. Building an index takes a third of the time that growing it does."""
    async with _turn(database) as session:
        few = f"SELECT count(*) < {_FEW} FROM (SELECT FROM vectors WHERE NOT is_item LIMIT {_FEW}) counted"
        if session is not None and await session.value(few):
            for model_id in await session.column("SELECT id FROM embedding_models WHERE active"):
                await session.run(f"DROP INDEX CONCURRENTLY IF EXISTS {name(model_id, 'messages')}")
        yield
        if session is not None:
            await _build(session)
