"""Brings the organisation's documents in line with files. Each commits by itself, so it is safe to interrupt."""

import asyncio
import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from adapters.files import folders, opening
from adapters.files.folders import Listing
from memory.admin.backup import restore
from memory.content import documents, erasure
from memory.content.documents import Document, Unread
from memory.errors import InputError
from memory.formats.parts import LARGEST_BYTES, Parsed, UnreadableError
from memory.store import Store
from memory.text.strings import storable
from memory.values.records import ORGANISATION_ID

EMPTY = "empty"
ERASED = "erased from memory, until it has other content"
# Counts of files. A plan that was made for a small table reads all of it, and is kept until it is analysed.
_ANALYSED_AFTER = {100, 1000, 10_000}


@dataclass
class Outcome:
    """Files go by their names as documents."""

    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    renamed: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    unchanged: int = 0
    # Each with why.
    skipped: dict[str, str] = field(default_factory=dict)
    unread: dict[str, str] = field(default_factory=dict)
    partly_read: dict[str, str] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _File:
    path: Path
    name: str
    digest: str
    size: int


def _key(path: Path) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:32]


def _state(document: Document, name: str) -> str:
    return str((document.state or {}).get(name, ""))


class DocumentImport:
    def __init__(self, store: Store, root: Path, listing: Listing, *, dry_run: bool) -> None:
        """`root` is the folder or the one file. Its path, and those in `listing`, are resolved."""
        self._store, self._root, self._listing, self._dry_run = store, root, listing, dry_run
        self._is_folder = listing.files != [root]
        self._known: dict[str, Document] = {}
        self._by_digest: dict[str, Document] = {}
        self._gone: dict[str, Document] = {}
        self._gone_by_digest: dict[str, list[Document]] = {}
        self._gone_by_text: dict[int, Document] | None = None
        self._due: list[_File] = []
        skipped = {self._name(path): why for path, why in sorted(listing.skipped.items())}
        self.outcome = Outcome(skipped=skipped, faults=list(listing.faults))

    @property
    def size(self) -> int:
        """The bytes that are to be read."""
        return sum(min(file.size, LARGEST_BYTES) for file in self._due)

    def _name(self, path: Path) -> str:
        if self._is_folder:
            return storable(path.relative_to(self._root).as_posix())
        # By itself, a file keeps the name that it has in its folder.
        known = self._known.get(_key(path))
        return known.name if known else storable(path.name)

    async def compare(self) -> None:
        """Finds what is new, changed or gone."""
        async with self._store.reading() as session:
            self._known = {one.key: one for one in await documents.imported(session)}
        self._by_digest = {_state(one, "digest"): one for one in self._known.values()}
        present = {_key(path) for path in self._listing.files if await self._is_document(path)}
        if self._is_folder and not self._listing.faults:
            self._gone = {key: one for key, one in self._known.items() if key not in present and self._is_gone(one)}
        for one in self._gone.values():
            self._gone_by_digest.setdefault(_state(one, "digest"), []).append(one)

    async def _is_document(self, path: Path) -> bool:
        name, known = self._name(path), self._known.get(_key(path))
        try:
            start, digest, size = await asyncio.to_thread(_look_at, path)
        except OSError as error:
            self._fail(path, error)
            return True
        if not size or restore.is_export(start):
            self.outcome.skipped[name] = folders.EXPORT if size else EMPTY
            return False
        # What was not read is tried again, since time or memory may have been short.
        if known and (_state(known, "digest"), known.name) == (digest, documents.shown(name)) and known.is_read:
            self.outcome.unchanged += 1
        else:
            self._due.append(_File(path, name, digest, size))
        return True

    def _is_gone(self, document: Document) -> bool:
        path = Path(_state(document, "path"))
        if not path.is_relative_to(self._root):
            return False
        # One that the folder's import passes over is in memory because someone named it.
        why = next(filter(None, map(self._listing.skipped.get, (path, *path.parents))), None)
        return why in (None, folders.LINK) or not os.path.isfile(path)  # noqa: PTH113 (it never raises)

    def _fail(self, path: Path, error: OSError) -> None:
        self.outcome.faults.append(f"Can't read {path} ({error.strerror}), so it is left as it was in memory.")

    async def run(self, author_id: int, advance: Callable[[int], None]) -> None:
        """`advance` is told of each file's size once it is read. They add up to `size`."""
        for number, file in enumerate(self._due):
            if number in _ANALYSED_AFTER and not self._dry_run:
                await self._store.analyse()
            try:
                content, changed_at = await asyncio.to_thread(_load, file.path)
            except OSError as error:
                self._fail(file.path, error)
            else:
                state = {"path": storable(str(file.path)), "digest": file.digest}
                document = Document(ORGANISATION_ID, _key(file.path), file.name, author_id, changed_at, state=state)
                await self._read(document, content)
            advance(min(file.size, LARGEST_BYTES))
        # Last of all, so that the text which has moved to other files has passed its vectors on.
        for document in self._gone.values():
            await self._drop(document)
            self.outcome.removed.append(document.name)

    async def _read(self, document: Document, content: bytes) -> None:
        parsed: Parsed | Unread
        try:
            parsed = await self._store.parser.parse(document.name, content)
        except UnreadableError as error:
            if not self._is_folder:
                raise InputError(f"{document.name} was not read. {error}") from None
            parsed = Unread(str(error))
        known, digest = self._known.get(document.key), _state(document, "digest")
        was = None if known and known.is_read else self._by_digest.get(digest) or await self._drawn_from(parsed)
        async with self._store.transaction(embed=False) as session:
            await session.lock(ORGANISATION_ID)
            if await documents.is_withheld(session, ORGANISATION_ID, digest):
                self.outcome.skipped[document.name] = ERASED
                self._gone |= {known.key: known} if known else {}
                return
            if not self._dry_run:
                await documents.put(session, document, parsed, was=was)
        if isinstance(parsed, Unread):
            self.outcome.unread[document.name] = parsed.why
            return
        if parsed.remark:
            self.outcome.partly_read[document.name] = parsed.remark
        if known:
            self.outcome.updated.append(document.name)
        elif former := self._gone_by_digest.get(digest):
            await self._drop(old := self._gone.pop(former.pop().key))
            self._by_digest[digest] = document
            self.outcome.renamed.append(f"{old.name} → {document.name}")
        else:
            self.outcome.added.append(document.name)

    async def _drawn_from(self, content: Parsed | Unread) -> Document | None:
        """A document that is gone and has a part in common with this, as a file that was renamed and edited has."""
        if self._gone_by_text is None:
            async with self._store.reading() as session:
                self._gone_by_text = {
                    hash(text): one for one in self._gone.values() for text in await documents.texts(session, one)
                }
        parts = sorted(content.parts, key=lambda part: -len(part.text)) if isinstance(content, Parsed) else ()
        return next(filter(None, (self._gone_by_text.get(hash(part.text)) for part in parts)), None)

    async def _drop(self, document: Document) -> None:
        if not self._dry_run:
            async with self._store.transaction(embed=False) as session:
                await erasure.drop_document(session, document.place_id, document.key, None)


def _look_at(path: Path) -> tuple[str, str, int]:
    """Its opening words, digest and size."""
    with path.open("rb") as file:
        start = opening.opening_words(file.peek())
        return start, hashlib.file_digest(file, "sha256").hexdigest(), file.tell()


def _load(path: Path) -> tuple[bytes, datetime]:
    """Enough of it for the parser to tell if it is too large, and when it was last changed."""
    with path.open("rb") as file:
        about = os.fstat(file.fileno())
        changed_at = min(max(about.st_mtime, 0), datetime.now(UTC).timestamp())
        return file.read(min(about.st_size, LARGEST_BYTES) + 1), datetime.fromtimestamp(changed_at, UTC)
