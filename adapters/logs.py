"""Log lines, as JSON or as text. They hold no message text and no secrets."""

import json
import logging
from datetime import UTC, datetime

from bot.tracebacks import describe
from memory.text.masking import mask

_OURS = ("adapters", "bot", "memory")


class _Formatter(logging.Formatter):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        # Libraries quote the payloads and requests that they fail on, so only where they spoke is kept.
        ours = record.name.partition(".")[0] in _OURS
        message = mask(record.getMessage()) if ours else f"{record.name} reported at {record.filename}:{record.lineno}."
        if record.exc_info and record.exc_info[1]:
            message += f" {describe(record.exc_info[1])}"
        if not self._as_json:
            return message
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        return json.dumps({"time": time, "level": record.levelname.lower(), "logger": record.name, "message": message})


def set_up(*, as_json: bool = False) -> None:
    (handler := logging.StreamHandler()).setFormatter(_Formatter(as_json))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for name in _OURS:
        logging.getLogger(name).setLevel(logging.INFO)
