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
_CONTRADICTING = Read(_SELECT.where(_link.old_version_id == any_of("ids"), _link.relation == "contradicts"), _Link)
_AFTER = Read(_SELECT.where(*equal(LINKS, "old_version_id"), _link.relation != "coexists"), _Link)
_BEHIND = Read(_SELECT.where(_link.new_id == any_of("ids"), _link.relation.in_(("replaces", "absorbs"))), _Link)
_COPIES = Read[tuple[int, int]](
    select(ENTRIES.c.id, _link.new_id).where(
        ENTRIES.c.version_id == _link.old_version_id, _link.relation == "publishes", ENTRIES.c.id == any_of("ids")
    )
)
_item, _own = given_arrays(VERSIONS.c.item_id), VERSIONS.alias("own")
_recent = (
    select(_own.c.id)
    .where(_own.c.item_id == _item.c.item_id)
    .order_by(_own.c.said_at.desc())
    .limit(_MOST_VERSIONS)
    .correlate(_item)
    .lateral("recent")
)
_RECENT_VERSIONS = rows.versions(VERSIONS.c.id.in_(select(_recent.c.id).select_from(_item.join(_recent, true()))))
_UNFORGOTTEN_VERSIONS = rows.versions(VERSIONS.c.id == any_of("ids"), ENTRIES.c.forgotten_at.is_(None))


async def newer_first(session: Reader, audience: Audience, hits: list[Hit], filters: Filters) -> list[Hit]:
    """Marks each item that a newer one seems to contradict, and puts the newer one ahead of it."""
    version_ids = [hit.entry.version_id for hit in hits if isinstance(hit.entry, Item)]
    found = await session.all(_CONTRADICTING, ids=version_ids) if version_ids else []
    if not found:
        return hits
    pairs = [(link.new_id, link.old_version_id) for link in found]
    # A published copy stands in for its original.
    copies = await session.all(_COPIES, ids=[new_id for new_id, _ in pairs])
    pairs += [(copy, old) for new_id, old in pairs for original, copy in copies if original == new_id]
    visible = await read.items_among(session, audience, [new_id for new_id, _ in pairs])
    wanted = await read.items_among(session, audience, [one.id for one in visible], filters)
    hits = list(hits)
    for later in sorted(visible, key=lambda one: one.said_at):
        doubted = []
        for n, hit in enumerate(hits):
            if isinstance(hit.entry, Item) and (later.id, hit.entry.version_id) in pairs:
                hits[n] = replace(hit, entry=replace(hit.entry, doubted_by=later.id))
                doubted.append(n)
        own = next((n for n, hit in enumerate(hits) if hit.entry.id == later.id), len(hits))
        if doubted and own > doubted[0] and later in wanted:
            moved = hits.pop(own) if own < len(hits) else Hit(later, 0, later.text)
            hits.insert(doubted[0], replace(moved, score=hits[doubted[0]].score, close=hits[doubted[0]].close))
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
    versions = await session.all(_RECENT_VERSIONS, item_id=list(pasts), **audience.bindings)
    for item_id, behind in pasts.items():
        own = [version for version in versions if version.id == item_id]
        same = [version for version in own if fingerprint(version.text) == fingerprint(own[0].text)]
        behind.replaced, behind.times = [version for version in own if version not in same][:1], max(len(same), 1)
    if not (links := await session.all(_BEHIND, ids=list(pasts))):
        return pasts
    for old in await session.all(
        _UNFORGOTTEN_VERSIONS, ids=[link.old_version_id for link in links], **audience.bindings
    ):
        for link in (link for link in links if link.old_version_id == old.version_id):
            behind = pasts[link.new_id]
            if link.relation == "replaces":
                behind.replaced.append(old)
            else:
                behind.repeats.append(old)
                behind.times += 1
    return pasts
