"""How items at different addresses bear on each other. A link counts only for those who can see both ends."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from memory.access import audit, permissions
from memory.content import read
from memory.content.read import Filters
from memory.database import Session
from memory.errors import InputError
from memory.text.strings import fingerprint
from memory.values import kinds
from memory.values.audience import Audience
from memory.values.records import Actor, Entry, Hit

Relation = Literal["contradicts", "replaces", "coexists", "absorbs"]


@dataclass
class Past:
    """What lies behind an item."""

    # Its last different version, and the items that someone said it replaces.
    replaced: list[Entry] = field(default_factory=list)
    # For a failure: how often it was reported, and the reports at other addresses.
    times: int = 1
    repeats: list[Entry] = field(default_factory=list)


async def add(session: Session, new: Entry, old: Entry, relation: Relation) -> None:
    """Does nothing if either has just been erased, or a person has chosen already."""
    await session.run(
        """INSERT INTO links SELECT new.item_id, new.id, old.id, :relation FROM versions new, versions old
           WHERE new.id = :new AND old.id = :old FOR KEY SHARE ON CONFLICT DO NOTHING""",
        new=new.version_id,
        old=old.version_id,
        relation=relation,
    )


async def choose(session: Session, actor: Actor, new_id: int, old_version_id: int, relation: Relation) -> Entry:
    """A person's word on two items that the bot linked. Returns the older."""
    new = await read.get(session, actor.audience, new_id)
    old = await read.version(session, actor.audience, old_version_id)
    if old is None:
        raise InputError("The other item is gone, or can't be seen from here, so there is nothing to choose.")
    for item in (new, old):
        permissions.check_replace(actor.person, item.author_id)
        permissions.check_write(actor.person, item.address, needs_admin=True)
    chosen = await session.run(
        """UPDATE links SET relation = :relation
           WHERE new_id = :new AND old_version_id = :old AND relation <> 'publishes'""",
        relation=relation,
        new=new_id,
        old=old_version_id,
    )
    if not chosen:
        raise InputError(f"#{new_id} has changed since, so there is nothing to choose.")
    action = "replaced it" if relation == "replaces" else "kept it beside another"
    # Recorded in the newer one's place, since it tells that the newer one exists.
    await audit.record(session, actor.person.id, action, new.address.place_id, old.id)
    return old


async def newer_first(session: Session, audience: Audience, hits: list[Hit], filters: Filters) -> list[Hit]:
    """Marks each item that a newer one seems to contradict, and puts the newer one ahead of it."""
    versions = [hit.entry.version_id for hit in hits if hit.entry.is_item]
    rows = (
        await _pairs(session, "old_version_id = ANY(:versions)", ("contradicts",), versions=versions)
        if versions
        else []
    )
    if not rows:
        return hits
    # A published copy stands in for its original.
    copies = await session.rows(
        """SELECT original.id, l.new_id FROM links l JOIN entries original ON original.version_id = l.old_version_id
           WHERE l.relation = 'publishes' AND original.id = ANY(:ids)""",
        ids=[new_id for new_id, _ in rows],
    )
    rows += [(copy, old) for new_id, old in rows for original, copy in copies if original == new_id]
    visible = await read.among(session, audience, [new_id for new_id, _ in rows])
    wanted = await read.select(
        session, audience, f"e.id = ANY(:ids) AND {filters.sql}", ids=[one.id for one in visible], **filters.bindings
    )
    hits = list(hits)
    for later in sorted(visible, key=lambda one: one.said_at):
        doubted = [n for n, hit in enumerate(hits) if (later.id, hit.entry.version_id) in rows]
        for n in doubted:
            hits[n] = replace(hits[n], entry=replace(hits[n].entry, doubted_by=later.id))
        own = next((n for n, hit in enumerate(hits) if hit.entry.id == later.id), len(hits))
        if doubted and own > doubted[0] and later in wanted:
            moved = hits.pop(own) if own < len(hits) else Hit(later, 0, later.text)
            hits.insert(doubted[0], replace(moved, score=hits[doubted[0]].score, close=hits[doubted[0]].close))
    return hits


async def newer(session: Session, audience: Audience, item: Entry) -> list[tuple[str, Entry]]:
    """The items that replace, publish, absorb or contradict this one, each with which it does."""
    rows = await session.rows(
        "SELECT new_id, relation FROM links WHERE old_version_id = :version AND relation <> 'coexists'",
        version=item.version_id,
    )
    relations: dict[int, str] = dict(rows)
    where = "e.id = ANY(:ids) AND e.forgotten_at IS NULL"
    return [
        (relations[one.id], one)
        for one in await read.select(session, audience, where, retired=True, ids=list(relations))
    ]


async def _pairs(
    session: Session, where: str, relations: Sequence[Relation], **values: object
) -> list[tuple[int, int]]:
    rows = await session.rows(
        f"SELECT new_id, old_version_id FROM links WHERE {where} AND relation = ANY(:relations)",
        relations=relations,
        **values,
    )
    return [(row.new_id, row.old_version_id) for row in rows]


async def past(session: Session, audience: Audience, found: Sequence[Entry]) -> dict[int, Past]:
    """By item."""
    pasts = {item.id: Past() for item in found if item.is_item and item.address.context_type != kinds.HANDOFF}
    if not pasts:
        return {}
    where = "v.id IN (SELECT recent.id FROM unnest(CAST(:ids AS bigint[])) item, LATERAL (SELECT id FROM versions"
    where += " WHERE item_id = item ORDER BY said_at DESC LIMIT 50) recent)"
    versions = await read.select_versions(session, audience, where, ids=list(pasts))
    for item_id, behind in pasts.items():
        own = [version for version in versions if version.id == item_id]
        same = [version for version in own if fingerprint(version.text) == fingerprint(own[0].text)]
        behind.replaced, behind.times = [version for version in own if version not in same][:1], max(len(same), 1)
    for relation in ("replaces", "absorbs"):
        pairs = await _pairs(session, "new_id = ANY(:ids)", (relation,), ids=list(pasts))
        where = "v.id = ANY(:ids) AND e.forgotten_at IS NULL"
        for old in await read.select_versions(session, audience, where, ids=[old for _, old in pairs]) if pairs else ():
            for behind in (pasts[new_id] for new_id, version_id in pairs if version_id == old.version_id):
                (behind.replaced if relation == "replaces" else behind.repeats).append(old)
                behind.times += relation == "absorbs"
    return pasts
