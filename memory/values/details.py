"""Typed views of an item's data. The API accepts any JSON there, so a field that is absent or empty reads as None."""

from dataclasses import dataclass
from typing import Self

from memory.values.entries import Item

# Where a topic's running handoff, or its progress file, is kept.
PROGRESS_KEY = "progress"


def _shown(item: Item, name: str) -> str | None:
    return str(value) if (value := item.data.get(name)) else None


def _written(item: Item, name: str) -> str | None:
    return value if isinstance(value := item.data.get(name), str) and value else None


@dataclass(frozen=True)
class Owner:
    """Whom a task or a handoff is for. A name that was read from talk has no id."""

    name: str | None = None
    # Their platform's.
    id: str | None = None

    @classmethod
    def of(cls, item: Item) -> Self:
        return cls(_shown(item, "owner"), _shown(item, "owner_id"))

    def as_data(self) -> dict[str, str]:
        return {name: value for name, value in (("owner", self.name), ("owner_id", self.id)) if value}


@dataclass(frozen=True)
class Task:
    """A task, or an open question."""

    owner: Owner
    is_done: bool
    # It holds nothing but its text and its owner.
    is_plain: bool

    @classmethod
    def of(cls, item: Item) -> Self:
        return cls(Owner.of(item), item.closed, item.data.keys() <= {"title", "content", "owner", "owner_id"})


@dataclass(frozen=True)
class Handoff:
    recipient: Owner
    goal: str | None
    stage: str | None
    open_questions: tuple[str, ...]
    is_accepted: bool
    # What it is about, in a line.
    headline: str

    @classmethod
    def of(cls, item: Item) -> Self:
        goal, stage, asked = _shown(item, "goal"), _shown(item, "stage"), item.data.get("open_questions")
        questions = [one for one in asked if isinstance(one, str) and one.strip()] if isinstance(asked, list) else []
        opening = item.data.get("opening")
        began = f"It began with {opening[0]}" if isinstance(opening, list) and opening else None
        return cls(Owner.of(item), goal, stage, tuple(questions), item.closed, goal or stage or began or item.topic)


@dataclass(frozen=True)
class Failure:
    """As it was saved. Where `why` and `instead` were not given apart, they may be within the story."""

    story: str
    why: str | None
    instead: str | None

    @classmethod
    def of(cls, item: Item) -> Self:
        story = _written(item, "content") or _written(item, "title") or item.text
        return cls(story, _written(item, "why"), _written(item, "instead"))


@dataclass(frozen=True)
class Decision:
    why: str | None
    rejected: str | None

    @classmethod
    def of(cls, item: Item) -> Self:
        return cls(_shown(item, "why"), _shown(item, "rejected"))
