"""Each system loads a corpus and answers its questions, one at a time, with the ids of its top 10."""

import asyncio
import json
import os
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import aiohttp
import duckdb
import numpy as np
import platformdirs

from benchmarks.product import Bench, Served, connection
from benchmarks.recall.corpus import Corpus, Question, as_export
from memory.index import embedders
from memory.settings import StoreSettings

TOP = 10
_WARM_UP = 10
_PEERS = Path(__file__).parents[1] / "peers"
_QUIET = {
    "MEM0_TELEMETRY": "False",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "DO_NOT_TRACK": "1",
    "OTEL_SDK_DISABLED": "true",
    # Or it fetches a price list on import.
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
}


@dataclass
class Run:
    found: list[list[str]]
    seconds: list[float]
    loading_seconds: float = 0


async def timed(questions: Sequence[Question], search: Callable[[Question], Awaitable[list[str]]]) -> Run:
    for question in questions[-_WARM_UP:]:
        await search(question)
    run = Run([], [])
    for question in questions:
        started = time.perf_counter()
        run.found.append(await search(question))
        run.seconds.append(time.perf_counter() - started)
    return run


async def over_http(served: Served, questions: Sequence[Question]) -> Run:
    async with aiohttp.ClientSession() as http:

        async def search(question: Question) -> list[str]:
            results = await served.search(http, question.text, include="messages", channel=question.channel or "")
            return [result["source"]["message_id"] for result in results]

        return await timed(questions, search)


async def imported(bench: Bench, corpus: Corpus) -> str:
    await bench.import_file(dsn := await bench.store(), as_export(corpus, bench.folder / "export.zip"))
    return dsn


async def last_eight(_: Bench, corpus: Corpus) -> Run:
    latest = sorted(corpus.messages, key=lambda message: -float(message.ts))
    found = [[one.ts for one in latest if asked.channel in (None, one.channel)][:8] for asked in corpus.questions]
    return Run(found, [])


async def cosine(_: Bench, corpus: Corpus) -> Run:
    await (embedder := embedders.choose(StoreSettings.load({}))).load()
    vectors = await embedder.embed([message.text for message in corpus.messages])
    database, size = duckdb.connect(config={"autoinstall_known_extensions": False}), vectors.shape[1]
    columns = {name: np.array([getattr(one, name) for one in corpus.messages]) for name in ("ts", "channel")}
    database.register("given", columns | {f"d{n}": np.ascontiguousarray(vectors[:, n]) for n in range(size)})
    numbers = ", ".join(f"d{n}" for n in range(size))
    database.execute(f"CREATE TABLE messages AS SELECT ts, channel, array_value({numbers}) AS vector FROM given")

    async def search(question: Question) -> list[str]:
        vector = json.dumps((await embedder.embed([question.text]))[0].tolist())
        rows = database.execute(
            f"""SELECT ts FROM messages WHERE $1 IS NULL OR channel = $1
                ORDER BY array_cosine_similarity(vector, CAST($2 AS FLOAT[{size}])) DESC LIMIT {TOP}""",
            [question.channel, vector],
        )
        return [row[0] for row in rows.fetchall()]

    try:
        return await timed(corpus.questions, search)
    finally:
        await embedder.close()


async def text_table(bench: Bench, rows: list[tuple[str, str, str]]) -> str:
    """Ids, channels and texts, indexed both by an expression and by a stored column."""
    async with connection(dsn := await bench.database()) as database:
        await database.execute(
            """CREATE TABLE public.texts (id text, channel text, text text,
                   stored tsvector GENERATED ALWAYS AS (to_tsvector('english', text)) STORED)"""
        )
        await database.copy_records_to_table("texts", records=rows, columns=["id", "channel", "text"])
        await database.execute(
            """CREATE INDEX ON texts USING gin (to_tsvector('english', text));
               CREATE INDEX ON texts USING gin (stored); ANALYZE texts"""
        )
    return dsn


def ts_rank_sql(*, stored: bool) -> str:
    document = "stored" if stored else "to_tsvector('english', text)"
    return f"""SELECT id, left(text, 180) FROM texts, plainto_tsquery('english', $1) query
               WHERE {document} @@ query AND (CAST($2 AS text) IS NULL OR channel = $2)
               ORDER BY ts_rank_cd({document}, query) DESC LIMIT {TOP}"""


async def ts_rank(bench: Bench, corpus: Corpus) -> Run:
    dsn = await text_table(bench, [(one.ts, one.channel, one.text) for one in corpus.messages])
    async with connection(dsn) as database:

        async def search(question: Question) -> list[str]:
            return [row[0] for row in await database.fetch(ts_rank_sql(stored=False), question.text, question.channel)]

        return await timed(corpus.questions, search)


def environment(peer: str) -> Path:
    """The peer's own Python, installed on first use."""
    folder, wanted = platformdirs.user_cache_path("teamlore") / "peers" / peer, _PEERS / f"{peer}.txt"
    if not (done := folder / "installed.txt").exists() or done.read_text() != wanted.read_text():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin" / "pip", "install", "--quiet", "--requirement", wanted], check=True)
        done.write_text(wanted.read_text())
    return folder / "bin" / "python"


async def peer(bench: Bench, corpus: Corpus, name: str, **options: object) -> Run:
    python = await asyncio.to_thread(environment, name)
    job, result = bench.folder / "job.json", bench.folder / "result.json"
    async with connection(dsn := await bench.database()) as database:
        await database.execute("CREATE EXTENSION vector SCHEMA public")
    job.write_text(json.dumps(asdict(corpus) | {"dsn": dsn, "top": TOP, "warm_up": _WARM_UP} | options))
    kept = {name: value for name, value in os.environ.items() if name != "PYTHONPATH" and "OPENAI" not in name}
    process = await asyncio.create_subprocess_exec(
        *(python, _PEERS / f"run_{name}.py", job, result),
        env=kept | _QUIET | {"MEM0_DIR": str(bench.folder / "mem0")},
        cwd=bench.folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    output, _ = await process.communicate()
    if process.returncode:
        raise RuntimeError(f"{name} failed: {output.decode()[-4000:]}")
    return Run(**json.loads(result.read_text()))
