"""Ordinary chat: how often the bot speaks unasked, and what reading it costs."""

import gzip
import json
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

from benchmarks.continuity.sets import SAID_AT, Case
from benchmarks.replay import Json
from benchmarks.stage import Stage
from memory.index import onnx

# As a channel is read by default.
_QUIET, _READ_EVERY = timedelta(minutes=10), timedelta(minutes=30)
_SHOWN = re.compile(r'^(\d+) [^"\n]*: "', re.MULTILINE)


@dataclass(frozen=True)
class Line:
    place: str
    user: str
    text: str
    at: datetime
    id: str = ""
    thread: str | None = None
    from_bot: bool = False


def irc(path: Path, span: range) -> list[Line]:
    lines: list[Line] = []
    with gzip.open(path, "rt", encoding="utf-8") as file:
        for line in map(json.loads, islice(file, span.start, span.stop)):
            at = datetime.fromisoformat(f"{line['day']}T{line['time']}").replace(tzinfo=UTC)
            # Within a day, the log's clock starts again after twelve hours.
            if lines and at < (last := lines[-1].at):
                at = last + (at - last) % timedelta(hours=12)
            lines.append(Line("irc", line["user"], line["text"], at))
    return lines


def of_weeks(records: list[Case]) -> list[Line]:
    return [
        Line(one["in"], one["by"], one["text"], at, one["m"], one.get("thread"), one.get("bot", False))
        for one in records
        if "m" in one and (at := datetime.fromisoformat(f"2026-{one['at']}Z"))
    ]


def of_threads(cases: list[Case]) -> list[Line]:
    """One after another in one channel, a message a minute."""
    said = [
        (f"{thread}.{n}", f"{thread}.0" if n else None, one)
        for thread, case in enumerate(cases)
        for n, one in enumerate(case["messages"])
    ]
    return [
        Line("threads", one["user"], one["text"], SAID_AT + timedelta(minutes=minute), own, thread)
        for minute, (own, thread, one) in enumerate(said)
    ]


async def play(stage: Stage, lines: list[Line], *, rests_after_each: bool = False) -> None:
    """Each place is read by the log's own clock."""
    unread: dict[str, list[datetime]] = {}
    for line in lines:
        for place, times in list(unread.items()):
            if rests_after_each or line.at - times[-1] >= _QUIET or line.at - times[0] >= _READ_EVERY:
                await stage.rest(place)
                del unread[place]
        more = {"from_bot": line.from_bot} | ({"id": line.id} if line.id else {})
        await stage.say(line.place, line.user, line.text, line.thread, line.at, **more)
        unread.setdefault(line.place, []).append(line.at)
    for place in unread:
        await stage.rest(place)


async def quietness(stage: Stage, lines: list[Line], misses: list[str]) -> str:
    before = len(stage.posts)
    await play(stage, lines)
    posts = [post.reply for post in stage.posts[before:]]
    misses += [str([card.text for card in one.cards] or one.sections or one.text) for one in posts]
    sorts = Counter(
        "warnings" if one.sections else "notes" if one.text.startswith("Noted") else "tags" for one in posts
    )
    return f"{len(posts) / len(lines) * 1000:.2f} in 1,000 lines ({len(posts)} posts in {len(lines):,}: {dict(sorts)})"


def stand_in(*, waits: bool) -> Callable[[Json], str]:
    """A model that finds nothing. If it `waits`, it asks to see its last two messages again, which costs the most."""

    def answer(request: Json) -> str:
        shown = _SHOWN.findall(request["messages"][1]["content"])
        return json.dumps({"found": [], "waiting": list(map(int, shown[-2:])) * waits, "retries": 0, "pairs": []})

    return answer


def readings(requests: list[Json], lines: list[Line]) -> float:
    return sum(len(_SHOWN.findall(one["messages"][1]["content"])) for one in requests) / len(lines)


def tokens(requests: list[Json], lines: list[Line]) -> float:
    """All that was sent, schemas too, as a multiple of the messages' own tokens. It counts as GPT-2 does."""
    tokenizer = onnx.tokenizer("openai-community/gpt2", 10**6)
    sent = [str(message["content"]) for one in requests for message in one["messages"]]
    sent += [json.dumps(one["response_format"], separators=(",", ":")) for one in requests if "response_format" in one]
    sizes = [sum(len(tokenizer.encode(text).ids) for text in texts) for texts in (sent, [one.text for one in lines])]
    return float(sizes[0] / sizes[1])


def conversations(lines: list[Line]) -> list[list[Line]]:
    """Each thread, and each stretch of unthreaded talk that would be read at once."""
    threads = {line.thread for line in lines}
    found: dict[object, list[Line]] = {}
    stretch: dict[str, list[Line]] = {}
    for line in lines:
        if line.thread or line.id in threads:
            found.setdefault(line.thread or line.id, []).append(line)
            continue
        talk = stretch.get(line.place)
        if not talk or line.at - talk[-1].at >= _QUIET or line.at - talk[0].at >= _READ_EVERY:
            talk = stretch[line.place] = found[line] = []
        talk.append(line)
    return list(found.values())
