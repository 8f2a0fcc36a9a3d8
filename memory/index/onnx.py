"""Finds a model's files and loads them. The libraries are slow to import, so that waits until a model is wanted."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console

from memory.text.strings import digest

# How many texts a model reads at once.
THREADS = min(os.cpu_count() or 1, 4)


def _quieten() -> None:
    # Both libraries report usage unless told not to before they are imported.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"


def file(model: str, names: tuple[str, ...]) -> str:
    """The first of these files that the model has, from a folder, the cache or the hub."""
    _quieten()
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    if (folder := Path(model).expanduser()).is_dir():
        found = [str(folder / name) for name in names if (folder / name).is_file()]
    else:
        found = [path for name in names if isinstance(path := try_to_load_from_cache(model, name), str)]
        for name in () if found else names:
            Console(stderr=True).print(f"Fetching {name} of {model} (once)…", markup=False)
            # A mirror may answer a missing file with a refusal, which the library reports as a local miss.
            with suppress(errors.EntryNotFoundError):
                return str(hf_hub_download(model, name))
    if not found:
        raise FileNotFoundError(f"{' or '.join(names)} was not to be had")
    return found[0]


def tokenizer(model: str, longest: int) -> Any:
    import tokenizers

    loaded: Any = tokenizers.Tokenizer.from_file(file(model, ("tokenizer.json",)))
    loaded.padding = None
    loaded.truncation = tokenizers.Truncation(longest)
    return loaded.compile()


def session(path: str) -> Any:
    _quieten()
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    # It would keep a plan of memory for every shape of input.
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def from_safetensors(model: str, cache: Path) -> Any:
    """A session for `run_one`. The graph is built on first use, and kept."""
    weights, config = (file(model, (name,)) for name in ("model.safetensors", "config.json"))
    graph = cache / "models" / f"{digest(weights, str(Path(weights).stat().st_mtime))[:16]}.onnx"
    if not graph.exists():
        graph.parent.mkdir(parents=True, exist_ok=True)
        draft = graph.with_suffix(f".{os.getpid()}.onnx")
        command = [sys.executable, "-P", str(Path(__file__).with_name("bert_graph.py")), weights, config, str(draft)]
        if (built := subprocess.run(command, capture_output=True, text=True, check=False)).returncode:
            raise ValueError(built.stderr.strip().rpartition("\n")[2])
        draft.replace(graph)
    return session(str(graph))


def run_one(built: Any, tokens: list[int]) -> Any:
    given = {"word": tokens, "position": range(len(tokens)), "token_type": [0] * len(tokens)}
    return built.run(None, {name: np.array([ids], np.int64) for name, ids in given.items()})[0]
