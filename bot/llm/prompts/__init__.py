"""Prompts, and the form that stored text takes in them."""

import functools
import json
from collections.abc import Iterable
from importlib import resources
from typing import Any


@functools.cache
def load(name: str) -> str:
    return resources.files(__name__).joinpath(f"{name}.md").read_text(encoding="utf-8")


def section(title: str, records: Iterable[dict[str, Any]]) -> str:
    """A record to a line, as JSON, so that no text can pose as another record or as a heading."""
    lines = [json.dumps(record, ensure_ascii=False) for record in records]
    return "\n".join([title, *(lines or ["(none)"])])
