"""Whether the right thing is found: LoCoMo, the team's facts, questions with no answer, and updates."""

import random
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from benchmarks.measures import load, mean, percentiles
from benchmarks.product import Bench, Served, connection
from benchmarks.recall import corpus as corpora
from benchmarks.recall import systems
from benchmarks.recall.corpus import Corpus, Question
from benchmarks.recall.systems import Run
from benchmarks.workspace import Workspace, workspace
from tests.fakes.model import records
from tests.fakes.slack import BOT_USER, Channel

Table = dict[str, dict[str, Any]]
_RERANKED_SAMPLE = 40
_BASELINES = {"last 8 items": systems.last_eight, "cosine in DuckDB": systems.cosine, "ts_rank_cd": systems.ts_rank}


def _recall(questions: Sequence[Question], found: Sequence[list[str]], top: int, *, held_out: bool = False) -> float:
    pairs = [pair for pair in zip(questions, found, strict=True) if pair[0].held_out or not held_out]
    return mean([len(set(ids[:top]) & set(asked.evidence)) / len(asked.evidence) for asked, ids in pairs])


def _row(questions: Sequence[Question], run: Run, *tops: int) -> dict[str, Any]:
    row = {f"top {top}": _recall(questions, run.found, top) for top in tops}
    row |= {f"top {top}, held out": _recall(questions, run.found, top, held_out=True) for top in tops}
    return row | (percentiles(run.seconds) if run.seconds else {})


async def _searched(bench: Bench, dsn: str, questions: Sequence[Question]) -> Run:
    async with bench.serve(dsn) as served:
        return await systems.over_http(served, questions)


@asynccontextmanager
async def _in_slack(bench: Bench, dsn: str, corpus: Corpus, *, model: bool) -> AsyncIterator[tuple[Workspace, Served]]:
    """The channels are private in this Slack, so a reply in one draws on that one alone."""
    async with workspace(bench.folder) as space:
        members = {space.slack.user("Asker"), BOT_USER}
        for name in {message.channel for message in corpus.messages}:
            channel = Channel(corpora.channel_id(name), name, "private_channel", members)
            space.slack.fake.channels[channel.id] = channel
        async with bench.serve(dsn, **space.settings | ({} if model else {"openai_model": ""})) as served:
            space.slack.server = served
            yield space, served


async def _prompted(bench: Bench, dsn: str, corpus: Corpus) -> Run:
    """What the model is given, in its order. The time is from the event to the posted reply."""
    async with connection(dsn) as database:
        stamps = {row[0]: row[1] for row in await database.fetch("SELECT id, message_id FROM entries")}
    async with _in_slack(bench, dsn, corpus, model=True) as (space, _):

        async def ask(question: Question) -> list[str]:
            asked = len(space.model.requests)
            await space.ask("UASKER", corpora.channel_id(question.channel or ""), question.text)
            given = [record for prompt in space.model.prompts[asked:] for record in records(prompt, "MEMORY")]
            return [stamps.get(record["id"], "") for record in given]

        return await systems.timed(corpus.questions, ask)


async def locomo(bench: Bench, data: Path, peers: bool) -> Table:
    corpus = corpora.locomo(data)
    dsn, asked = await systems.imported(bench, corpus), corpus.questions
    runs = {"Teamlore, search": await _searched(bench, dsn, asked)}
    runs |= {name: await baseline(bench, corpus) for name, baseline in _BASELINES.items()}
    if peers:
        runs["mem0"] = await systems.peer(bench, corpus, "mem0")
        runs["Hindsight"] = await systems.peer(bench, corpus, "hindsight", rerank=False)
    table = {name: _row(asked, run, 10, 5) for name, run in runs.items()}
    if peers:
        held_out = [number for number, question in enumerate(asked) if question.held_out]
        chosen = random.Random(corpora.SEED).sample(held_out, _RERANKED_SAMPLE)
        sample = [asked[number] for number in chosen]
        needed = [one for one in corpus.messages if one.channel in {question.channel for question in sample}]
        reranked = await systems.peer(bench, Corpus(needed, sample), "hindsight", rerank=True, warm_up=1)
        table["Hindsight with its reranker (sample)"] = _row(sample, reranked, 10, 5)
        ours = Run([runs["Teamlore, search"].found[number] for number in chosen], [])
        table["Teamlore, search (same sample)"] = _row(sample, ours, 10, 5)
    return table


async def facts(bench: Bench, data: Path, peers: bool) -> Table:
    corpus, unanswerable = corpora.facts(data), load(data / "team" / "unanswerable.jsonl")
    dsn = await systems.imported(bench, corpora.tagged(corpus))
    runs = {"Teamlore, search": await _searched(bench, dsn, corpus.questions)}
    prompted = await _prompted(bench, dsn, corpus)
    async with connection(dsn) as database:
        stamps = {f"#{row[0]} ": row[1] for row in await database.fetch("SELECT id, message_id FROM entries")}
    async with _in_slack(bench, dsn, corpus, model=False) as (space, _):

        async def cited(question: Question) -> list[str]:
            reply, _ = await space.ask("UASKER", corpora.channel_id("facts"), question.text)
            return [
                stamps[label] for label in sorted((one for one in stamps if one in reply.text), key=reply.text.find)
            ]

        runs[replying := "Teamlore, a reply with no model"] = await systems.timed(corpus.questions, cited)
        silent = {
            f"cites nothing, {name}": mean(
                [not await cited(Question(row["question"])) for row in unanswerable if row["near"] == near]
            )
            for name, near in (("far", False), ("near", True))
        }
    runs |= {name: await baseline(bench, corpus) for name, baseline in _BASELINES.items()}
    if peers:
        runs["mem0"] = await systems.peer(bench, corpus, "mem0")
        runs["Hindsight"] = await systems.peer(bench, corpus, "hindsight", rerank=False)
    table = {name: _row(corpus.questions, run, 5, 1) for name, run in runs.items()}
    table[replying] |= silent
    table["Teamlore, the first prompt"] = {"anywhere": _recall(corpus.questions, prompted.found, len(corpus.messages))}
    return table


async def updates(bench: Bench, data: Path, peers: bool) -> Table:
    corpus = corpora.updates(data)
    runs = {
        f"Teamlore, as {name}": await _searched(bench, await systems.imported(bench, loaded), corpus.questions)
        for name, loaded in (("messages", corpus), ("items", corpora.tagged(corpus)))
    }
    runs["cosine in DuckDB"] = await systems.cosine(bench, corpus)
    if peers:
        runs["mem0"] = await systems.peer(bench, corpus, "mem0")
        runs["Hindsight"] = await systems.peer(bench, corpus, "hindsight", rerank=False)

    def newer_first(question: Question, found: list[str]) -> bool:
        return [one for one in found if one in question.evidence][:1] == [question.evidence[1]]

    return {
        name: {"newer first": mean(list(map(newer_first, corpus.questions, run.found)))} for name, run in runs.items()
    }
