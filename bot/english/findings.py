"""Something read from a conversation, before it is stored."""

from dataclasses import dataclass, field

from memory.values.entries import ArchivedMessage, Entry


@dataclass
class Finding:
    context_type: str
    text: str
    # The message that says it, and the others that it rests on.
    line: ArchivedMessage
    support: list[ArchivedMessage] = field(default_factory=list)
    # Such as `why`, `rejected` and `instead`.
    details: dict[str, str] = field(default_factory=dict)
    # The messages of earlier choices that this one overturns.
    overturns: list[ArchivedMessage] = field(default_factory=list)
    # All that gave it words, once that has been worked out. It depends on these, and on nothing else.
    sources: list[Entry] = field(default_factory=list)

    @property
    def evidence(self) -> list[ArchivedMessage]:
        return list({line.message_id: line for line in (self.line, *self.support, *self.overturns)}.values())
