"""Reads an export into an empty store: all of it, or nothing."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import Any

import asyncpg

from memory.admin.backup import COUNTERS, FORMAT, KINDS, VERSION, Kind
from memory.database import Session
from memory.errors import InputError
from memory.index import passages
from memory.store import Store

_BATCH = 1000
# An API body of 1 MiB, escaped twice over, is well within it.
LONGEST_LINE = 16 * 2**20
_BY_NAME = {kind.name: kind for kind in KINDS}
_CURE = "Nothing was imported. Make the export again with `teamlore export`."
_Record = tuple[int, Kind, dict[str, Any]]


def is_export(first_line: str) -> bool:
    return first_line.lstrip().startswith("{") and f'"{FORMAT}"' in first_line[:200]


class Restore:
    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
        self.counts: Counter[str] = Counter()
        header = self._decode(*next(self._lines))
        if header.get("format") != FORMAT or not isinstance(header.get("version"), int):
            raise InputError(f"Line 1 is not an export's header. {_CURE}")
        if header["version"] > VERSION:
            raise InputError("This export is from a newer Teamlore. Upgrade this one to import it.")
        last_ids = header.get("last_ids")
        self._last_ids = last_ids if isinstance(last_ids, dict) else {}

    @staticmethod
    def _decode(number: int, line: str) -> dict[str, Any]:
        if len(line) > LONGEST_LINE:
            raise InputError(f"Line {number} is longer than 16 MiB, which no export's is. {_CURE}")
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise InputError(f"Line {number} is not a JSON object, so the export is damaged or cut short. {_CURE}")
        return record

    def _records(self) -> Iterator[_Record]:
        for number, line in self._lines:
            record = self._decode(number, line)
            if record.get("type") == "end":
                if record.get("records") != self.counts.total() or next(self._lines, None):
                    raise InputError(f"Line {number} ends the export, but lines are missing or added. {_CURE}")
                return
            if (kind := _BY_NAME.get(str(record.get("type")))) is None:
                raise InputError(f"Line {number} has an unknown type of record. {_CURE}")
            if missing := [name for name in kind.names if name not in record]:
                raise InputError(f"Line {number} lacks {', '.join(missing)}. {_CURE}")
            if kind.name == "version":
                self._decode(number, str(record["context_data"]))
            self.counts[kind.name] += 1
            yield number, kind, record
        raise InputError(f"The export is cut short: it has no closing line. {_CURE}")

    def check(self) -> None:
        for _ in self._records():
            pass

    async def run(self, store: Store) -> None:
        async with store.transaction(embed=False) as session:
            connected = await _clear(session)
            for kind, records in groupby(self._records(), key=lambda record: record[1]):
                while batch := list(islice(records, _BATCH)):
                    await _insert(session, kind, batch)
            await self._set_counters(session)
            # Where this store has talked to Slack, Slack and not the export says what is public.
            await session.run(
                "UPDATE places SET open_to = NULL WHERE platform || ':' || tenant = ANY(:connected)",
                connected=connected,
            )
            await passages.add_missing(session)

    async def _set_counters(self, session: Session) -> None:
        for table in (*COUNTERS, "places", "people", "changes"):
            last = self._last_ids.get(table)
            await session.run(
                f"""SELECT setval(pg_get_serial_sequence('{table}', 'id'), coalesce(last, 1), last IS NOT NULL)
                    FROM (SELECT greatest(max(id), CAST(:last AS bigint)) AS last FROM {table}) highest""",
                last=last if type(last) is int and 0 < last < 2**62 else None,
            )


async def _clear(session: Session) -> list[str]:
    """A store that has only been started is empty too. Returns the workspaces that it was connected to."""
    await session.run("LOCK TABLE entries, marks, places, people IN EXCLUSIVE MODE")
    if await session.value("""SELECT EXISTS (SELECT FROM entries) OR EXISTS (SELECT FROM marks) OR EXISTS (SELECT
        FROM gaps)
           OR EXISTS (SELECT FROM people WHERE erased_at IS NOT NULL)"""):
        raise InputError(
            "An export restores only into an empty store, so that it can't undo an erasure or a forget. "
            "Nothing was changed. Point TEAMLORE_HOME or DATABASE_URL at a new one."
        )
    for table in ("inbox", "outbox", "changes", "api_keys", "people", "places"):
        await session.run(f"DELETE FROM {table}")
    await session.run("SET CONSTRAINTS ALL IMMEDIATE")
    return await session.column("UPDATE tenants SET listed_at = NULL RETURNING platform || ':' || tenant")


async def _insert(session: Session, kind: Kind, batch: list[_Record]) -> None:
    try:
        async with session.connection.transaction():
            await session.run(
                f"""INSERT INTO {kind.table} ({kind.fields}) SELECT {kind.fields}
                    FROM json_populate_recordset(NULL::{kind.table}, CAST(:records AS json))
                    {"ON CONFLICT DO NOTHING" if kind.name == "tenant" else ""}""",
                records=json.dumps([record for _, _, record in batch]),
            )
    except asyncpg.PostgresError as error:
        state = str(getattr(error, "sqlstate", ""))
        if not state.startswith(("22", "23")):
            raise
        if len(batch) == 1:
            cause = "holds a value of the wrong form" if state.startswith("22") else "doesn't fit the lines before it"
            raise InputError(f"Line {batch[0][0]}, a record of type {kind.name}, {cause}. {_CURE}") from error
        for half in (batch[: len(batch) // 2], batch[len(batch) // 2 :]):
            await _insert(session, kind, half)
