"""What each button does. A click is checked like the command it stands for, as the person who clicked."""

from bot.capture import offering
from bot.chat.events import Clicked
from bot.commands import control, curate, learn, recall, scheduling, work
from bot.handoff import drafting
from bot.timed import reminding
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
        case "reopen", (item_id, *among_others):
            await work.open_again(turn, item_id, amends=not among_others)
        case "update" | "still_true", (new_id, old_version_id):
            await curate.settle_doubt(turn, new_id, old_version_id, has_changed=event.action == "update")
        case "keep", (offer_id,):
            control.check_listening(turn)
            await offering.keep(turn, offer_id)
        case "learn", (since,):
            await learn.start(turn, since)
        case "post_draft", (offer_id,):
            control.check_listening(turn)
            await drafting.post(turn, offer_id)
        case "edit_draft", (offer_id, *part):
            await drafting.offer_edit(turn, offer_id, *part[:1])
        case "save_draft", (offer_id, *part):
            await drafting.save_edit(turn, offer_id, event.message.text, *part[:1])
        case "undate", (item_id,):
            await curate.remove_date(turn, item_id)
        case "later", (item_id,):
            await reminding.put_off(turn, item_id)
        case "unschedule", (schedule_id,):
            await scheduling.unschedule(turn, str(schedule_id))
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
