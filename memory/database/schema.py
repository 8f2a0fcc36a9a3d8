"""Brings a database to this release's schema."""

from pathlib import Path
from typing import Any

import asyncpg

from memory.database.connection import SCHEMA, Database
from memory.database.session import Session
from memory.errors import SetupError

_MIGRATIONS = Path(__file__).with_name("migrations")
_REVISIONS = sorted(file.name.partition("_")[0] for file in (_MIGRATIONS / "versions").glob("[0-9]*.py"))
_MIGRATION_LOCK = 0x7465616D6C6F7265
_USE_BUILT_IN = "or set TEAMLORE_DATABASE_URL to nothing to use the built-in one."


async def prepare(database: Database, *, set_up: bool) -> None:
    """Checks the schema, and migrates it only if `set_up` allows that."""
    async with database.session(transaction=True) as session:
        revision = await _revision(session)
        if revision == _REVISIONS[-1]:
            return
        if revision is not None and revision not in _REVISIONS:
            raise SetupError("This database was written by a newer Teamlore. Upgrade this one to open it.")
        if not set_up:
            state = "is not set up for Teamlore" if revision is None else "is from an older Teamlore"
            raise SetupError(f"The database in DATABASE_URL {state}. Run `teamlore serve` once, {_USE_BUILT_IN}")
        await session.run("SELECT pg_advisory_xact_lock(:key)", key=_MIGRATION_LOCK)
        await _create_schema(session)
        await _require_pgvector(session)
    await _upgrade(database)
    await database.reconnect()


async def _revision(session: Session) -> str | None:
    if await session.value(f"SELECT to_regclass('{SCHEMA}.alembic_version')") is None:
        return None
    revision: str | None = await session.value(f"SELECT version_num FROM {SCHEMA}.alembic_version")
    return revision


async def _create_schema(session: Session) -> None:
    if await session.value("SELECT count(*) FROM pg_namespace WHERE nspname = :name", name=SCHEMA):
        return
    try:
        await session.run(f"CREATE SCHEMA {SCHEMA}")
    except asyncpg.PostgresError as error:
        raise SetupError(
            f"The user in DATABASE_URL may not create a schema. As the database's owner, run "
            f"CREATE SCHEMA {SCHEMA} AUTHORIZATION that_user, {_USE_BUILT_IN}"
        ) from error


async def _require_pgvector(session: Session) -> None:
    try:
        await session.run("CREATE EXTENSION IF NOT EXISTS vector SCHEMA public")
    except asyncpg.PostgresError as error:
        raise SetupError(
            f"The database has no pgvector. Run CREATE EXTENSION vector as its owner, {_USE_BUILT_IN}"
        ) from error
    version = await session.value("SELECT extversion FROM pg_extension WHERE extname = 'vector'")
    if tuple(int(part) for part in version.split(".")[:2]) < (0, 8):
        raise SetupError(f"pgvector {version} is too old. Install 0.8 or later, then ALTER EXTENSION vector UPDATE.")


async def _upgrade(database: Database) -> None:
    # These are slow to import, and most starts have nothing to migrate.
    from alembic import command, config
    from sqlalchemy import NullPool
    from sqlalchemy.ext.asyncio import create_async_engine

    def migrate(connection: Any) -> None:
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
        settings = config.Config(attributes={"connection": connection})
        settings.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
        command.upgrade(settings, "head")

    engine = create_async_engine("postgresql+asyncpg://", async_creator=database.connect, poolclass=NullPool)
    async with engine.begin() as connection:
        await connection.run_sync(migrate)
