"""Something read from a conversation, before it is stored."""

from dataclasses import dataclass, field
from datetime import tzinfo

from bot.turn.evidence import Evidence
from memory.access import people
from memory.content import write
from memory.database.session import Reader
from memory.text import periods
from memory.text.strings import fingerprint
from memory.values import kinds
from memory.values.entries import ArchivedMessage, Entry, Item, as_data, deadline_in
from memory.values.records import Address, Place


@dataclass(frozen=True)
class Note:
    """Something to remember."""

    context_type: str
    text: str
    # The message that says it.
    line: ArchivedMessage
    # All that gave it words. It depends on these, and on nothing else.
    sources: list[Entry]
    # Such as `why`, `rejected` and `instead`.
    details: dict[str, str] = field(default_factory=dict)
    # A decision that it reverses, or a fact that it outdates.
    outdates: Item | None = None
    # A question that the bot could not answer, and this does.
    answers: ArchivedMessage | None = None


@dataclass(frozen=True)
class Remark:
    """A message about an item."""

    line: ArchivedMessage
    item: Item


@dataclass
class Findings:
    # Decisions, failures and lessons.
    notes: list[Note] = field(default_factory=list)
    updates: list[Note] = field(default_factory=list)
    answers: list[Note] = field(default_factory=list)
    finished: list[Remark] = field(default_factory=list)
    retries: list[Remark] = field(default_factory=list)
    # What a later reply or reaction may settle.
    waiting: list[ArchivedMessage] = field(default_factory=list)


async def zone_of(session: Reader, line: ArchivedMessage) -> tzinfo:
    return periods.zone((await people.get(session, line.author_id)).timezone)


async def as_draft(session: Reader, evidence: Evidence, place: Place, note: Note, number: int = 0) -> write.Draft:
    """Its address is the same whenever its message is read. `number` parts several notes of one kind and message."""
    line, kind = note.line, note.context_type
    author = await people.get(session, line.author_id)
    said_at = line.said_at.astimezone(periods.zone(author.timezone))
    details = {name: periods.pin_down(value, said_at) for name, value in note.details.items()}
    who = {"who": line.author} if kind == kinds.DECISION else {}
    return write.Draft(
        Address(place.id, place.topic, kind, fingerprint(f"{kind} {line.message_id} {number or ''}")),
        as_data(periods.pin_down(note.text, said_at), **details, **who),
        author,
        line.said_at,
        source=write.SaidIn(line.place_id, line.message_id, line.thread_id, line.url),
        method="inferred",
        origins=frozenset(await evidence.origins_of(session, note.sources)),
        deadline=deadline_in(note.text, kind, said_at),
    )
