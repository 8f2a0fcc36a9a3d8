"""What a message holds for memory: its tags as items, and the rest as a line of the archive."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from bot.chat import attachments, tags
from bot.chat.events import Attachment, Message
from bot.english import requests
from bot.settings import BotSettings
from bot.turn import quoting
from memory.content import archive, edits, publishing, traces, write
from memory.database.session import Reader, Session
from memory.errors import InputError, NotAllowedError
from memory.provenance import gaps, origins, tombstones
from memory.provenance.tombstones import MessageFate
from memory.text import periods
from memory.text.strings import fingerprint
from memory.values import kinds
from memory.values.details import Owner
from memory.values.entries import Method, as_data, deadline_in
from memory.values.records import Address, Origin, Person, Place


@dataclass
class Written:
    saved: list[write.Saved] = field(default_factory=list)
    # The published copy's id, by the item's.
    published: dict[int, int] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)


def source(place: Place, message: Message) -> write.SaidIn:
    return write.SaidIn(place.id, None if message.unseen else message.id, message.thread_id, message.url)


def _owner(tag: tags.Tag, author: Person, message: Message) -> Owner:
    """The first person that a task mentions, or else its author."""
    named = [one for one in message.mentions if one.kind == "person" and one.label in tag.text]
    if tag.is_own or (first := min(named, key=lambda one: tag.text.index(one.label), default=None)) is None:
        return Owner(author.name, author.ref.id)
    return Owner(first.label.lstrip("@"), first.id)


def of_tag(tag: tags.Tag, place: Place, person: Person, message: Message) -> write.Draft:
    address = Address(place.id, tag.topic or place.topic, tag.context_type, tag.key or fingerprint(tag.text + tag.when))
    data = as_data(tag.text, **_owner(tag, person, message).as_data() if tag.context_type == kinds.TASK else {})
    method: Method = "direct" if message.unseen else "tag"
    said_in = source(place, message)
    draft = write.Draft(address, data, person, message.said_at, tag.importance, said_in, method, everyone=tag.everyone)
    said_at = message.said_at.astimezone(periods.zone(message.timezone or person.timezone))
    return replace(draft, deadline=deadline_in(tag.when or tag.text, tag.context_type, said_at))


def of_tags(found: Iterable[tags.Tag], place: Place, person: Person, message: Message) -> list[write.Draft]:
    """Of two tags for one address, the later counts."""
    return list({draft.address: draft for draft in (of_tag(tag, place, person, message) for tag in found)}.values())


async def of_message(
    session: Reader, place: Place, person: Person, message: Message, tagged: tags.Tagged, fate: MessageFate
) -> list[write.Draft]:
    """The tags that may be saved from a message that may have been seen before."""
    found = tagged.tags
    if found and message.edited_at and await gaps.was_paused(session, place.id, message.edited_at):
        return []
    # Earlier releases inferred an item from `decision:`, at another address, and that may have been erased since.
    if any(tag.declared for tag in found) and (
        fate.withheld or await traces.was_read_as_decision(session, place.id, message.id)
    ):
        found = tuple(tag for tag in found if not tag.declared)
    return of_tags(found, place, person, message)


async def save(session: Session, wanted: Iterable[write.Draft], *, publish: bool = True) -> Written:
    """One tag that is refused doesn't stop the others."""
    written = Written()
    for draft in wanted:
        try:
            saved = await write.save(session, draft)
        except (InputError, NotAllowedError) as error:
            written.faults.append(f"Not saved. {error}")
            continue
        if saved is not None:
            await _add(session, written, draft, saved, publish=publish)
    return written


async def save_from(session: Session, draft: write.Draft, read_at: datetime) -> Written:
    """For a draft that took a while to make, in which its message or another of its origins may have been erased."""
    assert draft.source is not None
    await session.lock(draft.address.place_id)
    own = Origin(draft.source.place_id, message_id=draft.source.message_id, author_id=draft.author.id)
    if not await origins.intact(session, [own, *draft.origins], read_at):
        return Written(faults=["Not saved. What it came from changed just now. Please ask again."])
    return await save(session, [draft], publish=False)


async def _add(session: Session, written: Written, draft: write.Draft, saved: write.Saved, *, publish: bool) -> None:
    if publish and draft.everyone and saved.outcome != "outdated":
        try:
            written.published[saved.item_id] = (await publishing.by_tag(session, draft, saved)).item_id
        except NotAllowedError as error:
            written.faults.append(f"Saved here only. {error}")
    written.saved.append(saved)


def unquoting_line(message: Message, author_id: int, tagged: tags.Tagged) -> archive.Line:
    said = message.id, message.thread_id, author_id, tagged.whole, message.said_at, message.role
    return archive.Line(*said, message.url, message.edited_at)


async def line(session: Session, place: Place, message: Message, author_id: int, tagged: tags.Tagged) -> archive.Line:
    quotations = await quoting.sources(session, place, message.attachments)
    return replace(unquoting_line(message, author_id, tagged), quotations=quotations)


class Words(NamedTuple):
    """What is saved of a message that is kept whole."""

    text: str
    shown: list[Attachment]
    # The forward, if that is all there is, so that the words are its author's.
    credited: Attachment | None = None


def kept_words(message: Message, tagged: tags.Tagged) -> Words:
    own = "" if tagged.pointer else message.text.strip()
    if (request := requests.find(tags.unaddressed(own))) and request.action == "save" and message.to_bot:
        own = request.text
    shown = [one for one in message.attachments if one.has_words and not one.from_bot]
    if not own and len(shown) == 1 and shown[0].repeats_a_message and shown[0].author is not None:
        return Words(shown[0].text.strip(), shown, shown[0])
    return Words(attachments.whole(own, shown), shown)


def is_archived(settings: BotSettings, message: Message) -> bool:
    days = settings.archive_days
    if message.unseen or days == 0:
        return False
    return days is None or message.said_at > datetime.now(UTC) - timedelta(days=days)


async def follow_edit(
    session: Session, place: Place, person: Person, message: Message, tagged: tags.Tagged, *, publish: bool = True
) -> Written:
    """Rewrites what came from an edited message. Returns the tags that it added, and changes to what is published."""
    assert message.edited_at is not None
    wanted = of_tags(tagged.tags, place, person, message)
    fate = await tombstones.on_message(session, place.id, message.id)
    whole = kept_words(message, tagged).text
    followed = await edits.follow(session, source(place, message), person, message.edited_at, whole, wanted)
    await archive.rewrite(session, place, await line(session, place, message, person.id, tagged))
    allowed = await of_message(session, place, person, message, tagged, fate) if followed.added else []
    written = await save(session, [draft for draft in followed.added if draft in allowed], publish=publish)
    written.saved = [saved for saved in written.saved if saved.version_id is not None]
    for draft, saved in followed.rewritten:
        await _add(session, written, draft, saved, publish=publish)
    return written
