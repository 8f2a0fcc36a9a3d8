"""`teamlore import`. What a path holds is told by its content first, and only then by its name."""

import shutil
import tempfile
import zipfile
from pathlib import Path

from adapters.cli.importing import backup, documents, items, slack
from adapters.files import opening
from adapters.files.row_files import read_rows, rows_in
from adapters.settings import Settings
from adapters.slack import export_file
from memory.admin.backup import restore
from memory.errors import InputError
from memory.formats import names

_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_PDF_OR_OLD_OFFICE = (b"%PDF-", b"\xd0\xcf\x11\xe0")
_OFFICE_MEMBERS = {"[Content_Types].xml", "mimetype"}


async def import_file(settings: Settings, path: Path, *, dry_run: bool) -> None:
    try:
        is_pipe, is_folder = str(path) == "-" or path.is_fifo(), path.is_dir()
    except OSError as error:
        raise InputError(f"Can't read {path} ({error.strerror}). Check the path.") from None
    if is_pipe:
        # A pipe can be read only once, and recognising a file takes a look first.
        with tempfile.NamedTemporaryFile() as copy:
            _drain(Path("/dev/stdin") if str(path) == "-" else path, Path(copy.name))
            await _import(settings, Path(copy.name), dry_run=dry_run, is_piped=True)
    elif not is_folder:
        await _import(settings, path, dry_run=dry_run, is_piped=path.parts[:2] == ("/", "dev") and path.is_symlink())
    elif export_file.holds_only_an_export(path):
        with export_file.zipped(path) as archive:
            await slack.run(settings, archive, dry_run=dry_run)
    else:
        await documents.of_folder(settings, path, dry_run=dry_run)


def _drain(pipe: Path, copy: Path) -> None:
    with pipe.open("rb") as source, copy.open("wb") as target:
        shutil.copyfileobj(source, target)


async def _import(settings: Settings, path: Path, *, dry_run: bool, is_piped: bool) -> None:
    start = opening.head(path)
    if start.startswith(_ZIP):
        if archive := _slack_archive(path):
            with archive:
                return await slack.run(settings, archive, dry_run=dry_run)
    elif restore.is_export(opening.opening_words(start)):
        return await backup.run(settings, path, dry_run=dry_run)
    elif not start.startswith(_PDF_OR_OLD_OFFICE) and (rows := read_rows(path) if is_piped else rows_in(path)):
        return await items.run(settings, rows, dry_run=dry_run)
    if is_piped:
        raise InputError("A document goes by its name, which a pipe doesn't have. Save it, and import the file.")
    return await documents.of_file(settings, path, dry_run=dry_run)


def _slack_archive(path: Path) -> zipfile.ZipFile | None:
    """None for an Office file, which is a ZIP too."""
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
        if names.is_readable(path.name):
            return None
        raise InputError(f"{path} is a damaged ZIP, or is cut short. Download the export again.") from None
    if _OFFICE_MEMBERS.isdisjoint(archive.namelist()):
        return archive
    archive.close()
    return None
