"""What an import prints."""

from memory.errors import InputError
from memory.text.strings import printable

_MOST_SHOWN = 200


def _shown(lines: list[str]) -> str:
    more = [f"…and {len(lines) - _MOST_SHOWN:,} more."] if len(lines) > _MOST_SHOWN else []
    return printable("\n".join([*lines[:_MOST_SHOWN], *more]))


def report(lines: list[str], faults: list[str]) -> None:
    print(_shown(lines))
    if faults:
        closing = "All else was read. Correct the above and import it again: nothing is added twice."
        raise InputError(f"{_shown(faults)}\n{closing}")
