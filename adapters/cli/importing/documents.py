"""Importing a document, or a folder of them."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

from adapters import knowledge
from adapters.cli import progress
from adapters.cli.importing.reporting import report
from adapters.files import folders
from adapters.files.document_import import DocumentImport, Outcome
from adapters.settings import Settings
from memory.errors import InputError
from memory.index import hnsw
from memory.store import Store

# In bytes: about a thousand passages.
_LARGE = 500_000
_MOST_NAMED = 10


async def of_folder(settings: Settings, folder: Path, *, dry_run: bool) -> None:
    root = folder.resolve()
    await _run(settings, root, await asyncio.to_thread(folders.list_folder, root), dry_run=dry_run)


async def of_file(settings: Settings, path: Path, *, dry_run: bool) -> None:
    file = path.resolve()
    if folders.may_hold_secrets(path.name) or folders.may_hold_secrets(file.name):
        raise InputError(f"{path} is named like a file of secrets, so it was not read. If it holds none, rename it.")
    if not path.stat().st_size:
        raise InputError(f"{path} is empty. Check that it was saved or downloaded whole.")
    await _run(settings, file, folders.Listing([file]), dry_run=dry_run)


async def _run(settings: Settings, root: Path, listing: folders.Listing, *, dry_run: bool) -> None:
    settings.check_local("Importing documents")
    async with Store.open(settings, embed=not dry_run) as store:
        importing = DocumentImport(store, root, listing, dry_run=dry_run)
        with progress.bars() as bars:
            # Bars that an error cuts short are cleared.
            bars.live.transient = True
            bar = bars.add_task("Reading", total=None)
            await importing.compare()
            bars.update(bar, total=importing.size or 1, completed=0 if importing.size else 1)
            is_large = importing.size > _LARGE and not dry_run
            async with (
                hnsw.built_afterwards(store.database, "documents") if is_large else nullcontext(),
                nullcontext() if dry_run else progress.embedding(store, bars),
            ):
                author_id = 0 if dry_run else (await knowledge.on_store(store)).person.id
                await importing.run(author_id, lambda size: bars.advance(bar, size))
            bars.live.transient = False
    report(list(_summary(importing.outcome, dry_run=dry_run)), importing.outcome.faults)


def _summary(outcome: Outcome, *, dry_run: bool) -> Iterator[str]:
    changes = {
        "added": outcome.added,
        "updated": outcome.updated,
        "renamed": outcome.renamed,
        "removed": outcome.removed,
    }
    counts = {what: len(names) for what, names in changes.items()}
    counts |= {"unchanged": outcome.unchanged, "skipped": len(outcome.skipped), "not read": len(outcome.unread)}
    told = ", ".join(f"{count:,} {what}" for what, count in counts.items())
    yield f"Documents would be: {told}. Nothing was stored." if dry_run else f"Documents: {told}."
    yield from (f"{what.capitalize()}: {_some(names)}" for what, names in changes.items() if names)
    skipped = defaultdict(list)
    for name, why in outcome.skipped.items():
        skipped[why].append(name)
    yield from (f"Skipped ({why}): {_some(names)}" for why, names in skipped.items())
    yield from (f"Not read: {name}. {why}" for name, why in outcome.unread.items())
    yield from (f"Read in part: {name}. {remark}" for name, remark in outcome.partly_read.items())


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
