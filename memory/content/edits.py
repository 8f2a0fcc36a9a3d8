"""Following a message's edit: what was saved from it is rewritten, keeping its ids but no old text."""

import json
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import select, update

from memory.access import audit, permissions
from memory.content import erasure, links, publishing, write
from memory.database.expressions import count_of, equal, param
from memory.database.session import Reader, Session
from memory.database.statements import Read, Write
from memory.database.tables import ADDRESS, ENTRIES, VERSIONS
from memory.errors import NotAllowedError
from memory.provenance import tombstones
from memory.text import periods, words
from memory.text.strings import fingerprint
from memory.values.entries import Method, as_data, deadline_in
from memory.values.records import ORGANISATION_ID, Address, Origin, Person

# How many of their words two tags share if one is the other reworded, and the most pairs that are compared.
_REWORDED, _MOST_COMPARED = 0.5, 2500


@dataclass
class Followed:
    # Tags that the message didn't have.
    added: list[write.Draft] = field(default_factory=list)
    # Tags that it had, and that have just lost their published copy or are now to have one.
    rewritten: list[tuple[write.Draft, write.Saved]] = field(default_factory=list)


class _Version(NamedTuple):
    id: int
    item_id: int
    method: Method
    context_data: str
    importance: int
    said_at: datetime
    corrects: int | None
    copy_of: int | None
    retired: bool
    # Its item has no other statement, but perhaps corrections of this one.
    is_alone: bool
    place_id: int
    feature_name: str
    context_type: str
    context_key: str

    @property
    def address(self) -> Address:
        return Address(self.place_id, self.feature_name, self.context_type, self.context_key)

    @property
    def content(self) -> str:
        return str(json.loads(self.context_data).get("content"))


_sibling = VERSIONS.alias("sibling")
_SELECT = (
    select(
        *VERSIONS.c["id", "item_id", "method", "context_data", "importance", "said_at", "corrects", "copy_of"],
        (VERSIONS.c.undone | ENTRIES.c.forgotten_at.is_not(None)).label("retired"),
        (count_of(_sibling, _sibling.c.item_id == VERSIONS.c.item_id, _sibling.c.corrects.is_(None)) == 1).label(
            "is_alone"
        ),
        *ADDRESS,
    )
    .where(ENTRIES.c.id == VERSIONS.c.item_id)
    .order_by(VERSIONS.c.id)
)
_SAVED_FROM = Read(_SELECT.where(*erasure.IS_FROM_MESSAGE, VERSIONS.c.corrects.is_(None)), _Version)
_DEPENDANTS = Read(
    _SELECT.where(VERSIONS.c.id.in_(links.with_dependants(param("version_id"))), VERSIONS.c.id != param("version_id")),
    _Version,
)
_IS_CURRENT = Read[int](select(ENTRIES.c.id).where(ENTRIES.c.id == param("item_id"), *equal(ENTRIES, "version_id")))
# A copy that was shared by hand becomes the tag's once that says `--everyone`, so taking that out withdraws it.
_ADOPT = Write[None](update(VERSIONS).where(VERSIONS.c.copy_of == param("version_id")).values(method="tag"))


async def has_other_tags(session: Reader, place_id: int, message_id: str, contents: set[str]) -> bool:
    """Whether the tags that were saved from a message say something else than these."""
    saved = await session.all(_SAVED_FROM, place_id=place_id, message_id=message_id)
    return {version.content for version in saved if version.method == "tag"} != contents


async def follow(
    session: Session, source: write.SaidIn, editor: Person, edited_at: datetime, text: str, tags: list[write.Draft]
) -> Followed:
    place_id, message_id = source.place_id, source.message_id
    assert message_id is not None
    await tombstones.leave(session, place_id, "edited", message_id, edited_at)
    await erasure.purge_made_from(session, Origin(place_id, message_id=message_id))
    # What was kept of a forward would credit its author with words that they took back, and can't follow unasked.
    await erasure.drop_quotations(session, erasure.QUOTING_THE_MESSAGE, place_id=place_id, message_id=message_id)
    versions = await session.all(_SAVED_FROM, place_id=place_id, message_id=message_id)
    pairs = _paired([version for version in versions if version.method == "tag"], tags)
    followed = Followed([tag for tag in tags if all(tag is not paired for paired in pairs.values())])
    for version in versions:
        if version.method == "message" and text:
            whole = replace(version.address, context_key=fingerprint(text))
            kept = write.Draft(whole, as_data(text), editor, version.said_at, None, source, "message")
            said_at = version.said_at.astimezone(periods.zone(editor.timezone))
            pairs[version.id] = replace(kept, deadline=deadline_in(text, whole.context_type, said_at))
    await erasure.drop_versions(session, [version.id for version in versions if version.id not in pairs])
    for version in versions:
        if version.id in pairs and (saved := await _rewrite(session, version, pairs[version.id])):
            followed.rewritten.append((pairs[version.id], saved))
    return followed


