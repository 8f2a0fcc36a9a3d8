"""How long a prompt a server really reads. Some refuse a longer one, and Ollama drops its start without a word."""

import time
from dataclasses import dataclass

# It may since have been given more.
_HOLDS_SECONDS = 3600
# A smaller count is a stand-in's constant, or leaves out what was cached.
_LEAST_BELIEVED = 500
_LEAST_ROOM = 300
PADDING, PADDING_TOKENS = "\n" + "one two three four five " * 60, 300


@dataclass
class Window:
    # The server's own count of the longest prompt that it is known to read whole.
    whole: int = _LEAST_BELIEVED
    _limit: int = 0
    _until: float = 0.0

    @property
    def limit(self) -> int | None:
        return self._limit if time.monotonic() < self._until else None

    def ends_by(self, tokens: int) -> None:
        self._limit, self._until = min(tokens, self.limit or tokens), time.monotonic() + _HOLDS_SECONDS

    def room(self, wanted: int) -> int:
        """For recalled text. Instructions, tools and the answer need the rest."""
        return wanted if self.limit is None else min(wanted, max(self.limit * 2 // 5, _LEAST_ROOM))

    def may_have_cut(self, counted: int, estimated: int) -> bool:
        """It counted far fewer tokens than were sent, or about a size at which contexts end."""
        at_an_edge = estimated > counted - 16 and not 16 < counted % 512 < 496
        return counted > self.whole and (counted < estimated * 0.7 or at_an_edge)
