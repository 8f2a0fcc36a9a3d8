"""Stores the notes of a reading, and says so once, with a way to undo them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from bot.capture import findings
from bot.capture.findings import Note
from bot.chat.replies import Envelope, Reply
from bot.english import speech
from bot.remember import related
from bot.remember.confirmation import Confirmation, compare_later
from bot.remember.related import Relatives
from bot.turn import delivery
from bot.turn.bot import Bot
from bot.turn.evidence import Earlier, Evidence
from memory.content import write
from memory.database.session import Session
from memory.text import periods, words
from memory.text.strings import fingerprint
from memory.values.entries import ArchivedMessage, Item
from memory.values.records import Place


class Prepared(NamedTuple):
    note: Note
    draft: write.Draft
    relatives: Relatives = Relatives()


async def prepare(
    bot: Bot, evidence: Evidence, place: Place, notes: Sequence[Note], lines: Sequence[ArchivedMessage]
) -> list[Prepared]:
    """Without those that have been recorded before, whatever has become of their items since."""
    if not notes:
        return []
    prepared: list[Prepared] = []
    numbers = Counter[tuple[str, str]]()
    async with bot.store.reading() as session:
        earlier = await evidence.saved_from(session, place, lines)
        for note in notes:
            said = [one.note.text for one in prepared if one.note.context_type == note.context_type]
            if _is_recorded(note, earlier) or any(repeats(note.text, text) for text in said):
                continue
            which = note.context_type, note.line.message_id
            prepared.append(Prepared(note, await findings.as_draft(session, evidence, place, note, numbers[which])))
            numbers[which] += 1
    relatives = await related.find(bot, evidence, [one.draft for one in prepared])
    return [one._replace(relatives=_with(relatives.get(one.draft.address), one.note.outdates)) for one in prepared]


def _is_recorded(note: Note, earlier: list[Earlier]) -> bool:
    def is_the_same(one: Earlier) -> bool:
        is_its_source = one.item.source is not None and one.item.source.message_id == note.line.message_id
        # Once a note is undone, reading it from another of its messages must not bring it back.
        was_rejected = one.item.forgotten and note.line.message_id in one.message_ids
        return is_its_source or was_rejected or (note.outdates is None and repeats(note.text, one.item.content))

    return any(is_the_same(one) for one in earlier if one.item.context_type == note.context_type)


def repeats(text: str, earlier: str) -> bool:
    return set(words.of_text(text)) <= set(words.of_text(earlier)) and speech.denies(text) == speech.denies(earlier)


def _with(relatives: Relatives | None, outdated: Item | None) -> Relatives:
    relatives = relatives or Relatives()
    return replace(relatives, contradicted=(outdated,)) if outdated else relatives


async def save(session: Session, one: Prepared) -> write.Saved | None:
    """An inference never writes over anything."""
    if await write.exists(session, one.draft.address):
        return None
    return await write.save(session, one.draft)


async def announce(
    bot: Bot, session: Session, place: Place, evidence: Evidence, saved: list[tuple[Prepared, write.Saved]]
) -> None:
    """One post for each thread. It shows the items, not their conversation."""
    for thread_id, found in groupby(sorted(saved, key=_thread), _thread):
        prepared, fresh = zip(*found, strict=True)
        relatives = {one.draft.address: one.relatives for one in prepared}
        shown = evidence.only(
            item for one in relatives.values() for item in (*one.contradicted, one.repeated) if item is not None
        )
        last = prepared[-1]
        drawn = await Confirmation(shown, periods.zone(last.draft.author.timezone), relatives).draw(session, fresh)
        reply = Reply(text="Noted from this conversation. Undo or edit it if I got it wrong.", cards=tuple(drawn))
        envelope = Envelope(reply=reply, place=place.ref, thread_id=thread_id)
        # A note that is made again after an edit is posted again only if it says something else.
        purpose = f"noted/{fingerprint(last.note.text)}"
        await delivery.add(bot, session, place, last.note.line.message_id, purpose, envelope, shown)
    await compare_later(bot, session, place, [one for _, one in saved])


def _thread(saved: tuple[Prepared, write.Saved]) -> str:
    return saved[0].note.line.thread
