"""The process that parses files for `Parser`, one at a time, until its input closes.

A request is a line of JSON and then the file's bytes. A reply is lines of JSON: a list for each part, then an object.
"""

import json
import logging
import math
import os
import resource
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from memory.formats import reading, refusals
from memory.formats.parts import MIB, UnreadableError

_NICENESS = 15
_GRACE_SECONDS = 5
_SWOLLEN_BYTES = 128 * MIB


def serve(parent: int, most_memory_bytes: int, most_seconds: float, most_characters: int) -> None:
    # What a library prints must not pass for a reply, and what it logs may quote the file.
    replies = os.fdopen(os.dup(1), "w", encoding="ascii")
    os.dup2(2, 1)
    logging.disable()
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    _restrain(most_memory_bytes)
    print("{}", file=replies, flush=True)
    while line := sys.stdin.buffer.readline():
        # The parent keeps the time. This ends a library that is stuck after the parent has died.
        signal.alarm(math.ceil(most_seconds) + _GRACE_SECONDS)
        for reply in _replies(json.loads(line), most_memory_bytes, most_characters):
            print(json.dumps(reply), file=replies)
        replies.flush()
        signal.alarm(0)


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _restrain(most_memory_bytes: int) -> None:
    with suppress(OSError):
        os.nice(_NICENESS)
    # A core dump would hold the file. macOS refuses a limit on memory, so there only size and time are limited.
    for limit, value in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_AS, most_memory_bytes)):
        with suppress(ValueError, OSError):
            resource.setrlimit(limit, (value, value))


def _replies(request: dict[str, Any], most_memory_bytes: int, most_characters: int) -> Iterator[object]:
    # Made beforehand, since a library's traceback keeps the memory full while its error is handled.
    hungry: dict[str, object] = {"refusal": refusals.HUNGRY.format(mib=most_memory_bytes / MIB), "is_spent": True}
    ending: dict[str, object]
    try:
        content = sys.stdin.buffer.read(request["size"])
        parsed = reading.read(request["name"], content, request["media_type"], most_characters)
    except UnreadableError as error:
        ending = {"refusal": str(error)}
    except MemoryError:
        ending = hungry
    except ImportError as error:
        ending = {"missing": error.name or "a library", "is_spent": True}
    except BaseException as error:
        # Libraries fail on a damaged file in every way, and a panic in Rust is no Exception.
        ending = hungry if "out of memory" in str(error).lower() else {"refusal": refusals.BROKEN}
    else:
        yield from ([part.text, part.heading, part.page] for part in parsed.parts)
        ending = {"remark": parsed.remark}
    yield {"is_spent": _is_swollen(), **ending}


def _is_swollen() -> bool:
    """Whether it has grown so much that it should end, which is the only sure way to give memory back."""
    try:
        # Linux's ru_maxrss starts from the parent's size, so this is asked instead.
        pages = int(Path("/proc/self/statm").read_text().split()[1])
    except OSError:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss > _SWOLLEN_BYTES
    return pages * resource.getpagesize() > _SWOLLEN_BYTES
