"""What reading a file gives, and the limits that it is read under."""

from dataclasses import dataclass

from memory.errors import InputError

MIB = 2**20
LARGEST_BYTES = 50 * MIB
LARGEST_UNPACKED_BYTES = 500 * MIB
MOST_CHARACTERS = 3_000_000
MOST_PARTS = 10_000
MOST_SECONDS = 60.0
MOST_MEMORY_BYTES = 1024 * MIB
LONGEST_PART = 2000
LONGEST_HEADING = 200


@dataclass(frozen=True)
class Part:
    text: str
    # The path of headings: "Deploys › Rolling back".
    heading: str = ""
    # "page 3", "slide 2" or "sheet Q3".
    page: str = ""


@dataclass(frozen=True)
class Parsed:
    parts: tuple[Part, ...]
    # What was left unread, in whole sentences.
    remark: str = ""


class UnreadableError(InputError):
    """A file can't be read. The message calls it "it", gives the cause and the cure, and quotes none of it."""


def kept_elsewhere() -> UnreadableError:
    return UnreadableError("It is kept by another service, and I fetch nothing from there. Upload a copy.")


def too_large(limit: int = LARGEST_BYTES) -> UnreadableError:
    return UnreadableError(f"It is larger than {limit / MIB:g} MiB. Split it, or share a smaller copy.")
