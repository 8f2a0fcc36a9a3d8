"""What each button does. A click is checked like the command it stands for, as the person who clicked."""

from bot.commands import curate, recall
from bot.events import Clicked
from bot.turn import Turn
from memory.errors import InputError


async def click(turn: Turn, event: Clicked) -> None:
    match event.action, event.arguments:
        case "undo", (item_id, version_id, sole):
            await curate.undo(turn, item_id, version_id, sole)
        case "restore", (item_id,):
            await curate.restore(turn, str(item_id))
        case "show", (entry_id,):
            await recall.show(turn, entry_id)
        case _:
            raise InputError("That button no longer works. `/teamlore help` lists the commands.")
