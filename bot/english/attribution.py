"""Works out which messages gave a note its words, whatever its writer says it drew on."""

import re
from collections.abc import Iterable, Sequence

from bot.llm import grounding
from memory.text import words
from memory.values.entries import Entry, Item

# Any note is framed in such words, so a message that happens to hold one gave it nothing.
_FRAMING = frozenset(
    words.of_text(
        "team decide decided decision agree agreed choose chose chosen use using go going tried failed instead"
    )
)
# Names, numbers and long words.
_TELLING = re.compile(r"(?<=[\w,] )[A-Z]\w*+|\b(?=\w{0,20}\d)\w++|\b\w{9,}+")


class Attribution:
    def __init__(self, read: Iterable[Entry]) -> None:
        """`read` is all that the writer of the notes was shown, with the likeliest sources first."""
        self._read = [(entry, set(words.of_text(entry.text))) for entry in read]

    def sources(self, text: str, stated: Entry, cited: Sequence[Entry]) -> list[Entry]:
        """The entry that states it, those cited that add a word, and as few others as hold the remaining words."""
        wanted = set(words.of_text(text := grounding.undated(text))) - _FRAMING - _given_by(stated)
        giving = [entry for entry in cited if wanted & _given_by(entry)]
        wanted = wanted.difference(*map(_given_by, giving))
        uncited: list[Entry] = []
        holding, telling = self._read, set(words.of_text(" ".join(_TELLING.findall(text))))
        while holding := [(entry, held & wanted) for entry, held in holding if _gave(entry, held & wanted, telling)]:
            entry, held = max(holding, key=lambda one: len(one[1]))
            uncited.append(entry)
            wanted -= held
        if wanted:
            # Words that are nowhere were reworded or translated, and may stand for anything that was cited.
            giving = list(cited)
        return [stated, *(entry for entry in (*giving, *uncited) if entry is not stated)]


def _gave(entry: Entry, shared: set[str], telling: set[str]) -> bool:
    """A note is hidden with any item that it depends on, so one everyday word in common with an item is not enough."""
    return len(shared) > 1 or bool(shared & telling if isinstance(entry, Item) else shared)


def _given_by(entry: Entry) -> set[str]:
    return set(words.of_text(f"{entry.author} {entry.text}"))
