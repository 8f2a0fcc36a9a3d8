"""What a file's rows become: items to save, and a fault for each row that can't."""

import re
from dataclasses import dataclass, field
from typing import Any

from memory.agents.shapes import Context, Progress, parse
from memory.content import write
from memory.errors import InputError
from memory.values import kinds
from memory.values.records import ORGANISATION_ID, Address

TEXT_FIELDS = ("text", "fact")
FIELDS = (*TEXT_FIELDS, "key", "kind", "topic", "importance")


def field_name(written: str) -> str:
    return re.sub(r"[\s\ufeff\u200b\"':*#]", "", written).casefold()


class NotRowsError(InputError):
    """A file's text is neither JSON nor under a header of ours."""


@dataclass
class Rows:
    # By address, each with its line.
    contexts: dict[Address, tuple[int, Context]] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    # A CSV's, and whether anything stands above it.
    header: list[str] = field(default_factory=list)
    has_title: bool = False
    _ignored: set[str] = field(default_factory=set)

    def fault(self, line: int, cause: object) -> None:
        self.faults.append(f"Line {line}: {cause}")

    def add(self, line: int, row: Any) -> None:
        """A Context API body, a progress file, or a text with its optional key, kind and topic."""
        try:
            context = self._read(row)
            address = Address(ORGANISATION_ID, context.feature_name, context.context_type, context.context_key)
            write.validate(address, context.context_data)
        except InputError as error:
            self.fault(line, error)
            return
        if address in self.contexts and self.contexts[address][1] != context:
            self.remarks.append(
                f"Line {line} has the same topic, kind and key as line {self.contexts[address][0]}, and wins."
            )
        self.contexts[address] = line, context

    def _read(self, row: Any) -> Context:
        if not isinstance(row, dict):
            raise InputError('Expected an object, such as {"kind": "fact", "fact": "…"}.')
        named = {field_name(name): value for name, value in row.items()}
        if {"context_data", "context_key", "context_type", "feature_name"} & named.keys():
            return parse(
                Context, {name: value.strip() if isinstance(value, str) else value for name, value in named.items()}
            )
        if "feature" in named and not named.keys() & set(TEXT_FIELDS):
            return parse(Progress, named).as_context()
        for name in sorted(named.keys() - set(FIELDS) - self._ignored)[:20]:
            self._ignored.add(name)
            self.remarks.append(f"Ignored “{name[:40]}”, which is none of {', '.join(FIELDS)}.")
        return _from_text({name: _scalar(name, named.get(name)) for name in FIELDS})


def _scalar(name: str, value: Any) -> str:
    if isinstance(value, dict | list | bool):
        raise InputError(f"The {name} must be text.")
    return "" if value is None else str(value).strip()


def _from_text(row: dict[str, str]) -> Context:
    if not (text := row["text"] or row["fact"]):
        raise InputError("It has no text. Fill in its `text` or `fact`, or remove it.")
    if row["text"] and row["fact"] and row["text"] != row["fact"]:
        raise InputError("It has both a `text` and a `fact`. Keep one.")
    if (context_type := kinds.known(row["kind"] or "fact")) is None:
        raise InputError(f"“{row['kind'][:40]}” is no kind. Use one of {', '.join(kinds.WRITABLE)}.")
    return Context.of_text(text, context_type, row["topic"], row["key"], row["importance"] or None)
