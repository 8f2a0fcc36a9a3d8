"""Reads the layout and the JSON of a Slack export ZIP, without unpacking it."""

import codecs
import json
import os
import re
import sys
import tempfile
import unicodedata
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, Any

import ijson

from adapters.parsing import PayloadError, parse
from adapters.slack.shapes import User
from memory.errors import InputError
from memory.text.strings import storable
from memory.values.records import PlaceKind

# The list that names a conversation gives its privacy. Private lists come last, and so prevail.
_LISTS: dict[str, PlaceKind] = {
    "channels.json": "channel",
    "groups.json": "channel",
    "mpims.json": "group",
    "dms.json": "group",
}
_USERS = ("users.json", "org_users.json")
_DAY = re.compile(r"\d{4}-\d\d-\d\d\.json")
_READ_WHOLE_UP_TO = 4 * 2**20
# Each is far beyond a real export, whose JSON packs about tenfold, and together they stop a ZIP bomb.
LARGEST_FILE = 2**30
_LARGEST_RECORD, _DEEPEST = 4 * 2**20, 200
_MOST_EXPANSION, _ANY_EXPANSION_UP_TO = 200, 64 * 2**20
_UTF8_NAMES = 0x800


@dataclass
class Conversation:
    id: str
    name: str | None
    kind: PlaceKind
    public: bool
    # The folder of the list that names it: on Enterprise Grid, one for each workspace.
    root: PurePosixPath
    days: list[zipfile.ZipInfo] = field(default_factory=list)
    # None if the list doesn't say.
    members: tuple[str, ...] | None = None


class _Stream:
    """A JSON list, a record at a time. It stops at one that is larger or deeper than any real one."""

    def __init__(self, file: IO[bytes], name: PurePosixPath) -> None:
        self._file, self._name = file, name
        self._since_record = 0

    def read(self, size: int) -> bytes:
        self._since_record += size
        if self._since_record > _LARGEST_RECORD:
            raise InputError(f"{self._name} has a record of more than 4 MiB, which no Slack export does. Remove it.")
        return self._file.read(size)

    def records(self) -> Iterator[Any]:
        depth, builder = 0, ijson.ObjectBuilder()
        for event, value in islice(ijson.basic_parse(self), 1, None):
            depth += event.startswith("start_") - event.startswith("end_")
            if depth > _DEEPEST:
                raise ValueError(f"it is nested more than {_DEEPEST} levels deep")
            if depth >= 0:
                builder.event(event, value)
            if depth == 0:
                yield builder.value
                self._since_record, builder = 0, ijson.ObjectBuilder()


def _check_expansion(archive: zipfile.ZipFile) -> None:
    """Python reads no more of a file than the ZIP declares, so the declared sizes can be trusted."""
    files = archive.infolist()
    unpacked = sum(info.file_size for info in files)
    # Files that overlap each count the same packed bytes, so the directory's own offset is the measure.
    if unpacked > max(_ANY_EXPANSION_UP_TO, _MOST_EXPANSION * archive.start_dir):
        raise InputError(
            f"This ZIP unpacks to more than {_MOST_EXPANSION} times its size, which no Slack export does. "
            "Nothing was imported. Download the export again."
        )


