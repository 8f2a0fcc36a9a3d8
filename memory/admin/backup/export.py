"""Writes the whole store out."""

import json
from collections.abc import Callable
from datetime import datetime
from typing import Any

from sqlalchemy import func, select

from memory.admin.backup import COUNTERS, FORMAT, KINDS, VERSION
from memory.database.expressions import param
from memory.database.statements import Read
from memory.store import Store

_LAST_ID = Read[int | None](select(func.pg_sequence_last_value(func.pg_get_serial_sequence(param("table"), "id"))))
_RECORDS = {
    kind.name: Read[tuple[object, ...]](select(*kind.columns).order_by(*(list(kind.table.primary_key) or kind.columns)))
    for kind in KINDS
}


async def export(store: Store, write: Callable[[str], object]) -> None:
    """As of one moment, even while the bot is running."""

    def line(record: dict[str, Any]) -> None:
        # Plain ASCII survives any shell's redirection.
        write(json.dumps(record, default=datetime.isoformat) + "\n")

    async with store.database.snapshot() as session:
        last_ids = {table.name: await session.one(_LAST_ID, table=table.name) for table in COUNTERS}
        line({"format": FORMAT, "version": VERSION, "last_ids": last_ids})
        count = 0
        for kind in KINDS:
            names = kind.names
            async for row in session.stream(_RECORDS[kind.name]):
                line({"type": kind.name, **dict(zip(names, row, strict=True))})
                count += 1
        line({"type": "end", "records": count})
