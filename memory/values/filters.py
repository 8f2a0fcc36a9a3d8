"""Narrows a read within its audience."""

from dataclasses import dataclass
from datetime import datetime

from memory.values import kinds


@dataclass(frozen=True)
class Filters:
    context_type: str | None = None
    feature_name: str | None = None
    place_id: int | None = None
    # A platform's id for a person, or their name or handle, or a word of either. It may begin with @.
    author: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    importance: int | None = None
    messages: bool = True
    documents: bool = False

    @property
    def wants_items(self) -> bool:
        return self.context_type != kinds.MESSAGE

    @property
    def wants_messages(self) -> bool:
        if self.context_type is not None:
            return self.context_type == kinds.MESSAGE
        return self.messages and self.importance is None

    @property
    def wants_documents(self) -> bool:
        return self.documents and self.context_type in (None, kinds.DOCUMENT) and self.importance is None

    @property
    def bindings(self) -> dict[str, object]:
        """Values for the conditions in `memory.content.filtering`, of those filters that are set."""
        given = {name: value for name, value in vars(self).items() if name not in ("messages", "documents")}
        return {f"f_{name}": value for name, value in given.items() if value is not None}
