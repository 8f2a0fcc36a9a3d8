"""Describes a failure for a log, without anything that people wrote."""

import traceback
from pathlib import Path

from memory.errors import SetupError, UnavailableError


def describe(error: BaseException) -> str:
    """Other errors' messages can quote a message or a secret, so they are given by type and position."""
    if isinstance(error, UnavailableError | SetupError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in frames if {"adapters", "bot", "memory"} & set(Path(frame.filename).parts[-4:-1])]
    return f"{type(error).__name__} at {' < '.join(f'{Path(f.filename).name}:{f.lineno}' for f in ours[::-1][:5])}"