class ExportFile:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        _check_expansion(archive)
        self._archive = archive
        self._files = {
            path: info
            for info in archive.infolist()
            if not info.is_dir() and "__MACOSX" not in (path := path_of(info)).parts and not path.name.startswith(".")
        }
        self.conversations: list[Conversation] = []
        self.unlisted: list[str] = []
        self._find_conversations()

    def _find_conversations(self) -> None:
        folders = defaultdict(list)
        for path in sorted(self._files):
            if _DAY.fullmatch(path.name):
                folders[path.parent].append(self._files[path])
        lists = [path for name in _LISTS for path in self._files if path.name == name]
        if not lists:
            raise InputError(
                "This ZIP has no channels.json, so it is not a Slack export. "
                "Make one under Workspace settings, Import/Export Data, and import that file as it is."
            )
        named: dict[PurePosixPath, Conversation] = {}
        for path in lists:
            for listed in self.records(self._files[path]):
                if not isinstance(listed, dict) or not _is_id(listed.get("id")):
                    raise InputError(f"{path} has a conversation without an id. Download the export again.")
                name = unicodedata.normalize("NFC", str(listed.get("name") or listed["id"]))
                kind, public = (
                    _LISTS[path.name],
                    path.name == "channels.json" and not listed.get("is_private"),
                )
                folder = path.parent / (name if path.parent / name in folders else listed["id"])
                named[folder] = Conversation(
                    listed["id"],
                    name if kind == "channel" else None,
                    kind,
                    public,
                    path.parent,
                    folders.get(folder, []),
                    _members(listed.get("members")),
                )
        private = {conversation.id for conversation in named.values() if not conversation.public}
        for conversation in named.values():
            conversation.public &= conversation.id not in private
        self.conversations = list(named.values())
        self.unlisted = [str(folder) for folder in folders if folder not in named]

    def users(self, root: PurePosixPath) -> Iterator[User]:
        """Those listed beside a conversation's list, then those of the organisation above it."""
        for folder in (root, *root.parents):
            for name in _USERS:
                if info := self._files.get(folder / name):
                    yield from _users(self.records(info))

    def records(self, info: zipfile.ZipInfo) -> Iterator[Any]:
        """The items of a file that holds a JSON list. A large one is streamed."""
        name = path_of(info)
        if info.file_size > LARGEST_FILE:
            raise InputError(f"{name} unpacks to more than 1 GiB, which no Slack export does.")
        try:
            with self._archive.open(info) as file:
                if info.file_size <= _READ_WHOLE_UP_TO:
                    found = json.load(file)
                    if not isinstance(found, list):
                        raise ValueError("it does not hold a list")
                    yield from found
                    return
                assert isinstance(file, zipfile.ZipExtFile)
                if file.peek(3).startswith(codecs.BOM_UTF8):
                    file.read(3)
                if not file.peek(64).lstrip().startswith(b"["):
                    raise ValueError("it does not hold a list")
                yield from _Stream(file, name).records()
        except (ValueError, RecursionError, ijson.JSONError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"{name} is not valid JSON ({cause}). Download the export again.") from error
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError) as error:
            raise InputError(f"{name} is damaged inside the ZIP ({error}). Download the export again.") from error
        except (RuntimeError, NotImplementedError) as error:
            raise InputError(
                f"{name} is encrypted or oddly compressed. Unpack the ZIP and zip it again plainly."
            ) from error


def is_unzipped(folder: Path) -> bool:
    """Whether the folder has an export's lists, and the people or days that go with them."""

    def has(*names: str) -> bool:
        return any(os.path.lexists(folder / name) for name in names)

    if has("org_users.json") and has("teams"):
        return True
    return has(*_LISTS) and (has(*_USERS) or any(_DAY.fullmatch(day.name) for day in folder.glob("*/*.json")))


def holds_only_an_export(folder: Path) -> bool:
    """Some programs unpack a ZIP into a folder within a folder."""
    inside = [path for path in folder.glob("[!.]*") if path.name != "__MACOSX"]
    return is_unzipped(folder) or (len(inside) == 1 and is_unzipped(inside[0]))


@contextmanager
def zipped(folder: Path) -> Iterator[zipfile.ZipFile]:
    """An unzipped export's JSON, packed again in a file that has no name and goes with the process."""

    def fail(error: OSError) -> None:
        raise error

    with tempfile.TemporaryFile() as packed:
        try:
            with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as new:
                for parent, _, names in os.walk(folder, onerror=fail):
                    for path in (Path(parent, name) for name in names if name.endswith(".json")):
                        if path.is_file() and not path.is_symlink():
                            new.write(path, storable(str(path.relative_to(folder))))
        except OSError as error:
            what = error.filename or folder
            raise InputError(f"Can't read {what} ({error.strerror}). Import the export's ZIP instead.") from None
        with zipfile.ZipFile(packed) as archive:
            yield archive


def _is_id(value: object) -> bool:
    return isinstance(value, str) and value.isprintable() and 0 < len(value) < 100


def _members(listed: object) -> tuple[str, ...] | None:
    """Interned, since a large workspace names the same people in thousands of channels."""
    return tuple(map(sys.intern, listed)) if isinstance(listed, list) and all(map(_is_id, listed)) else None


def _users(records: Iterator[object]) -> Iterator[User]:
    """One that is malformed is passed over, so their messages are kept as an unknown guest's."""
    for record in records:
        with suppress(PayloadError):
            yield parse(User, record)


def path_of(info: zipfile.ZipInfo) -> PurePosixPath:
    name = info.filename
    if not info.flag_bits & _UTF8_NAMES:
        # Slack writes UTF-8 without saying so, and zipfile then reads it as code page 437.
        try:
            name = name.encode("cp437").decode()
        except UnicodeError:
            name = info.filename
    return PurePosixPath(unicodedata.normalize("NFC", name.replace("\\", "/")))
