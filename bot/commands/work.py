"""Commands and buttons for capture, handoffs, tasks and warnings."""

import re

from bot.answer import warning
from bot.capture import resting
from bot.chat.replies import Button, Reply
from bot.commands import control
from bot.commands.curate import item_id
from bot.handoff import drafting, posting, writer
from bot.handoff import scope as scopes
from bot.remember import acceptance
from bot.turn.turn import Turn
from memory.access import audit, places
from memory.content import tasks
from memory.database.session import Session
from memory.errors import InputError, NotAllowedError
from memory.values.entries import Item
from memory.values.records import LONGEST_NAME


async def capture(turn: Turn, _: str) -> None:
    control.check_listening(turn)
    async with turn.platform.working(turn.message):
        await resting.read_now(turn)


async def handoff(turn: Turn, arguments: str) -> None:
    """`[draft] [topic] [to @who]`. It is posted for all to see, so it uses the place's audience whoever asks."""
    control.check_listening(turn)
    arguments, is_draft = re.subn(
        r"^draft\b(?![-/]) ?|(?<!for)(?<!to) draft$", "", arguments.rstrip(".!"), flags=re.IGNORECASE
    )
    topic, *named = re.split(r"(?:^|\s)(?:to|for)\s+", arguments, maxsplit=1, flags=re.IGNORECASE)
    recipient = next((one for one in turn.message.mentions if one.kind == "person" and one.label in arguments), None)
    if recipient is not None:
        topic = topic.replace(recipient.label, "")
    elif named:
        raise InputError("Mention who it is for, as in `handoff to @name`, and pick them from the list that appears.")
    topic = re.sub(r"^(?:this(?: thread| channel)?|please)$", "", topic.strip().removeprefix("#").casefold())
    if len(topic) > LONGEST_NAME:
        raise InputError("That is too long for a topic. Write it like `handoff billing to @name`.")
    async with turn.platform.working(turn.message):
        evidence = await turn.evidence(private=False)
        if turn.message.thread_id and not topic:
            scope = await scopes.of_thread(turn, evidence, turn.message.thread_id)
        else:
            scope = await scopes.of_topic(turn, evidence, topic or None)
        sheet = await writer.write(turn, evidence, scope, recipient)
    async with turn.bot.store.transaction() as session:
        await (drafting.show if is_draft else posting.post)(turn, session, evidence, sheet)


async def done(turn: Turn, arguments: str) -> None:
    await close(turn, item_id(arguments, "done"))


async def close(turn: Turn, wanted: int, handoff_version: int | None = None) -> None:
    actor = await turn.actor()
    async with turn.bot.store.transaction() as session:
        closing = await tasks.close(session, actor, wanted, handoff_version=handoff_version)
        if closing.was_closed:
            reply = Reply(text=f"#{wanted} is {'accepted' if closing.is_handoff else 'closed'} already.")
        elif closing.is_handoff:
            return await _accepted(turn, session, closing.item)
        else:
            reply = Reply(
                text=f"Closed #{wanted}.", buttons=(Button(label="Reopen", action="reopen", arguments=(wanted,)),)
            )
        return await turn.reply(session, "command", reply, private=True)


async def _accepted(turn: Turn, session: Session, handoff: Item) -> None:
    is_there = handoff.place_id == turn.place.id and (
        turn.place.kind != "channel" or turn.message.thread_id == await acceptance.thread_of(session, handoff)
    )
    await turn.reply(session, "command", acceptance.reply(turn.person, handoff), private=not is_there)
    if not is_there:
        await acceptance.announce(turn.bot, session, turn.person, handoff)


async def reopen(turn: Turn, arguments: str) -> None:
    await open_again(turn, item_id(arguments, "reopen"), amends=False)


async def open_again(turn: Turn, wanted: int, *, amends: bool) -> None:
    actor = await turn.actor()
    async with turn.bot.store.transaction() as session:
        await tasks.reopen(session, actor, wanted)
        await turn.reply(session, "command", Reply(text=f"#{wanted} is open again."), private=True, amends=amends)


async def warnings(turn: Turn, arguments: str) -> None:
    wanted = {"on": True, "off": False}.get(arguments.lower().rstrip(".!"))
    if wanted is None:
        state = "on" if turn.place.warnings else "off"
        raise InputError(
            f"Warnings of known failures are {state} here. Switch them with `warnings on` or `warnings off`."
        )
    if not turn.person.is_member:
        raise NotAllowedError("Guests can't switch warnings on or off. Ask a full member.")
    async with turn.bot.store.transaction() as session:
        await places.set_warnings(session, turn.place.id, wanted)
        await audit.record(session, turn.person.id, f"switched warnings {arguments.lower()}", turn.place.id, None)
        text = "Warnings are on here." if wanted else "Warnings are off here. `/teamlore warnings on` brings them back."
        await turn.reply(session, "command", Reply(text=text), private=True)


async def dismiss(turn: Turn, failure_id: int) -> None:
    async with turn.bot.store.transaction() as session:
        await audit.record(session, turn.person.id, warning.DISMISSED, turn.place.id, failure_id)
        reply = Reply(text=f"{turn.person.name} marked a warning as not relevant.")
        await turn.reply(session, "command", reply, private=True, amends=True)
