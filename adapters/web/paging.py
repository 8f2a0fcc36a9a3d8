"""One page of a list."""

from dataclasses import dataclass, replace
from typing import Self


@dataclass(frozen=True)
class Paging:
    # Of the parameter that holds the number, since a page can have several lists.
    name: str
    number: int
    size: int
    total: int = 0

    @property
    def skip(self) -> int:
        return (self.number - 1) * self.size

    @property
    def span(self) -> slice:
        return slice(self.skip, self.skip + self.size)

    @property
    def last(self) -> int:
        return max(-(-self.total // self.size), 1)

    def of(self, total: int) -> Self:
        return replace(self, total=total)
