"""Small things that every benchmark reports with."""

import json
import os
import platform
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil


def load(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]


def share(part: int, whole: int) -> str:
    return f"{part / whole:.2f} ({part}/{whole})" if whole else "none"


def mean(values: Sequence[float]) -> float:
    return round(float(np.mean(values)), 3)


def percentiles(seconds: Sequence[float]) -> dict[str, float]:
    return {f"p{rank} ms": round(float(np.percentile(seconds, rank)) * 1000, 1) for rank in (50, 95, 99)}


def resident_mb(pid: int) -> int:
    return round(int(psutil.Process(pid).memory_info().rss) / 10**6)


def machine() -> str:
    memory = psutil.virtual_memory().total / 2**30
    return f"{os.cpu_count()} cores ({platform.machine()}), {memory:.0f} GiB, Python {platform.python_version()}"


def cpu_seconds(pid: int) -> float:
    """User and system time of a process and all its children, those that have ended included."""
    parent, seconds = psutil.Process(pid), 0.0
    for process in (parent, *parent.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            seconds += times.user + times.system + times.children_user + times.children_system
    return seconds
