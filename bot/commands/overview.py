"""`status` and `journal`."""

from bot.answer import journal, status
from bot.turn.turn import Turn
from memory.text import periods


async def show_status(turn: Turn, _: str) -> None:
    await status.show(turn, "command", private=True)


async def show_journal(turn: Turn, arguments: str) -> None:
    await journal.show(turn, periods.parse(arguments.rstrip(".!?") or "today", turn.now), "command", private=True)
