"""Lines up two lists of words, in time that is proportional to their length."""

import difflib
from collections.abc import Sequence

# Several times what two versions of a real text take.
_STEPS_FOR_A_WORD = 40
_FREE_STEPS = 40_000


class Matcher(difflib.SequenceMatcher[str]):
    """difflib takes cubic time on repeated words. Past a number of steps, what is left counts as replaced."""

    b2j: dict[str, list[int]]

    def __init__(self, old: Sequence[str], new: Sequence[str], *, autojunk: bool = True) -> None:
        super().__init__(None, old, new, autojunk)
        self._steps_left = _FREE_STEPS + _STEPS_FOR_A_WORD * (len(old) + len(new))
        self._costs = [1 + len(self.b2j.get(word, ())) for word in old]

    def find_longest_match(
        self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None
    ) -> difflib.Match:
        self._steps_left -= sum(self._costs[alo:ahi])
        return super().find_longest_match(alo, ahi, blo, bhi) if self._steps_left >= 0 else difflib.Match(alo, blo, 0)
