"""mem0 in this process, on pgvector with HNSW, storing messages as they are."""

import json
import sys
import time
from pathlib import Path
from typing import Any

from mem0 import Memory


def main(job: dict[str, Any]) -> dict[str, Any]:
    store = {"connection_string": job["dsn"], "embedding_model_dims": 384, "hnsw": True}
    memory = Memory.from_config(
        {
            "vector_store": {"provider": "pgvector", "config": store},
            "embedder": {"provider": "huggingface", "config": {"model": "sentence-transformers/all-MiniLM-L6-v2"}},
            # It must be given one, which `infer=False` never calls.
            "llm": {"provider": "openai", "config": {"api_key": "unused"}},
        }
    )
    by_channel = any(question["channel"] for question in job["questions"])
    started = time.perf_counter()
    for message in job["messages"]:
        text, owner = f"{message['author']}: {message['text']}", message["channel"] if by_channel else "team"
        memory.add(text, user_id=owner, metadata={"ts": message["ts"]}, infer=False)
    loading_seconds = time.perf_counter() - started
    found, seconds = [], []
    for question in job["questions"][-(warm_up := job["warm_up"]) :] + job["questions"]:
        started = time.perf_counter()
        result = memory.search(question["text"], top_k=job["top"], filters={"user_id": question["channel"] or "team"})
        seconds.append(time.perf_counter() - started)
        found.append([hit["metadata"]["ts"] for hit in result["results"]])
    return {"found": found[warm_up:], "seconds": seconds[warm_up:], "loading_seconds": loading_seconds}


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(json.dumps(main(json.loads(Path(sys.argv[1]).read_text()))))
