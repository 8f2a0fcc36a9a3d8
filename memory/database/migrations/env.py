"""Alembic's entry point. `memory.database.schema` hands it a connection that holds the migration lock."""

from alembic import context

from memory.database.catalog import SCHEMA

context.configure(connection=context.config.attributes["connection"], version_table_schema=SCHEMA)
context.run_migrations()
