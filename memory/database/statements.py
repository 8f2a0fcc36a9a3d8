"""Statements are built once in SQLAlchemy Core, compiled on first use, and then run straight on asyncpg.

Building and running one through SQLAlchemy on every call would take five times the CPU.
"""

import functools
import re
from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar

from sqlalchemy import DDL, BindParameter, ClauseElement
from sqlalchemy.dialects.postgresql.base import PGCompiler, PGDialect

Row = TypeVar("Row")
_PARAMETER = re.compile(r"(?<![:\w]):([a-z_]\w*)")
_WRITES = re.compile(r"\b(?:INSERT|UPDATE|DELETE|CREATE|DROP|ALTER|LOCK|FOR (?:KEY )?SHARE|setval|pg_\w*advisory\w*)\b")


class _Compiler(PGCompiler):
    def visit_bindparam(self, bindparam: BindParameter[Any], *arguments: Any, **options: Any) -> str:
        """Constants go into the text, where the planner can match them to a partial index."""
        options["literal_binds"] = not bindparam.required
        render: Callable[..., str] = super().visit_bindparam
        return render(bindparam, *arguments, **options)


class _Dialect(PGDialect):
    statement_compiler = _Compiler
    default_paramstyle = "named"


_DIALECT = functools.cache(_Dialect)


def as_sql(clause: ClauseElement) -> str:
    """The clause as text, with each parameter written `:name`."""
    return str(clause.compile(dialect=_DIALECT()))


def _plain(*columns: Any) -> Any:
    return columns[0] if len(columns) == 1 else columns


class Statement(Generic[Row]):
    """`row` is called with each row's columns. Without it, a row is its one value, or a tuple of several."""

    def __init__(self, clause: ClauseElement, row: Callable[..., Row] = _plain) -> None:
        self.clause = clause
        self.row = row

    @functools.cached_property
    def compiled(self) -> tuple[str, tuple[str, ...]]:
        """The SQL, and the names of its parameters in order."""
        sql = as_sql(self.clause)
        self._check(sql)
        names = tuple(dict.fromkeys(_PARAMETER.findall(sql)))
        return _PARAMETER.sub(lambda found: f"${names.index(found[1]) + 1}", sql), names

    def _check(self, sql: str) -> None:
        return

    def bound(self, values: Mapping[str, object]) -> tuple[Any, ...]:
        sql, names = self.compiled
        return (sql, *[values[name] for name in names])


class Read(Statement[Row]):
    """A statement that changes nothing and locks nothing."""

    def _check(self, sql: str) -> None:
        if found := _WRITES.search(sql):
            raise TypeError(f"A Read holds {found[0]}. Make it a Write.")


class Write(Statement[Row]):
    """A statement that changes or locks something."""


def utility(command: str) -> Write[None]:
    """A command that is no query, such as ANALYZE, and that Core has no construct for."""
    ddl: Callable[[str], DDL] = DDL
    return Write[None](ddl(command))
