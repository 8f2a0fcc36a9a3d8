"""Who may change what. Whether they can see it at all was settled by the read that fetched it."""

from sqlalchemy import func, select

from memory.database.expressions import equal, has_row, param
from memory.database.session import Reader
from memory.database.statements import Read
from memory.database.tables import VERSIONS
from memory.errors import NotAllowedError
from memory.values import kinds
from memory.values.entries import DocumentPart, Entry, Item
from memory.values.records import ORGANISATION_ID, Actor, Address, Person

_HAS_OTHER_AUTHORS = Read[bool](
    select(
        has_row(
            VERSIONS,
            *equal(VERSIONS, "item_id"),
            func.coalesce(VERSIONS.c.corrected_by, VERSIONS.c.author_id) != param("person_id"),
        )
    )
)


def check_write(person: Person, address: Address, *, needs_admin: bool) -> None:
    """May they put an item at this address? Whoever holds the shared key or the store itself is trusted with rules."""
    published = address.place_id == ORGANISATION_ID
    if not person.is_member:
        if published:
            raise NotAllowedError("Guests can't publish to the whole organisation. Ask a full member to share it.")
        if address.context_type == kinds.RULE:
            raise NotAllowedError("Guests can't write rules. Save it as a fact, or ask a full member.")
    if published and address.context_type == kinds.RULE and needs_admin and not person.admin:
        raise NotAllowedError("An organisation-wide rule needs an admin. Ask one, or keep the rule to one channel.")


def check_replace(person: Person, author_id: int) -> None:
    if not person.is_member and author_id != person.id:
        raise NotAllowedError(
            "Guests can't change other people's items. Save it under another key, or ask a full member."
        )


def as_item(entry: Entry) -> Item:
    """Only an item can be changed."""
    if isinstance(entry, DocumentPart):
        raise NotAllowedError(f"#{entry.id} is part of a document, not an item. Change the file, or erase it.")
    if not isinstance(entry, Item):
        raise NotAllowedError(f"#{entry.id} is a chat message, not an item. Edit or delete it where it was posted.")
    return entry


def check_change(actor: Actor, item: Item) -> None:
    """May they forget, restore, correct or replace it?"""
    person = actor.person
    check_replace(person, item.author_id)
    check_write(person, item.address, needs_admin=actor.via != "local")
    if item.organisation_wide or item.author_id == person.id:
        return
    if actor.via != "chat":
        raise NotAllowedError("From outside chat, only organisation-wide items and your own can be changed.")
    if item.place_id not in actor.audience.places | actor.joined and not person.admin:
        raise NotAllowedError(f"#{item.id} belongs to a channel you are not in. Join it, or ask the item's author.")


async def check_erase(session: Reader, actor: Actor, entry: Entry) -> None:
    if actor.person.admin:
        return
    # Otherwise writing over an item would be a way to destroy what others wrote before.
    others = await session.one(_HAS_OTHER_AUTHORS, item_id=entry.id, person_id=actor.person.id)
    if others or entry.author_id != actor.person.id:
        raise NotAllowedError(
            f"Erasing #{entry.id} needs an admin, or the author of all its versions. "
            "You can forget it instead, or delete your own message."
        )
