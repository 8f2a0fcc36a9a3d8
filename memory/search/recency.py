"""Puts a later word on a matter ahead of an earlier one. It only reorders: nothing is hidden on a guess."""

from dataclasses import replace
from datetime import timedelta

from memory.search.query import Query
from memory.search.ranking import Scored
from memory.values.entries import Hit, Item

# Only the first few are read as the answer.
_LEADING = 3
# Within one conversation, a later message goes on from an earlier one more often than it corrects it.
_APART = timedelta(hours=1)
# How nearly as well the later one must match, and how much of the earlier one's query words it must hold.
# People mostly correct themselves. And items are written to stand alone, so two on one subject often both hold.
_OWN_MESSAGE, _OTHERWISE = (0.45, 0.25), (0.75, 0.75)


def _updates(later: Scored, earlier: Scored, query: Query) -> bool:
    new, old = later.candidate, earlier.candidate
    if new.is_document or old.is_document:
        return False
    if new.is_item != old.is_item or new.from_bot or new.said_at - old.said_at < _APART:
        return False
    if not new.is_item and new.thread == old.thread and new.author_id != old.author_id:
        return False
    nearly, shared = _OWN_MESSAGE if new.author_id == old.author_id and not new.is_item else _OTHERWISE
    in_common = query.weight_of(later.passage.terms & earlier.passage.terms)
    same_matter = in_common > 0 and in_common >= shared * query.weight_of(earlier.passage.terms)
    return same_matter and later.passage.loose >= nearly * earlier.passage.loose


def later_word_first(hits: list[Hit], scored: list[Scored], query: Query) -> list[Hit]:
    """Each leading hit gives its place and its score to the best one that updates it."""
    order, hits = list(range(len(hits))), list(hits)
    for earlier in range(min(_LEADING, len(hits))):
        place = order.index(earlier)
        later = next((other for other in order[place + 1 :] if _updates(scored[other], scored[earlier], query)), None)
        if later is not None:
            old = hits[earlier]
            hits[later] = replace(hits[later], score=old.score, close=old.close)
            order.remove(later)
            order.insert(place, later)
    return [hits[number] for number in order]


def expired_last(hits: list[Hit]) -> list[Hit]:
    """What has run out follows every current item and every close match, with a score that says so."""
    expired = [hit for hit in hits if isinstance(hit.entry, Item) and hit.entry.expired]
    current = [hit for hit in hits if hit not in expired] if expired else []
    last = max((n for n, hit in enumerate(current, 1) if hit.close or isinstance(hit.entry, Item)), default=0)
    if not last:
        return hits
    lowered = [replace(hit, score=min(hit.score, current[last - 1].score)) for hit in expired]
    return [*current[:last], *lowered, *current[last:]]
