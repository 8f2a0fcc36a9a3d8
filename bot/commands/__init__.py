"""Chat commands. Each works as a slash command, and after a mention with or without its slash."""

import difflib
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from bot.chat.replies import Reply
from bot.commands import continuity, control, curate, guide, keys, overview, recall
from bot.turn.turn import Turn
from memory.errors import InputError, NotAllowedError, NotFoundError
from memory.queue import outbox

Handler = Callable[[Turn, str], Awaitable[None]]
_ID = r"#?\d+"


@dataclass(frozen=True)
class Command:
    handle: Handler
    # Without a slash, only these arguments make it a command: "forget it" and "help me" are just talk.
    arguments: str


_COMMANDS = {
    "recall": Command(recall.recall, ".*"),
    "history": Command(curate.history, _ID),
    "forget": Command(curate.forget, _ID),
    "restore": Command(curate.restore, _ID),
    "erase": Command(curate.erase, rf"{_ID}|me|@.{{1,80}}"),
    "share": Command(curate.share, _ID),
    "capture": Command(continuity.capture, "(this( thread)?|now|please)?"),
    "handoff": Command(continuity.handoff, r"(?!.*\?)(this thread|\S+)? ?((to|for) .{1,80})?"),
    "done": Command(continuity.done, _ID),
    "warnings": Command(continuity.warnings, "(on|off)?"),
    "pause": Command(control.pause, ""),
    "resume": Command(control.resume, ""),
    "status": Command(overview.status, ""),
    "journal": Command(overview.show_journal, r"((last|this) \w+|\w*day|[\d-]+|\d+ \w+|\w+ \d+)?"),
    "key": Command(keys.key, "(revoke)?"),
    "web": Command(keys.web, ""),
    "help": Command(guide.show_help, ""),
}
_CALL = re.compile(r"(?P<prefix>/teamlore\s+/?|teamlore\s+|/)?(?P<name>[a-z]+)(?:\s+(?P<arguments>.*))?", re.I | re.S)


def find(text: str) -> tuple[Handler, str] | None:
    """The command that a message to the bot is, if it is one."""
    if text.lower() in ("", "?", "/teamlore", "teamlore"):
        return guide.show_help, ""
    call = _CALL.fullmatch(text) or _CALL.fullmatch(text.rstrip(".!?"))
    if call is None:
        return None
    name, arguments = call["name"].lower(), (call["arguments"] or "").strip()
    slashed = (call["prefix"] or "").startswith("/")
    if command := _COMMANDS.get(name):
        fits = re.fullmatch(command.arguments, arguments.rstrip(".!"), re.I | re.S)
        return (command.handle, arguments) if slashed or fits else None
    near = difflib.get_close_matches(name, [*_COMMANDS, "remember"], n=1, cutoff=0.7)
    # "/tmp is full" is not a mistyped command.
    if slashed and (near or call["prefix"] != "/" or not arguments):
        return _unknown, f"Did you mean `{near[0]}`? " if near else ""
    return None


async def _unknown(turn: Turn, suggestion: str) -> None:
    raise InputError(f"I have no such command. {suggestion}`/teamlore help` lists them all.")


async def run(turn: Turn, action: Callable[[], Awaitable[None]]) -> None:
    """Runs a command or a click once, and tells its author what was wrong with it, if anything."""
    async with turn.bot.store.reading() as session:
        if await outbox.has(session, turn.place.id, turn.message.id, "command"):
            return
    try:
        await action()
    except (InputError, NotAllowedError, NotFoundError) as error:
        await turn.tell("command", Reply(text=str(error)))
