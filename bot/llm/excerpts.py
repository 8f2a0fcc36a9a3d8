"""Conversations as a model reads them for notes and handoffs: a numbered line for each message."""

import re
from collections.abc import Container, Iterable, Sequence
from datetime import datetime, timedelta, tzinfo

from bot.llm import prompts
from memory.text.strings import one_line
from memory.values.entries import ArchivedMessage
from memory.views import budget

# In tokens.
LONGEST_LINE = 1000
LABEL = 6
_MOST_REACTIONS = 30
# A line that follows the last time shown by less than this has none of its own.
_SAME_TIME = timedelta(minutes=5)


def reactions(line: ArchivedMessage) -> dict[str, list[str]]:
    """Who gave each emoji."""
    given: dict[str, list[str]] = {}
    for emoji, name in line.reactions[:_MOST_REACTIONS]:
        given.setdefault(emoji, []).append(name)
    return given


def _longest(tokens: int) -> int:
    return min(LONGEST_LINE, tokens // 3)


def cost(lines: Iterable[ArchivedMessage], tokens: int) -> int:
    """In a prompt that may take `tokens`."""
    return sum(
        min(budget.tokens(line.text), _longest(tokens)) + LABEL + 3 * len(line.reactions[:_MOST_REACTIONS])
        for line in lines
    )


def pieces(lines: Sequence[ArchivedMessage], tokens: int) -> list[list[ArchivedMessage]]:
    found: list[list[ArchivedMessage]] = []
    left = 0
    for line in lines:
        if (needed := cost([line], tokens)) > left:
            found.append([])
            left = tokens
        found[-1].append(line)
        left -= needed
    return found


class Excerpt:
    """Numbers the messages of one prompt, so that what the model cites can be looked up."""

    def __init__(self, zone: tzinfo, tokens: int) -> None:
        self._zone, self._longest = zone, _longest(tokens)
        self.lines: list[ArchivedMessage] = []

    def section(self, title: str, lines: Sequence[ArchivedMessage], earlier: Container[ArchivedMessage] = ()) -> str:
        """Each text is JSON, so that none can pose as another line or as a heading."""
        shown: list[str] = []
        last: datetime | None = None
        for line in lines:
            self.lines.append(line)
            label, at = [str(len(self.lines))], line.said_at.astimezone(self._zone)
            if last is None or at.date() != last.date():
                label.append(f"{(last := at):%a %Y-%m-%d %H:%M}")
            elif at - last >= _SAME_TIME:
                label.append(f"{(last := at):%H:%M}")
            label.append(re.sub(r'[":()]', "", one_line(line.author, 60)))
            label += ["(bot)"] * line.from_bot + ["(earlier)"] * (line in earlier)
            given = f" {prompts.quoted({'reactions': reactions(line)})}" if line.reactions else ""
            shown.append(f"{' '.join(label)}: {prompts.quoted(budget.shorten(line.text, self._longest))}{given}")
        return prompts.titled(title, shown)

    def cited(self, numbers: Iterable[int]) -> list[ArchivedMessage]:
        return [self.lines[number - 1] for number in dict.fromkeys(numbers) if 0 < number <= len(self.lines)]
