"""Commands that act on one item, named by its number."""

import re
from itertools import groupby

from bot.answer.acting import SAVED_KINDS
from bot.chat.replies import Button, Reply
from bot.chat.tags import Tag
from bot.commands import control
from bot.remember import drafts
from bot.remember.confirmation import Confirmation
from bot.turn import cards
from bot.turn.turn import Turn
from memory.access import permissions
from memory.content import corrections, curation, erasure, links, publishing, updates
from memory.errors import InputError
from memory.text.strings import fingerprint
from memory.values import editing, kinds

_MOST_VERSIONS = 20


def item_id(arguments: str, command: str) -> int:
    if found := re.fullmatch(r"\[?#?([0-9]{1,18})\]?[.!]?", arguments):
        return int(found[1])
    raise InputError(f"Which item? Give its number, as in `/teamlore {command} 12`. /recall shows the numbers.")


async def history(turn: Turn, arguments: str) -> None:
    wanted = item_id(arguments, "history")
    evidence = await turn.evidence(private=True)
    async with turn.bot.store.transaction() as session:
        versions, changes = await evidence.history(session, wanted)
        runs = [list(run) for _, run in groupby(versions, key=lambda version: fingerprint(version.text))]
        shown = [
            cards.card(run[0], turn.zone, notes=[f"Said {len(run)} times."] if len(run) > 1 else [])
            for run in runs[:_MOST_VERSIONS]
        ]
        notes = [
            f"{change.person or 'Someone'} {change.action} on {change.at.astimezone(turn.zone).date()}."
            for change in changes
            if change.action != "saved"
        ][-10:]
        if len(runs) > _MOST_VERSIONS:
            notes.insert(0, f"{len(runs) - _MOST_VERSIONS} older versions are not shown.")
        counted = {0: "no version that stands", 1: "1 version"}.get(len(runs), f"{len(runs)} versions, newest first")
        text = f"#{wanted} has {counted}."
        await turn.reply(
            session, "command", Reply(text=text, cards=tuple(shown), notes=tuple(notes)), evidence, private=True
        )


async def forget(turn: Turn, arguments: str) -> None:
    wanted = item_id(arguments, "forget")
    actor = await turn.actor()
    async with turn.bot.store.transaction() as session:
        changed = await curation.forget(session, actor, wanted)
        lead = f"Forgot #{wanted}." if changed else f"#{wanted} was forgotten already."
        restore_it = Button(label="Restore", action="restore", arguments=(wanted,))
        reply = Reply(text=f"{lead} `/teamlore restore {wanted}` brings it back.", buttons=(restore_it,))
        await turn.reply(session, "command", reply, private=True)


async def restore(turn: Turn, arguments: str) -> None:
    wanted = item_id(arguments, "restore")
    evidence = await turn.evidence(private=True)
    actor = await turn.actor(evidence.audience)
    async with turn.bot.store.transaction() as session:
        changed = await curation.restore(session, actor, wanted)
        item = await evidence.item(session, wanted)
        text = f"Restored #{wanted}." if changed else f"#{wanted} is not forgotten."
        await turn.reply(
            session, "command", Reply(text=text, cards=(cards.card(item, turn.zone),)), evidence, private=True
        )


async def erase(turn: Turn, arguments: str) -> None:
    named = [one for one in turn.message.mentions if one.kind == "person" and one.label in arguments]
    if named or arguments.lower().rstrip(".!") == "me":
        await control.offer_erasure(turn, next(iter(named), None))
        return
    wanted = item_id(arguments, "erase")
    actor = await turn.actor()
    async with turn.bot.store.transaction() as session:
        is_part = await erasure.erase(session, actor, wanted)
        what = f"#{wanted} and the rest of its file" if is_part else f"#{wanted}"
        text = f"Erased {what} for good. Messages already posted in chat stay until someone deletes them."
        await turn.reply(session, "command", Reply(text=text), private=True)


async def share(turn: Turn, arguments: str) -> None:
    await publish(turn, item_id(arguments, "share"))


async def publish(turn: Turn, wanted: int, seen: int | None = None) -> None:
    """The reply shows the copy, so that they see just what everyone now does."""
    evidence = await turn.evidence(private=True)
    actor = await turn.actor(evidence.audience)
    async with turn.bot.store.transaction() as session:
        copy = await publishing.share(session, actor, wanted, seen=seen)
        if copy.version_id is None:
            reply = Reply(text=f"The whole organisation can see that already, as #{copy.item_id}.")
        else:
            shown = await evidence.item(session, copy.item_id if evidence.audience.organisation else wanted)
            reply = Reply(
                text=f"Shared #{wanted} with the whole organisation, as #{copy.item_id}. "
                "Everyone can now see this text and its author. Its link stays with those who can see the channel.",
                cards=(cards.card(shown, turn.zone),),
                buttons=(Button(label="Undo", action="undo", arguments=(copy.item_id, copy.version_id, 0)),),
            )
        await turn.reply(session, "command", reply, evidence, private=True)


