"""Hindsight's engine in this process, with no language model, and with or without its reranker."""

import asyncio
import json
import os
import sys
import time
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from typing import Any


async def main(job: dict[str, Any]) -> dict[str, Any]:
    settings = {
        "DATABASE_URL": job["dsn"],
        "LLM_PROVIDER": "none",
        "EMBEDDINGS_PROVIDER": "local",
        "EMBEDDINGS_LOCAL_MODEL": "sentence-transformers/all-MiniLM-L6-v2",
        "RERANKER_PROVIDER": "local" if job["rerank"] else "rrf",
        "RERANKER_LOCAL_MODEL": "cross-encoder/ms-marco-MiniLM-L6-v2",
        "OTEL_TRACES_ENABLED": "false",
    }
    os.environ.update({f"HINDSIGHT_API_{name}": value for name, value in settings.items()})
    # It reads its settings on import.
    from hindsight_api import MemoryEngine, RequestContext

    engine, context = MemoryEngine(), RequestContext()
    await engine.initialize()
    started = time.perf_counter()
    for (bank, _), thread in groupby(job["messages"], lambda one: (one["channel"], one["thread"] or one["ts"])):
        contents = [
            {
                "content": f"{message['author']}: {message['text']}",
                "event_date": datetime.fromtimestamp(float(message["ts"]), UTC),
                "document_id": message["ts"],
            }
            for message in thread
        ]
        await engine.retain_batch_async(bank, contents, request_context=context)
    loading_seconds = time.perf_counter() - started
    found, seconds = [], []
    for question in job["questions"][-(warm_up := job["warm_up"]) :] + job["questions"]:
        started = time.perf_counter()
        result = await engine.recall_async(question["channel"], question["text"], request_context=context)
        seconds.append(time.perf_counter() - started)
        found.append(list(dict.fromkeys(hit.document_id for hit in result.results))[: job["top"]])
    await engine.close()
    return {"found": found[warm_up:], "seconds": seconds[warm_up:], "loading_seconds": loading_seconds}


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(json.dumps(asyncio.run(main(json.loads(Path(sys.argv[1]).read_text())))))
