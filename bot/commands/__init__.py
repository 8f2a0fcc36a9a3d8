"""Chat commands and buttons. Their grammar is in `bot.chat.commands`."""

from collections.abc import Awaitable, Callable

from bot.chat.commands import Command, UnknownCommand
from bot.chat.replies import Reply
from bot.commands import control, curate, guide, keys, learn, overview, recall, scheduling, work
from bot.timed import reminding
from bot.turn.turn import Turn
from memory.errors import InputError, NotAllowedError, NotFoundError

HANDLERS: dict[str, Callable[[Turn, str], Awaitable[None]]] = {
    "recall": recall.recall,
    "history": curate.history,
    "forget": curate.forget,
    "restore": curate.restore,
    "erase": curate.erase,
    "share": curate.share,
    "capture": work.capture,
    "handoff": work.handoff,
    "done": work.done,
    "reopen": work.reopen,
    "learn": learn.offer,
    "warnings": work.warnings,
    "pause": control.pause,
    "resume": control.resume,
    "status": overview.show_status,
    "journal": overview.show_journal,
    "catchup": overview.show_catch_up,
    "brief": overview.show_brief,
    "schedule": scheduling.schedule,
    "unschedule": scheduling.unschedule,
    "reminders": reminding.switch,
    "key": keys.key,
    "web": keys.web,
    "help": guide.show_help,
}


async def run(turn: Turn, command: Command) -> None:
    await once(turn, lambda: HANDLERS[command.name](turn, command.arguments))


async def refuse(turn: Turn, command: UnknownCommand) -> None:
    suggestion = f"Did you mean `{command.nearest}`? " if command.nearest else ""
    await turn.tell("command", Reply(text=f"I have no such command. {suggestion}`/teamlore help` lists them all."))


async def once(turn: Turn, action: Callable[[], Awaitable[None]]) -> None:
    """Runs a command or a click once, and tells its author what was wrong with it, if anything."""
    if await turn.has_replied("command"):
        return
    try:
        await action()
    except (InputError, NotAllowedError, NotFoundError) as error:
        await turn.tell("command", Reply(text=str(error)))
