"""Reads an export into an empty store: all of it, or nothing."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import Any

import asyncpg
from sqlalchemy import BigInteger, Table, delete, func, or_, select, update
from sqlalchemy.dialects.postgresql import insert

from memory.admin.backup import COUNTERS, FORMAT, KINDS, VERSION, Kind
from memory.database import tables
from memory.database.expressions import any_of, given_records, has_row, param
from memory.database.session import Session
from memory.database.statements import Read, Write, utility
from memory.database.tables import ENTRIES, PEOPLE, PLACES, TENANTS
from memory.errors import InputError
from memory.index import passages
from memory.store import Store
from memory.values import kinds

_BATCH = 1000
# An API body of 1 MiB, escaped twice over, is well within it.
LONGEST_LINE = 16 * 2**20
_BY_NAME = {kind.name: kind for kind in KINDS}
_CURE = "Nothing was imported. Make the export again with `teamlore export`."
_Record = tuple[int, Kind, dict[str, Any]]


def _inserting(kind: Kind) -> Write[None]:
    given = given_records(
        "records", *(column.label(name) for name, column in zip(kind.names, kind.columns, strict=True))
    )
    statement = insert(kind.table).from_select(kind.columns, select(given))
    return Write[None](statement.on_conflict_do_nothing() if kind.table is TENANTS else statement)


def _counting_on(table: Table) -> Write[None]:
    last = func.greatest(func.max(table.c.id), param("last", BigInteger))
    sequence = func.pg_get_serial_sequence(str(table.name), "id")
    return Write[None](select(func.setval(sequence, func.coalesce(last, 1), last.is_not(None))))


_INSERT = {kind.name: _inserting(kind) for kind in KINDS}
_COUNT_ON = {table.name: _counting_on(table) for table in (*COUNTERS, PLACES, PEOPLE, tables.CHANGES, tables.SCHEDULES)}
_LOCK = utility("LOCK TABLE entries, tombstones, places, people IN EXCLUSIVE MODE")
_CHECK_AT_ONCE = utility("SET CONSTRAINTS ALL IMMEDIATE")
_IS_IN_USE = Read[bool](
    select(
        or_(*map(has_row, (ENTRIES, tables.TOMBSTONES, tables.GAPS)), has_row(PEOPLE, PEOPLE.c.erased_at.is_not(None)))
    )
)
_EMPTY = [
    Write[None](delete(table))
    for table in (
        tables.INBOX,
        tables.OUTBOX,
        tables.REACTIONS,
        tables.CHANGES,
        tables.API_KEYS,
        tables.LISTINGS,
        tables.SCHEDULES,
        PEOPLE,
        PLACES,
    )
]
_FORGET_LISTINGS = Write[str](
    update(TENANTS).values(listed_at=None).returning(TENANTS.c.platform + ":" + TENANTS.c.tenant)
)
_CLOSE_PLACES = Write[None](
    update(PLACES).where(PLACES.c.platform + ":" + PLACES.c.tenant == any_of("connected")).values(open_to=None)
)


def _from_version_1(record: dict[str, Any]) -> dict[str, Any]:
    """It had no tiers, corrections, documents, handles or deadlines, and of a message only its own text."""
    tier = "message" if record.get("context_type") == kinds.MESSAGE else "item"
    lacking = {"document": None, "is_partial": True, "corrects": None, "corrected_by": None}
    return record | lacking | {"tier": tier, "handles": [], "reminded": True, "deadline": None, "deadline_zone": None}


def is_export(first_line: str) -> bool:
    return first_line.lstrip().startswith("{") and f'"{FORMAT}"' in first_line[:200]


class Restore:
    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
        self.counts: Counter[str] = Counter()
        # Of the entries, how many are parts of documents, and of how many.
        self.parts = self.documents = 0
        header = self._decode(*next(self._lines))
        if header.get("format") != FORMAT or not isinstance(header.get("version"), int):
            raise InputError(f"Line 1 is not an export's header. {_CURE}")
        if header["version"] > VERSION:
            raise InputError("This export is from a newer Teamlore. Upgrade this one to import it.")
        self._version = header["version"]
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
            if self._version < 2:
                record = _from_version_1(record)
            if missing := [name for name in kind.names if name not in record]:
                raise InputError(f"Line {number} lacks {', '.join(missing)}. {_CURE}")
            if kind.name == "version":
                self._decode(number, str(record["context_data"]))
            if kind.name == "entry" and isinstance(part := record["document"], dict):
                self.parts += 1
                self.documents += part.get("position") == 0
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
            await session.run(_CLOSE_PLACES, connected=connected)
            await passages.add_missing(session)

    async def _set_counters(self, session: Session) -> None:
        for table, statement in _COUNT_ON.items():
            last = self._last_ids.get(table)
            await session.run(statement, last=last if type(last) is int and 0 < last < 2**62 else None)


async def _clear(session: Session) -> list[str]:
    """A store that has only been started is empty too. Returns the workspaces that it was connected to."""
    await session.run(_LOCK)
    if await session.one(_IS_IN_USE):
        raise InputError(
            "An export restores only into an empty store, so that it can't undo an erasure or a forget. "
            "Nothing was changed. Point TEAMLORE_HOME or DATABASE_URL at a new one."
        )
    for statement in (*_EMPTY, _CHECK_AT_ONCE):
        await session.run(statement)
    return await session.returning(_FORGET_LISTINGS)


async def _insert(session: Session, kind: Kind, batch: list[_Record]) -> None:
    try:
        async with session.savepoint():
            await session.run(_INSERT[kind.name], records=[record for _, _, record in batch])
    except asyncpg.PostgresError as error:
        state = str(getattr(error, "sqlstate", ""))
        if not state.startswith(("22", "23")):
            raise
        if len(batch) == 1:
            cause = "holds a value of the wrong form" if state.startswith("22") else "doesn't fit the lines before it"
            raise InputError(f"Line {batch[0][0]}, a record of type {kind.name}, {cause}. {_CURE}") from error
        for half in (batch[: len(batch) // 2], batch[len(batch) // 2 :]):
            await _insert(session, kind, half)
