"""The grammar of commands. Each works as a slash command, and after a mention with or without its slash."""

import difflib
import re
from dataclasses import dataclass

_ID = r"#?\d+"
# Without a slash, only these arguments make it a command: "forget it" and "help me" are just talk.
ARGUMENTS = {
    "recall": ".*",
    "history": _ID,
    "forget": _ID,
    "restore": _ID,
    "erase": rf"{_ID}|me|@.{{1,80}}",
    "share": _ID,
    "capture": "(this( thread)?|now|please)?",
    "handoff": r"(?!.*\?)(draft ?)?(this thread|\S+)? ?((to|for) .{1,80})?",
    "done": _ID,
    "reopen": _ID,
    "learn": r"((since )?((last|this) \w+|\w*day|[\d-]+|\d+ ?\w+))?",
    "warnings": "(on|off)?",
    "pause": "",
    "resume": "",
    "status": "",
    "journal": r"((last|this) \w+|\w*day|[\d-]+|\d+ \w+|\w+ \d+)?",
    "catchup": r"(#\S+)? ?((last|this|since) \w+|\w*day|[\d-]+|\d+ ?\w+|\w+ \d+)?",
    "brief": r"(?!.*\?)(me (on|about) .{1,80}|(?!me\b)\S+( \S+)?)?",
    "schedule": r"((an? )?(\w+ )?(digest|handoff)\b.*)?",
    "unschedule": _ID,
    "reminders": "(on|off)?",
    "key": "(revoke)?",
    "web": "",
    "help": "",
}
_CALL = re.compile(r"(?P<prefix>/teamlore\s+/?|teamlore\s+|/)?(?P<name>[a-z]+)(?:\s+(?P<arguments>.*))?", re.I | re.S)


@dataclass(frozen=True)
class Command:
    name: str
    arguments: str = ""


@dataclass(frozen=True)
class UnknownCommand:
    # The command that was probably meant.
    nearest: str | None


def find(text: str) -> Command | UnknownCommand | None:
    """The command that a message to the bot is, if it is one."""
    if text.lower() in ("", "?", "/teamlore", "teamlore"):
        return Command("help")
    call = _CALL.fullmatch(text) or _CALL.fullmatch(text.rstrip(".!?"))
    if call is None:
        return None
    name, arguments = call["name"].lower(), (call["arguments"] or "").strip()
    slashed = (call["prefix"] or "").startswith("/")
    if name in ARGUMENTS:
        fits = re.fullmatch(ARGUMENTS[name], arguments.rstrip(".!"), re.I | re.S)
        return Command(name, arguments) if slashed or fits else None
    near = difflib.get_close_matches(name, [*ARGUMENTS, "remember"], n=1, cutoff=0.7)
    # "/tmp is full" is not a mistyped command.
    if slashed and (near or call["prefix"] != "/" or not arguments):
        return UnknownCommand(near[0] if near else None)
    return None
