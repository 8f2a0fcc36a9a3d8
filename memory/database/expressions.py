"""Pieces of Core that many statements are built from."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from sqlalchemy import (
    ColumnElement,
    FromClause,
    Interval,
    ScalarSelect,
    Select,
    any_,
    bindparam,
    cast,
    column,
    exists,
    func,
    select,
    true,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from memory.database.tables import MOMENT

Condition = ColumnElement[bool]
Expression = ColumnElement[Any]
AnySelect = Select[*tuple[Any, ...]]
# When the transaction began.
NOW = func.now(type_=MOMENT)
# True. With it in a statement, the commit doesn't wait for the disk, so a crash may undo the whole transaction.
WITHOUT_FLUSH = select(func.set_config("synchronous_commit", "off", True)).scalar_subquery() == "off"


def param(name: str, type_: Any = None) -> Expression:
    """A value that is given when the statement runs. It needs a type only where PostgreSQL can't infer one."""
    return bindparam(name) if type_ is None else cast(bindparam(name), type_)


def params(*names: str) -> dict[str, Expression]:
    """For an insert or update that sets these columns from parameters of the same names."""
    return {name: param(name) for name in names}


def interval(name: str) -> Expression:
    return param(name, Interval)


def equal(table: FromClause, *names: str) -> list[Condition]:
    """Each of these columns equals the parameter of the same name."""
    return [table.c[name] == param(name) for name in names]


def any_of(name: str) -> Expression:
    return any_(param(name))


def any_of_opaque(name: str, element: Any) -> Expression:
    """`any_of`, out of the planner's sight. It then plans the statement once, and not for each call anew."""
    return any_(cast(select(param(name, ARRAY(element))).scalar_subquery(), ARRAY(element)))


def has_row(table: FromClause, *conditions: Condition) -> Condition:
    """EXISTS. Any other table that the conditions name is the enclosing statement's, however far out."""
    return exists().select_from(table).where(*conditions).correlate_except(table)


def has_row_by_index(table: FromClause, *conditions: Condition) -> Condition:
    """`has_row`, looked up for each row. The planner can't make a join of it, which may read the whole table."""
    return exists(select(true()).select_from(table).where(*conditions).correlate_except(table).offset(0))


def count_of(table: FromClause, *conditions: Condition) -> ScalarSelect[int]:
    return select(func.count()).select_from(table).where(*conditions).correlate_except(table).scalar_subquery()


def columns_for(row: Callable[..., object], table: FromClause) -> list[Expression]:
    """The table's columns that are named by a row type's fields, or by a function's parameters."""
    return [table.c[name] for name in inspect.signature(row).parameters]


def given_arrays(*like: Expression, numbered: str | None = None) -> FromClause:
    """Rows with these columns, from one array parameter for each."""
    names = [str(one.key) for one in like]
    arrays = func.unnest(*(param(name, ARRAY(one.type)) for name, one in zip(names, like, strict=True)))
    return arrays.table_valued(*names, with_ordinality=numbered).render_derived("given")


def given_few(*like: Expression) -> FromClause:
    """`given_arrays`, out of the planner's sight. For short arrays, planning each time would cost more than running."""
    names = [str(one.key) for one in like]
    arrays = (select(param(name, ARRAY(one.type))).scalar_subquery() for name, one in zip(names, like, strict=True))
    return func.unnest(*arrays).table_valued(*names).render_derived("given")


def as_arrays(rows: Sequence[object], names: Iterable[str]) -> dict[str, list[Any]]:
    """The parameters for `given_arrays` or `given_few`, from these attributes of the rows."""
    return {name: [getattr(row, name) for row in rows] for name in names}


def given_records(name: str, *like: Expression) -> FromClause:
    """Rows with these columns, from one parameter that holds a list of dicts."""
    records = func.jsonb_to_recordset(param(name, JSONB))
    typed = (column(str(one.key), one.type) for one in like)
    return records.table_valued(*typed).render_derived("given", with_types=True)


def has_word(text: Expression, word: Expression) -> Condition:
    """Between spaces, in any case."""
    return func.strpos(func.concat(" ", func.lower(text), " "), func.concat(" ", func.lower(word), " ")) > 0
