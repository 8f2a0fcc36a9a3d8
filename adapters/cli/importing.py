"""`teamlore import`. A file is recognised by what is in it, not by its name."""

import shutil
import tempfile
import zipfile
from contextlib import nullcontext
from pathlib import Path

from adapters import knowledge
from adapters.cli import progress
from adapters.files import csv_rows, decoding, json_rows
from adapters.files.rows import Rows
from adapters.settings import Settings
from adapters.slack.export import SlackImport
from adapters.terminal import display
from memory.admin.backup import restore
from memory.errors import InputError
from memory.index import hnsw
from memory.store import Store

_MOST_SHOWN = 200
_BATCH = 100
# In bytes of JSON: a few thousand messages.
_LARGE_EXPORT = 500_000


async def import_file(settings: Settings, path: Path, *, dry_run: bool) -> None:
    if str(path) == "-" or path.is_fifo():
        # A pipe can be read only once, and recognising a file takes a look first.
        with tempfile.NamedTemporaryFile() as copy:
            _drain(Path("/dev/stdin") if str(path) == "-" else path, Path(copy.name))
            return await import_file(settings, Path(copy.name), dry_run=dry_run)
    if decoding.head(path).startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return await _import_zip(settings, path, dry_run=dry_run)
    with decoding.open_text(path, "replace") as file:
        is_export = restore.is_export(file.read(4096))
    return await (_restore if is_export else _import_rows)(settings, path, dry_run=dry_run)


def _drain(pipe: Path, copy: Path) -> None:
    with pipe.open("rb") as source, copy.open("wb") as target:
        shutil.copyfileobj(source, target)


def read_rows(path: Path) -> Rows:
    rows = Rows()
    text = decoding.read_text(path, rows.remarks)
    if not text.strip():
        raise InputError(f"{path} is empty. Check that it was saved or downloaded whole.")
    (json_rows if json_rows.looks_like_json(text) else csv_rows).read(text, rows)
    return rows


async def _import_rows(settings: Settings, path: Path, *, dry_run: bool) -> None:
    rows = read_rows(path)
    contexts = [context for _, context in rows.contexts.values()]
    saved = len(contexts)
    if contexts and not dry_run and settings.url is None:
        async with Store.open(settings) as store:
            memory = await knowledge.on_store(store)
            with progress.bars() as bars:
                async with progress.embedding(store, bars):
                    for start in bars.track(range(0, len(contexts), _BATCH), description="Saving"):
                        await memory.put_many(contexts[start : start + _BATCH])
    elif contexts and not dry_run:
        async with knowledge.connect(settings) as server:
            with progress.bars() as bars:
                for line, context in bars.track(rows.contexts.values(), description="Saving"):
                    try:
                        await server.put(context)
                    except InputError as error:
                        rows.fault(line, error)
                        saved -= 1
    count = f"{saved:,} {'item' if saved == 1 else 'items'}"
    report(
        [f"Would import {count}. Nothing was stored." if dry_run else f"Imported {count}.", *rows.remarks], rows.faults
    )


async def _restore(settings: Settings, path: Path, *, dry_run: bool) -> None:
    try:
        with decoding.open_text(path) as file:
            restoring = restore.Restore(iter(lambda: file.readline(restore.LONGEST_LINE + 1), ""))
            if dry_run:
                restoring.check()
            else:
                settings.check_local("Restoring an export")
                async with Store.open(settings) as store:
                    with progress.bars() as bars:
                        bar = bars.add_task("Restoring", total=None)
                        await restoring.run(store)
                        bars.update(bar, total=1, completed=1)
                        async with progress.embedding(store, bars):
                            pass
    except UnicodeError:
        raise InputError(f"{path} is damaged: it is not all valid text. Make the export again.") from None
    counts = restoring.counts
    what = f"{counts['entry']:,} items and messages, {counts['version']:,} versions and {counts['mark']:,} tombstones"
    report([f"Would restore {what}. Nothing was stored." if dry_run else f"Restored {what}."], [])


async def _import_zip(settings: Settings, path: Path, *, dry_run: bool) -> None:
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
        raise InputError(f"{path} is a damaged ZIP, or is cut short. Download the export again.") from None
    with archive:
        if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            raise InputError(f"{path} is a spreadsheet or a document. Save it as CSV, and import that.")
        await _import_slack(settings, archive, dry_run=dry_run)


async def _import_slack(settings: Settings, archive: zipfile.ZipFile, *, dry_run: bool) -> None:
    bars = progress.bars()
    reading = bars.add_task("Reading")
    export = SlackImport(archive, lambda size: bars.advance(reading, size))
    bars.update(reading, total=export.size or 1)
    outcome = export.outcome
    if dry_run:
        export.check()
        summary = (
            f"Would read {outcome.read:,} messages from {outcome.conversations:,} conversations. Nothing was stored."
        )
    else:
        settings.check_local("Importing a Slack export")
        async with Store.open(settings) as store:
            with bars:
                bulk = hnsw.built_afterwards(store.database) if export.size > _LARGE_EXPORT else nullcontext()
                async with bulk, progress.embedding(store, bars):
                    await export.run(store, settings)
        summary = (
            f"Read {outcome.read:,} messages from {outcome.conversations:,} conversations "
            f"({outcome.private:,} private). New: {outcome.messages:,} archived messages, {outcome.items:,} items."
        )
    report([summary, *outcome.remarks], outcome.faults)


def _shown(lines: list[str]) -> str:
    more = [f"…and {len(lines) - _MOST_SHOWN:,} more."] if len(lines) > _MOST_SHOWN else []
    return display.printable("\n".join([*lines[:_MOST_SHOWN], *more]))


def report(lines: list[str], faults: list[str]) -> None:
    print(_shown(lines))
    if faults:
        closing = "All else was read. Correct the above and import the file again: nothing is added twice."
        raise InputError(f"{_shown(faults)}\n{closing}")
