"""`teamlore import`."""

import zipfile
from pathlib import Path

from adapters.cli import progress
from adapters.slack.export import SlackImport
from adapters.terminal import display
from bot.settings import BotSettings
from memory.errors import InputError
from memory.store import Store

_MOST_FAULTS_SHOWN = 50


async def import_file(settings: BotSettings, path: Path, *, dry_run: bool) -> None:
    try:
        archive = zipfile.ZipFile(path)
    except IsADirectoryError:
        raise InputError(f"{path} is a folder. Import the ZIP that it was unpacked from, or zip it again.") from None
    except zipfile.BadZipFile:
        raise InputError(f"{path} is not a ZIP, or is cut short. Download the export again.") from None
    except OSError as error:
        raise InputError(f"Can't read {path} ({error.strerror}). Check the path.") from None
    with archive:
        await _import_slack(settings, archive, dry_run=dry_run)


async def _import_slack(settings: BotSettings, archive: zipfile.ZipFile, *, dry_run: bool) -> None:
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
        async with Store.open(settings) as store:
            with bars:
                async with progress.embedding(store, bars):
                    await export.run(store, settings)
        summary = (
            f"Read {outcome.read:,} messages from {outcome.conversations:,} conversations "
            f"({outcome.private:,} private). New: {outcome.messages:,} archived messages, {outcome.items:,} items."
        )
    report([summary, *outcome.remarks], outcome.faults)


def report(lines: list[str], faults: list[str]) -> None:
    print(display.printable("\n".join(lines)))
    if faults:
        more = [f"…and {len(faults) - _MOST_FAULTS_SHOWN:,} more."] * (len(faults) > _MOST_FAULTS_SHOWN)
        closing = "All else was read. Correct the above and import the file again: nothing is added twice."
        raise InputError(display.printable("\n".join([*faults[:_MOST_FAULTS_SHOWN], *more, closing])))
