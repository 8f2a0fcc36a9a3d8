import asyncpg
from sqlalchemy.schema import CreateIndex, CreateTable

from memory.database.statements import as_sql
from memory.database.tables import METADATA
from tests.support import sql

_OURS = "relnamespace = 'teamlore'::regnamespace AND relname NOT LIKE 'alembic%'"
_CATALOG = {
    "columns": f"""SELECT relname, attname, format_type(atttypid, atttypmod), attnotnull, attidentity,
                          pg_get_expr(adbin, adrelid)
                   FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
                   LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
                   WHERE {_OURS} AND relkind = 'r' AND attnum > 0 AND NOT attisdropped""",
    "constraints": f"""SELECT relname, conname, pg_get_constraintdef(k.oid)
                       FROM pg_constraint k JOIN pg_class c ON c.oid = conrelid WHERE {_OURS} AND contype <> 'n'""",
    "indexes": f"SELECT pg_get_indexdef(oid) FROM pg_class WHERE {_OURS} AND relkind = 'i'",
}


async def test_the_migrations_produce_the_declared_tables(new_database):
    migrated, declared = await new_database(), await new_database("template0")
    connection = await asyncpg.connect(declared, server_settings={"search_path": "teamlore, public"})
    await connection.execute("CREATE SCHEMA teamlore; CREATE EXTENSION vector SCHEMA public")
    for table in METADATA.sorted_tables:
        for creation in (CreateTable(table), *map(CreateIndex, table.indexes)):
            await connection.execute(as_sql(creation))
    await connection.close()

    for what, query in _CATALOG.items():
        # Vector indexes belong to an embedding model, not to a migration.
        found = [{row for row in await sql(url, query) if "hnsw" not in row[0]} for url in (migrated, declared)]
        assert found[0] == found[1] != set(), what
