"""Importing a Slack export."""

import zipfile
from contextlib import nullcontext

from adapters.cli import progress
from adapters.cli.importing.reporting import report
from adapters.settings import Settings
from adapters.slack.export import SlackImport
from memory.index import hnsw
from memory.store import Store

# In bytes of JSON: a few thousand messages.
_LARGE_EXPORT = 500_000
_LEARN = "`teamlore learn` reads these messages for decisions and failures. With --dry-run, it says what that takes."


async def run(settings: Settings, archive: zipfile.ZipFile, *, dry_run: bool) -> None:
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
    offer = [_LEARN] if outcome.messages and not dry_run else []
    report([summary, *outcome.remarks, *offer], outcome.faults)
