"""mem0 is given conversations to remember, with a model server that only counts what it is sent."""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from mem0 import Memory


def main(job: dict[str, Any]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        memory = Memory.from_config(
            {
                "vector_store": {"provider": "qdrant", "config": {"path": folder, "embedding_model_dims": 8}},
                "history_db_path": f"{folder}/history.db",
                "embedder": {"provider": "openai", "config": {"model": "words-8", **job["embedder"]}},
                "llm": {"provider": "openai", "config": {"model": "replay", **job["model"]}},
            }
        )
        for number, said in enumerate(job["conversations"]):
            # A user of its own, so that no earlier message is sent along. That is the least that mem0 sends.
            memory.add([{"role": "user", "content": text} for text in said], user_id=str(number))
    return {}


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(json.dumps(main(json.loads(Path(sys.argv[1]).read_text()))))
