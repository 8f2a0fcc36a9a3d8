"""Writes the whole store out."""

import json
from collections.abc import Callable
from datetime import datetime
from typing import Any

from memory.admin.backup import COUNTERS, FORMAT, KINDS, VERSION
from memory.store import Store


async def export(store: Store, write: Callable[[str], object]) -> None:
    """As of one moment, even while the bot is running."""

    def line(record: dict[str, Any]) -> None:
        # Plain ASCII survives any shell's redirection.
        write(json.dumps(record, default=datetime.isoformat) + "\n")

    async with store.transaction() as session:
        await session.run("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        last_ids = {
            table: await session.value(
                "SELECT pg_sequence_last_value(pg_get_serial_sequence(:table, 'id'))", table=table
            )
            for table in COUNTERS
        }
        line({"format": FORMAT, "version": VERSION, "last_ids": last_ids})
        count = 0
        for kind in KINDS:
            names = kind.names
            async for row in session.stream(f"SELECT {kind.fields} FROM {kind.table} ORDER BY {kind.order}"):
                line({"type": kind.name, **dict(zip(names, row, strict=True))})
                count += 1
        line({"type": "end", "records": count})
