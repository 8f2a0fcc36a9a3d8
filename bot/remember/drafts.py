"""What a message holds for memory: its tags as items, and the rest as a line of the archive."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from bot.chat import tags
from bot.chat.events import Message
from bot.settings import BotSettings
from memory.content import archive, curation, edits, write
from memory.database.session import Session
from memory.errors import InputError, NotAllowedError
from memory.text.strings import fingerprint
from memory.values import kinds
from memory.values.audience import Audience
from memory.values.details import Owner
from memory.values.entries import Method, as_data
from memory.values.records import Actor, Address, Person, Place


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
    if (first := min(named, key=lambda one: tag.text.index(one.label), default=None)) is None:
        return Owner(author.name, author.ref.id)
    return Owner(first.label.lstrip("@"), first.id)


def of_tag(tag: tags.Tag, place: Place, person: Person, message: Message) -> write.Draft:
    address = Address(place.id, tag.topic or place.topic, tag.context_type, tag.key or fingerprint(tag.text))
    data = as_data(tag.text, **_owner(tag, person, message).as_data() if tag.context_type == kinds.TASK else {})
    method: Method = "direct" if message.unseen else "tag"
    return write.Draft(
        address,
        data,
        person,
        message.said_at,
        tag.importance,
        source(place, message),
        method,
    )


def of_tags(
    found: Iterable[tags.Tag], place: Place, person: Person, message: Message
) -> list[tuple[write.Draft, bool]]:
    """Each with whether to publish it. Of two tags for one address, the later counts."""
    pairs = [(of_tag(tag, place, person, message), tag.everyone) for tag in found]
    return list({pair[0].address: pair for pair in pairs}.values())


async def save(session: Session, wanted: Iterable[tuple[write.Draft, bool]]) -> Written:
    """One tag that is refused doesn't stop the others."""
    written = Written()
    for item, everyone in wanted:
        try:
            saved = await write.save(session, item)
        except (InputError, NotAllowedError) as error:
            written.faults.append(f"Not saved. {error}")
            continue
        if saved is None:
            continue
        written.saved.append(saved)
        if everyone and saved.outcome != "outdated":
            try:
                actor = Actor(item.author, Audience.alone(item.address.place_id))
                written.published[saved.item_id] = (await curation.publish(session, actor, saved.item_id)).item_id
            except NotAllowedError as error:
                written.faults.append(f"Saved here only. {error}")
    return written


def line(message: Message, author_id: int, text: str) -> archive.Line:
    return archive.Line(
        message.id, message.thread_id, author_id, text, message.said_at, message.role, message.url, message.edited_at
    )


def is_archived(settings: BotSettings, message: Message) -> bool:
    days = settings.archive_days
    if message.unseen or days == 0:
        return False
    return days is None or message.said_at > datetime.now(UTC) - timedelta(days=days)


async def follow_edit(
    session: Session, place: Place, person: Person, message: Message, tagged: tags.Tagged
) -> list[tuple[write.Draft, bool]]:
    """Rewrites what came from an edited message, and returns the tags that the edit added."""
    assert message.edited_at is not None
    wanted = of_tags(tagged.tags, place, person, message)
    text = message.text.strip()
    added = await edits.follow(session, source(place, message), person, message.edited_at, text, [d for d, _ in wanted])
    await archive.rewrite(session, place, line(message, person.id, tagged.rest))
    return [pair for pair in wanted if pair[0] in added]
