"""Brings a database to this release's schema."""

from pathlib import Path
from typing import Any

import asyncpg
from sqlalchemy import NullPool, column, func, select, table
from sqlalchemy.schema import CreateSchema

from memory.database import catalog
from memory.database.catalog import SCHEMA
from memory.database.connection import Database
from memory.database.session import Session
from memory.database.statements import Read, Write, utility
from memory.errors import SetupError

_MIGRATIONS = Path(__file__).with_name("migrations")
_REVISIONS = sorted(file.name.partition("_")[0] for file in (_MIGRATIONS / "versions").glob("[0-9]*.py"))
_REVISION = Read[str](select(table("alembic_version", column("version_num"), schema=SCHEMA)))
_LOCK_MIGRATIONS = Write[None](select(func.pg_advisory_xact_lock(0x7465616D6C6F7265)))
_CREATE_SCHEMA = Write[None](CreateSchema(SCHEMA))
_CREATE_PGVECTOR = utility("CREATE EXTENSION IF NOT EXISTS vector SCHEMA public")
_USE_BUILT_IN = "or set TEAMLORE_DATABASE_URL to nothing to use the built-in one."


async def prepare(database: Database, *, set_up: bool) -> None:
    """Checks the schema, and migrates it only if `set_up` allows that."""
    async with database.transaction() as session:
        revision = await _revision(session)
        if revision == _REVISIONS[-1]:
            return
        if revision is not None and revision not in _REVISIONS:
            raise SetupError("This database was written by a newer Teamlore. Upgrade this one to open it.")
        if not set_up:
            state = "is not set up for Teamlore" if revision is None else "is from an older Teamlore"
            raise SetupError(f"The database in DATABASE_URL {state}. Run `teamlore serve` once, {_USE_BUILT_IN}")
        await session.run(_LOCK_MIGRATIONS)
        await _create_schema(session)
        await _require_pgvector(session)
    await _upgrade(database)
    await database.reconnect()


async def _revision(session: Session) -> str | None:
    is_set_up = await session.one(catalog.HAS_TABLE, name=f"{SCHEMA}.alembic_version")
    return await session.first(_REVISION) if is_set_up else None


async def _create_schema(session: Session) -> None:
    if await session.one(catalog.HAS_SCHEMA):
        return
    try:
        await session.run(_CREATE_SCHEMA)
    except asyncpg.PostgresError as error:
        raise SetupError(
            f"The user in DATABASE_URL may not create a schema. As the database's owner, run "
            f"CREATE SCHEMA {SCHEMA} AUTHORIZATION that_user, {_USE_BUILT_IN}"
        ) from error


async def _require_pgvector(session: Session) -> None:
    try:
        # Azure refuses even IF NOT EXISTS to anyone but its admin.
        if await session.first(catalog.PGVECTOR_VERSION) is None:
            await session.run(_CREATE_PGVECTOR)
    except asyncpg.PostgresError as error:
        raise SetupError(
            f"The database has no pgvector. Run CREATE EXTENSION vector as its owner, {_USE_BUILT_IN}"
        ) from error
    if not await session.one(catalog.MAY_USE_SCHEMA, name=(home := await session.one(catalog.PGVECTOR_SCHEMA))):
        raise SetupError(
            f"The user in DATABASE_URL can't reach pgvector. Run GRANT USAGE ON SCHEMA {home} TO that_user."
        )
    version = await session.one(catalog.PGVECTOR_VERSION)
    if tuple(int(part) for part in version.split(".")[:2]) < (0, 8):
        raise SetupError(f"pgvector {version} is too old. Install 0.8 or later, then ALTER EXTENSION vector UPDATE.")


async def _upgrade(database: Database) -> None:
    # These are slow to import, and most starts have nothing to migrate.
    from alembic import command, config
    from sqlalchemy.ext.asyncio import create_async_engine

    def migrate(connection: Any) -> None:
        connection.execute(_LOCK_MIGRATIONS.clause)
        settings = config.Config(attributes={"connection": connection})
        settings.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
        command.upgrade(settings, "head")

    engine = create_async_engine("postgresql+asyncpg://", async_creator=database.connect, poolclass=NullPool)
    async with engine.begin() as connection:
        await connection.run_sync(migrate)
