"""The vector indexes. Search is right without them, only slower."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pgvector.sqlalchemy import HALFVEC
from sqlalchemy import Index, MetaData, Text, cast, func, select
from sqlalchemy.schema import CreateIndex, DropIndex

from memory.database import catalog
from memory.database.connection import Database
from memory.database.expressions import param
from memory.database.session import Reader, Session
from memory.database.statements import Read, Write
from memory.database.tables import EMBEDDING_MODELS, VECTORS

# pgvector can't index more. Beyond it, search is exact.
LARGEST_INDEXED = 4000
# Each tier has an index of its own, so that a large one can't crowd another out.
PARTS = ("items", "documents", "messages")
# Up to here, building the index again costs seconds.
_FEW = 5000

_TRY_LOCK = Write[bool](select(func.pg_try_advisory_lock(0x7465616D686E7377)))
_ACTIVE = Read[tuple[int, int]](
    select(EMBEDDING_MODELS.c.id, EMBEDDING_MODELS.c.dimensions).where(EMBEDDING_MODELS.c.active)
)
_IS_VALID = Read[bool](select(catalog.has_valid_index(param("name", Text))))
_some = select(VECTORS.c.passage_id).where(~VECTORS.c.is_item).limit(_FEW).subquery()
_ARE_FEW = Read[bool](select(func.count() < _FEW).select_from(_some))


def _name(model_id: int, part: str) -> str:
    return f"vectors_{model_id}_{part}"


async def create(session: Session, model_id: int, dimensions: int, part: str, *, concurrently: bool = False) -> None:
    if dimensions > LARGEST_INDEXED:
        return
    # On a copy, as declaring an index adds it to its table.
    vector = VECTORS.to_metadata(MetaData()).c
    tiers = {
        "items": vector.is_item,
        "documents": vector.is_document,
        "messages": ~vector.is_item & ~vector.is_document,
    }
    index = Index(
        _name(model_id, part),
        cast(vector.embedding, HALFVEC(dimensions)).label("sized"),
        postgresql_using="hnsw",
        postgresql_ops={"sized": "halfvec_ip_ops"},
        postgresql_where=(vector.model_id == model_id) & tiers[part],
        postgresql_concurrently=concurrently,
    )
    await session.run(Write[None](CreateIndex(index)))


async def drop(session: Session, model_id: int, part: str) -> None:
    await session.run(
        Write[None](DropIndex(Index(_name(model_id, part), postgresql_concurrently=True), if_exists=True))
    )


@asynccontextmanager
async def _turn(database: Database) -> AsyncIterator[Session | None]:
    """None if another process is working on the indexes. The lock goes with the connection, if that dies."""
    connection = await database.connect()
    try:
        session = Session(connection)
        yield session if await session.returning_first(_TRY_LOCK) else None
    finally:
        connection.terminate()


async def _missing(session: Reader) -> list[tuple[int, int, str]]:
    return [
        (model_id, dimensions, part)
        for model_id, dimensions in await session.all(_ACTIVE)
        for part in PARTS
        if dimensions <= LARGEST_INDEXED and not await session.one(_IS_VALID, name=_name(model_id, part))
    ]


async def _build(session: Session) -> None:
    for model_id, dimensions, part in await _missing(session):
        await drop(session, model_id, part)
        await create(session, model_id, dimensions, part, concurrently=True)


async def build_missing(database: Database) -> None:
    """As an import that was interrupted leaves one."""
    async with database.reading() as pooled:
        if not await _missing(pooled):
            return
    async with _turn(database) as session:
        if session is not None:
            await _build(session)


@asynccontextmanager
async def built_afterwards(database: Database, part: str = "messages") -> AsyncIterator[None]:
    """For a large write to a small store. Building an index takes a third of the time that growing it does."""
    async with _turn(database) as session:
        if session is not None and await session.one(_ARE_FEW):
            for model_id, _ in await session.all(_ACTIVE):
                await drop(session, model_id, part)
        yield
        if session is not None:
            await _build(session)
