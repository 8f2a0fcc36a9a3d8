"""How fast it searches and imports, and how that and its memory change as the store grows."""

import asyncio
import random
import re
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import aiohttp
import asyncpg
from aiohttp import web

from benchmarks.measures import percentiles, resident_mb
from benchmarks.product import KEY, Bench
from benchmarks.recall import corpus as corpora
from benchmarks.recall import systems
from benchmarks.recall.corpus import Corpus
from benchmarks.recall.quality import Table
from memory.index import embedders
from memory.settings import StoreSettings
from tests.fakes.http import on_loopback

_CLIENTS = 10
_ITEMS = 8000
_LOOKUPS = 600
# On an expression index, some of the queries take ten seconds.
_SLOW_LOOKUPS = 120


async def _embedder_rate(corpus: Corpus) -> int:
    """On every core, with nothing else to do."""
    await (embedder := embedders.choose(StoreSettings.load({}))).load()
    texts, started = [message.text for message in corpus.messages], time.perf_counter()
    await asyncio.gather(*(embedder.embed(texts[start : start + 128]) for start in range(0, len(texts), 128)))
    await embedder.close()
    return round(len(texts) / (time.perf_counter() - started))


async def messages(bench: Bench, data: Path, peers: bool) -> Table:
    """10,000 messages, one client."""
    corpus, dsn = corpora.chat(data, 10_000), await bench.store()
    seconds, _ = await bench.import_file(dsn, corpora.as_export(corpus, bench.folder / "export.zip"))
    async with bench.serve(dsn) as served:
        runs = {"Teamlore": await systems.over_http(served, corpus.questions)}
    runs["Teamlore"].loading_seconds = seconds
    runs |= {
        "cosine in DuckDB": await systems.cosine(bench, corpus),
        "ts_rank_cd": await systems.ts_rank(bench, corpus),
    }
    if peers:
        runs["mem0"] = await systems.peer(bench, corpus, "mem0")
    table: Table = {name: percentiles(run.seconds) for name, run in runs.items()}
    for name, run in runs.items():
        table[name] |= {"written a second": round(10_000 / run.loading_seconds)} if run.loading_seconds else {}
    return table | {"the embedder alone": {"written a second": await _embedder_rate(corpus)}}


async def _together(queries: list[str], search: Callable[[str], Awaitable[object]]) -> dict[str, Any]:
    waiting, seconds = list(queries), []

    async def client() -> None:
        while waiting:
            query, started = waiting.pop(), time.perf_counter()
            await search(query)
            seconds.append(time.perf_counter() - started)

    await asyncio.gather(*(client() for _ in range(_CLIENTS)))
    # The first ones open connections.
    return percentiles(seconds[3 * _CLIENTS :])


async def _ts_rank_over_http(dsn: str, queries: list[str], *, stored: bool) -> dict[str, Any]:
    async with asyncpg.create_pool(dsn, min_size=_CLIENTS, max_size=_CLIENTS) as pool:

        async def handle(request: web.Request) -> web.Response:
            rows = await pool.fetch(systems.ts_rank_sql(stored=stored), request.query["query"], None)
            return web.json_response([tuple(row) for row in rows])

        (app := web.Application()).router.add_get("/", handle)
        async with on_loopback(app) as url, aiohttp.ClientSession(raise_for_status=True) as http:

            async def search(query: str) -> object:
                async with http.get(url, params={"query": query}) as response:
                    return await response.json()

            return await _together(queries, search)


async def items(bench: Bench, data: Path, _: bool) -> Table:
    """8,000 items of 1 to 4 KB, saved through the API. A query is one to three words from one of them."""
    texts, chance, queries = corpora.documents(data, _ITEMS), random.Random(corpora.SEED), []
    for text in chance.sample(texts, _LOOKUPS):
        queries.append(" ".join(chance.sample(re.findall(r"\b[a-z]{4,}\b", text), chance.randint(1, 3))))
    async with bench.serve(dsn := await bench.database()) as served, aiohttp.ClientSession() as http:

        async def save(number: int) -> None:
            names = {"feature_name": "notes", "context_type": "reference", "context_key": f"note-{number}"}
            body = names | {"context_data": {"content": texts[number]}}
            url = f"{served.url}/api/v1/knowledge/context"
            (await http.post(url, json=body, headers={"X-API-Key": KEY}, raise_for_status=True)).release()

        for start in range(0, _ITEMS, _CLIENTS):
            await asyncio.gather(*map(save, range(start, start + _CLIENTS)))
        table: Table = {"Teamlore": await _together(queries, lambda query: served.search(http, query))}
        table["Teamlore"]["resident MB"] = resident_mb(served.process.pid)
    dsn = await systems.text_table(bench, [(str(number), "", text) for number, text in enumerate(texts)])
    table["ts_rank_cd"] = await _ts_rank_over_http(dsn, queries[:_SLOW_LOOKUPS], stored=False)
    table["ts_rank_cd on a stored column"] = await _ts_rank_over_http(dsn, queries, stored=True)
    return table
