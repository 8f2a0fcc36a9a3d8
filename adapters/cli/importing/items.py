"""Importing rows as items."""

from adapters import knowledge
from adapters.cli import progress
from adapters.cli.importing.reporting import report
from adapters.files.rows import Rows
from adapters.settings import Settings
from memory.errors import InputError
from memory.store import Store
from memory.text.strings import counted

_BATCH = 100


async def run(settings: Settings, rows: Rows, *, dry_run: bool) -> None:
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
    count = counted(saved, "item")
    report(
        [f"Would import {count}. Nothing was stored." if dry_run else f"Imported {count}.", *rows.remarks], rows.faults
    )
