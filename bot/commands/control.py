"""`pause`, `resume`, and erasing all that one person wrote."""

from bot.chat.events import Mention
from bot.chat.replies import Button, Reply
from bot.turn.turn import PAUSED, Turn
from memory.access import people
from memory.admin import purges
from memory.errors import InputError, NotAllowedError
from memory.provenance import gaps
from memory.values.records import Person, Ref


async def pause(turn: Turn, _: str) -> None:
    await _set_paused(turn, True, "I keep nothing that is said here until someone says `/teamlore resume`.")


async def resume(turn: Turn, _: str) -> None:
    await _set_paused(turn, False, "I keep what is said here again, but never what was said during the pause.")


async def _set_paused(turn: Turn, paused: bool, effect: str) -> None:
    if not turn.person.is_member and turn.place.kind != "direct":
        raise NotAllowedError("Guests can't pause or resume me. Ask a full member.")
    async with turn.bot.store.transaction() as session:
        changed = await gaps.set_paused(session, turn.person, turn.place.id, paused, turn.message.said_at)
        if changed and not paused:
            await turn.bot.after_rest(session, turn.place)
        done = f"{'Paused' if paused else 'Resumed'} by {turn.person.name}. {effect}"
        # Everyone in the place should know whether it is being remembered.
        text = done if changed else PAUSED if paused else "I am not paused here."
        await turn.reply(session, "command", Reply(text=text), private=not changed)


def check_listening(turn: Turn) -> None:
    if turn.place.paused:
        raise InputError(PAUSED)


def _check_may_erase(turn: Turn, person: Person) -> None:
    if person.id != turn.person.id and not turn.person.admin:
        raise NotAllowedError("Erasing all that someone else wrote needs an admin. `erase me` erases your own.")


async def offer_erasure(turn: Turn, who: Mention | None) -> None:
    """With no one named, the asker's own."""
    person = turn.person
    if who is not None:
        async with turn.bot.store.writing() as session:
            ref = Ref(person.ref.platform, person.ref.tenant, who.id)
            person = await people.ensure(session, ref, who.label.lstrip("@"))
    _check_may_erase(turn, person)
    text = (
        f"This erases every message and item that {person.name} has written on this platform, in every place, "
        "and all that was made from them. It can't be undone."
    )
    confirm = Button(label="Erase it all", action="erase_person", arguments=(person.id,))
    await turn.tell("command", Reply(text=text, buttons=(confirm,)))


async def erase_person(turn: Turn, person_id: int) -> None:
    async with turn.bot.store.reading() as session:
        person = await people.with_id(session, person_id)
    if person is None:
        raise InputError("That button no longer works. Ask again with `/teamlore erase @name`.")
    _check_may_erase(turn, person)
    await purges.erase_person(turn.bot.store, person, turn.person)
    text = f"Erased all that {person.name} wrote. Their messages in chat stay until someone deletes them."
    async with turn.bot.store.transaction() as session:
        await turn.reply(session, "command", Reply(text=text), private=True, amends=True)
