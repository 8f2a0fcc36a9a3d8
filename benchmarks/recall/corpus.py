"""The benchmark's data, in one shape for every system, and as the Slack export that Teamlore imports."""

import gzip
import json
import random
import sys
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

from benchmarks.measures import load

SEED = 7
FOLDERS = ("locomo", "team", "updates", "chat")
SMALL_CHANNEL = "small"
_CHANNELS = 20
_START = datetime(2025, 1, 6, tzinfo=UTC)


def require(data: Path, folders: Iterable[str]) -> None:
    for name in folders:
        if not (data / name).is_dir():
            sys.exit(f"{data} has no {name}/. docs/benchmark-data.md says what the folder must hold.")


@dataclass(frozen=True)
class Message:
    # Slack's `ts`, which is its id too.
    ts: str
    channel: str
    author: str
    text: str
    thread: str | None = None


@dataclass(frozen=True)
class Question:
    text: str
    channel: str | None = None
    evidence: tuple[str, ...] = ()
    # Whether the ranking's weights were chosen without it.
    held_out: bool = True


@dataclass(frozen=True)
class Corpus:
    messages: list[Message]
    questions: list[Question]


def _ts(at: datetime, number: int) -> str:
    return f"{int(at.timestamp()) + number // 10**6}.{number % 10**6:06}"


def locomo(data: Path) -> Corpus:
    """A conversation to a channel, and a sitting to a thread."""
    messages: list[Message] = []
    questions = []
    for position, conversation in enumerate(load(data / "locomo" / "conversations.jsonl")):
        channel, stamps = f"talk-{conversation['name']}", {}
        roots: dict[int, str] = {}
        for turn in conversation["turns"]:
            stamps[turn["id"]] = ts = _ts(datetime.fromisoformat(turn["at"]), len(messages))
            root = roots.setdefault(turn["sitting"], ts)
            messages.append(Message(ts, channel, turn["speaker"], turn["text"], None if root == ts else root))
        for asked in conversation["questions"]:
            evidence = tuple({stamps.get(turn, turn) for turn in asked["evidence"]})
            questions.append(Question(asked["question"], channel, evidence, held_out=position >= 3))
    return Corpus(messages, questions)


def facts(data: Path) -> Corpus:
    """Said by eight people over a year, in a seeded order, so that a liking for the newer one shows."""
    rows, shuffled = load(data / "team" / "facts.jsonl"), random.Random(SEED)
    days = shuffled.sample(range(max(365, len(rows))), len(rows))
    messages = [
        Message(_ts(_START + timedelta(days=day), 0), "facts", f"member{shuffled.randrange(8)}", row["text"])
        for row, day in zip(rows, days, strict=True)
    ]
    questions = [
        Question(text, "facts", (messages[number].ts,), held_out=number >= len(rows) // 2)
        for number, row in enumerate(rows)
        for text in row["questions"]
    ]
    return Corpus(messages, questions)


def tagged(corpus: Corpus) -> Corpus:
    return Corpus([replace(one, text=f"remember: {one.text}") for one in corpus.messages], corpus.questions)


def updates(data: Path) -> Corpus:
    """Every pair in one channel. A question's evidence is the older statement and then the newer."""
    messages: list[Message] = []
    questions = []
    for row in load(data / "updates" / "knowledge_update.jsonl"):
        sittings = sorted((one for one in row["evidence_sessions"] if one["turns"]), key=lambda one: one["date"])
        if len(sittings) != 2:
            continue
        for sitting in sittings:
            at = datetime.strptime(f"{sitting['date']} Z", "%Y/%m/%d (%a) %H:%M %z")
            text = " ".join(turn["content"] for turn in sitting["turns"])
            messages.append(Message(_ts(at, len(messages)), "updates", "speaker", text))
        questions.append(Question(row["question"], "updates", (messages[-2].ts, messages[-1].ts)))
    return Corpus(messages, questions)


def _chat_lines(data: Path) -> Iterator[dict[str, str]]:
    with gzip.open(data / "chat" / "ubuntu-irc.jsonl.gz", "rt", encoding="utf-8") as file:
        yield from map(json.loads, file)


def chat(data: Path, size: int, questions: int = 200) -> Corpus:
    """Runs of 100 lines go round twenty channels. One run in a hundred goes to the small one.

    The questions are real ones from the end of the logs, which no corpus here holds.
    """
    messages = []
    for number, line in enumerate(islice(_chat_lines(data), size)):
        run = number // 100
        channel = SMALL_CHANNEL if run % 100 == 50 else f"chat-{run % _CHANNELS}"
        messages.append(Message(_ts(_START + timedelta(seconds=20 * number), 0), channel, line["user"], line["text"]))
    late = [line["text"] for line in islice(_chat_lines(data), 150_000, None)]
    asked = [text for text in late if text.endswith("?") and ":" not in text and 5 <= len(text.split()) <= 20]
    return Corpus(messages, [Question(text) for text in random.Random(SEED).sample(asked, questions)])


def documents(data: Path, count: int) -> list[str]:
    """Texts of 1 to 4 KB, each a stretch of the chat logs."""
    lines, sizes, texts = [line["text"] for line in _chat_lines(data)], random.Random(SEED), []
    for _ in range(count):
        start, size = sizes.randrange(len(lines) - 400), sizes.randint(1000, 4000)
        texts.append("\n".join(lines[start : start + 400]).encode()[:size].decode(errors="ignore"))
    return texts


def channel_id(name: str) -> str:
    return f"C{name.upper().replace('-', '')}"


def as_export(corpus: Corpus, path: Path) -> Path:
    days = defaultdict(list)
    for message in corpus.messages:
        text = message.text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        raw = {"type": "message", "ts": message.ts, "user": f"U{message.author.upper()}", "text": text}
        day = datetime.fromtimestamp(float(message.ts), UTC).date()
        days[f"{message.channel}/{day}.json"].append(raw | ({"thread_ts": message.thread} if message.thread else {}))
    authors, channels = ({getattr(one, field) for one in corpus.messages} for field in ("author", "channel"))
    users = [{"id": f"U{name.upper()}", "team_id": "T1", "name": name, "real_name": name} for name in sorted(authors)]
    lists = {"users.json": users, "channels.json": [{"id": channel_id(one), "name": one} for one in sorted(channels)]}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, records in (lists | days).items():
            archive.writestr(name, json.dumps(records))
    return path
