"""Sorts a place's messages into conversations, and picks the lines that stand for them. It reads no meaning."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from memory.values.entries import ArchivedMessage

_PAUSE = timedelta(minutes=30)
# Beyond this, a longer message is no weightier: it is a log or a listing.
_WEIGHTY = 240


@dataclass(frozen=True)
class Talk:
    """A thread, a burst of unthreaded talk, or all of one app's posts that nobody replied to."""

    lines: list[ArchivedMessage] = field(default_factory=list)
    # The message that they reply to, if it is older than the period.
    root: ArchivedMessage | None = None

    @property
    def is_an_apps(self) -> bool:
        return all(line.from_bot for line in self.lines)

    def quoted(self, count: int) -> list[ArchivedMessage]:
        """Its opening, its last word, and then what says most. Of an app's posts, the latest."""
        if self.is_an_apps:
            return self.lines[-count:]
        # Something that was saved from these has since been taken back.
        lines = [line for line in self.lines if not line.superseded]
        said = [line for line in lines if _weight(line) >= 20] or lines
        ends = [*(said[:1] if lines[:1] and lines[0].thread_id else lines[:1]), *said[-1:]]
        chosen = {line.message_id: line for line in [*ends, *sorted(lines, key=_weight, reverse=True)]}
        return sorted(list(chosen.values())[:count], key=lambda line: line.said_at)


def _weight(line: ArchivedMessage) -> int:
    return min(len(line.text), _WEIGHTY) // (4 if line.from_bot else 1) + 40 * len(line.reactions)


def of(lines: Sequence[ArchivedMessage], roots: Sequence[ArchivedMessage] = ()) -> list[Talk]:
    """Oldest first, as the lines are."""
    threads, older = {line.thread_id for line in lines}, {root.message_id: root for root in roots}
    found: dict[object, Talk] = {}
    burst, last = 0, None
    for line in lines:
        key: object = line.thread if line.thread in threads else (line.author_id, "app") if line.from_bot else None
        if key is None:
            burst += last is None or line.said_at - last > _PAUSE
            key, last = burst, line.said_at
        found.setdefault(key, Talk(root=older.get(line.thread))).lines.append(line)
    return list(found.values())


def excerpts(talks: Sequence[Talk], most_lines: int) -> list[tuple[Talk, list[ArchivedMessage]]]:
    """The weightiest conversations in order, each with its share of so many lines. A quiet day is quoted whole."""
    weights = [0 if talk.is_an_apps else sum(map(_weight, talk.lines)) for talk in talks]
    chosen = sorted(range(len(talks)), key=lambda n: -weights[n])[: max(most_lines // 2, 1)]
    # One app is always there, since an alert can be all that happened.
    apps = [n for n, talk in enumerate(talks) if talk.is_an_apps]
    if apps and len(chosen) > 1 and set(apps).isdisjoint(chosen):
        chosen[-1] = max(apps, key=lambda n: len(talks[n].lines))
    shares = dict.fromkeys(chosen, 1)
    for _ in range(most_lines - len(chosen)):
        if wanting := [n for n in chosen if shares[n] < min(len(talks[n].lines), 3 if n in apps else most_lines)]:
            shares[max(wanting, key=lambda n: weights[n] / shares[n])] += 1
    return [(talks[n], quoted) for n in sorted(chosen) if (quoted := talks[n].quoted(shares[n]))]
