import importlib
import inspect
import pkgutil
import typing
from datetime import date, datetime, timedelta
from uuid import UUID

import pytest
from sqlalchemy import delete, func, select
from sqlalchemy.schema import ExecutableDDLElement

import memory
from memory.access import places
from memory.database.statements import Read, Statement, Write
from memory.database.tables import PLACES
from memory.values.records import Ref

_TYPES = {
    "text": str,
    "varchar": str,
    "bool": bool,
    "timestamptz": datetime,
    "date": date,
    "uuid": UUID,
    "float8": float,
    "interval": timedelta,
}
_TYPES |= dict.fromkeys(("int2", "int4", "int8"), int)


def declared_statements():
    for found in pkgutil.walk_packages(memory.__path__, "memory."):
        if not found.name.endswith((".env", ".bert_graph")):
            values = [
                (name, getattr(one, "statement", one))
                for name, one in vars(importlib.import_module(found.name)).items()
            ]
            yield from ((f"{found.name}.{name}", one) for name, one in values if isinstance(one, Statement))


def promised_columns(statement):
    """Each column's name, if the row type gives it one, and its annotation."""
    if (plain := getattr(statement, "__orig_class__", None)) is None:
        hints = typing.get_type_hints(statement.row)
        return [(name, hints[name]) for name in inspect.signature(statement.row).parameters]
    (row,) = typing.get_args(plain)
    return [(None, one) for one in (typing.get_args(row) if typing.get_origin(row) is tuple else [row])]


def admits(annotation, postgres_type):
    if typing.get_origin(annotation) in (list, dict):
        return postgres_type.endswith("[]") or postgres_type == "jsonb"
    if options := typing.get_args(annotation):
        return any(admits(type(one) if isinstance(one, str) else one, postgres_type) for one in options)
    return _TYPES.get(postgres_type) is annotation


async def test_every_statement_returns_the_columns_that_its_row_type_promises(store):
    connection, checked = await store.database.connect(), 0
    try:
        for name, statement in declared_statements():
            if isinstance(statement.clause, ExecutableDDLElement):
                continue
            columns = (await connection.prepare(statement.compiled[0])).get_attributes()
            if (promised := promised_columns(statement)) == [(None, type(None))]:
                continue
            for column, (field, annotation) in zip(columns, promised, strict=True):
                assert field in (None, column.name), name
                assert admits(annotation, column.type.name), (name, column)
            checked += 1
    finally:
        await connection.close()
    assert checked > 80


async def test_a_reading_session_cannot_write(store):
    async with store.reading() as session:
        with pytest.raises(AttributeError):
            await places.ensure(session, Ref("slack", "T1", "C1"))
        with pytest.raises(TypeError, match="can't be run as a read"):
            await session.all(Write[int](delete(PLACES).returning(PLACES.c.id)))
        assert await session.one(Read[int](select(func.count()).select_from(PLACES))) == 1


@pytest.mark.parametrize(
    "clause",
    [
        delete(PLACES),
        select(delete(PLACES).returning(PLACES.c.id).cte()),
        select(PLACES).with_for_update(read=True),
        select(func.pg_advisory_xact_lock(1)),
    ],
)
async def test_a_statement_that_writes_or_locks_cannot_pass_as_a_read(store, clause):
    async with store.reading() as session:
        with pytest.raises(TypeError, match="Make it a Write"):
            await session.all(Read(clause))
