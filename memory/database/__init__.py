"""PostgreSQL: connections, the schema and the built-in server."""

from memory.database.connection import Database
from memory.database.session import Row, Session

__all__ = ["Database", "Row", "Session"]
