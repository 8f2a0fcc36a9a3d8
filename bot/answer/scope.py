"""What a question names, as far as its audience knows it: a channel, a person, a period or a kind of item."""

from contextlib import suppress
from dataclasses import dataclass

from bot.english import questions
from bot.turn.evidence import Evidence
from bot.turn.turn import Turn
from memory.access import people
from memory.database.session import Reader
from memory.errors import InputError
from memory.text import words
from memory.values import kinds
from memory.values.details import Owner
from memory.values.filters import Filters
from memory.values.records import Place

NO_SUCH_CHANNEL = "I have nothing from a channel of that name that may be used here."


@dataclass(frozen=True)
class Scope:
    reading: questions.Reading
    place: Place | None
    # It names a channel that is missing, or that the audience may not see.
    lacks_place: bool
    person: Owner
    # Its words, without those that name the above.
    subject: set[str]

    @property
    def talk(self) -> Filters:
        period = self.reading.period
        return Filters(
            place_id=self.place.id if self.place else None,
            author=self.person.id or self.person.name,
            since=period.start if period else None,
            until=period.end if period else None,
        )

    @property
    def names_talk(self) -> bool:
        return bool(self.place or self.person.name or self.reading.period)

    @property
    def is_catch_up(self) -> bool:
        return self.reading.catches_up and not (self.subject or self.person.name or self.reading.kind)

    @property
    def lists_by_owner(self) -> bool:
        """A task is its owner's. Any other item is its author's."""
        return self.reading.kind in (kinds.TASK, kinds.HANDOFF)


async def of(turn: Turn, evidence: Evidence, question: str) -> Scope:
    reading = questions.read(question, turn.now)
    async with turn.bot.store.reading() as session:
        place, written = await _place(turn, evidence, session, question, reading)
        person = await _person(turn, session, question, reading)
    named = words.of_text(f"{written} {person.name or ''}")
    return Scope(reading, place, bool(written) and place is None, person, reading.subject - set(named))


async def _place(
    turn: Turn, evidence: Evidence, session: Reader, question: str, reading: questions.Reading
) -> tuple[Place | None, str]:
    """And how it was written. A word without `#` is a channel only if there is one of that name."""
    names = [(one.id, one.label) for one in turn.message.mentions if one.kind == "place" and one.label in question]
    for name, written in (names or [(name, name) for name in reading.channels])[:4]:
        place = None
        with suppress(InputError):
            place = await evidence.place_named(session, name)
        if place or names or written.startswith("#"):
            return place, written
    return turn.place if reading.where == "here" and turn.place.kind != "direct" else None, ""


async def _person(turn: Turn, session: Reader, question: str, reading: questions.Reading) -> Owner:
    for one in turn.message.mentions:
        if one.kind == "person" and one.label in question:
            return Owner(one.label.lstrip("@"), one.id)
    if reading.is_mine and (reading.kind or not reading.catches_up):
        return Owner(turn.person.name, turn.person.ref.id)
    for name in reading.people:
        if await people.any_called(session, name):
            return Owner(name)
    return Owner()
