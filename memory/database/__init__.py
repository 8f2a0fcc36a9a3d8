"""PostgreSQL: connections, the schema and the built-in server."""

from memory.database.connection import Database, Row, Session

__all__ = ["Database", "Row", "Session"]
