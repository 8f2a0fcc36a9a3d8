"""What lies behind an item, and what came after it. A link counts only for those who can see both ends."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from sqlalchemy import select, true

from memory.content import read, rows
from memory.content.links import Relation
from memory.database.expressions import any_of, columns_for, equal, given_arrays
from memory.database.session import Reader
from memory.database.statements import Read
from memory.database.tables import ENTRIES, LINKS, VERSIONS
from memory.text.strings import fingerprint
from memory.values import kinds
from memory.values.audience import Audience
from memory.values.entries import Entry, Hit, Item
from memory.values.filters import Filters

_MOST_VERSIONS = 50


@dataclass
class Past:
    """What lies behind an item."""

    # Its last different version, and the items that someone said it replaces.
    replaced: list[Item] = field(default_factory=list)
    # For a failure: how often it was reported, and the reports at other addresses.
    times: int = 1
    repeats: list[Item] = field(default_factory=list)

    @property
    def items(self) -> list[Item]:
        return [*self.replaced, *self.repeats]


class _Link(NamedTuple):
    new_id: int
    old_version_id: int
    relation: Relation


_link, _SELECT = LINKS.c, select(*columns_for(_Link, LINKS))
_AFTER = Read(_SELECT.where(*equal(LINKS, "old_version_id"), _link.relation != "coexists"), _Link)
_BEHIND = Read(_SELECT.where(_link.new_id == any_of("ids"), _link.relation.in_(("replaces", "absorbs"))), _Link)
_item, _own = given_arrays(VERSIONS.c.item_id), VERSIONS.alias("own")
_recent = (
    select(_own.c.id)
    .where(_own.c.item_id == _item.c.item_id)
    .order_by(_own.c.said_at.desc(), _own.c.id.desc())
    .limit(_MOST_VERSIONS)
    .correlate(_item)
    .lateral("recent")
)
_RECENT_VERSIONS = rows.versions(VERSIONS.c.id.in_(select(_recent.c.id).select_from(_item.join(_recent, true()))))
_UNFORGOTTEN_VERSIONS = rows.versions(VERSIONS.c.id == any_of("ids"), ENTRIES.c.forgotten_at.is_(None))


async def newer_first(session: Reader, audience: Audience, hits: list[Hit], filters: Filters) -> list[Hit]:
    """Puts each item that seems to contradict a hit ahead of that hit."""
    doubting = await read.items_among(session, audience, [hit.doubted_by for hit in hits if hit.doubted_by], filters)
    hits = list(hits)
    for later in sorted(doubting, key=lambda one: one.said_at):
        doubted = next(n for n, hit in enumerate(hits) if hit.doubted_by == later.id)
        own = next((n for n, hit in enumerate(hits) if hit.entry.id == later.id), len(hits))
        if own > doubted:
            moved = hits.pop(own) if own < len(hits) else Hit(later, 0, later.text)
            hits.insert(doubted, replace(moved, score=hits[doubted].score, close=hits[doubted].close))
    return hits


async def newer(session: Reader, audience: Audience, item: Item) -> list[tuple[Relation, Item]]:
    """The items that replace, publish, absorb or contradict this one, each with which it does."""
    relations = {link.new_id: link.relation for link in await session.all(_AFTER, old_version_id=item.version_id)}
    found = await read.even_retired(session, audience, list(relations))
    return [(relations[one.id], one) for one in found if not one.forgotten]


async def past(session: Reader, audience: Audience, found: Sequence[Entry]) -> dict[int, Past]:
    """By item."""
    pasts = {item.id: Past() for item in found if isinstance(item, Item) and item.context_type != kinds.HANDOFF}
    if not pasts:
        return {}
    versions = await _RECENT_VERSIONS.all(session, audience, item_id=list(pasts))
    for item_id, behind in pasts.items():
        own = [version for version in versions if version.id == item_id]
        same = [version for version in own if fingerprint(version.text) == fingerprint(own[0].text)]
        behind.replaced, behind.times = [version for version in own if version not in same][:1], max(len(same), 1)
    if not (links := await session.all(_BEHIND, ids=list(pasts))):
        return pasts
    for old in await _UNFORGOTTEN_VERSIONS.all(session, audience, ids=[link.old_version_id for link in links]):
        for link in (link for link in links if link.old_version_id == old.version_id):
            behind = pasts[link.new_id]
            # A link is repeated for a statement's corrections and copies, and is told once.
            if any(one.id == old.id or (one.said_at, one.text) == (old.said_at, old.text) for one in behind.items):
                continue
            if link.relation == "replaces":
                behind.replaced.append(old)
            else:
                behind.repeats.append(old)
                behind.times += 1
    return pasts
