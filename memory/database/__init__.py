"""PostgreSQL: the tables, statements, connections, migrations and the built-in server."""
