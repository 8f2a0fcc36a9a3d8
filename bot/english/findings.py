"""Something read from a conversation, before it is stored."""

from dataclasses import dataclass, field

from memory.values.records import Entry


@dataclass
class Finding:
    context_type: str
    text: str
    # The message that says it, and the others that it rests on.
    line: Entry
    support: list[Entry] = field(default_factory=list)
    # Such as `why`, `rejected` and `instead`.
    details: dict[str, str] = field(default_factory=dict)
    # The messages of earlier choices that this one overturns.
    overturns: list[Entry] = field(default_factory=list)

    @property
    def evidence(self) -> list[Entry]:
        return list({message_id(line): line for line in (self.line, *self.support, *self.overturns)}.values())


def message_id(line: Entry) -> str:
    return line.address.context_key
