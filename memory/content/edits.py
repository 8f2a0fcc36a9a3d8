"""Following a message's edit: what was saved from it is rewritten, keeping its ids but no old text."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import select

from memory.access import audit, permissions
from memory.content import erasure, write
from memory.database.expressions import count_of, equal
from memory.database.session import Session
from memory.database.statements import Read
from memory.database.tables import ADDRESS, ENTRIES, VERSIONS
from memory.errors import NotAllowedError
from memory.provenance import tombstones
from memory.text.strings import fingerprint
from memory.values.entries import Method, as_data
from memory.values.records import ORGANISATION_ID, Address, Origin, Person


class _Version(NamedTuple):
    id: int
    item_id: int
    method: Method
    context_data: str
    importance: int
    said_at: datetime
    retired: bool
    # How many versions its item has.
    siblings: int
    place_id: int
    feature_name: str
    context_type: str
    context_key: str

    @property
    def address(self) -> Address:
        return Address(self.place_id, self.feature_name, self.context_type, self.context_key)


_sibling = VERSIONS.alias("sibling")
_SELECT = (
    select(
        *VERSIONS.c["id", "item_id", "method", "context_data", "importance", "said_at"],
        (VERSIONS.c.undone | ENTRIES.c.forgotten_at.is_not(None)).label("retired"),
        count_of(_sibling, _sibling.c.item_id == VERSIONS.c.item_id).label("siblings"),
        *ADDRESS,
    )
    .where(ENTRIES.c.id == VERSIONS.c.item_id)
    .order_by(VERSIONS.c.id)
)
_SAVED_FROM = Read(_SELECT.where(*erasure.IS_FROM_MESSAGE), _Version)
_COPIES = Read(_SELECT.where(*equal(VERSIONS, "copy_of")), _Version)


async def follow(
    session: Session, source: write.SaidIn, editor: Person, edited_at: datetime, text: str, tags: list[write.Draft]
) -> list[write.Draft]:
    """Returns the tags that are new."""
    place_id, message_id = source.place_id, source.message_id
    assert message_id is not None
    await tombstones.leave(session, place_id, "edited", message_id, edited_at)
    await erasure.purge_made_from(session, Origin(place_id, message_id=message_id))
    unmatched = {tag.address: tag for tag in tags}
    orphans = []
    for version in await session.all(_SAVED_FROM, place_id=place_id, message_id=message_id):
        if version.method == "message" and text:
            whole = replace(version.address, context_key=fingerprint(text))
            draft = write.Draft(whole, as_data(text), editor, version.said_at, None, source, "message")
            await _rewrite(session, version, draft)
        elif version.method == "tag" and version.address in unmatched:
            await _rewrite(session, version, unmatched.pop(version.address))
        else:
            orphans.append(version)
    for version in orphans:
        if version.method == "tag" and unmatched:
            await _rewrite(session, version, unmatched.pop(next(iter(unmatched))))
        else:
            await erasure.drop_versions(session, [version.id])
    return list(unmatched.values())


async def _rewrite(session: Session, version: _Version, draft: write.Draft) -> None:
    moved = version.address != draft.address
    if not moved and version.context_data == write.encode(draft.data) and version.importance == draft.weight:
        return
    taken = moved and (
        await write.exists(session, draft.address)
        or await tombstones.erased_since(session, draft.address, draft.said_at)
    )
    if moved and (taken or version.siblings > 1):
        # Other messages keep the old address alive, or the new one is in use: the version changes item.
        await erasure.drop_versions(session, [version.id])
        if not version.retired:
            with suppress(NotAllowedError):
                await write.save(session, draft)
        return
    await _overwrite(session, version, draft)
    for copy in await session.all(_COPIES, copy_of=version.id):
        await session.lock(ORGANISATION_ID)
        address = replace(draft.address, place_id=ORGANISATION_ID, feature_name=copy.feature_name)
        follows = not moved or (copy.siblings == 1 and not await write.exists(session, address))
        try:
            # An edit must not publish what its author couldn't have.
            permissions.check_write(draft.author, address, needs_admin=True)
        except NotAllowedError:
            follows = False
        if follows:
            await _overwrite(session, copy, replace(draft, address=address))
        else:
            await erasure.drop_versions(session, [copy.id])


async def _overwrite(session: Session, version: _Version, draft: write.Draft) -> None:
    await write.overwrite(session, version.item_id, version.id, draft)
    await audit.record(session, draft.author.id, "edited its message", version.place_id, version.item_id)
    await erasure.after_purge(session, version.place_id, version.item_id)
