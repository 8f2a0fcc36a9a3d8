"""`Filters` as conditions. A statement that takes filters is compiled once for each combination of them."""

import functools
from collections.abc import Callable
from typing import TypeVar

from sqlalchemy import FromClause, and_, func, select, true

from memory.database.expressions import Condition, has_word, param
from memory.database.statements import as_sql
from memory.database.tables import ENTRIES, PEOPLE
from memory.values.filters import Filters
from memory.values.records import ORGANISATION_ID

Built = TypeVar("Built")


def belongs_to(entries: FromClause, place: str) -> Condition:
    """True for what is in the place that this parameter names, or was published from it."""
    is_published = (entries.c.source_place_id == param(place)) & (entries.c.place_id == ORGANISATION_ID)
    return (entries.c.place_id == param(place)) | is_published


def _matching(entries: FromClause, names: tuple[str, ...]) -> Condition:
    entry, named = entries.c, PEOPLE.alias("named")
    who = func.ltrim(param("f_author"), "@")
    names_of = func.concat(named.c.name, " \n ", func.array_to_string(named.c.handles, " \n "))
    conditions = {
        "f_context_type": entry.context_type == param("f_context_type"),
        "f_feature_name": func.lower(entry.feature_name) == func.lower(param("f_feature_name")),
        "f_place_id": belongs_to(entries, "f_place_id"),
        "f_author": entry.author_id.in_(
            select(named.c.id).where((named.c.external_id == who) | (has_word(names_of, who) & (who != "")))
        ),
        "f_since": entry.said_at >= param("f_since"),
        "f_until": entry.said_at < param("f_until"),
        "f_importance": entry.importance >= param("f_importance"),
    }
    return and_(true(), *(conditions[name] for name in names))


def per_filters(build: Callable[[Condition], Built], entries: FromClause = ENTRIES) -> Callable[[Filters], Built]:
    """`build` is given the filters as a condition. Their values are passed later, as `Filters.bindings`."""
    built = functools.cache(lambda names: build(_matching(entries, names)))
    return lambda filters: built(tuple(filters.bindings))


# For hand-written search, as a condition on `entries e`.
as_text = per_filters(lambda matches: f"({as_sql(matches)})", ENTRIES.alias("e"))
