"""`teamlore export` and `teamlore reindex`."""

import sys

from adapters.cli import progress
from adapters.settings import Settings
from memory.admin import reindex as reindexing
from memory.admin.backup import export as exporting
from memory.store import Store


async def export(settings: Settings) -> None:
    settings.check_local("Export")
    async with Store.open(settings, embed=False) as store:
        await exporting.export(store, sys.stdout.write)


async def reindex(settings: Settings) -> None:
    settings.check_local("Reindex")
    async with Store.open(settings, embed=False) as store:
        with progress.bars() as bars:
            bar = bars.add_task("Indexing", total=None)
            outcome = await reindexing.run(store, lambda done, total: bars.update(bar, completed=done, total=total))
            bars.update(bar, completed=1, total=1)
    print(f"Embedded {outcome.embedded:,} passages with {settings.embedding_model}.")
    if outcome.moved_from:
        print(
            f"The store has moved from {outcome.moved_from}. Restart each server with the new settings, "
            "then run `teamlore reindex` once more to drop the old vectors."
        )
    for name in outcome.dropped:
        print(f"Dropped the vectors of {name}.")