async def undo(turn: Turn, wanted: int, version_id: int, sole: int) -> None:
    """The Undo button. A confirmation of this one item alone is rewritten, so that it no longer says "Saved"."""
    actor = await turn.actor()
    async with turn.bot.store.transaction() as session:
        is_forgotten = await curation.undo(session, actor, wanted, version_id)
        state = "is forgotten" if is_forgotten else "no longer has that version"
        reply = Reply(text=f"Undone by {turn.person.name}: #{wanted} {state}.")
        await turn.reply(session, "command", reply, private=True, amends=bool(sole))


async def remove_date(turn: Turn, wanted: int) -> None:
    actor = await turn.actor()
    async with turn.bot.store.transaction() as session:
        await curation.remove_deadline(session, actor, wanted)
        await turn.reply(session, "command", Reply(text=f"#{wanted} has no date now."), private=True)


async def offer_correction(turn: Turn, wanted: int) -> None:
    """The Edit and Wrong buttons."""
    evidence = await turn.evidence(private=True)
    actor = await turn.actor(evidence.audience)
    async with turn.bot.store.transaction() as session:
        item = await evidence.item(session, wanted)
        permissions.check_change(actor, item)
        text = cards.form(item, editing.as_text(item))
        buttons = (
            Button(label="Save", action="correct", arguments=(wanted,)),
            Button(label="Forget it", action="forget", arguments=(wanted,)),
        )
        reply = Reply(text=f"What should #{wanted} say?", form=text, buttons=buttons)
        await turn.reply(session, "command", reply, evidence, private=True)


async def correct(turn: Turn, wanted: int, text: str) -> None:
    evidence = await turn.evidence(private=True)
    actor = await turn.actor(evidence.audience)
    async with turn.bot.store.transaction() as session:
        saved = await corrections.correct(session, actor, wanted, text)
        drawn = await Confirmation(evidence, turn.zone).draw(session, [saved])
        reply = Reply(
            text=f"Corrected by {turn.person.name}." if saved.is_fresh else f"#{wanted} says that already.",
            cards=tuple(drawn),
        )
        await turn.reply(session, "command", reply, evidence, private=True, amends=True)


async def save_typed(turn: Turn, kind: int, text: str) -> None:
    """The Save button under a text that the model proposed."""
    control.check_listening(turn)
    if not text.strip() or kind >= len(SAVED_KINDS):
        raise InputError("There is nothing to save. Write it like `remember: …`.")
    draft = drafts.of_tag(Tag(text.strip(), kinds.WRITABLE[SAVED_KINDS[kind]]), turn.place, turn.person, turn.message)
    confirmation = await Confirmation.prepare(turn, [draft])
    async with turn.bot.store.transaction() as session:
        await confirmation.send(turn, session, await drafts.save(session, [draft]), "command")


async def settle_doubt(turn: Turn, new_id: int, old_version_id: int, *, has_changed: bool) -> None:
    """The Update and Still true buttons. Their post is rewritten, so that it asks no longer."""
    actor = await turn.actor()
    async with turn.bot.store.transaction() as session:
        if has_changed:
            now, old = await updates.accept(session, actor, new_id, old_version_id)
            outcome = f"updated #{old}" if now == old else f"says that #{now} replaces #{old}"
        else:
            outcome = f"says that #{await updates.reject(session, actor, new_id, old_version_id)} is still true"
        await turn.reply(session, "command", Reply(text=f"{turn.person.name} {outcome}."), private=True, amends=True)


async def choose(turn: Turn, new_id: int, old_version_id: int, *, replaces: bool) -> None:
    """The Replace and Both true buttons. A later click on the other changes the choice."""
    actor = await turn.actor()
    async with turn.bot.store.transaction() as session:
        old_id = await links.choose(session, actor, new_id, old_version_id, "replaces" if replaces else "coexists")
        text = f"#{new_id} now replaces #{old_id}." if replaces else f"#{new_id} and #{old_id} both stay."
        await turn.reply(session, "command", Reply(text=text), private=True)
