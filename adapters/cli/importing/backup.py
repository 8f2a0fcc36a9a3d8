"""Restoring Teamlore's own export."""

from pathlib import Path

from adapters.cli import progress
from adapters.cli.importing.reporting import report
from adapters.files import opening
from adapters.settings import Settings
from memory.admin.backup import restore
from memory.errors import InputError
from memory.store import Store
from memory.text.strings import counted


async def run(settings: Settings, path: Path, *, dry_run: bool) -> None:
    try:
        with opening.stream(path) as file:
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
    documents = f"{counted(restoring.documents, 'document')}, " if restoring.documents else ""
    what = (
        f"{counts['entry'] - restoring.parts:,} items and messages, {documents}"
        f"{counted(counts['version'], 'version')} and {counted(counts['mark'], 'tombstone')}"
    )
    report([f"Would restore {what}. Nothing was stored." if dry_run else f"Restored {what}."], [])
