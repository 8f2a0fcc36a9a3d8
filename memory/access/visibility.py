"""The conditions that apply an audience inside a query. Their parameters are `Audience.bindings`."""

from sqlalchemy import FromClause, Integer, Text, and_, func, or_

from memory.database.expressions import Condition, Expression, any_of_opaque, has_row, has_row_by_index
from memory.database.tables import ENTRIES, LINKS, ORIGINS, PLACES, VERSIONS

_PLACES, _CIRCLES = any_of_opaque("a_places", Integer), any_of_opaque("a_circles", Text)
_HIDING = ("replaces", "publishes", "absorbs")
_seen, _origin, _link = PLACES.alias("seen"), ORIGINS.alias("origin"), LINKS.alias("hiding")
_made_from, _newer = ENTRIES.alias("made_from"), ENTRIES.alias("newer")
_copied, _published, _original = VERSIONS.alias("copied"), VERSIONS.alias("published"), ENTRIES.alias("original")


def sees(places: FromClause) -> Condition:
    """True for a place that the audience may see."""
    place = places.c
    is_open = and_(
        ~place.removed, place.open_to.is_not(None), (place.open_to == _CIRCLES) | (place.platform == _CIRCLES)
    )
    return or_(place.id == _PLACES, is_open)


_SEES = sees(_seen)


def sees_id(place_id: Expression) -> Condition:
    return has_row(_seen, _seen.c.id == place_id, _SEES)


def usable(entries: FromClause, version_id: Expression | None = None) -> Condition:
    """True for an entry whose place, and all that it was made from, the audience may use."""
    # An answer has hundreds of origins, so the planner expects as many of a message, which mostly has none.
    has_barred_origin = has_row_by_index(
        _origin.outerjoin(_made_from, _made_from.c.id == _origin.c.item_id),
        _origin.c.entry_id == entries.c.id,
        _origin.c.version_id.is_not_distinct_from(entries.c.version_id if version_id is None else version_id),
        _made_from.c.forgotten_at.is_not(None) | ~sees_id(_origin.c.place_id),
    )
    return sees_id(entries.c.place_id) & ~has_barred_origin


# A copy stands in for its original only until something else is written at its address.
_IS_STILL_THAT_COPY = has_row(
    _copied,
    _copied.c.id == _newer.c.version_id,
    func.coalesce(_copied.c.corrects, _copied.c.id) == _link.c.new_version_id,
)


def current(entries: FromClause) -> Condition:
    """True for an entry that is usable, not forgotten, and not replaced by an item that this audience can see."""
    is_replaced = has_row_by_index(
        _link.join(_newer, _newer.c.id == _link.c.new_id),
        _link.c.old_version_id == entries.c.version_id,
        _link.c.relation.in_(_HIDING),
        _newer.c.forgotten_at.is_(None),
        (_link.c.relation != "publishes") | _IS_STILL_THAT_COPY,
        usable(_newer),
    )
    return and_(entries.c.forgotten_at.is_(None), usable(entries), ~is_replaced)


IS_USABLE, IS_CURRENT = usable(ENTRIES), current(ENTRIES)
# True for a version of an entry that is a withdrawn copy, unless the audience may see its original.
IS_WITHDRAWN = has_row(
    _published.join(_original, _original.c.id == _published.c.item_id),
    _published.c.id == VERSIONS.c.copy_of,
    ENTRIES.c.forgotten_at.is_not(None) | _original.c.forgotten_at.is_not(None),
    ~sees_id(_original.c.place_id),
)