def _paired(versions: list[_Version], tags: list[write.Draft]) -> dict[int, write.Draft]:
    """The tag that each version has become: by its address, or else by its words. Never by its position."""
    if len(versions) == len(tags) == 1:
        return {versions[0].id: tags[0]}
    free = {tag.address: tag for tag in tags}
    pairs = {version.id: free.pop(version.address) for version in versions if version.address in free}
    left = [version for version in versions if version.id not in pairs]
    if len(left) * len(free) > _MOST_COMPARED:
        return pairs
    alike = [
        (words.overlap(version.content, tag.data["content"]), version.id, tag.address)
        for version in left
        for tag in free.values()
        if tag.address.context_type == version.context_type
    ]
    for likeness, version_id, address in sorted(alike, key=lambda pair: -pair[0]):
        if likeness >= _REWORDED and version_id not in pairs and address in free:
            pairs[version_id] = free.pop(address)
    return pairs


async def _rewrite(session: Session, version: _Version, draft: write.Draft) -> write.Saved | None:
    """Returns something only if its author has to be told."""
    shared_as = await publishing.standing_copies(session, version.item_id)
    dependants = await session.all(_DEPENDANTS, version_id=version.id)
    item_id: int | None = version.item_id
    if version.address != draft.address or version.context_data != write.encode(draft.data):
        item_id = await _reword(session, version, draft, dependants)
    else:
        if version.importance != draft.weight:
            await _overwrite(session, version, draft, "edited its message")
        if not draft.everyone:
            await erasure.drop_versions(session, [one.id for one in dependants if one.copy_of and one.method == "tag"])
        elif _publishes(draft):
            await session.run(_ADOPT, version_id=version.id)
    if item_id is None:
        return None
    withdrawn = tuple(set(shared_as) - set(await publishing.standing_copies(session, version.item_id)))
    # A copy that someone withdrew stays so, whatever the tag says.
    is_unpublished = item_id != version.item_id or (
        not (version.retired or any(one.copy_of for one in dependants))
        and await session.first(_IS_CURRENT, item_id=item_id, version_id=version.id) is not None
    )
    if withdrawn or (draft.everyone and is_unpublished):
        return write.Saved(item_id, None, "replaced", withdrawn=withdrawn)
    return None


async def _reword(session: Session, version: _Version, draft: write.Draft, dependants: list[_Version]) -> int | None:
    """Returns the item that has the new words, if one has."""
    moved = version.address != draft.address
    if moved and (
        not version.is_alone
        or await write.exists(session, draft.address)
        or await tombstones.erased_since(session, draft.address, draft.said_at)
    ):
        # Other messages keep the old address alive, or the new one is in use: the version changes item.
        await erasure.drop_versions(session, [version.id])
        with suppress(NotAllowedError):
            saved = None if version.retired else await write.save(session, draft)
            return saved.item_id if saved and saved.outcome != "outdated" else None
        return None
    following = [
        one
        for one in dependants
        if one.copy_of == version.id and one.corrects is None and (one.is_alone or not moved) and _publishes(draft)
    ]
    # Corrections and other copies hold words that the author has taken back.
    await erasure.drop_versions(session, [one.id for one in dependants if one not in following])
    await _overwrite(session, version, draft, "edited its message")
    for copy in following:
        await session.lock(ORGANISATION_ID)
        address = copy.address
        if moved:
            wanted = await publishing.public_address(session, draft.address)
            address = await publishing.free_address(session, wanted, draft.said_at)
        await _overwrite(session, copy, replace(draft, address=address), "published its edited tag")
    return version.item_id


def _publishes(draft: write.Draft) -> bool:
    """Only a tag that says `--everyone` does, and only what its author could publish."""
    try:
        permissions.check_write(draft.author, replace(draft.address, place_id=ORGANISATION_ID), needs_admin=True)
    except NotAllowedError:
        return False
    return draft.everyone


async def _overwrite(session: Session, version: _Version, draft: write.Draft, action: str) -> None:
    await write.overwrite(session, version.item_id, version.id, draft)
    await audit.record(session, draft.author.id, action, version.place_id, version.item_id)
    await erasure.after_purge(session, version.place_id, version.item_id)
