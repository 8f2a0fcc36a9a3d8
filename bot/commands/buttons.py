"""What each button does. A click is checked like the command it stands for, as the person who clicked."""

from bot.chat.events import Clicked
from bot.commands import control, curate, recall, work
from bot.turn.turn import Turn
from memory.errors import InputError


async def click(turn: Turn, event: Clicked) -> None:
    match event.action, event.arguments:
        case "undo", (item_id, version_id, sole):
            await curate.undo(turn, item_id, version_id, sole)
        case "restore", (item_id,):
            await curate.restore(turn, str(item_id))
        case "forget", (item_id,):
            await curate.forget(turn, str(item_id))
        case "share", (item_id, seen):
            await curate.publish(turn, item_id, seen)
        case "edit", (item_id,):
            await curate.offer_correction(turn, item_id)
        case "correct", (item_id,):
            await curate.correct(turn, item_id, event.message.text)
        case "replace" | "both", (new_id, old_version_id):
            await curate.choose(turn, new_id, old_version_id, replaces=event.action == "replace")
        case "done" | "accept", (item_id, *version):
            await work.close(turn, item_id, *version[:1])
        case "reopen", (item_id,):
            await work.reopen(turn, item_id)
        case "dismiss", (item_id,):
            await work.dismiss(turn, item_id)
        case "quiet", ():
            await work.warnings(turn, "off")
        case "erase_person", (person_id,):
            await control.erase_person(turn, person_id)
        case "show", (entry_id,):
            await recall.show(turn, entry_id)
        case "note", (kind,):
            await curate.save_typed(turn, kind, event.message.text)
        case "helpful" | "unhelpful", (question_id,):
            await recall.rate(turn, question_id, helped=event.action == "helpful")
        case _:
            raise InputError("That button no longer works. `/teamlore help` lists the commands.")
