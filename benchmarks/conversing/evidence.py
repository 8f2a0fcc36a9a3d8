"""How much of a question's evidence the model is given, in its first prompt and after its tools."""

import random
from datetime import UTC, datetime, timedelta
from itertools import groupby
from pathlib import Path
from typing import Any

from benchmarks.conversing import office as offices
from benchmarks.conversing.office import Office
from benchmarks.measures import load, mean
from benchmarks.product import Bench, connection
from benchmarks.recall import corpus as corpora
from benchmarks.recall.corpus import Corpus, Message, Question
from benchmarks.replay import Json, Replay
from bot.turn import actors
from memory.content import archive
from memory.views import budget
from tests.fakes.model import entries

_SAMPLE = 40
_BETWEEN_TURNS = timedelta(seconds=5)


def _meetings(data: Path) -> Corpus:
    """A meeting to a channel and a day, with no threads."""
    messages, stamps = [], {}
    for day, meeting in enumerate(load(data / "meetings" / "meetings.jsonl")):
        for number, (speaker, text) in enumerate(meeting["turns"]):
            at = datetime(2025, 1, 6, 9, tzinfo=UTC) + timedelta(days=day) + number * _BETWEEN_TURNS
            if text.strip():
                stamps[meeting["meeting"], number] = ts = f"{at.timestamp():.6f}"
                messages.append(Message(ts, meeting["meeting"].lower(), speaker, text))
    questions = []
    for asked in load(data / "meetings" / "questions.jsonl"):
        turns = {n for first, last in asked.get("evidence_turn_spans") or () for n in range(first, last + 1)}
        if evidence := tuple(stamps[key] for n in turns if (key := (asked["meeting"], n)) in stamps):
            position = list(dict.fromkeys(meeting for meeting, _ in stamps)).index(asked["meeting"])
            questions.append(Question(asked["text"], asked["meeting"].lower(), evidence, held_out=position % 2 == 1))
    return Corpus(messages, questions)


def _time(message: Message) -> datetime:
    return datetime.fromtimestamp(float(message.ts), UTC)


async def _given(
    bench: Bench, name: str, corpus: Corpus, replay: Replay, settings: dict[str, Any]
) -> list[tuple[Question, list[str]] | None]:
    """For each question, the first prompt and then its tools' results. None while it waits for an answer."""

    async def fill(office: Office) -> None:
        for channel, said in groupby(corpus.messages, key=lambda one: one.channel):
            place, messages = await actors.locate(office.bot, office.ref(channel)), list(said)
            names = sorted({one.author for one in messages})
            authors = {name: (await office.person(office.ref(name), place)).id for name in names}
            lines = [archive.Line(one.ts, one.thread, authors[one.author], one.text, _time(one)) for one in messages]
            async with office.store.transaction(embed=False) as session:
                await archive.add(session, place, lines)

    # Each meeting is a team's whole memory. LoCoMo's conversations are all one team's.
    private = {one.channel: ["Asker"] for one in corpus.messages} if name == "meetings" else {}
    at = max(map(_time, corpus.messages)) + timedelta(days=1)
    found: list[tuple[Question, list[str]] | None] = []
    async with offices.copy_of(bench, name, private, fill, **settings) as office:
        async with connection(office.dsn) as database:
            ids = {row[0]: str(row[1]) for row in await database.fetch("SELECT message_id, id FROM entries")}
        for number, asked in enumerate(corpus.questions):
            replay.clear()
            channel = asked.channel if private and asked.channel else "questions"
            await office.say(f"q{number}", channel, "Asker", f"@Teamlore {asked.text}", at)
            await office.worker.until_idle()
            last: list[Json] = max((one["messages"] for one in replay.requests), key=len, default=[])
            texts = [message["content"] for message in last if message["role"] in ("user", "tool")]
            evidence = tuple(ids.get(one, one) for one in asked.evidence)
            found.append(None if replay.is_waiting else (Question(asked.text, None, evidence, asked.held_out), texts))
    return found


def _held(question: Question, texts: list[str]) -> float:
    given = {str(entry.get("id")) for text in texts for entry in entries(text)}
    return len(given.intersection(question.evidence)) / len(question.evidence)


async def in_first_prompt(bench: Bench, name: str, data: Path) -> str:
    corpus = _meetings(data) if name == "meetings" else corpora.locomo(data)
    async with (replay := Replay(None)).serving() as settings:
        given = list(filter(None, await _given(bench, name, corpus, replay, settings)))
    groups = {
        "all": given,
        "held out": [pair for pair in given if pair[0].held_out],
        "several sources": [pair for pair in given if len(pair[0].evidence) > 1],
    }
    tokens = mean([budget.tokens("".join(texts)) for _, texts in given])
    shares = [f"{what} {mean([_held(*pair) for pair in group])} of {len(group)}" for what, group in groups.items()]
    return f"{', '.join(shares)}; {tokens:,.0f} tokens a prompt"


async def after_tools(bench: Bench, data: Path, replay: Replay, settings: dict[str, Any]) -> str:
    """A seeded sample of LoCoMo's held-out questions that have several sources."""
    corpus = corpora.locomo(data)
    several = [one for one in corpus.questions if one.held_out and len(one.evidence) > 1]
    sample = Corpus(corpus.messages, random.Random(corpora.SEED).sample(several, _SAMPLE))
    given = list(filter(None, await _given(bench, "locomo", sample, replay, settings)))
    if len(given) < _SAMPLE:
        return f"{_SAMPLE - len(given)} of {_SAMPLE} questions wait for answers"
    first, last = (mean([_held(question, texts[:stop]) for question, texts in given]) for stop in (1, None))
    return (
        f"first prompt {first}, after tools {last}; {sum(len(texts) > 1 for _, texts in given)} of {_SAMPLE} used tools"
    )
